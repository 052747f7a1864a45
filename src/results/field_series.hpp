#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/results_folder.hpp"
#include "results/field_image.hpp"

namespace eddyline {

/// The files of one part of the fields: STEM_STEP.vti at each time, their index STEM.pvd, and mean_STEM.vti.
/// Several ranks write a .pvti for each .vti, with pieces such as STEM.part3_STEP.vti, and must make the same
/// calls. A refined flow has a .vthb of such pieces.
class FieldSeries {
 public:
  /// With no extract, it has the whole domain.
  FieldSeries(const Setup& setup, std::string stem, const Extract* extract = nullptr);

  /// Whether the series may write a file of that name.
  [[nodiscard]] bool owns(const std::string& name) const;

  /// Whether it is the file of that step, or a piece of it.
  [[nodiscard]] bool is_of_step(const std::string& name, Index step) const;

  /// Takes up the files that an earlier run left in the folder.
  void resume(const ResultsFolder& folder);

  /// Copies the present state if `spare_bytes` allows, and gives the job that writes it from any thread. If
  /// not, it writes the state at once and gives no job. It does nothing for a step that it has had already.
  std::function<void()> capture(const Sampler& present, ResultsFolder& folder, Index step,
                                Index& spare_bytes);

  void write_mean(const Sampler& mean, ResultsFolder& folder, Index step) const;

 private:
  using Writer = std::function<void(const FieldFiles&)>;

  [[nodiscard]] FieldFiles files_at(const Sampler& sampler, Index step) const;
  /// Claims the files.
  Writer writer_for(ResultsFolder& folder, const FieldFiles& files, const std::string& stem,
                    const std::string& number) const;
  [[nodiscard]] bool is_mean(const std::string& name) const;
  [[nodiscard]] double time_of(Index step) const {
    return static_cast<double>(step) * setup_.plan.units.time;
  }

  const Setup& setup_;
  std::string stem_;
  const Extract* extract_;
  Index last_step_ = -1;
  std::vector<TimedFile> files_;
};

/// What the index STEM.pvd should list, in the order of time.
std::vector<TimedFile> files_of_series(const ResultsFolder& folder, const std::string& stem,
                                       double time_step);

}  // namespace eddyline
