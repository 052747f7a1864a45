#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "eddyline/simulation.hpp"
#include "run/head_start.hpp"
#include "setup/setup.hpp"

// The grid's error of a run that has ended, from a twin on coarser cells. docs/errors.md gives the method.

namespace eddyline {

/// Whether the run asks for it, and has a figure that it would go with.
bool wants_grid_error(const Plan& plan, const Summary& summary);

struct TwinOptions {
  double max_speed = 0;  ///< Of the run's last state, in lattice units.
  /// Where the twin's checkpoint may be found from before, and where it goes. The second is asked only when
  /// there is one to write.
  std::optional<std::filesystem::path> earlier_checkpoint;
  std::function<std::filesystem::path()> checkpoint;
  /// Takes the twin's own progress. Return false to interrupt it.
  std::function<bool(const Progress&)> keep_going;
};

/// A twin that has ended, or could not be had.
struct Twin {
  TwinResult facts;
  Summary summary;
  double ratio = 2;  ///< Of the cell sizes.
  Vec3 stretch;      ///< Each of the run's sides over the twin's.
};

/// Begins the first twin that run_twin() will try, for a run with one rank. It stops short of the twin's next
/// checkpoint. Null if the grid has no twin.
std::unique_ptr<HeadStart> begin_twin(const Setup& setup, const Summary& summary, const TwinOptions& options);

/// All ranks must call it. Gives nothing if it was interrupted. `begun` is null, or is what begin_twin() gave
/// for the same arguments.
std::optional<Twin> run_twin(const Setup& setup, const Summary& summary, const TwinOptions& options,
                             std::unique_ptr<HeadStart> begun);

/// Gives the summary's figures their grid errors, or says why they are unknown.
void describe_grid_error(const Plan& plan, const Twin& twin, Summary& summary);

/// Develops the flow on a twin, and gives it to the solver, unless that is interrupted. Throws InputError if
/// the twin cannot run or diverges.
Status start_from_twin(const Setup& setup, Solver& solver,
                       const std::function<bool(const Progress&)>& keep_going);

}  // namespace eddyline
