#pragma once

#include "physics/motion.hpp"

// A cell's state from those of a cube of cells on the next level (method.md, equations 44 and 45). The stress
// holds the rate of strain, and so the cube gives the velocity's curvature too: the compact interpolation of
// Geier, Greiner and Korvink (2009, doi:10.1140/epjst/e2009-01035-2). The caller supplies the loop.

namespace eddyline::physics {

/// What one cell of the cube counts for.
template <class T>
struct DonorWeights {
  T value;
  Vector<T> slope;  ///< In the gradient.
};

/// `curvature` is what the second derivative along each axis adds to a linear interpolation, times the rate
/// of strain for each unit of stress.
template <int D, class T, int N>
EDDYLINE_INLINE void add_donor(Array<T, N>& sum, const Array<T, N>& s, const DonorWeights<T>& weights,
                               const Vector<T>& curvature) {
  sum = plus_scaled(sum, weights.value, s);
  const T xx = s[kFirstStress<D>];
  const T yy = D == 3 ? s[kFirstStress<D> + 1] : -xx;
  const T xy = s[kFirstShear<D>];
  const T xz = D == 3 ? s[kFirstThird<D> - 2] : T(0);
  const T yz = D == 3 ? s[kFirstThird<D> - 1] : T(0);
  const Array<Vector<T>, 3> stress{{{xx, xy, xz}, {xy, yy, yz}, {xz, yz, -xx - yy}}};
  // d2 u_i / d x_a^2 = 2 d S_ia / d x_a - d S_aa / d x_i
  T stretch(0);
  EDDYLINE_UNROLL
  for (int a = 0; a < D; ++a) stretch = mul_add(curvature[a], stress[a][a], stretch);
  EDDYLINE_UNROLL
  for (int a = 0; a < D; ++a) {
    const T bend = T(2) * curvature[a] * weights.slope[a];
    sum[1 + a] = mul_add(-weights.slope[a], stretch, sum[1 + a]);
    EDDYLINE_UNROLL
    for (int i = 0; i < D; ++i) sum[1 + i] = mul_add(bend, stress[i][a], sum[1 + i]);
  }
}

/// What differs between the units of two levels.
template <class T>
struct LevelChange {
  Vector<T> velocity;  ///< A stored velocity has half of a step's acceleration.
  T stress;            ///< These two are factors.
  T third_cumulants;
};

template <int D, class T, int N>
EDDYLINE_INLINE Array<T, N> on_other_level(Array<T, N> s, const LevelChange<T>& change) {
  EDDYLINE_UNROLL
  for (int k = 1; k < N; ++k) {
    s[k] = k < kFirstStress<D> ? s[k] + change.velocity[k < 4 ? k - 1 : 0]
                               : s[k] * (k < kFirstThird<D> ? change.stress : change.third_cumulants);
  }
  return s;
}

}  // namespace eddyline::physics
