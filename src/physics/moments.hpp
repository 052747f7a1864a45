#pragma once

#include "physics/lattice.hpp"
#include "physics/scheme.hpp"

// The moment engine's state, as departures from rest, and streaming axis by axis (method.md, equation 46).

namespace eddyline::physics {

/// What a cell stores: density - 1; the velocity after the whole body force; and the traceless stress before
/// collision, as xx, yy, xy, xz, yz in 3D and xx, xy in 2D. A state of third order goes on with the third
/// cumulants before collision: xxy, xyy, and in 3D xxz, xyz, yyz, xzz, yzz.
template <class T, int D, int Order = 2>
using State = Array<T, kStateSize<D, Order>>;

template <int D>
inline constexpr int kFirstStress = 1 + D;
template <int D>
inline constexpr int kFirstShear = 2 * D;
template <int D>
inline constexpr int kFirstThird = kStateSize<D>;

/// Where each third cumulant is, counted from kFirstThird.
enum Third : std::uint8_t { kXxy, kXyy, kXxz, kXyz, kYyz, kXzz, kYzz };

/// Raw moments. A pass leaves the first and second powers along its axis doubled, which spares it every
/// multiplication; to_state() undoes that.
template <class T, int D>
using Moments = Array<T, kLinks<D>>;

/// Twice what moves up an axis, what stays, and twice what moves down.
template <class T>
struct Parts {
  T up, stay, down;
};

/// A tag for a `sign` of 1 that is known at compile time: no mirroring.
struct Upright {};

template <int Axis, class T, int N>
EDDYLINE_INLINE Parts<T> split(const Array<T, N>& m, int line, Upright /*sign*/ = {}) {
  const int n = line_start(line, Axis);
  const T first = m[n + stride(Axis)];
  const T second = m[n + 2 * stride(Axis)];
  return {second + first, m[n] - second, second - first};
}

/// With a `sign` of -1, the parts of the cell's mirror image; with 1, the same bits as above.
template <int Axis, class T, int N>
EDDYLINE_INLINE Parts<T> split(const Array<T, N>& m, int line, T sign) {
  const int n = line_start(line, Axis);
  const T first = m[n + stride(Axis)];
  const T second = m[n + 2 * stride(Axis)];
  return {mul_add(sign, first, second), m[n] - second, mul_add(-sign, first, second)};
}

/// Takes what came up from below, what stayed, and what came down from above.
template <int Axis, class T, int N>
EDDYLINE_INLINE void merge(Array<T, N>& m, int line, const Parts<T>& parts) {
  const int n = line_start(line, Axis);
  const T second = parts.up + parts.down;
  m[n] = mul_add(T(0.5), second, parts.stay);
  m[n + stride(Axis)] = parts.up - parts.down;
  m[n + 2 * stride(Axis)] = second;
}

/// The last streaming pass, for a sweep that visits the cells along that axis in order. The state depends
/// only on the lines up to its order, and for those of that order only on the total, which one running sum
/// can hold.
template <class T, int D, int Order = 2>
struct March {
  Array<T, D == 3 ? (Order == 2 ? 15 : 22) : (Order == 2 ? 8 : 9)> carried;

  /// Takes the next cell's moments, mirrored if `sign` is -1, and leaves in their place those up to the
  /// state's order of the cell before.
  template <class Sign = Upright>
  EDDYLINE_INLINE void push(Moments<T, D>& m, Sign sign = {}) {
    int n = 0;
    EDDYLINE_UNROLL
    for (int line = 0; line < kLines<D>; ++line) {
      if (order(line) > Order) continue;
      const Parts<T> parts = split<D - 1>(m, line, sign);
      T& rising = carried[n++];    // From the latest cell to the next.
      T& remained = carried[n++];  // In the latest cell.
      if (order(line) == Order) {
        m[line] = mul_add(T(0.5), parts.down, remained);
        remained = mul_add(T(0.5), rising, parts.stay);
      } else {
        T& arrived = carried[n++];  // At the latest cell, from the one before.
        merge<D - 1>(m, line, Parts<T>{arrived, remained, parts.down});
        arrived = rising;
        remained = parts.stay;
      }
      rising = parts.up;
    }
  }

  /// Called before the first cell is pushed, in place of pushing its mirror image, or zeros, before it.
  EDDYLINE_INLINE void begin_at_face(const Moments<T, D>& first, bool mirror) {
    for_each_rising([&](int line, T& rising) { rising = mirror ? split<D - 1>(first, line).down : T(0); });
  }

  /// Makes `m` send down what the last cell's mirror image would, or nothing.
  EDDYLINE_INLINE void end_at_face(Moments<T, D>& m, bool mirror) {
    for_each_rising([&](int line, const T& rising) {
      m[line + stride(D - 1)] = T(0);
      m[line + 2 * stride(D - 1)] = mirror ? rising : T(0);
    });
  }

  template <class Visit>
  EDDYLINE_INLINE void for_each_rising(const Visit& visit) {
    int n = 0;
    EDDYLINE_UNROLL
    for (int line = 0; line < kLines<D>; ++line) {
      if (order(line) > Order) continue;
      visit(line, carried[n]);
      n += order(line) == Order ? 2 : 3;
    }
  }
};

/// The raw moment from which each number of the state is mainly made.
template <int D>
EDDYLINE_INLINE constexpr int moment_of(int k) {
  if (k < kFirstStress<D>) return k == 0 ? 0 : stride(k - 1);
  if (k < kFirstShear<D>) return 2 * stride(k - kFirstStress<D>);
  if (k >= kFirstThird<D>) return Array<int, 7>{5, 7, 11, 13, 15, 19, 21}[k - kFirstThird<D>];
  return k == kFirstShear<D> ? 4 : k == kFirstShear<D> + 1 ? 10 : 12;
}

/// Whether number k of a state changes its sign in a mirror across an axis.
template <int D>
EDDYLINE_INLINE constexpr bool is_odd_along(int k, int axis) {
  return digit(moment_of<D>(k), axis) == 1;
}

/// Completes a state that has its stress. The other arguments are as in to_state().
template <int D, class T>
EDDYLINE_INLINE void find_third_cumulants(State<T, D, 3>& s, const Moments<T, D>& m, const Array<T, D>& mean,
                                          T half_over_density) {
  const T quarter_over_density = T(0.5) * half_over_density;
  const auto shear = [&](int a, int b) { return s[kFirstShear<D> + a + b - 1]; };
  EDDYLINE_UNROLL
  for (int k = kFirstThird<D>; k < kStateSize<D, 3>; ++k) {
    const int n = moment_of<D>(k);
    if (k == kFirstThird<D> + kXyz) {
      const T xy = mul_add(mean[0], mean[1], shear(0, 1));
      const T lower = mul_add(mean[0], shear(1, D - 1), mul_add(mean[1], shear(0, D - 1), mean[D - 1] * xy));
      s[k] = mul_add(m[n], T(0.5) * quarter_over_density, -lower);
      continue;
    }
    const int a = digit(n, 0) == 2 ? 0 : digit(n, 1) == 2 ? 1 : D - 1;  // The axis that is squared,
    const int b = digit(n, 0) == 1 ? 0 : digit(n, 1) == 1 ? 1 : D - 1;  // and the other.
    const T square = mul_add(m[2 * stride(a)], half_over_density, T(2.0 / 3) * half_over_density);
    s[k] = mul_add(-(mean[a] + mean[a]), shear(a, b), mul_add(-mean[b], square, m[n] * quarter_over_density));
  }
}

/// The state of a cell after all passes. `force_increment` is this step's body force.
///
/// A density and its reciprocal, both rounded, do not cancel, and in a uniform flow the momentum would gain
/// that error at every step. So it is scaled by their departures from 1 alone, unless dither keeps the
/// density moving.
template <int D, int Order = 2, bool Dithered = false, class T>
EDDYLINE_INLINE State<T, D, Order> to_state(const Moments<T, D>& m, const Array<T, 3>& force_increment) {
  const T half_over_density = reciprocal(mul_add(T(2), m[0], T(2)));
  const T quarter_over_density = T(0.5) * half_over_density;
  const T departure = -m[0] * half_over_density;
  State<T, D, Order> s;
  Array<T, D> mean;
  Array<T, D> variance;
  s[0] = m[0];
  EDDYLINE_UNROLL
  for (int a = 0; a < D; ++a) {
    const T doubled = m[stride(a)];
    mean[a] = Dithered ? doubled * half_over_density : mul_add(doubled, departure, T(0.5) * doubled);
    variance[a] = mul_add(-mean[a], mean[a], m[2 * stride(a)] * half_over_density);
    s[1 + a] = mean[a] + force_increment[a];
  }
  T trace = variance[0] + variance[1];
  if constexpr (D == 3) trace = trace + variance[2];
  EDDYLINE_UNROLL
  for (int a = 0; a < D - 1; ++a) s[kFirstStress<D> + a] = mul_add(trace, T(-1.0 / D), variance[a]);
  EDDYLINE_UNROLL
  for (int k = kFirstShear<D>; k < kFirstThird<D>; ++k) {
    const int n = moment_of<D>(k);
    const T product = mean[digit(n, 0) == 1 ? 0 : 1] * mean[digit(n, 2) == 1 ? D - 1 : 1];
    s[k] = mul_add(m[n], quarter_over_density, -product);
  }
  if constexpr (Order == 3) find_third_cumulants<D>(s, m, mean, half_over_density);
  return s;
}

/// Populations less their weights, each doubled once for every axis that it moves along.
template <class T, int D>
using Populations = Array<T, kLinks<D>>;

/// The factor by which a link's entry in Populations is too large.
template <int D>
EDDYLINE_INLINE constexpr int doubling(int link) {
  int factor = 1;
  for (int axis = 0; axis < D; ++axis) factor *= component(link, axis) == 0 ? 1 : 2;
  return factor;
}

template <int D, int Axis = 0, class T>
EDDYLINE_INLINE Populations<T, D> to_populations(Moments<T, D> m) {
  EDDYLINE_UNROLL
  for (int line = 0; line < kLines<D>; ++line) {
    const int n = line_start(line, Axis);
    const Parts<T> parts = split<Axis>(m, line);
    m[n] = parts.down;
    m[n + stride(Axis)] = parts.stay;
    m[n + 2 * stride(Axis)] = parts.up;
  }
  if constexpr (Axis + 1 < D) return to_populations<D, Axis + 1>(m);
  return m;
}

/// Gives the moments doubled, as the passes leave them.
template <int D, int Axis = 0, class T>
EDDYLINE_INLINE Moments<T, D> to_moments(Populations<T, D> f) {
  EDDYLINE_UNROLL
  for (int line = 0; line < kLines<D>; ++line) {
    const int n = line_start(line, Axis);
    merge<Axis>(f, line, Parts<T>{f[n + 2 * stride(Axis)], f[n + stride(Axis)], f[n]});
  }
  if constexpr (Axis + 1 < D) return to_moments<D, Axis + 1>(f);
  return f;
}

}  // namespace eddyline::physics
