#pragma once

#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "state/quantities.hpp"

namespace eddyline {

inline Load operator+(const Load& a, const Load& b) { return {a.force + b.force, a.torque + b.torque}; }
inline Load operator*(double factor, const Load& load) { return {factor * load.force, factor * load.torque}; }

/// All that is remembered of some signals since run.average_from, to give their means and those means'
/// errors. Its size has a bound, however long the run.
template <class Value>
struct MeanRecord {
  /// Once there are this many batches, neighbours are joined in pairs.
  static constexpr std::size_t kMostBatches = 256;

  struct Signal {
    Value last{};
    Value integral{};  ///< Over time, by the trapezoidal rule.
    Value open_batch{};
    std::vector<Value> batches;  ///< Sums of `batch_size` samples each.
  };

  /// Takes a value of each signal at any step. Samples must be evenly spaced.
  void add(Index step, std::span<const Value> values, bool is_sample) {
    if (values.empty()) return;
    if (signals.empty()) {
      first_step = last_step = step;
      signals.resize(values.size());
    }
    const double half_span = static_cast<double>(step - std::exchange(last_step, step)) / 2;
    const bool ends_batch = is_sample && ++samples % batch_size == 0;
    for (std::size_t i = 0; Signal & signal : signals) {
      signal.integral = signal.integral + half_span * (signal.last + values[i]);
      signal.last = values[i++];
      if (is_sample) signal.open_batch = signal.open_batch + signal.last;
      if (ends_batch) signal.batches.push_back(std::exchange(signal.open_batch, {}));
    }
    if (signals.front().batches.size() == kMostBatches) join_batches();
  }

  [[nodiscard]] Value mean(const Signal& signal) const {
    return last_step > first_step ? 1 / static_cast<double>(last_step - first_step) * signal.integral
                                  : signal.last;
  }

  /// Whether the window is a few whole periods of that many steps. Its mean is then exact, and too few cycles
  /// show to tell their swing from a drift or from noise.
  [[nodiscard]] bool spans_few_periods(double period) const {
    const double count = period > 0 ? static_cast<double>(last_step - first_step) / period : 0;
    return count > 0.5 && count < 4.5 && std::abs(count - std::round(count)) < 0.005;
  }

  [[nodiscard]] std::vector<Value> batch_means(const Signal& signal) const {
    std::vector<Value> means = signal.batches;
    for (Value& value : means) value = 1 / static_cast<double>(batch_size) * value;
    return means;
  }

  Index first_step = 0;
  Index last_step = 0;
  Index samples = 0;
  Index batch_size = 1;
  std::vector<Signal> signals;  ///< Empty until the first add().

 private:
  void join_batches() {
    for (Signal& signal : signals) {
      std::vector<Value>& batches = signal.batches;
      for (std::size_t i = 0; i < batches.size() / 2; ++i) batches[i] = batches[2 * i] + batches[2 * i + 1];
      batches.resize(batches.size() / 2);
    }
    batch_size *= 2;
  }
};

}  // namespace eddyline
