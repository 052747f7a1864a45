#pragma once

#include "physics/motion.hpp"
#include "physics/wall_law.hpp"

// The eddy viscosity that carries a modelled wall's stress through the cells in which the grid resolves no
// eddies (method.md, equations 38 and 39).

namespace eddyline::physics {

/// Musker's eddy viscosity (1979, doi:10.2514/3.61193) at a height above the wall, faded linearly to zero at
/// the height `top`.
template <class T>
EDDYLINE_INLINE T layer_viscosity(T friction_velocity, T height, T top, T viscosity) {
  const T undamped = friction_velocity * height;
  const T plus = undamped * reciprocal(viscosity);
  const T damping = plus * plus * reciprocal(mul_add(plus, plus, T(kKarman / 0.001093)));
  return T(kKarman) * undamped * damping * larger(T(1) - height * reciprocal(top), T(0));
}

/// The factor on a cell's stress that adds the given viscosity for one step, where tau is near 1/2. It is
/// needed at every step: given less often, it would make the wall's force pulse.
template <class T>
EDDYLINE_INLINE T stress_kept(T added_viscosity) {
  return reciprocal(mul_add(T(12), added_viscosity, T(1)));
}

/// The same for a patch's own cell, with third cumulants. Within a tenth of a cell of the wall its links
/// hardly tie it to its neighbours, and it would run away along the wall.
template <class T>
EDDYLINE_INLINE T stress_kept_at_wall(T distance) {
  return smaller(T(10) * distance, T(1));
}

/// A cell of the population engine with its traceless stress scaled by `share`.
template <class L, class T>
EDDYLINE_INLINE Cell<T, L> with_stress_kept(Cell<T, L> f, T share) {
  const Pairs<T, L> cell(f);
  const T density = T(1) + cell.excess_density;
  const T over_density = reciprocal(density);
  const T xx = cell.covariance(0, 0, over_density);
  const T yy = cell.covariance(1, 1, over_density);
  const T trace = (xx + yy + cell.covariance(2, 2, over_density)) * T(1.0 / L::kDimensions);
  const Array<T, 5> stress{xx - trace, yy - trace, cell.covariance(0, 1, over_density),
                           cell.covariance(0, 2, over_density), cell.covariance(1, 2, over_density)};
  return plus_scaled(f, density * (share - T(1)), starting_cell<L>(T(0), Vector<T>{}, stress));
}

}  // namespace eddyline::physics
