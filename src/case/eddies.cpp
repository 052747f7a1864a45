#include "case/eddies.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace eddyline::casefile {
namespace {

using Complex = std::complex<double>;

constexpr double kFullTurn = 2 * std::numbers::pi;

/// Townsend's attached eddies have the same energy in each octave of their height.
constexpr int kEddiesAnOctave = 8;
/// In cells. A lower eddy would not be resolved.
constexpr double kLowestEddy = 2.5;
/// An eddy has died away at so many times its height, so the highest is this part of the domain's.
constexpr double kEddyReach = 3.5;

/// The ranges of an eddy's wavelengths along the wind and across it, in its heights.
constexpr std::array kLengths{4.0, 16.0};
constexpr std::array kWidths{2.5, 5.0};
/// In heights of the domain. Longer eddies would pass too seldom to be averaged.
constexpr double kLongestEddy = 2.5;

/// One Fourier mode along the ground, which stands on it and is about `height` high.
struct Eddy {
  double height;
  double along;   ///< Its wavenumber along the wind, at its own height,
  double across;  ///< and that across the wind.
  double phase;
  double lead;  ///< 1 or -1: whether the part of u that carries no stress is ahead of w or behind it.

  /// The shape of the motion along the ground, which reaches down to it.
  [[nodiscard]] double sway(double z) const {
    const double share = std::min(z / height / kEddyReach, 1.0);
    return std::pow(1 - share * share, 6);
  }
  /// That of the motion up and down, which the ground stops. It is greatest near the eddy's height.
  [[nodiscard]] double lift(double z) const { return z / height * sway(z); }
};

/// From the highest, so that finer cells only add eddies.
std::vector<Eddy> draw_eddies(const WindInlet& inlet) {
  // The standard fixes this generator's numbers, though not those of its distributions.
  std::mt19937_64 generator;  // NOLINT(cert-msc32-c, cert-msc51-cpp): every run has the same wind
  const auto random = [&] { return std::ldexp(static_cast<double>(generator() >> 11U), -53); };
  const auto between = [](const std::array<double, 2>& range, double share) {
    return range[0] * std::pow(range[1] / range[0], std::fmod(share, 1.0));
  };
  std::vector<Eddy> eddies;
  for (int n = 0;; ++n) {
    const double height = inlet.height / kEddyReach * std::exp2(-1.0 * n / kEddiesAnOctave);
    if (n >= kEddiesAnOctave && height < kLowestEddy * inlet.finest_cell) return eddies;
    // Irrational strides spread the shapes evenly over every few eddies.
    const double length = 1 / std::hypot(1 / (height * between(kLengths, n * std::numbers::phi)),
                                         1 / (kLongestEddy * inlet.height));
    const double width = height * between(kWidths, n * std::numbers::sqrt2);
    // A whole number of waves across the inlet lets nothing in, and so makes no sound.
    const double count = std::max(std::round(inlet.width / width), 1.0);
    eddies.push_back({height, kFullTurn / length, (n % 2 == 0 ? 1 : -1) * kFullTurn * count / inlet.width,
                      kFullTurn * random(), n / 2 % 2 == 0 ? 1.0 : -1.0});
  }
}

/// What the shapes of all eddies are multiplied by at one height, to give the wind's statistics there.
struct Gains {
  double lift = 0;
  double stress = 0;  ///< Of the part of u that is opposite to w.
  double sway = 0;
};

Gains gains_at(double z, const std::vector<Eddy>& eddies, const WindStatistics& wind) {
  // Below the lowest eddy the wall model takes over the stress, and above the highest the wind calms.
  const double held = std::clamp(z, eddies.back().height, eddies.front().height);
  double lift = 0;
  double sway = 0;
  for (const Eddy& eddy : eddies) {
    lift += std::pow(eddy.lift(held), 2) / 2;
    sway += std::pow(eddy.sway(held), 2) / 2;
  }
  const double opposed = wind.up > 0 ? wind.shear_stress / wind.up : 0;
  return {wind.up / std::sqrt(lift), opposed / std::sqrt(lift),
          std::sqrt(std::max(wind.along * wind.along - opposed * opposed, 0.0) / sway)};
}

}  // namespace

std::array<Waves, 3> attached_eddies(const WindInlet& inlet) {
  const std::vector<Eddy> eddies = draw_eddies(inlet);
  const int along = inlet.face / 2;
  const double inwards = inlet.face % 2 == 0 ? 1 : -1;
  // Links cross a face at every half cell.
  const double spacing = inlet.finest_cell / 2;
  std::vector<WindStatistics> winds;
  std::vector<Gains> gains;
  for (long i = 0; i <= std::lround(inlet.height / spacing); ++i) {
    winds.push_back(inlet.wind(static_cast<double>(i) * spacing));
    gains.push_back(gains_at(static_cast<double>(i) * spacing, eddies, winds.back()));
  }

  std::array<Waves, 3> components;
  components.fill({.across = 1 - along, .spacing = spacing});
  for (const Eddy& eddy : eddies) {
    const double speed = inlet.wind(eddy.height).speed;
    const double frequency = eddy.along * speed;
    const auto count =
        std::min(static_cast<std::size_t>(kEddyReach * eddy.height / spacing) + 2, gains.size());
    const Complex turn = std::polar(1.0, eddy.phase);
    std::vector<Complex> u(count);
    std::vector<Complex> v(count);
    std::vector<Complex> w(count);
    for (std::size_t i = 0; i < count; ++i) {
      const double z = static_cast<double>(i) * spacing;
      w[i] = gains[i].lift * eddy.lift(z) * turn;
      u[i] = Complex(-gains[i].stress * eddy.lift(z), eddy.lead * gains[i].sway * eddy.sway(z)) * turn;
    }
    // Continuity gives v, with Taylor's frozen turbulence for du/dx.
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t below = std::max<std::size_t>(i, 1) - 1;
      const std::size_t above = std::min(i + 1, count - 1);
      const Complex dw_dz = (w[above] - w[below]) / (static_cast<double>(above - below) * spacing);
      const double wavenumber = frequency / std::max(winds[i].speed, speed / 2);
      v[i] = (Complex(0, 1) * dw_dz - wavenumber * u[i]) / eddy.across;
    }
    for (Complex& amplitude : u) amplitude *= inwards;
    components[along].all.push_back({eddy.across, frequency, std::move(u)});
    components[1 - along].all.push_back({eddy.across, frequency, std::move(v)});
    components[2].all.push_back({eddy.across, frequency, std::move(w)});
  }
  return components;
}

}  // namespace eddyline::casefile
