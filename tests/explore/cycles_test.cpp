#include "accelerator/explore/cycles.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "accelerator/rtl/datapath.hpp"
#include "accelerator/rtl/measure.hpp"
#include "accelerator/rtl/process.hpp"
#include "rtl/support.hpp"

namespace eddyline::explore {
namespace {

using hardware::Design;
using enum hardware::PeKind;

double estimated_cycles(const Design& design, Index drain_every) {
  Lbm work{.precisions = {design.precision},
           .kinds = {design.kind},
           .pes = design.array,
           .folds = {design.fold},
           .drain_every = drain_every};
  for (int axis = 0; axis < 3; ++axis) work.cells[axis] = design.array[axis] * design.tile[axis];
  const Platform roomy{.chip = Asic{.volts_range = {0.75, 0.75}}, .clock_mhz = 100, .dram = {1e6}};
  return search(work, roomy, "test").best().cycles.total();
}

/// The model is of a long run, so a short run's cycles are taken off a longer one's. A one-pass PE with a
/// small tile goes in bursts, of which there must be many.
void expect_cycles_of_rtl(const Design& design, Index drain_every, Index steps) {
  const Index burst = design.tile_cells() - hardware::streaming_lag(design.tile);
  if (design.kind == one_pass && burst * design.fold < 2 * total_latency(datapath_costs(design)))
    steps *= divide_up(60 * burst, steps * design.tile_cells());
  const auto run = [&](Index count) { return hardware::measure_cycles(design, count, drain_every).cycles; };
  const double measured = 1.0 * (run(2 * steps + 1) - run(steps + 1)) / steps;
  const double estimated = estimated_cycles(design, drain_every > 0 ? drain_every : 1'000'000'000);
  const std::string name = fmt::format("{}, draining every {}", describe(design), drain_every);
  EXPECT_NEAR(estimated, measured, 0.02 * measured) << name;
  if (test::wants_long_checks()) fmt::print("{}: {:.1f}, RTL {:.1f}\n", name, estimated, measured);
}

/// Tiles and drains that nobody chose. Tiles of up to 16 cells a side share one model.
void expect_cycles_on_random_tiles(Design design, unsigned seed) {
  std::mt19937 random(seed);
  for (int tried = 0; tried < 4;) {
    for (Index& side : design.tile) side = 1 + random() % 9;
    if (hardware::find_fault(design)) continue;
    const Index drain_every = 1 + random() % 5;
    expect_cycles_of_rtl(design, drain_every, drain_every);
    ++tried;
  }
}

class Cycles : public testing::Test {
 protected:
  void SetUp() override {
    if (!hardware::find_program("verilator")) GTEST_SKIP() << "Verilator is not installed";
  }
};

TEST_F(Cycles, OfOnePeAreThoseOfTheRtl) {
  for (const auto kind : {two_pass, one_pass}) {
    expect_cycles_on_random_tiles({.kind = kind}, 1);
    // The second tile is too small to fill the one-pass PE's pipeline.
    for (const Index3& tile : {Index3{5, 7, 13}, Index3{3, 4, 9}}) {
      expect_cycles_of_rtl({.kind = kind, .tile = tile}, 0, 12);
      expect_cycles_of_rtl({.kind = kind, .tile = tile}, 3, 6);
    }
  }
}

TEST_F(Cycles, OfArraysAndFoldsAreThoseOfTheRtl) {
  if (!test::wants_long_checks()) GTEST_SKIP() << test::kLongCheck;
  for (const auto kind : {two_pass, one_pass}) {
    expect_cycles_on_random_tiles({kind, Precision::fp32, {2, 2, 2}, {}, 1}, 2);
    expect_cycles_on_random_tiles({kind, Precision::fp64, {3, 1, 1}, {}, 5}, 3);
    for (const Index drain_every : {0, 1, 4}) {
      expect_cycles_of_rtl({kind, Precision::fp32, {2, 2, 2}, {6, 5, 11}, 1}, drain_every, 8);
      expect_cycles_of_rtl({kind, Precision::fp64, {3, 1, 1}, {4, 6, 10}, 5}, drain_every, 8);
      expect_cycles_of_rtl({kind, Precision::fp64, {3, 1, 1}, {2, 3, 6}, 5}, drain_every, 12);
      expect_cycles_of_rtl({kind, Precision::fp64, {3, 1, 1}, {3, 2, 5}, 5}, drain_every, 24);
    }
  }
}

/// Runs a ring of chips, and gives its efficiency.
double expect_cycles_of_ring(Design design, Index chips, const hardware::PortSpeed& link) {
  design.link_depth = hardware::link_depth_for(design, link);
  const auto run = [&](Index steps) {
    return hardware::measure_cycles(design, steps, 0, {.chips = chips, .link = link}).cycles;
  };
  const double measured = 0.5 * (run(4) - run(2));
  const double alone = array_cycles(design, total_latency(datapath_costs(design)), 1e9).total();
  const double estimated = alone + link_wait(design, {chips, 1, 1}, link);
  EXPECT_NEAR(estimated, measured, 0.03 * measured) << link.bytes_a_cycle << " bytes a cycle";
  if (test::wants_long_checks())
    fmt::print("{} chips, {:.1f} bytes a cycle: {:.0f}, RTL {:.0f}, alone {:.0f}\n", chips,
               link.bytes_a_cycle, estimated, measured, alone);
  return alone / measured;
}

/// The published chip's link is busy for 71% of a step, and its latency is 7% of one.
TEST_F(Cycles, OfEightChipsAreNearlyThoseOfOneWithTheLinkThatThePublishedChipHas) {
  const Design design{.array = {1, 2, 1}, .tile = {8, 4, 16}};
  const double step = array_cycles(design, total_latency(datapath_costs(design)), 1e9).total();
  const double bytes = 2 * 8 * 16 * design.flit_bits() / 8.0;
  EXPECT_GT(expect_cycles_of_ring(design, 8, {bytes / (0.71 * step), std::llround(0.072 * step)}), 0.9);
  EXPECT_LT(expect_cycles_of_ring(design, 2, {bytes / (2 * step), 50}), 0.5);
  EXPECT_LT(expect_cycles_of_ring(design, 2, {bytes / (0.3 * step), 900}), 0.9);
}

struct Streamed {
  double busy;       ///< The share of the PEs' cycles that give an update.
  double bandwidth;  ///< The share of the DRAM's that is used.
};

Streamed expect_cycles_of_stream(Design design, const Index3& cells, Index rows,
                                 const hardware::Board& board) {
  design.kind = streaming;
  design.tile = {cells[0], rows, divide_up(cells[2], design.channels())};
  if (board.chips > 1) {
    design.link_depth = hardware::link_depth_for(design, board.link);
  }
  const Index steps = Index{2} * design.cascade;
  const hardware::Counters counters = hardware::measure_streaming(design, cells, steps, board);
  const StepCycles cycles =
      streaming_cycles({.cells = cells}, design, total_latency(datapath_costs(design)), board);
  const double measured = 1.0 * counters.cycles / steps;
  const Streamed shares{
      cycles.passes / measured,
      counters.dram_bytes / (board.memory.bytes_a_cycle * design.channels() * counters.cycles)};
  const std::string name = fmt::format("{} chips of {}, {} bytes a cycle after {}", board.chips,
                                       describe(design), board.memory.bytes_a_cycle, board.memory.latency);
  EXPECT_NEAR(cycles.total(), measured, 0.03 * measured) << name;
  if (test::wants_long_checks())
    fmt::print("{}: {:.0f}, RTL {:.0f}; busy {:.3f}, bandwidth {:.3f}\n", name, cycles.total(), measured,
               shares.busy, shares.bandwidth);
  return shares;
}

/// The same PE as in the tests of tunnels.
constexpr Design kTunnelPe{.has_smagorinsky = true, .has_body_force = true};

TEST_F(Cycles, OfAStreamAreBoundByItsPesOrElseByItsMemory) {
  EXPECT_GT(expect_cycles_of_stream(kTunnelPe, {20, 64, 48}, 64, {.memory = {115, 60}}).busy, 0.9);
  EXPECT_GT(expect_cycles_of_stream(kTunnelPe, {16, 24, 30}, 12, {.memory = {64, 60}}).bandwidth, 0.85);
}

TEST_F(Cycles, OfCascadesChannelsAndChipsAreThoseOfTheRtl) {
  if (!test::wants_long_checks()) GTEST_SKIP() << test::kLongCheck;
  Design cascade = kTunnelPe;
  cascade.array[2] = 2;
  cascade.cascade = 3;
  for (const hardware::PortSpeed memory : {hardware::PortSpeed{190, 60}, {96, 60}, {40, 150}, {190, 900}}) {
    expect_cycles_of_stream(kTunnelPe, {50, 45, 16}, 20, {.memory = memory});
    expect_cycles_of_stream(cascade, {33, 30, 37}, 15, {.memory = memory});
  }
  expect_cycles_of_stream(kTunnelPe, {3, 100, 20}, 7, {.memory = {190, 60}});
  for (const hardware::PortSpeed link : {hardware::PortSpeed{100, 150}, {40, 150}, {10, 150}})
    expect_cycles_of_stream(kTunnelPe, {64, 40, 10}, 20, {2, {190, 60}, link});
  expect_cycles_of_stream({.precision = Precision::fp64, .fold = 3}, {14, 20, 20}, 10, {.memory = {100, 60}});
}

}  // namespace
}  // namespace eddyline::explore
