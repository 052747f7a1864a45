#pragma once

#include "physics/motion.hpp"
#include "physics/wall_rules.hpp"

// The rule of a link that a moving body cuts (method.md, "Moving bodies").

namespace eddyline::physics {

template <class T>
EDDYLINE_INLINE Vector<T> cross_product(const Vector<T>& a, const Vector<T>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// The populations along a link and against it, in a fluid of unit density that moves with no stress.
template <class T>
struct Carried {
  T along;
  T against;

  template <int D>
  EDDYLINE_INLINE static Carried at(const Vector<T>& link, const Vector<T>& velocity) {
    Carried both{T(1), T(1)};
    EDDYLINE_UNROLL
    for (int a = 0; a < D; ++a) {
      const T second = mul_add(velocity[a], velocity[a], T(1.0 / 3));
      const T even = if_positive(link[a] * link[a], T(0.5) * second, T(1) - second);
      const T odd = T(0.5) * link[a] * velocity[a];
      both = {both.along * (even + odd), both.against * (even - odd)};
    }
    return both;
  }

  /// What a wall at that velocity adds to half-way bounce-back. Unlike the usual -6 w c.U, it leaves a stream
  /// that moves with the wall exactly as it is.
  [[nodiscard]] EDDYLINE_INLINE T pumped() const { return against - along; }
};

/// A cell's populations on one link, less their weights. The unrelaxed ones have the cumulants from before
/// the collision, and those against the link include the body force's push.
template <class T>
struct LinkPopulations {
  T sent;
  T going_back;
  T unrelaxed;
  T unrelaxed_back;

  /// Equations 19 and 20, for a wall that pumps so much.
  [[nodiscard]] EDDYLINE_INLINE T returned(T fraction, T lag, T pumped) const {
    const T interpolation = if_positive(T(0.5) - fraction, T(1) - fraction - fraction,
                                        T(0.5) * reciprocal(larger(fraction, T(0.5))) - T(1));
    const T prompt = mul_add(T(1) + smaller(interpolation, T(0)), pumped,
                             linear_wall(sent, going_back, unrelaxed, interpolation));
    return lagged(prompt, unrelaxed_back, lag);
  }
};

}  // namespace eddyline::physics
