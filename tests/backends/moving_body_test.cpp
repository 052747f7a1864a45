#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/distributed_solver.hpp"
#include "backends/target.hpp"
#include "geometry/primitives.hpp"
#include "motion/rigid_bodies.hpp"
#include "parallel/thread_communicator.hpp"

namespace eddyline::test {
namespace {

/// It turns about its middle.
Body moving(const Problem& problem, const Shape& shape, const Vec3& center, const Vec3& velocity,
            const Vec3& turn = {}) {
  const int dimensions = problem.grid().dimensions;
  BodyMotion motion{dimensions, {center[0], center[1], dimensions == 2 ? 0.5 : center[2]}};
  const Vec3 rate = dimensions == 2 ? Vec3(0, 0, turn[2]) : turn;
  if (norm(rate) > 0) motion.axis = rate / norm(rate);
  for (int axis = 0; axis < dimensions; ++axis) motion.freedoms[axis].rate = velocity[axis];
  motion.freedoms[BodyMotion::kTurn].rate = norm(rate);
  return {.name = "body", .shape = shape, .moment_center = motion.pivot, .motion = motion};
}

Body ball(const Problem& problem, Vec3 center, double radius, const Vec3& velocity, const Vec3& turn = {}) {
  if (problem.grid().dimensions == 3) return moving(problem, Sphere{center, radius}, center, velocity, turn);
  center[2] = 0.5;
  return moving(problem, Cylinder{center, radius}, center, velocity, turn);
}

/// A mesh a tenth of a cell thick, across x.
Body blade(const Problem& problem, Vec3 center, double half_width, const Vec3& velocity, const Vec3& turn) {
  if (problem.grid().dimensions == 2) center[2] = 0.5;
  const Vec3 half(0.05, half_width, half_width);
  return moving(problem, std::make_shared<const Mesh>(box_mesh(center - half, center + half)), center,
                velocity, turn);
}

Body set_free(Body body, double density, const Vec3& gravity) {
  BodyMotion& motion = *body.motion;
  for (int axis = 0; axis < motion.dimensions; ++axis) motion.freedoms[axis].is_free = true;
  motion.freedoms[BodyMotion::kTurn] = {.position = 0, .rate = 0, .is_free = true};
  motion.axis = motion.dimensions == 2 ? std::optional(Vec3(0, 0, 1)) : std::nullopt;
  motion.density = density;
  motion.gravity = gravity;
  return body;
}

void place_moving(Problem& problem, const std::vector<Body>& bodies) {
  problem.flow.moving_area = 100;
  problem.geometry = voxelize(problem.grid(), bodies);
  place_moving_bodies(problem.flow, bodies, problem.geometry);
}

/// Between them they have every kind of face, body and link that a moving wall can meet.
std::vector<Problem> moving_scenes(int dimensions) {
  std::vector<Problem> all;
  Problem periodic(dimensions, {14, 12, 10});
  periodic.flow.viscosity = 0.02;
  periodic.flow.largest_speed = 0.1;
  periodic.flow.acceleration = {2e-5, -1e-5, 0};
  place_moving(periodic,
               {ball(periodic, {12.71, 1.33, 8.42}, 3.17, {0.071, -0.043, 0.037}, {0.003, -0.002, 0.011}),
                blade(periodic, {3.13, 2.41, 7.77}, 3.31, {-0.053, 0.011, 0}, {0, 0.004, -0.017})});
  all.push_back(periodic);

  Problem tunnel(dimensions, {18, 11, 9});
  tunnel.set_faces(0, FaceKind::velocity, FaceKind::pressure);
  tunnel.set_faces(1, FaceKind::wall, FaceKind::slip);
  tunnel.face(0, false).velocity[0] = 0.03;
  tunnel.flow.viscosity = 0.004;
  tunnel.flow.ramp_steps = 9;
  Body ramped = ball(tunnel, {16.2, 9.6, 4.4}, 2.63, {0.031, 0.019, 0.02}, {0, 0, 0.013});
  ramped.motion->is_ramped = true;
  Body fixed = blade(tunnel, {7.37, 3.1, 4.3}, 2.9, {}, {});
  fixed.motion.reset();
  place_moving(tunnel, {ball(tunnel, {4.43, 1.71, 4.1}, 2.41, {0.067, -0.013, 0}), fixed, ramped});
  all.push_back(tunnel);

  Problem tank(dimensions, {12, 14, 11});
  for (int axis = 0; axis < dimensions; ++axis) tank.set_faces(axis, FaceKind::wall);
  tank.flow.viscosity = 0.03;
  place_moving(tank, {set_free(ball(tank, {5.83, 3.52, 5.21}, 3.07, {0.01, -0.04, 0}), 1.6, {0, -2e-3, 0}),
                      set_free(ball(tank, {6.71, 9.37, 5.64}, 2.33, {0, -0.05, 0}), 0.5, {0, -2e-3, 0})});
  all.push_back(tank);

  Problem turbulent(dimensions, {16, 14, 12});
  turbulent.flow.viscosity = 2e-5;
  turbulent.flow.scheme.smagorinsky = 0.1;
  turbulent.flow.wall_model = true;
  Body rough = ball(turbulent, {7.31, 6.87, 5.93}, 3.61, {-0.059, 0.023, 0.011}, {0.002, 0, 0.005});
  rough.roughness = 0.05;
  place_moving(turbulent, {rough});
  all.push_back(turbulent);
  return all;
}

void stir(Solver& solver, const Problem& problem) {
  solver.write(problem.grid().box(), random_state(problem.grid(), problem.grid().box(), 3));
}

std::vector<double> load_numbers(Solver& solver) {
  std::vector<double> numbers;
  for (const auto& [force, torque] : solver.loads()) {
    for (const Vec3& part : {force, torque}) numbers.insert(numbers.end(), part.begin(), part.end());
  }
  return numbers;
}

using MovingWalls = TargetTest;

TEST_P(MovingWalls, AgreeWithTheReference) {
  if (!GetParam().is_fast()) GTEST_SKIP() << "it is the reference";
  // Exact sums are whole multiples of 2^-62, and the two solve the law of the wall in different ways.
  const double tolerance = GetParam().precision == Precision::fp64   ? 1e-9
                           : GetParam().precision == Precision::fp32 ? 5e-6
                                                                     : 30 * kFixedStep;
  for (int number = 0; const Problem& problem : moving_scenes(dimensions())) {
    SCOPED_TRACE(fmt::format("scene {}", number++));
    const auto solver = make_solver(problem);
    const auto reference = reference_backend().make_solver(GetParam().flow_of(problem), problem.geometry);
    stir(*solver, problem);
    stir(*reference, problem);
    // Rounding would sooner or later make the two cover a cell in different steps.
    for (const Index steps : {0, 1, 3, GetParam().precision == Precision::fp64 ? 33 : 8}) {
      solver->advance(steps);
      reference->advance(steps);
      const auto cells = read(*solver, problem.grid().box());
      double worst = 0;
      for (std::size_t i = 0; const CellFlow& expected : read(*reference, problem.grid().box())) {
        const double error = std::abs(cells[i].excess_density - expected.excess_density) +
                             norm(cells[i].velocity - expected.velocity);
        worst = error <= worst ? worst : error;
        ++i;
      }
      ASSERT_FALSE(solver->totals().saturated);
      ASSERT_LT(worst, tolerance) << steps;
      const std::vector<double> loads = load_numbers(*solver);
      for (std::size_t i = 0; const double expected : load_numbers(*reference))
        ASSERT_NEAR(loads[i++], expected, 50 * tolerance) << steps;
    }
  }
}

TEST_P(MovingWalls, AnyBlocksGiveTheSameBits) {
  if (!GetParam().is_fast()) GTEST_SKIP() << "the reference has no ranks";
  Random random(7);
  for (const Problem& problem : moving_scenes(dimensions())) {
    const auto play = [&](Solver& solver) {
      stir(solver, problem);
      solver.advance(5);
      solver.advance(14);
      return std::pair(solver.state_hash(), solver.memories());
    };
    const auto expected = play(*make_solver(problem));
    const Index3 blocks{1 + random.below(2), 2, dimensions() == 3 ? 1 + random.below(2) : 1};
    Flow flow = GetParam().flow_of(problem);
    flow.scheme.memory = random.chance(0.5) ? Memory::compact : Memory::two_grids;
    const Backend& backend = *GetParam().backend;
    const SimdChoice choice(GetParam().simd);
    ThreadCommunicator::run(static_cast<int>(Box{{}, blocks}.size()), [&](Communicator& comm) {
      const Flow block = block_of(flow, Partition(flow.grid.cells, blocks, comm), backend);
      EXPECT_TRUE(play(*make_distributed_solver(backend, block, problem.geometry)) == expected)
          << fmt::format("{} blocks", fmt::join(blocks, " x "));
    });
  }
}

TEST_P(MovingWalls, AResumedRunHasTheSameBits) {
  if (!GetParam().is_fast()) GTEST_SKIP() << "the reference's stored numbers are rounded";
  for (const Problem& problem : moving_scenes(dimensions())) {
    const auto first = make_solver(problem);
    const auto second = make_solver(problem);
    stir(*first, problem);
    first->advance(11);
    second->advance(3);
    std::vector<double> numbers(problem.grid().size() * GetParam().flow_of(problem).scheme.stored_numbers());
    first->read_field(kStateField, problem.grid().box(), numbers);
    second->resume_at(11, first->memories());
    second->write_field(kStateField, problem.grid().box(), numbers);
    first->advance(9);
    second->advance(9);
    EXPECT_EQ(second->state_hash(), first->state_hash());
    EXPECT_EQ(load_numbers(*second), load_numbers(*first));
  }
}

TEST_P(MovingWalls, OneThatMovesWithTheStreamFeelsNothing) {
  Random random(5);
  const Vec3 stream = random.vector(0.06, dimensions());
  Problem problem(dimensions(), {14, 12, 10});
  problem.flow.viscosity = 0.005;
  place_moving(problem, {ball(problem, {2.2, 10.7, 1.4}, 3.3, stream),
                         blade(problem, {8.4, 5.1, 5.5}, 3, stream, {})});
  const auto solver = make_solver(problem);
  solver->write(problem.grid().box(),
                sample(problem.grid().box(), [&](const Vec3&) { return CellState{{0, stream}}; }));
  solver->advance(60);
  for (const CellFlow& cell : read(*solver, problem.grid().box()))
    ASSERT_LT(norm(cell.velocity - stream), 10 * round_off());
  for (const double load : load_numbers(*solver)) EXPECT_LT(std::abs(load), 50 * round_off());
}

/// The blade is a piston in a periodic tube.
TEST_P(MovingWalls, ABladeThinnerThanACellCarriesAllTheFluidAlong) {
  if (!GetParam().is_fast()) GTEST_SKIP() << "the reference is slow";
  Problem problem(dimensions(), {16, 4, 4});
  problem.flow.viscosity = 0.1;
  problem.flow.ramp_steps = 200;
  Body piston = blade(problem, {8.3, 2, 2}, 4, {0.03, 0, 0}, {});
  piston.motion->is_ramped = true;
  place_moving(problem, {piston});
  const auto solver = make_solver(problem);
  solver->advance(900);
  for (const CellFlow& cell : read(*solver, problem.grid().box())) ASSERT_NEAR(cell.velocity[0], 0.03, 3e-4);
}

bool moves_bodies(const Target& target) {
  return target.stores_moments() && target.has_usual_simd() &&
         std::ranges::count(target.backend->features(), "moving bodies") > 0;
}

INSTANTIATE_TEST_SUITE_P(, MovingWalls, testing::ValuesIn(targets_where(moves_bodies)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace eddyline::test
