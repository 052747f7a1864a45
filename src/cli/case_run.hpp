#pragma once

#include "cli/command.hpp"
#include "eddyline/simulation.hpp"

namespace eddyline::cli {

struct RunRequest {
  CaseArguments arguments;
  RunOptions options;  ///< With a folder.
  bool resumes = false;
};

/// Runs a case with its progress on the console, and writes its results and its report. All ranks must call
/// it, and the first gets the outcome.
Outcome run_case(const RunRequest& request, mpi::World& world);

inline Option wall_time_option(std::optional<std::string>& time) {
  return {"--max-wall-time", "Stops with a checkpoint within this time, such as 23:50:00 or \"90 min\"",
          &time};
}

}  // namespace eddyline::cli
