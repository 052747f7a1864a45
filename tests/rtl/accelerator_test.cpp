#include "accelerator/rtl/accelerator.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "accelerator/rtl/datapath.hpp"
#include "physics/bgk.hpp"
#include "rtl/support.hpp"

namespace eddyline::hardware {
namespace {

constexpr double kViscosity = 0.02;
constexpr Vec3 kForce(1e-5, -2e-5, 3e-5);
constexpr Index3 kTile{3, 2, 5};

class Hardware : public test::NeedsVerilator<testing::TestWithParam<PeKind>> {
 protected:
  static Design design(const Index3& array = {1, 1, 1}) { return {.kind = GetParam(), .array = array}; }
  static bool has_one_pass() { return GetParam() == PeKind::one_pass; }

  static Index latency(const Design& of = design()) { return total_latency(datapath_costs(of)); }

  static std::vector<double> random_state(Index cells) {
    std::mt19937 random(7);
    std::vector<double> state(cells * design().state_words());
    for (double& number : state) number = static_cast<double>(random() % 2001) * 0x1p-20 - 1e3 * 0x1p-20;
    return state;
  }

  static void load(Accelerator& accelerator, const std::vector<double>& state) {
    accelerator.set_fluid({kViscosity, kForce});
    accelerator.load(state, std::vector<CellFlags>(state.size() / design().state_words()));
  }
};

/// The one-pass PE's sums are exact where the host's round, so it is held to the physics in FP64.
TEST_P(Hardware, ComputesThePhysics) {
#ifdef __aarch64__
  GTEST_SKIP() << "this host fuses multiply-adds";
#endif
  // A uniform flow streams into itself.
  const std::vector<double> cell = random_state(1);
  std::vector<double> state;
  for (Index n = 0; n < Box{{}, kTile}.size(); ++n) state.insert(state.end(), cell.begin(), cell.end());
  Accelerator accelerator(design(), kTile);
  load(accelerator, state);
  accelerator.run(1);
  const std::vector<double> after = accelerator.dump();

  const physics::Fluid<float> fluid{physics::make_relaxation<float>(kViscosity, 0),
                                    {1e-5F, -2e-5F, 3e-5F},
                                    physics::ViscosityLaw::constant};
  std::vector<double> wanted;
  if (has_one_pass()) {
    physics::State<double, 3> before{};
    std::ranges::copy(cell, before.item);
    const auto moments = physics::collide<3>(before, physics::make_relaxation<double>(kViscosity, 0),
                                             physics::ViscosityLaw::constant);
    const auto result = physics::to_state<3>(physics::to_moments<3>(physics::to_populations<3>(moments)),
                                             {kForce[0], kForce[1], kForce[2]});
    wanted.assign(std::begin(result.item), std::end(result.item));
  } else {
    physics::Array<float, 27> before{};
    std::ranges::copy(cell, before.item);
    const auto result =
        physics::collided<physics::Bgk, physics::D3Q27, physics::Extras::force>(before, fluid);
    wanted.assign(std::begin(result.item), std::end(result.item));
  }
  const double tolerance = has_one_pass() ? 0x1p-32 : 0;  // Two last places of the largest numbers.
  for (std::size_t n = 0; n < after.size(); ++n)
    ASSERT_NEAR(after[n], wanted[n % wanted.size()], tolerance) << n;
}

TEST_P(Hardware, TakesTheCyclesThatTheManualGives) {
  constexpr Index kSteps = 3;
  constexpr Index3 kLong{4, 4, 16};
  constexpr Index kCells = 256;
  Accelerator accelerator(design(), kLong);
  // In separate calls, between which the hardware must not pause.
  for (int step = 0; step < kSteps; ++step) accelerator.run(1);
  const Counters counters = accelerator.counters();
  const Index work = kSteps * kCells * (has_one_pass() ? 1 : 2);
  EXPECT_EQ(counters.cycles - counters.stalls, work);
  EXPECT_EQ(counters.stalls,
            has_one_pass() ? streaming_lag(kLong) + latency() + 9 : kSteps * (latency() + 6));
  EXPECT_EQ(counters.drain_stalls, 0);

  accelerator.observe();
  accelerator.dump();
  EXPECT_EQ(accelerator.counters().cycles, counters.cycles);
}

TEST_P(Hardware, TakesTheCyclesThatTheManualGivesWhenFolded) {
  if (GetParam() == PeKind::one_pass && !test::wants_long_checks()) GTEST_SKIP() << test::kLongCheck;
  constexpr Index kSteps = 4;
  const Design folded{GetParam(), Precision::fp64, {3, 1, 1}, {2, 3, 11}, 5};
  Accelerator accelerator(folded, folded.tile);
  accelerator.run(kSteps);
  const Index cells = folded.tile_cells();
  const Index fill = latency(folded) - folded.fold;
  EXPECT_EQ(accelerator.counters().cycles,
            has_one_pass() ? (kSteps * cells + streaming_lag(folded.tile)) * folded.fold + fill + 10
                           : kSteps * (cells * (folded.fold + 1) + fill + 7));
}

TEST_P(Hardware, GivesTheSameUnderBackPressure) {
  const Design array = design({2, 2, 2});
  const std::vector<double> state = random_state(array.pes() * Box{{}, kTile}.size());

  Accelerator calm(array, kTile);
  load(calm, state);
  std::vector<std::vector<double>> fields;
  for (int step = 0; step < 3; ++step) {
    calm.run(1);
    fields.push_back(calm.observe());
  }
  calm.run(1);

  Accelerator pressed(array, kTile);
  pressed.bus().set_back_pressure(0.6);
  load(pressed, state);
  EXPECT_EQ(pressed.dump(), state);
  pressed.drain_every(1);
  pressed.run(4);
  EXPECT_EQ(pressed.take_drained(), fields);
  EXPECT_EQ(pressed.dump(), calm.dump());
  EXPECT_NE(fields[0], fields[1]);
  EXPECT_GT(pressed.counters().drain_stalls, 0);
}

TEST_P(Hardware, GoesOnWhileItDrains) {
  Design small = design();
  small.tile = {4, 4, 16};
  EXPECT_EQ(measure_cycles(small, 7, 3).cycles, measure_cycles(small, 7).cycles);
}

TEST_P(Hardware, LeavesANanWhereAFlowHasBlownUp) {
  std::vector<double> state = random_state(Box{{}, kTile}.size());
  state[7 * design().state_words() + 1] = has_one_pass() ? 0.6 : 1e38;
  Accelerator accelerator(design(), kTile);
  load(accelerator, state);
  accelerator.run(20);
  EXPECT_TRUE(std::isnan(accelerator.observe()[4 * 7]));
}

TEST_P(Hardware, AnswersWrongAccessesWithAnErrorAndChangesNothing) {
  Bus bus(design());
  bus.set_back_pressure(0.5);
  EXPECT_EQ(bus.read(kId), 0x45444c02U);
  EXPECT_EQ(bus.read(kBuild), (has_one_pass() ? 0x81010101U : 0x01010101U));
  for (const std::uint32_t axis : {0, 4, 8}) EXPECT_TRUE(bus.write(kSize + axis, 5));

  EXPECT_FALSE(bus.write(kSize, 0));
  EXPECT_FALSE(bus.write(kSize, 17));
  EXPECT_FALSE(bus.write(kSize, 4, {}, 0b0011));
  EXPECT_FALSE(bus.write(kSize + 1, 4));
  EXPECT_FALSE(bus.write(kCycles, 4));
  EXPECT_FALSE(bus.write(kCommand, 5));
  EXPECT_EQ(bus.read(0x100), std::nullopt);
  EXPECT_EQ(bus.read(kStatus), 0);

  EXPECT_TRUE(bus.write(kSteps, 0xfffffff0));
  EXPECT_EQ(bus.read(kStatus), 3);
  EXPECT_FALSE(bus.write(kSteps, 0x100));  // The sum would wrap.
  EXPECT_FALSE(bus.write(kSize, 4));
  EXPECT_FALSE(bus.write(kSettings, 4));
  EXPECT_FALSE(bus.write(kCommand, kDump));
  EXPECT_EQ(bus.read(kSize), 5);

  bus.reset();
  EXPECT_EQ(bus.read(kStatus), 0);
  EXPECT_EQ(bus.read(kCycles), 0);
  EXPECT_TRUE(bus.write(kCommand, kLoad));
  EXPECT_FALSE(bus.write(kSteps, 1));
}

INSTANTIATE_TEST_SUITE_P(, Hardware, testing::Values(PeKind::two_pass, PeKind::one_pass),
                         [](const auto& each) {
                           return each.param == PeKind::two_pass ? "TwoPass" : "OnePass";
                         });

}  // namespace
}  // namespace eddyline::hardware
