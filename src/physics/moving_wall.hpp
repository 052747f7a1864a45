#pragma once

#include "physics/wall_balance.hpp"
#include "physics/wall_layer.hpp"
#include "physics/wall_rules.hpp"

// The rule of a link that a moving body cuts (method.md, "Moving bodies").

namespace eddyline::physics {

template <class T>
EDDYLINE_INLINE Vector<T> cross_product(const Vector<T>& a, const Vector<T>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// What a wall at that velocity adds to half-way bounce-back, at unit density. Unlike the usual -6 w c.U, it
/// leaves a stream that moves with the wall exactly as it is.
template <int D, class T>
EDDYLINE_INLINE T pumped(const Vector<T>& link, const Vector<T>& velocity) {
  T along(1);
  T against(1);
  EDDYLINE_UNROLL
  for (int a = 0; a < D; ++a) {
    const T second = mul_add(velocity[a], velocity[a], T(1.0 / 3));
    const T even = if_positive(link[a] * link[a], T(0.5) * second, T(1) - second);
    const T odd = T(0.5) * link[a] * velocity[a];
    along = along * (even + odd);
    against = against * (even - odd);
  }
  return against - along;
}

/// A cell's populations on one link, less their weights. The unrelaxed ones have the cumulants from before
/// the collision, and those against the link include the body force's push.
template <class T>
struct LinkPopulations {
  T sent;
  T going_back;
  T unrelaxed;
  T unrelaxed_back;

  /// Equations 19 and 20, for a wall that pumps so much.
  [[nodiscard]] EDDYLINE_INLINE T returned(T fraction, T lag, T by_wall) const {
    const T interpolation = if_positive(T(0.5) - fraction, T(1) - fraction - fraction,
                                        T(0.5) * reciprocal(larger(fraction, T(0.5))) - T(1));
    const T prompt = mul_add(T(1) + smaller(interpolation, T(0)), by_wall,
                             linear_wall(sent, going_back, unrelaxed, interpolation));
    return lagged(prompt, unrelaxed_back, lag);
  }
};

// The wall model of a moving body. A layer of cells gets an eddy viscosity, and the wall slips by so much
// that this carries the stress of the law of the wall.

/// In cells: about where the law is matched. The layer fades out over the next cell.
inline constexpr double kMovingMatchHeight = 2;
/// The layer's viscosity over a cell's speed along the wall. It is near the law's own at the matching height.
inline constexpr double kLayerLength = 0.05;
/// The largest product of that height and the wall's curvature that the slip allows for.
inline constexpr double kMostBend = 0.25;

template <class T>
EDDYLINE_INLINE T moving_layer_viscosity(T speed, T height, T viscosity) {
  const T fade = smaller(larger(T(kMovingMatchHeight + 1) - height, T(0)), T(1));
  return T(kLayerLength) * modelled_share(speed, viscosity) * fade * speed;
}

/// For a speed at a height. It solves viscosity (v - s) + length (v^2 - s^2) / 2 = stress x height.
template <class T>
EDDYLINE_INLINE T slip_speed(T speed, T height, T viscosity, T roughness) {
  const T half_length = T(kLayerLength / 2) * modelled_share(speed, viscosity);
  const T spare = larger(speed * (mul_add(half_length, speed, viscosity) -
                                  height * wall_friction(speed, height, viscosity, roughness)),
                         T(0));
  return T(2) * spare *
         reciprocal(viscosity + square_root(mul_add(T(4) * half_length, spare, viscosity * viscosity)));
}

}  // namespace eddyline::physics
