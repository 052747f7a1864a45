#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "eddyline/summary.hpp"
#include "output/file.hpp"
#include "output/results_folder.hpp"
#include "simulation/background.hpp"
#include "simulation/checkpoints/checkpoint.hpp"
#include "simulation/field_series.hpp"
#include "simulation/pictures/album.hpp"
#include "simulation/readings.hpp"
#include "simulation/setup.hpp"

namespace eddyline {

/// Writes a run's results. With FieldSeries and Album, it alone knows the files' names and columns.
///
/// Fields and pictures during the run are copied from the solver, and then compressed and written while it
/// runs on. All ranks must make the same calls. Each writes its part of fields and checkpoints, and the first
/// the rest.
class Recorder {
 public:
  /// Takes over the folder, and writes the case into it.
  Recorder(const Setup& setup, Solver& solver, const std::filesystem::path& folder,
           ResultsFolder::Earlier earlier);

  /// Takes an adopted folder back to how it was at that step, by which it had a checkpoint of `checkpointed`.
  /// It may give a warning.
  std::optional<std::string> resume(Index step, std::optional<Index> checkpointed, const Readings& readings);

  /// The one before it is kept too. Returns false if that step has its checkpoint already.
  bool write_checkpoint(RunMemory& memory);

  /// Each of these does nothing if it has written that step already.
  void write_history(Index step, const Readings& readings);
  void write_due_fields(Index step);

  /// What the test for a steady flow has found.
  void write_change(Index step, double change, double error);

  /// Pictures with the step in their names, and at the end their animations.
  void write_frames(Index step) { album_.write_frames(step); }
  void write_animations() { album_.write_animations(); }

  /// Throws the MachineError of a file that has failed in the background. finish() first waits for them all.
  void check();
  void finish();

  /// The files that the case wants of its last state, and of the mean flow if there is one.
  void write_final_state(Index step, std::optional<Index> mean_from);

  void write_summary(const Summary& summary);

  /// Where the twin's checkpoint goes, and where it is if the folder has one.
  std::filesystem::path claim_twin_checkpoint();
  [[nodiscard]] std::optional<std::filesystem::path> twin_checkpoint();

 private:
  [[nodiscard]] bool is_result_name(const std::string& name) const;
  void write_in_background(Index step, const std::vector<FieldSeries*>& due, Background& writer);
  void write_line(const PlacedLine& line, bool has_mean);
  [[nodiscard]] double time_of(Index step) const { return static_cast<double>(step) * plan_.units.time; }

  const Setup& setup_;
  const Plan& plan_;
  Solver& solver_;
  bool leads_;
  FieldSeries whole_;
  std::vector<FieldSeries> extracts_;  ///< As in the plan.
  ResultsFolder folder_;
  std::optional<File> history_;
  std::optional<File> convergence_;
  bool history_has_header_ = false;
  bool history_has_figures_ = true;  ///< Whether it ends with the total, pressure drop and permeability.
  bool convergence_has_error_ = true;
  Index history_step_ = -1;
  std::optional<Index> checkpoint_step_;  ///< The latest.
  // Last, so that their jobs end before the folder is unlocked.
  Background field_writer_;
  Background extract_writer_;
  Album album_{setup_, solver_, folder_};
};

}  // namespace eddyline
