#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "case/plan.hpp"
#include "io/json.hpp"

namespace eddyline {

/// What a results folder shows of the run that wrote it, and so what may be done with it.
class EarlierRun {
 public:
  explicit EarlierRun(std::filesystem::path folder);

  /// Throws InputError, with the ways on that will work, if the folder has any results.
  void refuse() const;

  /// Throws InputError if a run has ended there after this plan would, so that resuming would cut it short.
  void refuse_shorter(const Plan& plan) const;

  /// Whether it was killed, or failed, before it had a checkpoint.
  [[nodiscard]] bool needs_restart() const { return has_results_ && !checkpoint_step_ && !is_concluded_; }

  /// Clears the folder of such a run, whose results are kept aside unless they are soon made again. It may
  /// give a warning.
  [[nodiscard]] std::optional<std::string> clear(const Plan& plan) const;

  /// Its summary, if it ran this plan to its end and there is nothing to add.
  [[nodiscard]] std::optional<Json> summary_if_done(const Plan& plan, Index resumed_step) const;

  [[nodiscard]] bool has_results() const { return has_results_; }

 private:
  [[nodiscard]] bool has_ended() const { return status_ == "finished" || status_ == "steady"; }
  /// Whether a result is gone, or a frame is no longer the one in its animation.
  [[nodiscard]] bool is_out_of_date() const;

  std::filesystem::path folder_;
  std::optional<Index> checkpoint_step_;  ///< The latest.
  bool has_results_ = false;
  bool is_concluded_ = false;  ///< It wrote its last file, however it ended.
  Json summary_;
  std::string status_;
  Index steps_ = 0;
};

}  // namespace eddyline
