#pragma once

#include "physics/cumulant.hpp"

// The rules of walls and faces, and their boundary corrections in the moment engine (docs/method.md).

namespace eddyline::physics {

/// A link's cut fraction as a signed weight: if positive, that of the upstream population; if negative, that
/// of the opposite one; zero for half-way bounce-back.
constexpr double interpolation_weight(double fraction) {
  return fraction < 0.5 ? 1 - 2 * fraction : 0.5 / fraction - 1;
}

/// Linear interpolated bounce-back (method.md, equation 19; Bouzidi et al. 2001, doi:10.1063/1.1399290).
template <class T>
EDDYLINE_INLINE T linear_wall(T outgoing, T opposite, T upstream, T interpolation) {
  return mul_add(interpolation, if_positive(interpolation, upstream - outgoing, outgoing - opposite),
                 outgoing);
}

/// kappa of method.md, equation 5: 1 with no viscosity, and 0 from 0.01, which damps every wall mode.
template <class T>
EDDYLINE_INLINE T undamped_share(T relaxation_time) {
  return larger(mul_add(T(0.5) - relaxation_time, T(1 / 0.03), T(1)), T(0));
}

/// alpha of method.md, equation 20. Streaming and bounce-back conserve a staggered momentum that no collision
/// damps. So a wall mixes in this fraction of what it returned a step ago, which changes no steady flow.
template <class T>
EDDYLINE_INLINE T wall_lag(T relaxation_time) {
  return T(0.25) * undamped_share(relaxation_time);
}

/// What a wall returns that would return `prompt` if it did not lag.
template <class T>
EDDYLINE_INLINE T lagged(T prompt, T earlier, T lag) {
  return mul_add(lag, earlier - prompt, prompt);
}

/// Only interpolated links lag. A half-way link that must lag gets this weight, which changes no sum.
inline constexpr double kLeastInterpolation = 0x1p-60;

/// The weights of a linear wall rule. What comes back along a cut link is a mean of three populations: the
/// opposite one, the one that arrives from upstream, and for the remainder the outgoing one.
template <class T>
struct WallShares {
  T opposite;
  T upstream;

  /// The part that the cell knows as soon as it has collided.
  [[nodiscard]] EDDYLINE_INLINE T own_part(T outgoing, T going_back) const {
    return mul_add(opposite, going_back - outgoing, mul_add(-upstream, outgoing, outgoing));
  }
  [[nodiscard]] EDDYLINE_INLINE T returned(T own, T arriving) const {
    return mul_add(upstream, arriving, own);
  }
};

/// The weights of linear_wall().
EDDYLINE_INLINE constexpr WallShares<double> bouzidi_shares(double fraction) {
  const double interpolation = interpolation_weight(fraction);
  return {interpolation < 0 ? -interpolation : 0, interpolation > 0 ? interpolation : 0};
}

/// What a wall or inlet adds to the population that comes back along a link, for each unit of velocity along
/// it.
constexpr double moving_wall_gain(double link_weight) { return -6 * link_weight; }

/// What a pressure face adds likewise, for each unit by which its density exceeds the cell's.
constexpr double pressure_face_gain(double link_weight) { return 2 * link_weight; }

/// An addition to the streamed moments, one number for each of the state's. The last diagonal moment is taken
/// from the others, as only their differences count in the stress. Third cumulants need it as one more
/// number.
template <int D, int Order>
inline constexpr int kCorrectionSize = kStateSize<D, Order> + Order - 2;
template <class T, int D, int Order = 2>
using BoundaryCorrection = Array<T, kCorrectionSize<D, Order>>;

/// The moment to which number k of a correction belongs.
template <int D, int Order>
EDDYLINE_INLINE constexpr int corrected_moment(int k) {
  return k == kStateSize<D, Order> ? 2 * stride(D - 1) : moment_of<D>(k);
}

template <int D, int Order, class T>
EDDYLINE_INLINE BoundaryCorrection<T, D, Order> to_correction(const Moments<T, D>& m) {
  BoundaryCorrection<T, D, Order> correction;
  EDDYLINE_UNROLL
  for (int k = 0; k < kCorrectionSize<D, Order>; ++k) {
    const bool is_difference = Order == 2 && k >= kFirstStress<D> && k < kFirstShear<D>;
    const T moment = m[corrected_moment<D, Order>(k)];
    correction[k] = is_difference ? moment - m[2 * stride(D - 1)] : moment;
  }
  return correction;
}

template <int D, class T, int N>
EDDYLINE_INLINE void add_correction(Moments<T, D>& m, const Array<T, N>& correction) {
  EDDYLINE_UNROLL
  for (int k = 0; k < N; ++k) {
    T& moment = m[corrected_moment<D, kOrderOf<D, N>>(k)];
    moment = moment + correction[k];
  }
}

/// The correction that a population of 1 along a link makes.
template <int D, int Order, class T>
EDDYLINE_INLINE BoundaryCorrection<T, D, Order> unit_correction(int link) {
  Moments<T, D> m;
  EDDYLINE_UNROLL
  for (int n = 0; n < kLinks<D>; ++n) {
    int product = 1;
    EDDYLINE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const int c = component(link, axis);
      product *= digit(n, axis) == 0 ? 1 : digit(n, axis) == 1 ? 2 * c : 2 * c * c;
    }
    m[n] = T(product);
  }
  return to_correction<D, Order>(m);
}

/// One population, less its weight, along a link that is known only at run time.
template <int D, class T>
EDDYLINE_INLINE T population(Moments<T, D> m, int link) {
  EDDYLINE_UNROLL
  for (int axis = D - 1; axis >= 0; --axis) {
    const int c = component(link, axis);
    const T zeroth(c == 0 ? 1 : 0);
    const T first = T(0.5) * T(c);
    const T second = c == 0 ? T(-1) : T(0.5);
    const int step = stride(axis);
    EDDYLINE_UNROLL
    for (int n = 0; n < step; ++n) {
      m[n] = mul_add(second, m[n + 2 * step], mul_add(first, m[n + step], zeroth * m[n]));
    }
  }
  return m[0];
}

/// What a step's body force adds to an entry of Populations, at unit density.
template <int D, class T>
EDDYLINE_INLINE T forcing(int link, const Array<T, 3>& acceleration) {
  T sum(0);
  EDDYLINE_UNROLL
  for (int axis = 0; axis < D; ++axis) {
    const int c = component(link, axis);
    if (c != 0) sum = mul_add(T(3 * weight<D>(link) * doubling<D>(link) * c), acceleration[axis], sum);
  }
  return sum;
}

/// What leaves a cell along each of its cut links, and what comes back; zero for its other links.
template <class T, int D>
struct Reflection {
  Populations<T, D> sent;
  Populations<T, D> returned;  ///< Numbered by the direction in which it moves.
};

/// `links` describes the cell or cells of `s`:
///  - any_interpolated() and is_interpolated(link) say whether any of them is cut elsewhere than half way,
///  - interpolation(link) gives the interpolation_weight(), and is called in rising order for those links
///  alone,
///  - where_cut(link, value) gives the value where the link is cut and zero elsewhere.
/// If the resting link counts as cut, the mass that the others lose comes back along it.
template <int D, class T, int N, class Links>
EDDYLINE_INLINE Reflection<T, D> reflect(const Array<T, N>& s, const Fluid<T>& fluid, Links& links) {
  const Populations<T, D> after = to_populations<D>(collide<D>(s, fluid.rate, fluid.law));
  Populations<T, D> back = after;
  T lost(0);
  if (links.any_interpolated()) {
    const Populations<T, D> before = to_populations<D>(raw_moments<D>(s, T(1)));
    const T lag = wall_lag(fluid.rate.tau);
    EDDYLINE_UNROLL
    for (int link = 0; link < kLinks<D>; ++link) {
      if (!links.is_interpolated(link)) continue;
      const T push = (T(1) + s[0]) * forcing<D>(link, fluid.acceleration);
      const T interpolation = links.interpolation(link);
      const T prompt = linear_wall(after[link], after[reverse<D>(link)] + push, before[link], interpolation);
      back[link] = lagged(prompt, before[reverse<D>(link)] + push,
                          if_positive(interpolation * interpolation, lag, T(0)));
      lost = mul_add(T(1.0 / doubling<D>(link)), after[link] - back[link], lost);
    }
  }
  back[kLinks<D> / 2] = lost;
  Reflection<T, D> result;
  EDDYLINE_UNROLL
  for (int link = 0; link < kLinks<D>; ++link) {
    result.sent[link] = links.where_cut(link, after[link]);
    result.returned[reverse<D>(link)] = links.where_cut(link, back[link]);
  }
  return result;
}

template <int D, int Order, class T>
EDDYLINE_INLINE BoundaryCorrection<T, D, Order> wall_correction(const Reflection<T, D>& reflection) {
  return to_correction<D, Order>(to_moments<D>(reflection.returned));
}

/// The momentum that the cut links give to the wall (method.md, equation 23).
template <int D, class T>
EDDYLINE_INLINE Array<T, 3> wall_momentum(const Reflection<T, D>& reflection) {
  const Moments<T, D> sent = to_moments<D>(reflection.sent);
  const Moments<T, D> returned = to_moments<D>(reflection.returned);
  Array<T, 3> momentum{T(0), T(0), T(0)};
  EDDYLINE_UNROLL
  for (int a = 0; a < D; ++a) momentum[a] = T(0.5) * (sent[stride(a)] - returned[stride(a)]);
  return momentum;
}

}  // namespace eddyline::physics
