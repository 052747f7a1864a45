#pragma once

#include <optional>

#include "setup/setup.hpp"

// The ways through a sample: between the two faces of `axis`, or with none, round the periodic domain along
// the acceleration. All ranks must ask.

namespace eddyline {

/// The share of all cells that lie in pores through which a path of fluid links crosses the sample. It is
/// unknown on a refined grid, and with no body or no drive.
std::optional<double> connected_porosity(const Setup& setup, std::optional<int> axis);

/// The sum of the speeds over that of the velocities along the drive, which is the mean length of a
/// streamline over the sample's (Duda, Koza and Matyka 2011, doi:10.1103/PhysRevE.84.036319). It reads the
/// whole of a grid that is not refined.
double tortuosity(const Setup& setup, Solver& solver, std::optional<int> axis);

}  // namespace eddyline
