#pragma once

#include <vector>

#include "case/plan.hpp"

// The same case on coarser cells, from which a run estimates its grid's error.

namespace eddyline {

/// A twin that starts a run goes on for so many passages of the reference length after its ramp.
inline constexpr Index kPassagesToDevelop = 3;

/// Or, with a turbulent inflow, while its top speed crosses the domain so often. The wind near the ground has
/// then brought its eddies through.
inline constexpr double kCrossingsOfTurbulence = 2;

struct TwinGrid {
  double ratio = 2;  ///< Of the cell sizes.
  Index3 cells{1, 1, 1};
  Vec3 corner;  ///< Where it starts, as a lattice position of the finer grid.
};

/// Grids of about twice the cell size, the closest fit to the domain first. Where a count of cells is odd,
/// the ratio is one that keeps the sides on which the flow depends most. There are none for a very small
/// grid.
std::vector<TwinGrid> twin_grids(const Plan& plan);

/// The plan on that grid, with a time step `step_ratio` times as long. It keeps all that was chosen for the
/// original, and asks for no output.
Plan twin_of(const Plan& plan, const TwinGrid& grid, double step_ratio);

/// If a run starts from its twin's flow, the steps that the twin takes from rest until then. They come before
/// all else in its schedule.
Index lead_in_steps(const Plan& twin);

}  // namespace eddyline
