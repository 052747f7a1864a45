#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/distributed_solver.hpp"
#include "backends/target.hpp"
#include "backends/trials.hpp"
#include "grid/slabs.hpp"
#include "parallel/thread_communicator.hpp"

// Sharing a flow out among ranks must change no bit of its state, and its sums only by round-off.

namespace eddyline::test {
namespace {

struct Record {
  std::vector<std::uint64_t> hashes;
  std::vector<double> exact;  ///< What must keep its bits.
  std::vector<double> sums;
};

Record play(Solver& solver, const StartedTrial& started) {
  Record record;
  started.trial.play(solver, started.start, [&](Index) {
    record.hashes.push_back(solver.state_hash());
    const Totals totals = solver.totals();
    record.exact.insert(record.exact.end(),
                        {totals.min_excess_density, totals.max_excess_density, totals.max_speed,
                         static_cast<double>(totals.fastest_cell), totals.saturated ? 1.0 : 0.0});
    for (const auto& [flow_rate, density] : solver.openings())
      record.exact.insert(record.exact.end(), {flow_rate, density});
    for (const auto& [name, numbers] : solver.memories())
      record.exact.insert(record.exact.end(), numbers.begin(), numbers.end());
    record.sums.insert(record.sums.end(), {totals.excess_mass, totals.kinetic_energy, totals.velocity[0]});
    for (const auto& [force, torque] : solver.loads()) {
      for (const Vec3& part : {force, torque})
        record.sums.insert(record.sums.end(), part.begin(), part.end());
    }
  });
  return record;
}

/// It rises along each axis in some of the grid and falls in the rest, so that the cuts do not line up.
std::vector<Index> uneven_work(const Box& box, int axis) {
  std::vector<Index> layers(box.extent(axis));
  for (Index i = 0; i < box.size(); ++i) {
    const Index3 cell = cell_in(box, i);
    const Index distance = cell[0] - 2 * cell[1] + 3 * cell[2];
    layers[cell[axis] - box.begin[axis]] += 1 + distance * distance;
  }
  return layers;
}

class Split : public TargetTest {
 protected:
  /// Given the bodies, each rank voxelizes its own part.
  static testing::AssertionResult agrees(const StartedTrial& started, const Index3& blocks,
                                         const Tuning& tuning, Memory memory,
                                         std::span<const Body> bodies = {}, bool is_uneven = false) {
    const Problem& problem = started.trial.problem;
    const Record expected = play(*make_solver(problem), started);
    Flow flow = GetParam().flow_of(problem);
    flow.tuning = tuning;
    flow.scheme.memory = GetParam().stores_moments() || memory == Memory::sparse ? memory : Memory::automatic;
    const Backend& backend = *GetParam().backend;
    const SimdChoice choice(GetParam().simd);
    Record found;
    ThreadCommunicator::run(static_cast<int>(Box{{}, blocks}.size()), [&](Communicator& comm) {
      const Partition equal(flow.grid.cells, blocks, comm);
      const Partition partition = is_uneven ? equal.balanced(uneven_work) : equal;
      const Geometry geometry = bodies.empty()
                                    ? problem.geometry
                                    : voxelize(flow.grid, bodies, {}, partition, geometry_margin(flow));
      Record own =
          play(*make_distributed_solver(backend, block_of(flow, partition, backend), geometry), started);
      if (comm.leads()) found = std::move(own);
    });

    // OpenCL's sums are in the state's precision, with what their roundings drop.
    const double tolerance =
        backend.name() == "opencl" && flow.scheme.precision != Precision::fp64 ? 1e-6 : 1e-12;
    const auto is_near = [&](double a, double b) { return std::abs(a - b) <= tolerance * (1 + std::abs(b)); };
    const char* wrong = found.hashes != expected.hashes ? "the state"
                        : found.exact != expected.exact ? "an extreme, an opening or a face"
                        : !std::ranges::equal(found.sums, expected.sums, is_near) ? "a sum"
                                                                                  : nullptr;
    if (wrong == nullptr) return testing::AssertionSuccess();
    return testing::AssertionFailure() << fmt::format(
               "{} differs in {}; {} blocks, {} steps a sweep, memory {}", wrong, started.trial.name,
               fmt::join(blocks, " x "), tuning.steps_a_sweep, static_cast<int>(memory));
  }
};

/// At most six. Blocks may be one cell thick, and so thinner than their ghosts.
Index3 random_blocks(const Grid& grid, Random& random) {
  for (;;) {
    Index3 blocks{};
    for (int axis = 0; axis < 3; ++axis) {
      const Index most = axis == 0 ? (grid.cells[0] + 1) / 2 : grid.cells[axis];
      blocks[axis] = std::min<Index>(most, random.chance(axis == 0 ? 0.6 : 0.4) ? 1 : 2 + random.below(3));
    }
    if (Box{{}, blocks}.size() <= 6) return blocks;
  }
}

TEST_P(Split, AnyBlocksGiveTheSameBits) {
  constexpr int kMostReports = 5;
  const int every = GetParam().backend->name() == "opencl" ? 3 : 1;
  Random random(std::hash<std::string>()(GetParam().name()) % 1000);
  int failures = 0;
  for (int number = 0; const StartedTrial& started : started_trials(dimensions())) {
    if (number++ % every != 0) continue;
    const Index3 blocks = random_blocks(started.trial.problem.grid(), random);
    const Tuning tuning{random.below(5), random.below(5), random.below(4),
                        Box{{}, blocks}.size() == 1 || random.chance(0.2) ? 0b111U : 0U, random.chance(0.5)};
    const auto result =
        agrees(started, blocks, tuning, random.chance(0.25) ? Memory::compact : Memory::two_grids);
    if (!result && ++failures <= kMostReports) ADD_FAILURE() << result.message();
  }
  EXPECT_EQ(failures, 0);
}

/// A sparse grid is compared with the dense one on one rank.
using Sparse = Split;

TEST_P(Sparse, GivesTheSameBitsInAnyBlocks) {
  Random random(std::hash<std::string>()(GetParam().name()) % 1000);
  for (const StartedTrial& started : started_trials(dimensions())) {
    // Each of the processor's many targets takes a share of the trials.
    if (GetParam().backend->name() == "cpu" && random.chance(0.75)) continue;
    const Index3 blocks =
        random.chance(0.6) ? Index3{1, 1, 1} : random_blocks(started.trial.problem.grid(), random);
    const Tuning tuning{.cut_axes = random.chance(0.2) ? 0b111U : 0U, .stages_halo = random.chance(0.5)};
    ASSERT_TRUE(agrees(started, blocks, tuning, Memory::sparse));
  }
}

/// It is larger than a column, and has every stage that walks the cells.
TEST_P(Sparse, GivesTheSameBitsInAnObliquePipe) {
  Problem problem = pipe(dimensions(), {0.8, 0.36, dimensions() == 3 ? 0.48 : 0}, 4.3, 46);
  problem.flow.openings[0].kind = OpeningKind::flow_rate;
  problem.flow.openings[0].flow_rate = 0.1;
  problem.flow.porous_zones = {{problem.middle() - Vec3(9, 9, 9), problem.extent(), {0.1, 0.1, 0.1}, {}}};
  for (const bool is_modelled : {false, true}) {
    problem.flow.wall_model = is_modelled;
    problem.flow.viscosity = is_modelled ? 1e-3 : 0.05;
    const StartedTrial started{{"pipe", problem, {1, 4}},
                               random_state(problem.grid(), problem.grid().box(), 1)};
    EXPECT_TRUE(agrees(started, {is_modelled ? 2 : 1, 1, 1}, {}, Memory::sparse));
  }
}

TEST_P(Sparse, MayHaveABlockWithNoFluid) {
  Problem problem(dimensions(), {8, 24, 4});
  problem.place({slab(1, -1, 14.3)});
  const StartedTrial started{{"buried", problem, {2, 3}},
                             random_state(problem.grid(), problem.grid().box(), 1)};
  EXPECT_TRUE(agrees(started, {1, 6, 1}, {}, Memory::sparse));
}

/// Blocks must be thick to take several steps between exchanges, or to have a core that is swept meanwhile.
TEST_P(Split, DeepGhostsGiveTheSameBitsInATunnel) {
  Problem problem(dimensions(), {26, dimensions() == 2 ? 70 : 33, 34});
  problem.set_faces(0, FaceKind::velocity, FaceKind::outflow);
  problem.face(0, false).velocity[0] = Expression::parse("0.03 + 0.01 * sin(y - 0.2 * t)");
  problem.face(0, true).sponge = 5;
  problem.flow.viscosity = 0.02;
  problem.place({Sphere{problem.middle(), 5.2}});
  const StartedTrial started{{"tunnel", problem, {3, 14}},
                             random_state(problem.grid(), problem.grid().box(), 1)};
  const Index deep = dimensions() - 1;
  EXPECT_TRUE(agrees(started, {1, 4 - deep, deep}, {.steps_a_sweep = 4}, Memory::two_grids));
  EXPECT_TRUE(agrees(started, {2, 2, 1}, {.steps_a_sweep = 2, .cut_axes = 0b111}, Memory::two_grids));
  EXPECT_TRUE(agrees(started, {2, 2, deep}, {.steps_a_sweep = 2}, Memory::two_grids, {}, true));
}

/// Small tiles, so that some lie in the core of every block, with a body and the faces' sources among them.
TEST_P(Split, ACoreMayBeSweptWhileTheHaloIsOnItsWay) {
  Problem problem(dimensions(), {26, 22, 24});
  problem.set_faces(0, FaceKind::velocity, FaceKind::pressure);
  problem.face(0, false).velocity[0] = 0.03;
  problem.place({Sphere{problem.middle(), 6.2}});
  const StartedTrial started{{"core", problem, {1, 6}},
                             random_state(problem.grid(), problem.grid().box(), 1)};
  const Tuning tuning{.tile_rows = 1, .tile_planes = 1, .steps_a_sweep = 1};
  EXPECT_TRUE(agrees(started, {1, 2, dimensions() - 1}, tuning, Memory::two_grids));
}

/// In 16 bits CUDA's tiles then begin at the first own cell, so that the ghosts take no column of tiles. With
/// two grids its chunks do too.
TEST_P(Split, GhostsMayMakeARowLongerThanWholeTiles) {
  Problem problem(dimensions(), {128, 9, 6});
  problem.place({Sphere{{63, 4, 0.5}, 3.2}, slab(0, 120.3, 127.1)});
  const StartedTrial started{{"long", problem, {1, 4}},
                             random_state(problem.grid(), problem.grid().box(), 1)};
  EXPECT_TRUE(agrees(started, {1, 1, 1}, {.steps_a_sweep = 1, .cut_axes = 0b011}, Memory::two_grids));
  EXPECT_TRUE(agrees(started, {1, 1, 1}, {.steps_a_sweep = 1, .cut_axes = 0b001}, Memory::two_grids));
  for (const Memory memory : {Memory::two_grids, Memory::compact})
    EXPECT_TRUE(agrees(started, {2, 1, 1}, {.steps_a_sweep = 1}, memory));
}

TEST_P(Split, ALargeHaloMayGoThroughTheHostInPieces) {
  if (GetParam().name() != "cuda_D3Q27_cumulant_fp32") GTEST_SKIP() << "one of CUDA's targets is enough";
  const Problem problem(3, {250, 190, 20});
  const StartedTrial started{{"wide", problem, {4}}, random_state(problem.grid(), problem.grid().box(), 1)};
  EXPECT_TRUE(agrees(started, {1, 1, 2}, {.steps_a_sweep = 2, .stages_halo = true}, Memory::two_grids));
}

TEST_P(Split, ABlockMayBeAllSolid) {
  Problem problem(dimensions(), {8, 24, 4});
  problem.place({slab(1, -1, 14.3)});
  const StartedTrial started{{"buried", problem, {2, 3}},
                             random_state(problem.grid(), problem.grid().box(), 1)};
  EXPECT_TRUE(agrees(started, {1, 6, 1}, {}, Memory::two_grids));
}

/// The wall model's nodes tie together patches that are far apart.
TEST_P(Split, ARankNeedsOnlyTheWallsWithinItsMargin) {
  Problem problem(dimensions(), {22, 190, 13});
  problem.set_faces(0, FaceKind::wall);
  problem.flow.wall_model = true;
  problem.flow.viscosity = 1e-5;
  const std::vector<Body> bodies{{"rod", ObliqueCylinder{{11, 95, 0.5}, 4.2, {0.08, 0.9968, 0}, 150}, {}},
                                 {"ball", Sphere{{3, 188, 1}, 6.3}, {}},
                                 {"block", Cuboid{{16.6, 20.3, -1}, {19.3, 131.8, 10.2}}, {}}};
  problem.geometry = voxelize(problem.grid(), bodies);
  const StartedTrial started{{"walls", problem, {3}}, random_state(problem.grid(), problem.grid().box(), 1)};
  EXPECT_TRUE(agrees(started, {1, 4, 1}, {}, Memory::two_grids, bodies));
}

bool is_split(const Target& target) {
  return target.is_fast() && target.has_usual_simd() &&
         target.collision != (target.lattice == Lattice::d3q19 ? Collision::trt : Collision::bgk);
}

/// A column's cells pass through chunks as wide as the vectors, so the widest are tried too.
bool is_sparse_target(const Target& target) {
  const bool is_widest = target.simd == "avx512" && target.collision == Collision::cumulant &&
                         target.precision == Precision::fp32;
  return target.backend->most_fluid_for_sparse({}) > 0 && (is_split(target) || is_widest);
}

INSTANTIATE_TEST_SUITE_P(, Sparse, testing::ValuesIn(targets_where(is_sparse_target)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Split, testing::ValuesIn(targets_where(is_split)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace eddyline::test
