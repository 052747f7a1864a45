#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "backends/target.hpp"
#include "backends/trials.hpp"
#include "flow/scheme.hpp"

// How a back end lays out its memory and divides its work must change no bit.

namespace eddyline::test {
namespace {

class Division : public TargetTest {
 protected:
  /// After each stride, of which some are odd.
  static std::vector<std::uint64_t> hashes(const StartedTrial& started, Memory memory, const Tuning& tuning) {
    Problem problem = started.trial.problem;
    problem.flow.scheme.memory = memory;
    problem.flow.tuning = tuning;
    const auto solver = make_solver(problem);
    std::vector<std::uint64_t> result;
    started.trial.play(*solver, started.start, [&](Index) { result.push_back(solver->state_hash()); });
    return result;
  }

  /// Names the first of these divisions that changes a bit, if any does.
  static std::optional<std::string> first_difference(const StartedTrial& started, const Tuning& tuning) {
    std::vector<std::pair<Memory, Tuning>> divisions{{Memory::automatic, tuning}};
    if (GetParam().stores_moments()) {
      divisions.emplace_back(Memory::compact, Tuning{});
      divisions.emplace_back(Memory::compact, tuning);
    }
    const auto plain = hashes(started, Memory::automatic, {0, 0, 1});
    for (const auto& [memory, used] : divisions) {
      if (hashes(started, memory, used) == plain) continue;
      return fmt::format("{}; memory {}, tiles of {} rows and {} planes, {} steps a sweep, {} KiB",
                         started.trial.name, name_of(memory), used.tile_rows, used.tile_planes,
                         used.steps_a_sweep, used.shared_kib);
    }
    return std::nullopt;
  }
};

/// Each trial gets a tuning of its own, and the steps a sweep take turns.
TEST_P(Division, NeitherTuningNorCompactMemoryChangesABit) {
  constexpr int kMostReports = 5;
  Random random(1);
  int failures = 0;
  for (int number = 0; const StartedTrial& started : started_trials(dimensions())) {
    const auto difference = first_difference(started, {random.below(9), random.below(9), 1 + number++ % 4});
    if (difference && ++failures <= kMostReports) ADD_FAILURE() << *difference;
  }
  EXPECT_EQ(failures, 0);
}

/// A sweep of two steps has its own code for every face, and the GPU's needs an even number of cells along x.
TEST_P(Division, TwoStepsASweepChangeNoBitAtAnyFace) {
  constexpr std::array kKinds{FaceKind::wall, FaceKind::slip, FaceKind::velocity, FaceKind::pressure,
                              FaceKind::outflow};
  const int seeds = GetParam().backend->name() == "cuda" ? 80 : 6;
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    // Rows of 62 to 66 or of 122 to 126 cells just fill its tiles, or just do not.
    const int pairs = seed % 4 == 3 ? 31 + 30 * random.below(2) + random.below(3)
                                    : 1 + random.below(seed % 2 == 0 ? 66 : 8);
    Problem problem(dimensions(),
                    {2 * pairs, 1 + random.below(seed % 8 == 1 ? 50 : 14), 2 + random.below(9)});
    for (int axis = 0; axis < dimensions(); ++axis) {
      const auto kind = [&] { return kKinds[random.below(axis == 0 ? 5 : 3)]; };
      if (random.chance(0.6)) problem.set_faces(axis, kind(), kind());
    }
    problem.face(0, false).velocity[1] = Expression::parse("0.01 * sin(t + y)");
    problem.flow.acceleration = random.vector(1e-4, dimensions());
    problem.flow.scheme.smagorinsky = random.chance(0.5) ? 0.2 : 0;
    if (problem.grid().cells[0] > 10 && random.chance(0.7)) {
      const double x = random.between(0, problem.extent()[0] - 1);
      const double sphere_x = std::fmod(x + problem.extent()[0] / 2, problem.extent()[0]);
      problem.place({Sphere{{sphere_x, 0.3, 0.5}, 2.2}, slab(0, x, x + 0.2)});
    }
    const Grid& grid = problem.grid();
    const StartedTrial started{{fmt::format("seed {}", seed), problem, {2, 3, 4}},
                               random_state(grid, grid.box(), seed)};
    Tuning tuning{random.below(15), random.below(9), 2};
    tuning.shared_kib = std::array{0, 99, 64, 32}[random.below(4)];
    ASSERT_EQ(first_difference(started, tuning), std::nullopt);
  }
}

/// A processor takes the rows of a 2D grid several at a time, and fewer if they are long.
TEST_P(Division, ManyStepsASweepChangeNoBitInATallOrWide2DGrid) {
  if (dimensions() != 2 || GetParam().backend->name() != "cpu") GTEST_SKIP() << "it is for a processor in 2D";
  for (const Index3& cells : {Index3{21, 75, 1}, Index3{1700, 11, 1}}) {
    for (const FaceKind ends : {FaceKind::periodic, FaceKind::slip, FaceKind::wall}) {
      Problem problem(2, cells);
      problem.set_faces(0, FaceKind::velocity, FaceKind::wall);
      problem.set_faces(1, ends);
      problem.face(0, false).velocity[1] = Expression::parse("0.01 * sin(t + y)");
      problem.place({Sphere{{5, 0.3, 0.5}, 2.2}, slab(0, 12.3, 12.5)});
      const StartedTrial started{{"long", problem, {8, 11}},
                                 random_state(problem.grid(), problem.grid().box(), 1)};
      EXPECT_EQ(first_difference(started, {.tile_planes = 40, .steps_a_sweep = 8}), std::nullopt);
    }
  }
}

/// Only a grid that fills a card several times over is cut along z by its walls, and tapered.
TEST_P(Division, UnequalTilesChangeNoBitInALargeTunnel) {
  if (!GetParam().name().starts_with("cuda_D3Q27") || !GetParam().stores_moments())
    GTEST_SKIP() << "only CUDA's 3D sweeps of moments have them";
  Problem problem(3, {304, 250, 190});
  problem.set_faces(0, FaceKind::velocity, FaceKind::pressure);
  problem.set_faces(2, FaceKind::wall, FaceKind::slip);
  problem.place({Sphere{problem.middle(), 20.3}});
  const StartedTrial started{{"tunnel", problem, {4}}, random_state(problem.grid(), problem.grid().box(), 1)};
  const auto plain = hashes(started, Memory::two_grids, {.tile_planes = 16, .steps_a_sweep = 1});
  EXPECT_EQ(hashes(started, Memory::two_grids, {.steps_a_sweep = 1}), plain);
  EXPECT_EQ(hashes(started, Memory::two_grids, {.steps_a_sweep = 2}), plain);
  EXPECT_EQ(hashes(started, Memory::two_grids, {.steps_a_sweep = 2, .shared_kib = 64}), plain);
}

/// Six cells throw more mass at the one between them than 16 bits hold.
TEST_P(Division, SaturationBetweenTwoStepsOfASweepIsReported) {
  if (GetParam().precision != Precision::fixed16 || dimensions() != 3)
    GTEST_SKIP() << "it is for 16 bits in 3D";
  constexpr double kRange = kFixedStep * 32767;
  for (const double speed : {0.1 * kRange, 0.6 * kRange}) {
    Problem problem(3, {8, 8, 8});
    const Box all = problem.grid().box();
    const std::vector<CellState> start = sample(all, [&](const Vec3& at) {
      const Vec3 inward = Vec3{4.5, 4.5, 4.5} - at;
      return CellState{{0.5 * kRange, norm(inward) == 1 ? speed * inward : Vec3{}}};
    });
    const auto run = [&](int steps_a_sweep) {
      problem.flow.tuning.steps_a_sweep = steps_a_sweep;
      const auto solver = make_solver(problem);
      solver->write(all, start);
      solver->advance(2);
      return std::pair(solver->totals().saturated, solver->state_hash());
    };
    EXPECT_EQ(run(2), run(1));
    EXPECT_EQ(run(2).first, speed > 0.5 * kRange);
  }
}

/// The collision has no part in how the population engine divides its work.
bool is_divided(const Target& target) {
  const bool is_default = target.stores_moments() && target.precision == Precision::fp32;
  return target.is_fast() && target.collision != Collision::bgk &&
         (is_default || target.dimensions() == 2 || target.has_usual_simd());
}

INSTANTIATE_TEST_SUITE_P(, Division, testing::ValuesIn(targets_where(is_divided)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace eddyline::test
