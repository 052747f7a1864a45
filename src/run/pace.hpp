#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "grid/grid.hpp"

namespace eddyline {

/// How fast a run goes by the clock: how far to step between looks at it, and when to stop for a deadline.
class Pace {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Pace(double checkpoint_bytes) : checkpoint_allowance_(checkpoint_bytes / kSlowDiskBytesASecond) {}

  static double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  void add_steps(Index steps, double seconds) {
    steps_ += steps;
    seconds_ += seconds;
  }
  void add_checkpoint(double seconds) { checkpoint_allowance_ = 3 * seconds; }
  /// The report is written anew every few seconds, unless that would take over a hundredth of the run.
  [[nodiscard]] bool wants_report() const { return seconds_ >= next_report_; }
  void add_report(double seconds) {
    next_report_ = seconds_ + std::max(kSecondsBetweenReports, 100 * seconds);
  }
  /// Forgets the steps.
  void restart() {
    steps_ = 0;
    seconds_ = 0;
    next_report_ = kSecondsBetweenReports;
  }

  [[nodiscard]] Index steps() const { return steps_; }
  // These two are zero before the first step.
  [[nodiscard]] double steps_a_second() const {
    return seconds_ > 0 ? static_cast<double>(steps_) / seconds_ : 0;
  }
  [[nodiscard]] double seconds_for(Index steps) const {
    return seconds_ > 0 ? static_cast<double>(steps) / steps_a_second() : 0;
  }
  [[nodiscard]] double seconds_for_checkpoint() const { return checkpoint_allowance_; }

  /// The steps to take before the next look at the clock.
  [[nodiscard]] Index stretch() const {
    const Index steps = 1 + static_cast<Index>(kResponseSeconds * steps_a_second());
    return steps < 8 ? steps : steps / 4 * 4;  // Back ends may take several steps a sweep.
  }

  /// Whether there would still be time to stop after another stretch.
  [[nodiscard]] bool has_time(const std::optional<Clock::time_point>& deadline,
                              double more_seconds = 0) const {
    const double a_stretch = seconds_ > 0 ? seconds_for(stretch()) : kResponseSeconds;
    return !deadline ||
           -seconds_since(*deadline) > checkpoint_allowance_ + a_stretch + more_seconds + kSpareSeconds;
  }

 private:
  /// The longest that the solver runs without a look at the caller's wish to stop.
  static constexpr double kResponseSeconds = 0.25;
  // What a run allows for stopping before its deadline. Once it has written a checkpoint, it goes by that
  // one.
  static constexpr double kSlowDiskBytesASecond = 1e8;
  static constexpr double kSpareSeconds = 1;

  static constexpr double kSecondsBetweenReports = 3;

  double next_report_ = kSecondsBetweenReports;
  Index steps_ = 0;
  double seconds_ = 0;
  double checkpoint_allowance_;
};

}  // namespace eddyline
