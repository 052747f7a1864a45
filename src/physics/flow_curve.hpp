#pragma once

#include "physics/arithmetic.hpp"

// The relaxation of a fluid whose viscosity depends on its shear rate (method.md, "Rheology"). A cell stores
// its stress, from which the law would have to be inverted. The host does that once, and hands on a series.

namespace eddyline::physics {

struct FlowCurve {
  static constexpr int kTerms = 20;

  /// These map (stress : stress / 2)^(1/16) to the range from -1 to 1,
  float scale;
  float offset;
  Array<float, kTerms> terms;  ///< on which this Chebyshev series gives (1 - 1 / (2 tau))^(1/4).

  /// 1 - 1/tau, by Clenshaw's recurrence. `half_square` is stress : stress / 2.
  template <class T>
  [[nodiscard]] EDDYLINE_INLINE T one_minus_omega(T half_square) const {
    const T root = square_root(square_root(square_root(square_root(half_square))));
    const T x = smaller(larger(mul_add(root, T(scale), T(offset)), T(-1)), T(1));
    T next(terms[kTerms - 1]);
    T after_next(0);
    EDDYLINE_UNROLL
    for (int k = kTerms - 2; k > 0; --k) {
      const T own = mul_add(x + x, next, T(terms[k]) - after_next);
      after_next = next;
      next = own;
    }
    const T sum = mul_add(x, next, T(terms[0]) - after_next);
    const T square = sum * sum;
    return mul_add(square + square, square, T(-1));
  }
};

}  // namespace eddyline::physics
