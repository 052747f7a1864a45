#pragma once

#include "solver/pointwise.hpp"

namespace eddyline {

/// A porous zone slows the fluid along each axis by the law of Darcy and Forchheimer (method.md, "Porous
/// zones"):
///
///     du/dt = -d u,    d = viscosity / permeability + forchheimer |u|.
///
/// Half of that acts before a step, and half after it. The second half is implicit, so any d is stable, and
/// the velocity between steps is that of the mass which passes.
struct PorousRule {
  static constexpr std::string_view kName = "porous zones";
  static constexpr int kOwn = 0;
  static constexpr int kLookups = 6;
  static constexpr bool kChangesFlow = true;

  // Its values, and its parameters. The first are the shares of a cell's sides that lie in the zone.
  static constexpr int kShare = 0, kDarcy = 3;
  static constexpr int kForchheimer = 0, kIsAfter = 3;

  template <class T>
  EDDYLINE_INLINE static void apply(CellPoint<T>& point) {
    using namespace physics;
    const T half_share = T(0.5) * point.values[kShare] * point.values[kShare + 1] * point.values[kShare + 2];
    const physics::Vector<T> start = point.flow.velocity;
    const auto half_drag = [&](int a, const physics::Vector<T>& u) {
      const T speed = square_root(inner_product(u, u));
      return half_share * mul_add(point.parameters[kForchheimer + a], speed, point.values[kDarcy + a]);
    };
    physics::Vector<T> slowed = start;
    for (int round = 0; round < 3; ++round) {
      const physics::Vector<T> guess = slowed;
      for (int a = 0; a < 3; ++a) slowed[a] = start[a] * reciprocal(T(1) + half_drag(a, guess));
    }
    for (int a = 0; a < 3; ++a)
      point.flow.velocity[a] =
          if_positive(point.parameters[kIsAfter], slowed[a], start[a] * (T(1) - half_drag(a, start)));
  }
};

}  // namespace eddyline
