#pragma once

#include <complex>
#include <optional>
#include <span>

namespace eddyline {

/// The frequency, in cycles a sample, at which a point in a plane oscillates, along whatever line or loop.
///
/// Gives nothing unless the signal repeats itself at least 2.5 times or its spectrum has a clear peak, and
/// nothing for an oscillation that is dying away or whose root mean square is under `least_size`.
std::optional<double> dominant_frequency(std::span<const std::complex<double>> signal, double least_size);

/// That of the highest peak of its spectrum, however little it stands out, as is usual for a turbulent wake.
std::optional<double> strongest_frequency(std::span<const std::complex<double>> signal);

}  // namespace eddyline
