#include "sweeps/moments/cpu/tiling.hpp"

#include <gtest/gtest.h>

#include "backends/problem.hpp"

// The plans of the CPU's moment engine, for processors that need not be this one.

namespace eddyline::cpu {
namespace {

constexpr Index kMebibyte = 1 << 20;
constexpr ThreadCaches kCaches{kMebibyte, 2 * kMebibyte};

Flow box(const Index3& cells) {
  Flow flow;
  flow.grid = {.dimensions = cells[2] > 1 ? 3 : 2, .cells = cells};
  flow.scheme.lattice = cells[2] > 1 ? Lattice::d3q27 : Lattice::d2q9;
  return flow;
}

SweepPlan plan_for(const Flow& flow, int threads) {
  return plan_sweep(flow, Layout(flow.grid, Segment::kCells), false, threads, kCaches, 32 * kMebibyte);
}

TEST(Tiling, BlocksInTimeOnlyWhereManyCoresShareTheMemory) {
  EXPECT_EQ(plan_for(box({256, 256, 256}), 1).steps_a_sweep, 1);
  EXPECT_GT(plan_for(box({256, 256, 256}), 16).steps_a_sweep, 1);
  EXPECT_GT(plan_for(box({2048, 2048, 1}), 2).steps_a_sweep, 1);
}

TEST(Tiling, KeepsABlockedTileInCacheAndEveryThreadBusy) {
  for (const Index3& cells : {Index3{256, 256, 256}, Index3{512, 512, 512}, Index3{1024, 384, 384}}) {
    for (const int threads : {8, 16, 96}) {
      const Flow flow = box(cells);
      const Layout layout(flow.grid, Segment::kCells);
      const SweepPlan plan = plan_for(flow, threads);
      const double bytes =
          working_set({flow, layout, plan.steps_a_sweep, threads, kCaches, true}, plan.tile_rows);
      EXPECT_LT(bytes, kCaches.level2 + kCaches.level3) << cells[0] << " on " << threads;
      EXPECT_GE(divide_up(layout.rows, plan.tile_rows) * divide_up(layout.planes, plan.tile_planes), threads);
      if (threads < 16) continue;
      // With its margins, a tile must still move far fewer bytes than a sweep of one step.
      const double steps = plan.steps_a_sweep;
      const double reads = (1 + 2 * steps / plan.tile_rows) * (1 + 2 * steps / plan.tile_planes);
      EXPECT_LT((reads + 1) / 2 / steps, 2.0 / 3) << cells[0] << " on " << threads;
    }
  }
}

TEST(Tiling, PlansNoMoreStepsThanTheStagesLeaveASweep) {
  test::Problem problem(2, {8, 8, 1});
  problem.set_faces(0, FaceKind::velocity, FaceKind::pressure);
  Flow& flow = problem.flow;
  flow.grid.cells = {2048, 4096, 1};
  flow.scheme.lattice = Lattice::d2q9;
  EXPECT_EQ(plan_for(flow, 32).steps_a_sweep, 8);
  problem.face(0, true).sponge = 20;
  EXPECT_EQ(plan_for(flow, 32).steps_a_sweep, 4);
  flow.wall_model = true;
  EXPECT_EQ(plan_for(flow, 32).steps_a_sweep, 1);
}

TEST(Tiling, FollowsTheTuning) {
  Flow flow = box({256, 256, 256});
  flow.tuning = {.tile_rows = 16, .tile_planes = 32, .steps_a_sweep = 5};
  const SweepPlan plan = plan_for(flow, 4);
  EXPECT_EQ(std::tuple(plan.tile_rows, plan.tile_planes, plan.steps_a_sweep), std::tuple(16, 32, 5));
}

}  // namespace
}  // namespace eddyline::cpu
