#include "backends/rtl_trials.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "backends/reference.hpp"

namespace eddyline::test {
namespace {

using hardware::Design;
using hardware::PeKind;

void use_scheme_of(const Design& design, Problem& problem) {
  problem.flow.scheme.collision = design.kind == PeKind::two_pass ? Collision::bgk : Collision::cumulant;
  problem.flow.scheme.precision = design.precision;
}

void start_at_random(Solver& solver, const Grid& grid) {
  solver.write(grid.box(), random_state(grid, grid.box(), 5));
}

double largest_difference(Solver& solver, Solver& reference, const Grid& grid) {
  const std::vector<CellFlow> wanted = read(reference, grid.box());
  double largest = 0;
  for (std::size_t n = 0; const CellFlow& cell : read(solver, grid.box())) {
    const double off =
        std::abs(cell.excess_density - wanted[n].excess_density) + norm(cell.velocity - wanted[n].velocity);
    largest = off <= largest || std::isnan(largest) ? largest : off;
    ++n;
  }
  return largest;
}

}  // namespace

void use_staircase(Problem& problem) {
  for (CutLink& link : problem.geometry.links) link.fraction = 0.5F;
}

Problem cavity(const Index3& cells) {
  Problem problem(3, cells);
  for (int axis = 0; axis < 3; ++axis) problem.set_faces(axis, FaceKind::wall);
  problem.face(1, true).velocity = {0.05, 0.0, -0.03};
  problem.flow.viscosity = 0.02;
  problem.flow.ramp_steps = 10;
  return problem;
}

Problem obstacles(const Index3& cells) {
  Problem problem(3, cells);
  problem.set_faces(0, FaceKind::wall);
  problem.face(0, false).velocity = {0.0, 0.02, 0.0};
  problem.flow.viscosity = 0.01;
  problem.flow.acceleration = {1e-5, 4e-5, 1e-4};
  problem.place(
      {Sphere{problem.middle() + Vec3(0.3, -0.2, 0.4), 1.3}, Cuboid{{0.2, 0.2, 0.9}, {2.2, 1.8, 1.1}}});
  use_staircase(problem);
  return problem;
}

Problem periodic_box(const Index3& cells) {
  Problem problem(3, cells);
  problem.flow.viscosity = 0.002;
  return problem;
}

void expect_agreement(const std::vector<rtl::Rig>& rigs, Problem problem, Index steps) {
  use_scheme_of(rigs.front().design, problem);
  const auto reference = reference_backend().make_solver(problem.flow, problem.geometry);
  start_at_random(*reference, problem.grid());
  reference->advance(steps);

  // The reference's own populations are of the order of 1, and the hardware's departures of 0.05.
  const double tolerance = rigs.front().design.precision == Precision::fp64 ? 1e-13 : 5e-7;
  std::optional<std::uint64_t> first_hash;
  for (const rtl::Rig& rig : rigs) {
    const std::string name = fmt::format("{} chips of {}", rig.board.chips, describe(rig.design));
    SCOPED_TRACE(name);
    const auto solver = rtl::make_solver(problem.flow, problem.geometry, rig);
    start_at_random(*solver, problem.grid());
    // A look between two stretches must change nothing.
    const Index pause = first_hash ? steps / 3 : 0;
    solver->advance(pause);
    solver->totals();
    if (pause > 0) solver->loads();
    solver->advance(steps - pause);

    const double difference = largest_difference(*solver, *reference, problem.grid());
    EXPECT_LT(difference, tolerance);
    testing::Test::RecordProperty(name, fmt::format("{:.1e}", difference));
    EXPECT_NEAR(solver->totals().excess_mass, reference->totals().excess_mass,
                tolerance * problem.fluid_cells());
    const std::vector<Load> wanted = reference->loads();
    for (std::size_t body = 0; const Load& load : solver->loads()) {
      EXPECT_LT(norm(load.force - wanted[body].force), 30 * tolerance);
      EXPECT_LT(norm(load.torque - wanted[body++].torque), 100 * tolerance);
    }
    EXPECT_EQ(solver->state_hash(), first_hash.value_or(solver->state_hash()));
    first_hash = solver->state_hash();
  }
}

}  // namespace eddyline::test
