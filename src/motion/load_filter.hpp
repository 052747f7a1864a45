#pragma once

#include <deque>
#include <span>
#include <vector>

#include "flow/flow.hpp"
#include "motion/inertia.hpp"

namespace eddyline {

/// Each cell that a body covers or uncovers jolts its load, so that has a ripple whose period is the time to
/// cross a cell. Readings that are a whole number of those apart would take the ripple for a mean. This gives
/// the mean over one such time, carried on to the present by its change since the time before. So it does not
/// lag, and a swing of 50 such times loses under 1% (method.md, "Moving bodies").
class LoadFilter {
 public:
  /// `size` is the body's, in cells. A shorter time than the crossing serves a slow body, which may swing
  /// quickly. The points of a rotor at a steady rate cross cells at all rates, so it gets a weighted mean
  /// over 1/32 of a turn.
  LoadFilter(const Flow& flow, double size, bool is_rotor)
      : window_(std::max<Index>(
            std::llround(std::min({1 / flow.velocity_scale, std::max(size, kLeastSize), kLongestWindow}) *
                         (is_rotor ? std::max(size / kLeastSize, 1.0) : 1)),
            1)),
        is_rotor_(is_rotor) {}

  /// Takes the load of each step in turn.
  void add(const Wrench& load) {
    latest_.push_front(load);
    if (std::ssize(latest_) > 2 * window_) latest_.pop_back();
  }

  /// Of the next step. Nothing before the second.
  [[nodiscard]] std::optional<Wrench> next() const {
    const Index steps = std::ssize(latest_) / 2;
    if (steps == 0) return std::nullopt;
    Wrench sum;
    if (is_rotor_) {
      for (Index i = 0; i < 2 * steps - 1; ++i)
        sum = sum + static_cast<double>(steps - std::abs(i + 1 - steps)) * latest_[i];
      return 1 / static_cast<double>(steps * steps) * sum;
    }
    const double lead = 0.5 + 0.5 / static_cast<double>(steps);
    for (Index i = 0; i < steps; ++i) sum = sum + (1 + lead) * latest_[i] + -lead * latest_[i + steps];
    return 1 / static_cast<double>(steps) * sum;
  }

  [[nodiscard]] std::vector<double> memory() const {
    std::vector<double> numbers;
    for (const auto& [force, torque] : latest_)
      numbers.insert(numbers.end(), {force[0], force[1], force[2], torque[0], torque[1], torque[2]});
    return numbers;
  }

  void restore(std::span<const double> n) {
    latest_.clear();
    for (; n.size() >= 6 && std::ssize(latest_) < 2 * window_; n = n.subspan(6))
      latest_.push_back({{n[0], n[1], n[2]}, {n[3], n[4], n[5]}});
  }

 private:
  static constexpr double kLeastSize = 20;
  static constexpr double kLongestWindow = 200;

  Index window_;
  bool is_rotor_;
  std::deque<Wrench> latest_;  ///< The last is the earliest.
};

}  // namespace eddyline
