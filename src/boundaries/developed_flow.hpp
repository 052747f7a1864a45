#pragma once

#include <array>

#include "geometry/opening_section.hpp"

namespace eddyline {

/// The flow in an endless duct of an opening's section, which has carried the opening's flow rate:
///
///     du/dt = G(t) + viscosity Laplacian(u),   u = 0 on the rim,   the integral of u = Q(t).
///
/// It is Poiseuille's when Q is steady, and Womersley's when Q pulses. It is taken to be constant along the
/// contours of the steady profile, and solved by linear finite elements across them.
class DevelopedFlow {
 public:
  static constexpr int kContours = OpeningSection::kContours;
  using Speeds = std::array<double, kContours>;

  /// Adds a link of the opening, which lets in `area` at a unit speed. The masses are lumped, unless the
  /// profile `is_imposed`: they are then half way to the consistent ones, where the errors of the two cancel.
  void add_link(const OpeningSection& section, const Vec3& middle, double area, bool is_imposed);

  /// One implicit step of method.md, equation 14, with viscosity x time = `diffusion`.
  void advance(double diffusion, double flow_rate);
  void set_steady(double flow_rate);

  /// From the steady profile of the same flow rate. They add up to no flow.
  [[nodiscard]] Speeds departures() const;

  Speeds speeds{};  ///< On each contour, from the rim inwards.

 private:
  /// `values` are the speeds before a step, or else what a force adds to them.
  [[nodiscard]] Speeds diffused(Speeds values, double diffusion, bool are_speeds) const;
  [[nodiscard]] double flow_rate_of(const Speeds& values) const;

  Speeds areas_{};
  Speeds conductances_{};  ///< From each contour to the next outside it, or to the rim.
  Speeds overlaps_{};      ///< The mass that they share, likewise.
};

}  // namespace eddyline
