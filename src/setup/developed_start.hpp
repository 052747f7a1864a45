#pragma once

#include "setup/setup.hpp"

namespace eddyline {

/// Gives every cell the flow that another run of the case has there, whose lattice velocities must be the
/// same. The two have the same ranks, or else each rank has all of the other. All ranks must call it.
void copy_flow(const Sampler& from, const Setup& setup, Solver& solver);

}  // namespace eddyline
