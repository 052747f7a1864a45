#pragma once

#include "physics/populations.hpp"

// BGK and TRT: one rate for the even part of each pair of populations and one for the odd part, with Guo's
// forcing (method.md, equations 24 and 25; Guo et al. 2002, doi:10.1103/PhysRevE.65.046308).

namespace eddyline::physics {

/// What the equilibrium and the force add to the even part of a pair: w (base + scale (c . u) (c . v)).
template <class T, class L>
struct EvenGain {
  Array<T, 3> u;
  Array<T, 3> v;
  T scale;
  T base;

  template <Extras E>
  EDDYLINE_INLINE static EvenGain make(const Pairs<T, L>& cell, T over_density, T rate,
                                       const Array<T, 3>& g) {
    EvenGain gain{cell.momentum, cell.momentum, T(4.5) * rate * over_density, rate * cell.excess_density};
    if constexpr (E != Extras::none) {
      gain.scale = mul_add(T(4.5), cell.excess_density, T(4.5));
      EDDYLINE_UNROLL
      for (int a = 0; a < L::kDimensions; ++a) {
        gain.u[a] = mul_add(cell.momentum[a], over_density, T(0.5) * g[a]);
        gain.v[a] = mul_add(rate, gain.u[a], (T(2) - rate) * g[a]);
      }
    }
    gain.base = mul_add(gain.scale, T(-1.0 / 3) * inner<L>(gain.u, gain.v), gain.base);
    return gain;
  }

  EDDYLINE_INLINE T operator()(int link) const {
    const T w(L::weight(link));
    return mul_add(w * scale * along_link<L>(link, u), along_link<L>(link, v), w * base);
  }
};

/// How far the difference of each pair is from equilibrium. Together they carry no momentum, and those along
/// the axes are found from that: the rounding of the cell's momentum would otherwise act as a force.
template <class T, class L>
struct OddDepartures {
  Array<T, 3> owed;

  EDDYLINE_INLINE OddDepartures() : owed{T(kEmptySum), T(kEmptySum), T(kEmptySum)} {}

  /// Ask for each pair once, and for those along the axes last.
  EDDYLINE_INLINE T next(const Pairs<T, L>& cell, int pair) {
    const int link = L::forward(pair);
    if (L::length_squared(link) == 1) return along_link<L>(link, owed);
    const T departure =
        mul_add(T(-6 * L::weight(link)), along_link<L>(link, cell.momentum), cell.difference[pair]);
    EDDYLINE_UNROLL
    for (int a = 0; a < 3; ++a) owed[a] = add_signed(owed[a], -L::c(link, a), departure);
    return departure;
  }
};

/// A collision operator for which `Rule::odd_rate()` gives the odd rate from the even one.
template <class Rule>
struct TwoRates {
  /// Calls send(link, population) for each link as soon as it can, which frees registers. `force_increment`
  /// is this step's body force.
  template <class L, Extras E, class T, class Send>
  EDDYLINE_INLINE static void collide(const Cell<T, L>& f, const Fluid<T>& fluid,
                                      const Array<T, 3>& force_increment, const Send& send) {
    const Pairs<T, L> cell(f);
    const T density = T(1) + cell.excess_density;
    const T over_density = reciprocal(density);
    const T one_minus_omega = E == Extras::all && fluid.law != ViscosityLaw::constant
                                  ? cell.one_minus_omega(fluid.rate, fluid.law)
                                  : fluid.rate.one_minus_omega;
    const T odd_rate = Rule::odd_rate(T(1) - one_minus_omega);
    const auto gain =
        EvenGain<T, L>::template make<E>(cell, over_density, T(1) - one_minus_omega, fluid.acceleration);

    OddDepartures<T, L> departures;
    T moving(kEmptySum);
    EDDYLINE_UNROLL
    for (int length = L::kDimensions; length > 0; --length) {
      EDDYLINE_UNROLL
      for (int pair = 0; pair < L::kPairs; ++pair) {
        const int link = L::forward(pair);
        if (L::length_squared(link) != length) continue;
        const T departure = departures.next(cell, pair);
        const T push = T(6 * L::weight(link)) * density * along_link<L>(link, force_increment);
        const T difference = E == Extras::none ? mul_add(-odd_rate, departure, cell.difference[pair])
                                               : cell.difference[pair] + mul_add(-odd_rate, departure, push);
        const T even = mul_add(T(0.5) * one_minus_omega, cell.sum[pair], gain(link));
        send(link, mul_add(T(0.5), difference, even));
        send(L::opposite(link), mul_add(T(-0.5), difference, even));
        moving = moving + even;
      }
    }
    // The rest population takes the remaining mass, so rounded weights cannot make it drift.
    send(L::kRest, mul_add(T(-2), moving, cell.excess_density));
  }
};

}  // namespace eddyline::physics
