#pragma once

#include "physics/wall_law.hpp"
#include "physics/wall_layer.hpp"
#include "physics/wall_model.hpp"

// The wall model's balance (method.md, equations 32 to 37). On the steps of an inclined wall each cell
// exchanges a hundred times the friction, and only the sum over a window of cells means anything. The balance
// sets each cell's source so that such sums are the law's stress, and no mass. It is the inverse momentum
// exchange of Asmuth et al. (2021, doi:10.1063/5.0065701), in a form that conserves both over a whole wall.
// The caller supplies the loops.

namespace eddyline::physics {

/// How far from a wall the flow is matched to the law, in cells. Nearer than this, the scheme damps the
/// eddies that should carry the stress.
inline constexpr double kMatchingHeight = 3.5;

/// The steps from one balance to the next. It has no factor in common with any other period, so the balance
/// samples every phase of sponges and of what rings from step to step.
inline constexpr int kBalancePeriod = 15;

/// How far the source of momentum moves towards what a balance finds. It evens out the noise that stresses
/// bring to single samples. The mass has none.
inline constexpr double kBalanceGain = 0.4;

/// A stream leaves a sharp edge at the pressure of the fluid behind it. On the lattice it would cling to
/// the edge with a suction that depends on where that lies among the cells, so the wall before the edge blows
/// until the suction is gone (method.md, "Edges"). This is the depth of that spill, in cells, for a suction
/// of the whole dynamic pressure,
inline constexpr double kSpillGain = 16;
/// and the most that it can be.
inline constexpr double kDeepestSpill = 1.5;
/// How fast the depth follows the suction. It takes as long as the stream needs for some tens of cells, which
/// is far slower than sound crosses a window.
inline constexpr double kSpillRate = 0.075;

/// How much of the model applies, given the speed at the matching height (equation 35): none up to a cell
/// Reynolds number of 50, where the grid resolves the viscous sublayer, and all from 150.
template <class T>
EDDYLINE_INLINE T modelled_share(T speed, T viscosity) {
  return smaller(larger(mul_add(speed, reciprocal(T(100) * viscosity), T(-0.5)), T(0)), T(1));
}

/// Turns a vector that is normal to `from` by the least angle that makes it normal to `to`. A projection
/// would shorten it, and so lose momentum on a curved wall. Across an edge, the two may be opposite.
template <class T>
EDDYLINE_INLINE Vector<T> transported(const Vector<T>& v, const Vector<T>& from, const Vector<T>& to) {
  return plus_scaled(v, -inner_product(v, to) * reciprocal(larger(T(1) + inner_product(from, to), T(1e-3))),
                     plus_scaled(from, T(1), to));
}

/// What the balance needs of one patch (equation 32). Its vectors lie along the wall.
template <class T>
struct WallSample {
  Vector<T> normal;
  T area;
  T share;
  T spill_depth;
  T pressure;
  Vector<T> velocity;
  Vector<T> outer;  ///< The velocity at the matching point, less the wall's own.
  Vector<T> belt;   ///< That of a sliding face, whose own rule carries the flux of that much of the slip.
  // What the fluid gains through the patch's links in a step,
  T mass;
  Vector<T> momentum;
  Vector<T> riser;  ///< and how much of that momentum for each unit of pressure.

  /// `sent` and `returned_at_rest` are less their weight.
  EDDYLINE_INLINE void add(const WallLink<T>& link, const SlidingCell<T>& cell, T sent, T returned_at_rest,
                           const Vector<T>& acceleration) {
    const T forced = T(3) * link.weight * inner_product(link.c, acceleration);
    mass = mass + link.mass(cell);
    momentum = plus_scaled(momentum, forced - (sent + returned_at_rest + link.change(cell)), link.c);
    riser = plus_scaled(riser, T(-6) * link.weight, link.c);
  }

  /// Follows add() of every link. `sliver` is the volume between the cell's links and the wall.
  EDDYLINE_INLINE void close(const Slip<T>& slip, const Motion<T>& cell, T its_area, T sliver,
                             const Vector<T>& acceleration) {
    normal = slip.plane.normal;
    area = its_area;
    share = slip.share;
    spill_depth = slip.spill_depth;
    pressure = T(1.0 / 3) * cell.excess_density;
    velocity = slip.plane.along(cell.velocity);
    outer = slip.plane.along(outer);
    momentum = slip.plane.along(plus_scaled(momentum, -sliver, acceleration));
    mass = mul_add(-slip.blowing, inner_product(riser, normal), mass);  // That of the slip alone.
    riser = slip.plane.along(riser);
    belt = slip.plane.along(belt);
    const T belt_mass = (T(1) + cell.excess_density) * inner_product(riser, belt);
    mass = mul_add(-share, belt_mass, mass);
    momentum = plus_scaled(momentum, -belt_mass, belt);
  }
};

/// What geometry alone says of a node.
template <class T>
struct WallWindow {
  Vector<T> normal;
  T over_area;
  T top;  ///< The matching height.
  T roughness;
};

/// What a node asks of each unit of area, along its own plane; or a patch's mean of that, along its plane.
template <class T>
struct WallDemand {
  T mass;
  Vector<T> momentum;   ///< That cancels the excess.
  Vector<T> stress;     ///< Of the law.
  T share;              ///< The modelled_share().
  T friction_velocity;  ///< Times that share.
  T spill_rise;         ///< What a spill's depth gains,
  T spill_fade;         ///< and the share of it that is lost.

  EDDYLINE_INLINE void add(T weight, const WallDemand& node, const WallWindow<T>& window,
                           const Slip<T>& slip) {
    const auto turned = [&](const Vector<T>& v) { return transported(v, window.normal, slip.plane.normal); };
    mass = mul_add(weight, node.mass, mass);
    momentum = plus_scaled(momentum, weight, turned(node.momentum));
    stress = plus_scaled(stress, weight, turned(node.stress));
    share = mul_add(weight, node.share, share);
    friction_velocity = mul_add(weight, node.friction_velocity, friction_velocity);
    spill_rise = mul_add(weight, node.spill_rise, spill_rise);
    spill_fade = mul_add(weight, node.spill_fade, spill_fade);
  }

  /// Equation 37. `own_mass` is that of the patch's sample. The source holds it too, so that all the sources
  /// of a wall add up to no mass at every step.
  [[nodiscard]] EDDYLINE_INLINE Slip<T> applied_to(Slip<T> slip, T own_mass, T area, T most_share) const {
    const T gain(kBalanceGain);
    slip.share = most_share * share;
    slip.mass = mul_add(area, mass, own_mass);
    slip.blowing = mass;
    slip.spill_depth =
        smaller(larger(mul_add(T(1) - spill_fade, slip.spill_depth, spill_rise), T(0)), T(kDeepestSpill));
    slip.momentum = plus_scaled(plus_scaled(Vector<T>{}, T(1) - gain, slip.momentum), gain * area,
                                slip.plane.along(plus_scaled(momentum, -slip.share, stress)));
    return slip;
  }
};

/// A node's sums over its patches (equations 33 and 34). It starts as zeros.
template <class T>
struct WallBudget {
  T pressure;
  Vector<T> outer;
  T mass;
  Vector<T> momentum;
  Vector<T> riser;
  Vector<T> velocity;
  T inertia;   ///< The mass flux in the terms of `inert`.
  T approach;  ///< The flux towards an edge along this wall less that along the other, in a layer one cell
               ///< deep.
  T lee_pressure;  ///< On that other wall.

  /// `slope` is the gradient of the patch's weight along the wall, times its sliver. The fluid in the slivers
  /// carries mass and momentum from one window to the next; over all windows those terms cancel.
  /// `inert` is that gradient times a volume whose net force only accelerates it, and is not passed on.
  /// `spill` carries mass alone, across a sharp edge, beyond which a patch has a `lee_weight`.
  EDDYLINE_INLINE void add(const WallSample<T>& patch, T weight, const Vector<T>& slope,
                           const Vector<T>& inert, const Vector<T>& spill, T lee_weight,
                           const WallWindow<T>& window) {
    const auto turned = [&](const Vector<T>& v) { return transported(v, patch.normal, window.normal); };
    const T density = mul_add(T(3), patch.pressure, T(1));
    const T carried = density * inner_product(slope, patch.velocity);
    const T carried_inert = density * inner_product(inert, patch.velocity);
    const Vector<T> past_belt = plus_scaled(patch.velocity, T(-1), patch.belt);
    const T passed = density * inner_product(plus_scaled(slope, patch.spill_depth, spill), past_belt);
    approach = mul_add(patch.share, inner_product(spill, past_belt), approach);
    lee_pressure = mul_add(lee_weight, patch.pressure, lee_pressure);
    const Vector<T> pushed = plus_scaled(slope, T(-1), inert);
    const Vector<T> belt_flux =
        plus_scaled(Vector<T>{}, -density * inner_product(slope, patch.belt), patch.belt);
    const Vector<T> flux =
        plus_scaled(plus_scaled(belt_flux, carried - carried_inert, patch.velocity), patch.pressure, pushed);
    velocity = plus_scaled(velocity, weight * patch.area, turned(patch.velocity));
    inertia = mul_add(patch.share, carried_inert, inertia);
    pressure = mul_add(weight * patch.area, patch.pressure, pressure);
    outer = plus_scaled(outer, weight * patch.area, turned(patch.outer));
    mass = mass + mul_add(weight, patch.mass, -patch.share * passed);
    momentum = plus_scaled(momentum, -patch.share, turned(plus_scaled(flux, -weight, patch.momentum)));
    riser = plus_scaled(riser, -patch.share, turned(plus_scaled(pushed, -weight, patch.riser)));
  }

  /// Equations 35 and 36. Pressures count from the window's mean, so that a uniform one moves nothing.
  [[nodiscard]] EDDYLINE_INLINE WallDemand<T> demand(const WallWindow<T>& window, T viscosity) const {
    const T mean_pressure = pressure * window.over_area;
    const Vector<T> matched = plus_scaled(Vector<T>{}, window.over_area, outer);
    const Vector<T> excess =
        plus_scaled(plus_scaled(momentum, -mean_pressure, riser), -inertia * window.over_area, velocity);
    const T speed = square_root(inner_product(matched, matched));
    const T friction = wall_friction(speed, window.top, viscosity, window.roughness);
    const T share = modelled_share(speed, viscosity);
    const T dynamic_pressure = larger(T(0.5) * speed * speed, T(1e-12));
    const T suction =
        smaller(larger((lee_pressure - mean_pressure) * reciprocal(dynamic_pressure), T(-1)), T(1));
    const T pace = T(kBalancePeriod * kSpillRate) * approach * window.over_area;
    return {-mass * window.over_area,
            plus_scaled(Vector<T>{}, -window.over_area, excess),
            plus_scaled(Vector<T>{}, mul_add(T(3), mean_pressure, T(1)) * friction, matched),
            share,
            share * square_root(friction * speed),
            larger(pace, T(0)) * suction,
            T(1 / kSpillGain) * larger(pace, -pace)};
  }
};

}  // namespace eddyline::physics
