#include "backends/rtl.hpp"

#include "backends/rtl_trials.hpp"
#include "eddyline/error.hpp"
#include "rtl/support.hpp"

namespace eddyline::test {
namespace {

using hardware::Design;
using hardware::PeKind;

class Rtl : public NeedsVerilator<testing::TestWithParam<PeKind>> {
 protected:
  static rtl::Rig design(Precision precision, const Index3& array, int fold = 1,
                         const Index3& tile = {16, 16, 16}) {
    return {{GetParam(), precision, array, tile, fold}};
  }
  static std::vector<rtl::Rig> alone_and_eight(Precision precision) {
    return {design(precision, {1, 1, 1}), design(precision, {2, 2, 2})};
  }
};

class RtlInFull : public Rtl {
 protected:
  void SetUp() override {
    if (!wants_long_checks()) GTEST_SKIP() << kLongCheck;
    Rtl::SetUp();
  }
};

TEST_P(Rtl, MatchesTheReferenceRoundObstaclesAloneAndAsEight) {
  expect_agreement(alone_and_eight(Precision::fp32), obstacles({6, 4, 14}));
}

TEST_P(Rtl, MatchesTheReferenceInACavity) {
  Problem problem = cavity({5, 4, 7});
  problem.place(
      {Cuboid{{2.2, 2, 3.2}, {2.8, 5, 3.8}}});  // It hangs from the lid, and takes some of its links.
  use_staircase(problem);
  expect_agreement({design(Precision::fp32, {1, 1, 1})}, problem);
}

TEST_P(Rtl, ExchangesAcrossEveryFaceEdgeAndCorner) {
  expect_agreement(alone_and_eight(Precision::fp32), periodic_box({4, 2, 16}), 6);
}

TEST_P(Rtl, MatchesTheReferenceOnRandomTilesDownToOneCell) {
  Random random(11);
  for (int trials = 0; trials < 8;) {
    const Design drawn{GetParam(),
                       Precision::fp32,
                       {1, 1, 1},
                       {1 + random.below(4), 1 + random.below(4), 1 + random.below(9)}};
    if (find_fault(drawn)) continue;
    const Index count = ++trials <= 2 ? 2 : 1;
    Problem problem = periodic_box({count * drawn.tile[0], count * drawn.tile[1], count * drawn.tile[2]});
    problem.flow.acceleration = random.vector(1e-4, 3);
    const int axis = random.below(3);
    problem.set_faces(axis, FaceKind::wall);
    problem.face(axis, random.chance(0.5)).velocity[(axis + 1) % 3] = Expression::parse("0.04 * cos(t)");
    SCOPED_TRACE(describe(drawn));
    expect_agreement({design(Precision::fp32, {count, count, count})}, problem, 3);
  }
  if (GetParam() == PeKind::two_pass)
    expect_agreement(alone_and_eight(Precision::fp32), periodic_box({2, 2, 2}), 3);
}

/// Three PEs tell up from down, which two do not.
TEST_P(Rtl, MatchesTheReferenceFoldedInFp64OnFullOddTiles) {
  if (GetParam() == PeKind::one_pass && !wants_long_checks()) GTEST_SKIP() << kLongCheck;
  expect_agreement({design(Precision::fp64, {3, 1, 1}, 5, {2, 3, 11})}, obstacles({6, 3, 11}));
}

TEST_P(RtlInFull, MatchesTheReferenceAloneAndAsEight) {
  for (const Precision precision : {Precision::fp64, Precision::fp32}) {
    for (const auto& make : {cavity, obstacles, periodic_box})
      expect_agreement(alone_and_eight(precision), make({8, 6, 14}));
  }
}

TEST_P(RtlInFull, GivesTheSameBitsInEveryShapeAndFold) {
  constexpr Precision kPrecision = Precision::fp32;
  const std::vector designs{design(kPrecision, {1, 1, 1}, 1, {6, 6, 24}),
                            design(kPrecision, {3, 3, 3}),
                            design(kPrecision, {6, 1, 2}),
                            design(kPrecision, {1, 2, 3}, 2),
                            design(kPrecision, {1, 1, 2}, 3),
                            design(kPrecision, {1, 1, 2}, 32)};
  for (const auto& make : {obstacles, periodic_box}) expect_agreement(designs, make({6, 6, 24}), 12);
}

TEST_P(RtlInFull, GivesTheSameBitsWithTheOperatorsOfAnFpga) {
  rtl::Rig on_fpga = design(Precision::fp32, {1, 1, 1}, 3);
  on_fpga.design.is_for_fpga = true;
  expect_agreement({design(Precision::fp32, {1, 1, 1}), on_fpga}, obstacles({6, 4, 14}), 12);
}

using RtlChips = NeedsVerilator<>;

rtl::Rig linked(const Index3& array, Index chips, Index depth, const hardware::PortSpeed& link) {
  return {{.array = array, .link_depth = depth}, {.chips = chips, .link = link}};
}

/// Three chips tell up from down. The second link is slow and stalls, and its receivers run out of room.
TEST_F(RtlChips, OfTwoPassPesGiveTheBitsOfOne) {
  const std::vector rigs{rtl::Rig{}, linked({1, 2, 1}, 3, 4, {}), linked({1, 2, 1}, 2, 4, {9, 30, 0.3})};
  expect_agreement(rigs, obstacles({6, 4, 6}), 8);
  expect_agreement(rigs, periodic_box({6, 4, 1}), 4);
}

TEST_F(RtlChips, OfLargerArraysGiveTheBitsOfOne) {
  if (!wants_long_checks()) GTEST_SKIP() << kLongCheck;
  const std::vector rigs{rtl::Rig{}, linked({2, 2, 3}, 2, 64, {40, 10, 0.1}), linked({1, 2, 1}, 8, 4, {})};
  for (const auto& make : {obstacles, periodic_box}) expect_agreement(rigs, make({8, 6, 9}), 12);
}

const auto kPeKinds = testing::Values(PeKind::two_pass, PeKind::one_pass);
const auto kName = [](const auto& each) { return each.param == PeKind::two_pass ? "TwoPass" : "OnePass"; };
INSTANTIATE_TEST_SUITE_P(, Rtl, kPeKinds, kName);
INSTANTIATE_TEST_SUITE_P(, RtlInFull, kPeKinds, kName);

TEST(RtlRefusal, NamesABodyAtASlidingWallThatWouldSlip) {
  Problem problem = cavity({5, 4, 7});
  problem.place({Cuboid{{2, 2, 3}, {3, 5, 4}}});
  EXPECT_NO_THROW(rtl_backend().require_features(problem.flow, &problem.geometry));
  problem.flow.viscosity = 0.005;
  EXPECT_THROW(rtl_backend().require_features(problem.flow, &problem.geometry), InputError);
}

TEST(RtlRefusal, NamesWallsThatNeedMoreGainsThanAnArrayHas) {
  Problem problem = cavity({4, 4, 4});
  problem.flow.scheme.collision = Collision::bgk;
  rtl_backend().require_features(problem.flow, &problem.geometry);
  problem.face(0, true).velocity = {0.0, 0.01, 0.02};
  EXPECT_THAT([&] { rtl_backend().require_features(problem.flow, &problem.geometry); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("walls that slide")));
  problem.flow.scheme.collision = Collision::cumulant;  // Streaming PEs take it then.
  EXPECT_NO_THROW(rtl_backend().require_features(problem.flow, &problem.geometry));
}

}  // namespace
}  // namespace eddyline::test
