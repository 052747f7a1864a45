#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/background.hpp"
#include "io/results_folder.hpp"
#include "results/pictures/slicer.hpp"
#include "results/pictures/view.hpp"

namespace eddyline {

/// A run's pictures and animations. The flow is copied at once, and several pictures are drawn side by side
/// while the solver runs on. All ranks must make the same calls, and the first writes.
class Album {
 public:
  Album(const Setup& setup, ResultsFolder& folder) : setup_(setup), folder_(folder) {}

  /// Whether a run of that plan may write a file of that name.
  static bool owns(const Plan& plan, const std::string& name);

  void write_frames(const Sampler& present, Index step);
  void write_last(const Sampler& present, Index step);
  /// Of the average between two steps.
  void write_mean(const Sampler& mean, Index from, Index step);
  /// Joins the folder's frames, an earlier run's among them.
  void write_animations();

  /// Throws the MachineError of a picture that has failed. wait() first waits for them all.
  void check();
  void wait();

 private:
  void write(const Sampler& sampler, const std::string& when,
             const std::function<std::string(const std::string&)>& name_for);

  void write_slices(Slicer::Slices cut, const std::function<std::string(const std::string&)>& name_for);

  [[nodiscard]] double time_of(Index step) const {
    return static_cast<double>(step) * setup_.plan.units.time;
  }

  const Setup& setup_;
  ResultsFolder& folder_;
  std::optional<Slicer> slicer_;
  std::optional<View> view_;
  std::deque<std::string> latest_slices_;  ///< The names of those that may still be being drawn.
  // Last, so that their jobs end first.
  std::optional<BackgroundPool> slice_writers_;
  Background view_writer_;
};

/// Whether a result is a picture with a step in its name.
bool is_frame(const std::string& name);

/// The frames of a subject among a folder's files, in the order of time.
std::vector<std::filesystem::path> frames_of(const std::string& subject, const ResultsFolder& folder);

}  // namespace eddyline
