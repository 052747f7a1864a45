#include "sweeps/moments/cuda/launch_shape.hpp"

#include <gtest/gtest.h>

#include "backends/block.hpp"
#include "backends/cpu.hpp"
#include "eddyline/error.hpp"
#include "grid/slabs.hpp"

// The plans of CUDA's moment engine, for cards that need not be present.

namespace eddyline::cuda {
namespace {

constexpr CardLimits kForServers{132, 128, 227 * 1024, 1.98e9, 2.75e12};
constexpr CardLimits kForGames{128, 128, 99 * 1024, 2.5e9, 0.83e12};
constexpr CardLimits kOldForGames{68, 64, 64 * 1024, 1.5e9, 0.5e12};

Flow periodic_box(const Index3& cells, Precision precision) {
  Flow flow;
  flow.grid = {.dimensions = 3, .cells = cells};
  flow.scheme = {Lattice::d3q27, Collision::cumulant, precision};
  return flow;
}

/// What one rank holds of a flow whose periodic faces go through the exchange.
Flow with_ghosts(Flow flow, unsigned axes, int steps) {
  flow.tuning = {.steps_a_sweep = steps, .cut_axes = axes};
  return block_of(flow, Partition(flow.grid, solo()), cpu_backend());
}

LaunchShapes shapes_for(const Flow& flow, const CardLimits& card) {
  const Layout layout(flow.grid, 64);
  return choose_launch_shapes(flow, layout, std::vector<Segment>(layout.padded_size() / Segment::kCells + 1),
                              false, card);
}

/// Whether the tiles write each own cell once.
bool covers(const LaunchShape& shape, Index width, const Grid& grid) {
  std::vector<int> writes(grid.size());
  for (const BlockTile& t : shape.tiles) {
    const Index x = shape.first_x + t.column * width;
    const Box cells{{x, t.first_row, t.first_plane},
                    {std::min(x + width, grid.cells[0]), t.first_row + t.rows, t.last_plane}};
    for (Index i = 0; i < cells.size(); ++i) ++writes[grid.index(cell_in(cells, i))];
  }
  const Box owned = grid.owned();
  for (Index i = 0; i < owned.size(); ++i) {
    if (writes[grid.index(cell_in(owned, i))] != 1) return false;
  }
  return true;
}

TEST(LaunchShape, TakesTwoStepsWhereArithmeticOutrunsMemory) {
  const Flow single = periodic_box({512, 256, 256}, Precision::fp32);
  const Flow fixed = periodic_box({512, 256, 256}, Precision::fixed16);
  for (const CardLimits& card : {kForServers, kForGames, kOldForGames}) {
    EXPECT_EQ(steps_a_sweep(single, card), 2) << card.processors;
    EXPECT_TRUE(shapes_for(single, card).twice) << card.processors;
  }
  EXPECT_TRUE(shapes_for(fixed, kForGames).twice);
  EXPECT_FALSE(shapes_for(fixed, kForServers).twice);
  EXPECT_EQ(steps_a_sweep(with_ghosts(fixed, 0b100, 0), kForGames), 1);
}

// A card with another clock is as a kernel with other clocks a row.
TEST(LaunchShape, TheStepsOnACardForGamesHoldIfTheKernelsClocksAreAThirdOff) {
  for (const double error : {2.0 / 3, 4.0 / 3}) {
    for (CardLimits card : {kForGames, kOldForGames}) {
      card.hertz /= error;
      EXPECT_EQ(steps_a_sweep(periodic_box({512, 256, 256}, Precision::fp32), card), 2) << card.processors;
    }
    CardLimits card = kForGames;
    card.hertz /= error;
    EXPECT_EQ(steps_a_sweep(periodic_box({512, 256, 256}, Precision::fixed16), card), 2) << error;
  }
}

TEST(LaunchShape, TilesFollowTheMultiprocessorsAndNoRate) {
  Flow flow = periodic_box({256, 150, 130}, Precision::fp32);
  flow.tuning.steps_a_sweep = 2;
  const auto tiles = [&](const CardLimits& card) {
    const LaunchShapes shapes = shapes_for(flow, card);
    std::vector<std::array<Index, 5>> all;
    for (const LaunchShape& shape : {shapes.single, shapes.twice.value()}) {
      for (const BlockTile& t : shape.tiles)
        all.push_back({t.column, t.first_row, t.rows, t.first_plane, t.last_plane});
    }
    return all;
  };
  CardLimits other = kForGames;
  other.hertz *= 0.37;
  other.bytes_a_second *= 3.1;
  other.fp32_lanes = 64;
  EXPECT_EQ(tiles(other), tiles(kForGames));
  other.processors = 46;
  EXPECT_NE(tiles(other), tiles(kForGames));
}

TEST(LaunchShape, BlocksFitTheSharedMemoryOfTheCardOrOfTheTuning) {
  Flow flow = periodic_box({512, 420, 128}, Precision::fp32);
  flow.tuning.steps_a_sweep = 2;
  const auto rows = [&](const CardLimits& card) {
    const LaunchShapes shapes = shapes_for(flow, card);
    return std::pair(shapes.single.rows, shapes.twice ? shapes.twice->rows : 0);
  };
  EXPECT_EQ(rows(kForGames), std::pair(15, 14));
  EXPECT_LE(sweep_shared(4, 2).bytes(rows(kOldForGames).first + 1), kOldForGames.shared_bytes);
  EXPECT_LE(DoubleSweep::kShared.bytes(rows(kOldForGames).second + 2), kOldForGames.shared_bytes);
  flow.tuning.shared_kib = 16;
  EXPECT_EQ(rows(kForServers), std::pair(2, 0));
  flow.tuning.shared_kib = 9;
  EXPECT_THROW(rows(kForServers), MachineError);
}

TEST(LaunchShape, ThirdCumulantsTakeTallerTilesIn16Bits) {
  const auto rows = [](Precision precision, const CardLimits& card) {
    Flow flow = periodic_box({512, 2310, 128}, precision);
    flow.scheme.collision = Collision::parametrized_cumulant;
    return shapes_for(flow, card).single.rows;
  };
  EXPECT_EQ(rows(Precision::fp32, kForServers), 11);
  EXPECT_EQ(rows(Precision::fixed16, kForServers), 15);
  EXPECT_EQ(rows(Precision::fixed16, kForGames), 15);
  EXPECT_LE(sweep_shared(2, 3).bytes(rows(Precision::fixed16, kOldForGames) + 1), kOldForGames.shared_bytes);
}

TEST(LaunchShape, TilesCoverEachOwnCellOnce) {
  constexpr CardLimits kSmall{5, 128, 99 * 1024, 2e9, 1e10};
  for (const Index3& cells : {Index3{128, 45, 70}, Index3{62, 31, 301}}) {
    for (const int steps : {1, 2}) {
      for (const unsigned axes : {0b000U, 0b100U, 0b111U}) {
        const Flow flow = with_ghosts(periodic_box(cells, Precision::fp32), axes, steps);
        const LaunchShapes shapes = shapes_for(flow, kSmall);
        EXPECT_TRUE(covers(shapes.single, 64, flow.grid)) << cells[0] << ' ' << steps << ' ' << axes;
        EXPECT_EQ(shapes.twice && covers(*shapes.twice, DoubleSweep::kWidth, flow.grid), steps == 2);
      }
    }
  }
}

TEST(LaunchShape, GhostsTakeNoColumnOfTiles) {
  const Flow flow = with_ghosts(periodic_box({512, 64, 64}, Precision::fixed16), 0b111, 1);
  EXPECT_EQ(std::ranges::max(shapes_for(flow, kForServers).single.tiles, {}, &BlockTile::column).column, 7);
}

TEST(LaunchShape, ACutAlongZSendsItsPlanesBeforeTheRestIsBegun) {
  const Flow flow = with_ghosts(periodic_box({256, 256, 256}, Precision::fp32), 0b100, 2);
  const LaunchShape shape = shapes_for(flow, kForServers).twice.value_or(LaunchShape{});
  ASSERT_GT(shape.send_tiles, 0);
  for (int i = 0; const BlockTile& tile : shape.tiles) {
    const bool is_sent = tile.last_plane <= 4 || tile.first_plane >= 256;
    EXPECT_EQ(i++ < shape.send_tiles, is_sent);
  }
}

}  // namespace
}  // namespace eddyline::cuda
