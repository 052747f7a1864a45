#pragma once

#include <functional>
#include <span>
#include <vector>

#include "case/passage.hpp"

// What faces and openings impose as time goes on, in SI.

namespace eddyline::casefile {

/// A quantity as a function of time.
struct Signal {
  std::function<double(double)> at;
  bool varies = false;
};

/// Into the fluid, through those ports together.
Signal flow_rate_of(std::span<const Port> ports, std::span<const std::size_t> chosen);
/// The mean over a port that holds one.
Signal pressure_of(const Port& port);
/// The greatest speed on a port, or its greatest difference from a pressure.
Signal strength_of(const Port& port, double pressure_zero);

/// Samples of a signal, in the order of their times. A constant has one.
struct Waveform {
  struct Sample {
    double time = 0;
    double value = 0;
    double slope = 0;
  };
  std::vector<Sample> samples;

  [[nodiscard]] double peak() const;   ///< Of the absolute value.
  [[nodiscard]] double swing() const;  ///< Half its range.

  /// The angular frequency of a sine with its swing and its steepest slope. A swing counts as no less than
  /// `least_swing`, so that a faint ripple does not pass for a fast change. A jump does not count at all.
  [[nodiscard]] double frequency(double least_swing) const;
  [[nodiscard]] bool is_monotonic() const;
  /// Whether it stays put for some of the time.
  [[nodiscard]] bool pauses() const;
};

/// Times at which the signal is not finite are left out.
Waveform sample(const Signal& signal, double from, double to);

}  // namespace eddyline::casefile
