#include "accelerator/rtl/model.hpp"
#include "accelerator/rtl/streaming_accelerator.hpp"
#include "backends/rtl.hpp"
#include "backends/rtl_trials.hpp"
#include "eddyline/error.hpp"
#include "rtl/support.hpp"

namespace eddyline::test {
namespace {

using hardware::Board;

/// One PE, which has every feature, serves all the quick tests.
rtl::Rig streaming_rig(Index channels, int cascade, Index tile_rows, const Board& board = {}) {
  const hardware::Design design{.kind = hardware::PeKind::streaming,
                                .array = {1, 1, channels},
                                .link_depth = board.chips > 1 ? 8 : 0,
                                .cascade = cascade,
                                .has_smagorinsky = true,
                                .has_body_force = true};
  return {with_room(design), board, tile_rows};
}

constexpr Board kStalling{.memory = {50, 40, 0.3}};

/// An inlet that starts gently, an outlet, a floor and a slip roof. One body stands on the floor, and two
/// touch.
Problem small_tunnel(const Index3& cells, double viscosity) {
  Problem problem(3, cells);
  problem.set_faces(0, FaceKind::velocity, FaceKind::pressure);
  problem.set_faces(1, FaceKind::slip);
  problem.set_faces(2, FaceKind::wall, FaceKind::slip);
  problem.face(0, false).velocity[0] = Expression::parse("0.03 + 0.002 * z");
  problem.face(0, true).density = 0.002;
  problem.flow.ramp_steps = 10;
  problem.flow.viscosity = viscosity;
  problem.flow.scheme.smagorinsky = 0.15;
  const Vec3 middle = problem.middle();
  problem.place({Sphere{middle + Vec3(0.3, -0.2, 0.4), 1.4}, Cuboid{{1.2, 0.8, -1}, {2.2, 2.8, 1.9}},
                 Cuboid{middle + Vec3(1.8, -1, -1), middle + Vec3(1.9, 1, 1)}});
  use_staircase(problem);
  return problem;
}

/// Any faces, with a few bodies away from those that they may not cross.
Problem random_faces(Random& random) {
  Problem problem(3, {1 + random.below(7), 1 + random.below(6), 2 + random.below(5)});
  constexpr std::array kKinds{FaceKind::slip, FaceKind::wall, FaceKind::velocity, FaceKind::pressure};
  for (int axis = 0; axis < 3; ++axis) {
    if (random.chance(0.2)) continue;
    problem.set_faces(axis, kKinds[random.below(4)], kKinds[random.below(4)]);
    for (const bool is_upper : {false, true}) {
      Face& face = problem.face(axis, is_upper);
      if (face.kind == FaceKind::pressure) face.density = Expression::parse("0.003 * cos(t + x)");
      if (face.kind == FaceKind::velocity) face.velocity[axis] = is_upper ? -0.01 : 0.02;
      if (face.kind == FaceKind::velocity || face.kind == FaceKind::wall)
        face.velocity[(axis + 1) % 3] = Expression::parse("0.02 * sin(t / 2)");
    }
  }
  problem.flow.viscosity = 0.02;
  problem.flow.scheme.smagorinsky = random.chance(0.5) ? 0.2 : 0;
  problem.flow.acceleration = random.vector(1e-4, 3);
  if (std::ranges::min(problem.grid().cells) > 3) problem.place({Sphere{problem.middle(), 0.9}});
  use_staircase(problem);
  return problem;
}

using RtlStream = NeedsVerilator<>;

TEST_F(RtlStream, MatchesTheReferenceInATunnel) {
  expect_agreement({streaming_rig(1, 1, 0)}, small_tunnel({11, 6, 7}, 0.002));
}

TEST_F(RtlStream, MatchesTheReferenceWithAForceOnWallsThatLag) {
  Problem problem = obstacles({6, 4, 7});
  problem.face(0, false).velocity = {};
  problem.flow.viscosity = 0.001;
  problem.flow.scheme.smagorinsky = 0.1;
  expect_agreement({streaming_rig(1, 1, 3)}, problem, 30);
}

TEST_F(RtlStream, MatchesTheReferenceWhereverAnyFacesMeet) {
  Random random(3);
  for (int trial = 0; trial < 25; ++trial) {
    SCOPED_TRACE(trial);
    expect_agreement({streaming_rig(1, 1, 1 + random.below(6))}, random_faces(random), 3);
  }
}

/// The steps are no multiple of the cascade, and the planes none of the channels.
TEST_F(RtlStream, GivesTheSameBitsWithAnyCascadeTilesChipsAndStalls) {
  const Board chips{2, kStalling.memory, {20, 25, 0.3}};
  expect_agreement({streaming_rig(1, 1, 0), streaming_rig(1, 1, 1, kStalling), streaming_rig(2, 2, 4, chips)},
                   small_tunnel({9, 5, 17}, 0.002), 13);
}

TEST_F(RtlStream, GivesTheBitsOfThePeThatHoldsItsGrid) {
  rtl::Rig on_chip{{.kind = hardware::PeKind::one_pass}};
  Problem problem = obstacles({6, 4, 14});
  problem.face(0, false).velocity = {};
  // Smagorinsky's rate for a constant of zero rounds to the plain one at this viscosity.
  problem.flow.viscosity = 0.5;
  expect_agreement({on_chip, streaming_rig(1, 1, 3)}, problem, 5);
}

TEST_F(RtlStream, MatchesTheReferenceInEveryForm) {
  if (!wants_long_checks()) GTEST_SKIP() << kLongCheck;
  std::vector rigs{streaming_rig(1, 1, 0),      streaming_rig(2, 3, 2, kStalling),
                   streaming_rig(3, 1, 5, {4}), streaming_rig(1, 7, 3),
                   streaming_rig(1, 2, 0),      streaming_rig(1, 2, 4)};
  rigs[4].design.fold = 5;
  rigs[5].design.is_for_fpga = true;
  rigs[5].design.has_body_force = false;
  expect_agreement(rigs, small_tunnel({10, 7, 25}, 0.002), 23);

  rigs = {streaming_rig(1, 1, 0), streaming_rig(2, 2, 3, kStalling)};
  for (rtl::Rig& rig : rigs) rig.design.precision = Precision::fp64;
  expect_agreement(rigs, small_tunnel({11, 6, 8}, 0.002));
  for (rtl::Rig& rig : rigs) rig.design.has_smagorinsky = rig.design.has_body_force = false;
  Problem laminar = small_tunnel({11, 6, 8}, 0.02);
  laminar.flow.scheme.smagorinsky = 0;
  expect_agreement(rigs, laminar);
}

TEST_F(RtlStream, SumsTheSameForcesInAStepAsInAPassOfTheirOwn) {
  constexpr Index3 kCells{5, 7, 6};
  const Index count = Box{{}, kCells}.size();
  hardware::StreamingAccelerator accelerator(streaming_rig(1, 1, 0).design, kCells, 2);
  accelerator.set_fluid({.viscosity = 0.002, .smagorinsky = 0.1});
  accelerator.set_face_links(0, 0);
  accelerator.set_corrections(std::vector(1, std::vector<hardware::Correction>(1)));
  Random random(4);
  std::vector<double> state(9 * count);
  for (double& number : state) number = random.between(-0.01, 0.01);
  std::vector<hardware::StreamFlags> flags(count);
  for (hardware::StreamFlags& cell : flags)
    cell = {.cut = 1U << random.below(13),
            .lags = random.chance(0.5),
            .body = static_cast<std::uint8_t>(random.below(3))};
  accelerator.load(state, flags);

  accelerator.run(0);
  const auto alone = accelerator.sums(4);
  accelerator.run(1);
  for (int body = 0; const auto& [force, moment] : accelerator.sums(4)) {
    EXPECT_EQ(norm(force) > 0, body < 3);
    EXPECT_EQ(norm(force - alone[body].force) + norm(moment - alone[body].moment), 0);
    ++body;
  }
}

TEST_F(RtlStream, RefusesWrongAccessesAndTellsOfAFailingMemory) {
  using namespace hardware;
  StreamingAccelerator accelerator(streaming_rig(1, 1, 0).design, {4, 4, 4}, 4);
  Bus& bus = accelerator.bus();
  bus.set_back_pressure(0.5);
  EXPECT_EQ(bus.read(kId), 0x45445301U);
  EXPECT_EQ(bus.read(kBuild), 0x81030101U);
  EXPECT_FALSE(bus.write(kSize, 129));
  EXPECT_FALSE(bus.write(kTileRows, 0));
  EXPECT_FALSE(bus.write(kPlanes, 1));
  EXPECT_FALSE(bus.write(kPlanes + kChannelStride, 4));
  EXPECT_EQ(bus.read(kSum + kChannelStride), std::nullopt);
  EXPECT_TRUE(bus.write(kSteps, 1));
  EXPECT_FALSE(bus.write(kSteps, 1));
  EXPECT_FALSE(bus.write(kSettingLow, 1));
  bus.wait_for_zero(kStatus, kBusy, 10'000);
  EXPECT_EQ(bus.read(kStatus), kSecondGrid);

  EXPECT_TRUE(bus.write(kGrids, 1 << 20));
  EXPECT_THROW(accelerator.run(1), std::logic_error);
  EXPECT_EQ(bus.read(kStatus), kMemoryFailed);
}

std::string refusal_of(const Problem& problem) {
  try {
    rtl_backend().require_features(problem.flow, &problem.geometry);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(RtlStreamRefusal, NamesWhatTheFacesCannotDo) {
  using testing::HasSubstr;
  Problem problem = small_tunnel({9, 40, 40}, 0.002);
  EXPECT_EQ(refusal_of(problem), "");
  problem.face(0, false).velocity[0] = Expression::parse("0.03 + 1e-4 * y + 1e-6 * z");
  EXPECT_THAT(refusal_of(problem), HasSubstr("kinds of boundary cell"));
  problem.face(0, false).velocity[0] = Expression::parse("0.03 * sin(t)");
  EXPECT_THAT(refusal_of(problem), HasSubstr("may draw fluid out"));
  problem.face(0, false).velocity[0] = 0.03;
  problem.geometry.links.pop_back();
  EXPECT_THAT(refusal_of(problem), HasSubstr("a link from one end only"));
  problem.set_faces(0, FaceKind::velocity, FaceKind::outflow);
  EXPECT_THAT(refusal_of(problem), HasSubstr("the outflow face boundary.x_max"));
}

}  // namespace
}  // namespace eddyline::test
