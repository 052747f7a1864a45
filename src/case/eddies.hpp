#pragma once

#include <functional>

#include "expression/waves.hpp"

// Synthetic turbulence for the wind over a ground (method.md, "Turbulent inflow"). All is in lattice units.

namespace eddyline::casefile {

/// The wind's standard deviations along itself and upwards, in friction velocities, in a neutral atmosphere.
inline constexpr double kAlongDeviation = 2.4;
inline constexpr double kUpDeviation = 1.25;

struct WindStatistics {
  double speed = 0;
  double along = 0;         ///< The standard deviations of the velocity along the wind,
  double up = 0;            ///< and upwards.
  double shear_stress = 0;  ///< -<u w>.
};

struct WindInlet {
  int face = 0;  ///< Upright, with the ground at z = 0.
  double width = 0;
  double height = 0;
  double finest_cell = 1;  ///< That it has at the ground.
  std::function<WindStatistics(double z)> wind;
};

/// The fluctuations of the three components. They have no divergence, and carry no net flow at any height.
std::array<Waves, 3> attached_eddies(const WindInlet& inlet);

}  // namespace eddyline::casefile
