#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "eddyline/error.hpp"
#include "geometry/primitives.hpp"
#include "geometry/rotors.hpp"
#include "motion/load_filter.hpp"
#include "motion/rigid_bodies.hpp"

namespace eddyline {
namespace {

using std::numbers::pi;

const Grid kGrid{.cells = {64, 64, 64}};
const Vec3 kMiddle(32.3, 31.8, 32.1);

Body body_of(const Shape& shape, const BodyMotion& motion = {3, kMiddle}) {
  return {.name = "body", .shape = shape, .moment_center = kMiddle, .motion = motion};
}

Shape shared(Mesh mesh) { return std::make_shared<const Mesh>(std::move(mesh)); }

class Dice {
 public:
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  Vec3 vector(double size) { return {between(-size, size), between(-size, size), between(-size, size)}; }
  Pose pose() { return {vector(9), Quaternion::of_turn(vector(2))}; }

 private:
  std::mt19937_64 engine_{11};
};

TEST(DistanceField, GivesASpheresDistanceAtAnyPose) {
  const Vec3 center = kMiddle + Vec3(2, -1, 3);
  for (const Shape& shape : {Shape(Sphere{center, 8}), shared(sphere_mesh(center, 8, 5))}) {
    const DistanceField field(body_of(shape), kGrid, kNarrowBand);
    Dice dice;
    for (int trial = 0; trial < 500; ++trial) {
      const Vec3 way = dice.vector(1);
      const double height = dice.between(-0.5, 1.5);
      const Vec3 offset = (8 + height) / norm(way) * way;
      ASSERT_NEAR(field.placed<double>(dice.pose()).distance(as_array<double>(offset)), height, 0.015);
    }
    EXPECT_NEAR(field.volume().mass / (4 * pi / 3 * 512), 1, 0.003);
    EXPECT_NEAR(field.area().mass / (4 * pi * 64), 1, 0.05);
    EXPECT_LT(norm(field.volume().first / field.volume().mass - (center - kMiddle)), 0.01);
  }
}

TEST(DistanceField, ABoxHasItsMomentsOfInertia) {
  const DistanceField field(body_of(Cuboid{kMiddle - Vec3(12, 7, 5), kMiddle + Vec3(12, 7, 5)}), kGrid,
                            kNarrowBand);
  const double mass = 24 * 14 * 10;
  const Inertia turned = field.volume().turned(Quaternion::of_turn({0, 0, pi / 2}));
  EXPECT_NEAR(field.volume().times({{}, {1, 0, 0}}).torque[0] / (mass * (49 + 25) / 3), 1, 0.02);
  EXPECT_NEAR(turned.times({{}, {1, 0, 0}}).torque[0] / (mass * (144 + 25) / 3), 1, 0.02);
}

TEST(DistanceField, NoLinkSlipsThroughASheetOrAThinPlate) {
  const Mesh sheet{{kMiddle + Vec3(0, -30, -15), kMiddle + Vec3(0, 30, -15), kMiddle + Vec3(0, 0, 30)},
                   {{0, 1, 2}}};
  for (Mesh mesh : {sheet, box_mesh(kMiddle - Vec3(0.1, 12, 12), kMiddle + Vec3(0.1, 12, 12))}) {
    const Quaternion tilt = Quaternion::of_turn({0.3, 0.7, -0.5});
    for (Vec3& vertex : mesh.vertices) vertex = Pose{{}, tilt}.moved(vertex, kMiddle);
    const DistanceField field(body_of(shared(mesh)), kGrid, kNarrowBand);
    Dice dice;
    int crossings = 0;
    for (int trial = 0; trial < 20000; ++trial) {
      const Pose pose = dice.pose();
      const PlacedField<double> placed = field.placed<double>(pose);
      const Vec3 normal = pose.orientation.turned(tilt.turned({1, 0, 0}));
      const Vec3 from = dice.vector(3);
      const Vec3 link = link_vector_of(trial % kDirections);
      const auto offset = as_array<double>(from + pose.orientation.turned(kMiddle - field.center()));
      if (placed.distance(offset) < 0 || dot(from, normal) * dot(from + link, normal) > 0) continue;
      ++crossings;
      ASSERT_LE(placed.cut_fraction(offset, placed.distance(offset), as_array<double>(link)), 1) << trial;
    }
    EXPECT_GT(crossings, 500);
  }
}

TEST(Envelope, HoldsTheBodyAtAnyAngle) {
  Mesh fan = fan_mesh(3, 1, 0.2);
  transform(fan, {30, 30, 30}, {20, 0, 0}, kMiddle + Vec3(1, 2, 0));
  const BodyMotion motion{3, kMiddle, Vec3(0.6, 0, 0.8)};
  const Envelope envelope(body_of(shared(fan), motion));
  Dice dice;
  for (int trial = 0; trial < 20; ++trial) {
    const Pose pose = pose_of(motion, dice.vector(9), dice.between(-9, 9));
    Cuboid tight = Cuboid::nothing();
    for (const Vec3& vertex : fan.vertices) tight.include(pose.moved(vertex, kMiddle));
    for (int face = 0; face < kFaces; ++face) {
      EXPECT_GT(clearance(envelope.at(pose), face, tight), -1e-9);
      EXPECT_GT(clearance(envelope.turning_at(pose.displacement), face, tight), -1e-9);
    }
  }
}

class FreeBody : public testing::Test {
 protected:
  RigidBodies& release(const Shape& shape, const BodyMotion& motion) {
    flow.grid = kGrid;
    geometry.bodies.resize(1);
    place_moving_bodies(flow, std::array{body_of(shape, motion)}, geometry);
    return bodies.emplace(flow, *geometry.moving);
  }

  Flow flow;
  Geometry geometry;
  std::optional<RigidBodies> bodies;
};

TEST_F(FreeBody, ATumblingBoxKeepsItsAngularMomentum) {
  BodyMotion motion{.pivot = kMiddle, .density = 50};
  motion.freedoms[BodyMotion::kTurn].is_free = true;
  RigidBodies& box = release(Cuboid{kMiddle - Vec3(9, 5, 2), kMiddle + Vec3(9, 5, 2)}, motion);
  const Vec3 kick(300, 900, 500);
  box.step(std::array{Wrench{{}, kick}});
  for (int step = 0; step < 20000; ++step) box.step(std::array{Wrench{}});
  const auto [pose, twist] = box.state(0);
  EXPECT_GT(pose.angle, 0.1);
  EXPECT_LT(norm(50 * box.body(0).field.volume().turned(pose.orientation).times(twist).torque - kick),
            0.01 * norm(kick));
}

TEST_F(FreeBody, ASpringSwingsItWithItsPeriodAndNoLoss) {
  BodyMotion motion{.pivot = kMiddle, .mass = 1e5};
  motion.freedoms[1] = {
      .position = 3, .rate = 0, .is_free = true, .stiffness = 1e5 * std::pow(2 * pi / 1000, 2)};
  RigidBodies& ball = release(Sphere{kMiddle, 4}, motion);
  for (int step = 1; step <= 5250; ++step) {
    ball.step(std::array{Wrench{}});
    ASSERT_NEAR(ball.pose(0).displacement[1], 3 * std::cos(2 * pi * step / 1000), 0.02) << step;
  }
}

TEST_F(FreeBody, GoesOnFromItsMemoryAndRefusesOneOfAnotherSize) {
  BodyMotion motion{.pivot = kMiddle, .density = 2};
  motion.freedoms[0].is_free = true;
  RigidBodies& ball = release(Sphere{kMiddle, 4}, motion);
  for (int step = 0; step < 10; ++step) ball.step(std::array{Wrench{{1, 0, 0}, {}}});
  const std::vector<double> memory = ball.memory();
  RigidBodies resumed(flow, *geometry.moving);
  resumed.restore(10, memory);
  EXPECT_GT(resumed.pose(0).displacement[0], 0);
  for (const std::size_t size : {std::size_t{0}, memory.size() - 1, 2 * memory.size()}) {
    EXPECT_THROW(resumed.restore(10, std::vector<double>(size)), InputError) << size;
    EXPECT_EQ(resumed.memory(), memory);
  }
}

TEST(LoadFilter, RemovesTheRippleOfCrossingCellsWithoutALag) {
  LoadFilter filter(Flow{}, 20, false);
  const auto swing = [](int step) { return std::sin(2 * pi * step / 1000); };
  for (int step = 0; step < 1000; ++step) {
    if (step >= 40) {
      ASSERT_NEAR(filter.next()->force[0], swing(step), 0.01);
    }
    filter.add({{swing(step) + (step % 20 - 9.5) / 10, 0, 0}, {}});
  }
}

TEST(LoadFilter, KeepsTheMeanOfARotorAndDampsRipplesOfAnyShortPeriod) {
  for (const double period : {7.3, 20.0, 33.0, 41.0}) {
    LoadFilter filter(Flow{}, 100, true);
    for (int step = 0; step < 400; ++step) {
      if (step >= 200) {
        ASSERT_NEAR(filter.next()->torque[2], 1, 0.02) << period;
      }
      filter.add({{}, {0, 0, 1 + std::sin(2 * pi * step / period)}});
    }
  }
}

}  // namespace
}  // namespace eddyline
