#pragma once

#include <vector>

#include "accelerator/solver/solver.hpp"
#include "backends/problem.hpp"

// Flows for the accelerator, and the check of it against the reference.

namespace eddyline::test {

void use_staircase(Problem& problem);

/// Its lid slides at an angle and starts gently, so its links need every gain, and new values for a while.
Problem cavity(const Index3& cells);

/// A forced flow, with walls on one axis, round a sphere that lies across all eight PEs, and a plate between
/// cells.
Problem obstacles(const Index3& cells);

/// Nothing stops a link here, so each crosses every face, edge and corner.
Problem periodic_box(const Index3& cells);

/// Runs on each rig, which must all have one collision and precision, and holds them to the reference and to
/// each other's bits.
void expect_agreement(const std::vector<rtl::Rig>& rigs, Problem problem, Index steps = 100);

}  // namespace eddyline::test
