#pragma once

#include "physics/motion.hpp"
#include "physics/wall_rules.hpp"

// The wall model's share of every step: a wall slips along with the cell beside it, and a source in that cell
// makes up the law's stress (method.md, equations 30 and 31). wall_balance.hpp finds the source.

namespace eddyline::physics {

/// The wall beside a cell.
template <class T>
struct WallPlane {
  Vector<T> normal;  ///< Into the fluid.
  Vector<T> across;  ///< In a corner, the other direction in which the fluid cannot slide; or else zero.

  /// The part of a vector that lies along the wall.
  [[nodiscard]] EDDYLINE_INLINE Vector<T> along(const Vector<T>& v) const {
    return plus_scaled(plus_scaled(v, -inner_product(v, normal), normal), -inner_product(v, across), across);
  }
};

/// What a cell at a wall holds from one balance to the next. All zeros leave it a wall that does not slip.
template <class T>
struct Slip {
  static constexpr int kNumbers = 13;
  static constexpr int kShare = 6;  ///< Where that is among them.

  WallPlane<T> plane;
  T share;  ///< How much of the model applies, from 0 to 1.
  T mass;   ///< The source, in each step.
  Vector<T> momentum;
  /// The wall's speed along its normal. Through that comes the mass which a whole window gains: from the
  /// source alone it would raise the cell's pressure.
  T blowing;
  T spill_depth;  ///< Of the layer whose flux it takes across a sharp edge. Only the balance reads it.

  /// `number(k)` gives each of its numbers.
  template <class Number>
  EDDYLINE_INLINE static Slip from(const Number& number) {
    return {{{number(0), number(1), number(2)}, {number(3), number(4), number(5)}},
            number(kShare),
            number(7),
            {number(8), number(9), number(10)},
            number(11),
            number(12)};
  }

  /// The source's part of one population.
  [[nodiscard]] EDDYLINE_INLINE T source(T link_weight, T momentum_along_link) const {
    return link_weight * mul_add(T(3), momentum_along_link, mass);
  }
};

/// A cell whose wall moves with it, along the wall's plane.
template <class T>
struct SlidingCell {
  Vector<T> flux;  ///< Its part along a link, times the link's weight, is the mass that the link lets in.
  Vector<T> lead;  ///< Three times the cell's velocity relative to the wall.

  EDDYLINE_INLINE static SlidingCell of(const Slip<T>& slip, const Motion<T>& cell) {
    const Vector<T> sliding = slip.plane.along(cell.velocity);
    return {plus_scaled(plus_scaled(Vector<T>{}, T(-6) * slip.blowing, slip.plane.normal),
                        T(-6) * slip.share * (T(1) + cell.excess_density), sliding),
            plus_scaled(Vector<T>{}, T(3), plus_scaled(cell.velocity, T(-1), sliding))};
  }
};

/// What the slip adds to half-way bounce-back, given the mass that the link lets in. The cell is reflected in
/// the moving wall's frame: with the usual term alone, which is that mass, short waves grow.
template <class T>
EDDYLINE_INLINE T slipped(T mass, T lead_along_link) {
  return mul_add(mass, lead_along_link, mass);
}

/// The product of a vector and a link that is known at compile time.
template <int D, class T>
EDDYLINE_INLINE T along_link(int link, const Vector<T>& v) {
  T sum(0);
  bool is_first = true;
  EDDYLINE_UNROLL
  for (int axis = 0; axis < D; ++axis) {
    if (component(link, axis) == 0) continue;
    const T part = component(link, axis) > 0 ? v[axis] : -v[axis];
    sum = is_first ? part : sum + part;
    is_first = false;
  }
  return sum;
}

/// What the model adds to a boundary correction of the moment engine. The resting population gives up the
/// mass that the slip brings, as the source holds that. `links` is as for reflect(), but only
/// the links that slip count as cut.
template <int D, int Order, class T, class Links>
EDDYLINE_INLINE BoundaryCorrection<T, D, Order> slip_correction(const State<T, D, Order>& s,
                                                                const Fluid<T>& fluid, const Slip<T>& slip,
                                                                Links& links) {
  constexpr int kRest = kLinks<D> / 2;
  const auto cell = SlidingCell<T>::of(slip, motion_of_state<D>(s, fluid.acceleration));
  const T prompt = T(1) - wall_lag(fluid.rate.tau);
  Populations<T, D> gained;
  T resting = T(weight<D>(kRest)) * slip.mass;
  EDDYLINE_UNROLL
  for (int link = 0; link < kLinks<D>; ++link) {
    if (link == kRest) continue;
    const T mass = links.where_cut(link, T(weight<D>(link)) * along_link<D>(link, cell.flux));
    T change = slipped(mass, along_link<D>(link, cell.lead));
    if (links.is_interpolated(link)) {
      const T interpolation = links.interpolation(link);
      change = change * (T(1) + smaller(interpolation, T(0))) *
               if_positive(interpolation * interpolation, prompt, T(1));
    }
    resting = resting - change;
    const int back = reverse<D>(link);
    gained[back] =
        T(doubling<D>(link)) * (change + slip.source(T(weight<D>(link)), along_link<D>(back, slip.momentum)));
  }
  gained[kRest] = resting;
  return to_correction<D, Order>(to_moments<D>(gained));
}

/// The same for one link of a list.
template <class T>
struct WallLink {
  Vector<T> c;
  T weight;
  WallShares<T> shares;
  T lag;  ///< Its wall_lag(), or zero.

  [[nodiscard]] EDDYLINE_INLINE T mass(const SlidingCell<T>& cell) const {
    return weight * inner_product(c, cell.flux);
  }

  /// What the slip adds to the population that comes back along it.
  [[nodiscard]] EDDYLINE_INLINE T change(const SlidingCell<T>& cell) const {
    return (T(1) - shares.opposite) * (T(1) - lag) * slipped(mass(cell), inner_product(c, cell.lead));
  }

  /// What a wall at rest returns to a cell of the moment engine (equations 19 and 20). Populations are less
  /// their weights, and the unrelaxed ones have the cumulants from before the collision.
  [[nodiscard]] EDDYLINE_INLINE T returned_to_state(T sent, T going_back, T unrelaxed, T unrelaxed_back,
                                                    T excess_density, const Vector<T>& acceleration) const {
    const T push = T(3) * weight * (T(1) + excess_density) * inner_product(c, acceleration);
    const T prompt = shares.returned(shares.own_part(sent, going_back + push), unrelaxed);
    return mul_add(lag, unrelaxed_back + push - prompt, prompt);
  }

  /// The momentum that the model gives to its body. `part` is its part of the cell's source.
  [[nodiscard]] EDDYLINE_INLINE Vector<T> load(const Slip<T>& slip, const SlidingCell<T>& cell,
                                               T part) const {
    return plus_scaled(plus_scaled(Vector<T>{}, change(cell), c), -part, slip.momentum);
  }
};

/// A cell of the population engine with a source added.
template <class L, class T>
EDDYLINE_INLINE Cell<T, L> with_source(Cell<T, L> f, const Slip<T>& slip) {
  EDDYLINE_UNROLL
  for (int link = 0; link < L::kSize; ++link) {
    const Vector<T> c{T(L::c(link, 0)), T(L::c(link, 1)), T(L::c(link, 2))};
    f[link] = f[link] + slip.source(T(L::weight(link)), inner_product(c, slip.momentum));
  }
  return f;
}

}  // namespace eddyline::physics
