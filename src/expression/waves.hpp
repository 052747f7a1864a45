#pragma once

#include <complex>
#include <vector>

#include "expression/expression.hpp"

namespace eddyline {

/// A sum of waves that travel across an upright plane, each with an amplitude that depends on the height:
///
///     Re sum a(z) exp(i (k s - omega t)),    where s is x or y.
///
/// As part of a formula it separates into two terms a wave, however many there are.
struct Waves {
  struct Wave {
    double wavenumber = 0;
    double frequency = 0;  ///< Angular.
    /// From `ground` up, `spacing` apart. Straight lines join them, and above the last the wave is zero.
    std::vector<std::complex<double>> amplitudes{};
  };

  int across = 1;  ///< The axis of s.
  double ground = 0;
  double spacing = 1;
  std::vector<Wave> all{};

  /// One wave at t = 0, before its real part is taken.
  [[nodiscard]] std::complex<double> shape(std::size_t wave, double s, double z) const;
  [[nodiscard]] double at(double s, double z, double time) const;
};

/// The formula plus the waves times `envelope`, which depends on t alone.
Expression with_waves(const Expression& formula, Waves waves, const Expression& envelope = 1);
/// The formula with zero for its waves, which is their mean.
Expression without_waves(const Expression& formula);
/// The formula with its waves so much later, in the time that they were made for.
Expression with_waves_delayed(const Expression& formula, double delay);
bool has_waves(const Expression& formula);

}  // namespace eddyline
