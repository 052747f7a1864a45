#pragma once

#include <memory>

#include "accelerator/solver/machine.hpp"
#include "geometry/geometry.hpp"
#include "solver/solver.hpp"

namespace eddyline::rtl {

/// For a flow that is runnable, on a design whose tiles are at least as large as it needs.
std::unique_ptr<Solver> make_solver(const Flow& flow, const Geometry& geometry, const Rig& rig);

/// What the simulated memories and the host's copies take.
double bytes_needed(const Grid& grid, const Rig& rig);

}  // namespace eddyline::rtl
