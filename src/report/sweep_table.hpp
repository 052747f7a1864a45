#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/json.hpp"

namespace eddyline {

/// The runs of one case with several values of a key.
struct SweepTable {
  struct Run {
    std::string value;
    std::string folder;
    Json summary;  ///< Null until it has been run.

    [[nodiscard]] std::string status() const;
  };

  std::string key;
  std::vector<Run> runs;

  [[nodiscard]] bool has_ended() const;
};

/// Throws InputError if a file of the user's is where the table or the chart will go. It changes nothing.
void check_sweep_folder(const std::filesystem::path& folder, bool overwrite);

/// Writes sweep.csv and sweep.svg, of the runs so far. Throws MachineError.
void write_sweep(const SweepTable& table, const std::filesystem::path& folder, bool overwrite);

/// As lines for the console.
std::string describe(const SweepTable& table);
Json to_json(const SweepTable& table);

}  // namespace eddyline
