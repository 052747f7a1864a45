#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "grid/slabs.hpp"
#include "io/scratch_folder.hpp"
#include "render/isosurface.hpp"
#include "render/renderer.hpp"
#include "render/scale.hpp"
#include "render/slice_picture.hpp"
#include "system/file_contents.hpp"

namespace eddyline {
namespace {

using testing::ElementsAre;

TEST(Ticks, AreRoundAndTellCloseValuesApart) {
  const auto labels = [](const Interval& interval) {
    std::vector<std::string> all;
    for (const Tick& tick : ticks(interval, 4)) all.push_back(tick.label);
    return all;
  };
  EXPECT_THAT(labels({-0.1, 0.3}), ElementsAre("-0.1", "0", "0.1", "0.2", "0.3"));
  EXPECT_THAT(labels({101324.985, 101325.015}), ElementsAre("101324.99", "101325", "101325.01"));
}

TEST(ColorScale, IgnoresOutliersAndCopesWithAConstant) {
  std::vector<double> values(1000, 2);
  EXPECT_GT(ColorScale(Shading::about_median, values).range().length(), 0);
  values[0] = 1e9;
  values[1] = NAN;
  EXPECT_EQ(ColorScale(Shading::magnitude, values).range().high, 2);
  EXPECT_EQ(ColorScale(Shading::about_zero, values).range().low, -2);
}

TEST(ColorScale, RunsThroughItsMapAndHoldsItsEnds) {
  const ColorScale scale(Shading::magnitude, {16});
  EXPECT_EQ(scale(-1), (Color{68, 1, 84}));
  EXPECT_EQ(scale(1), mix({68, 1, 84}, {71, 45, 123}, 0.5));
  EXPECT_EQ(scale(HUGE_VAL), (Color{253, 231, 37}));
  EXPECT_EQ(scale(NAN), (Color{255, 0, 255}));
}

TEST(Isosurface, OfABallIsClosedAndFacesOutwards) {
  const Box points{{}, {24, 22, 23}};
  std::mt19937 random(1);
  std::uniform_real_distribution<double> near(10, 12);
  for (int trial = 0; trial < 5; ++trial) {
    const Vec3 center(near(random), near(random), near(random));
    const double radius = near(random) - 4;
    std::vector<float> values(points.size());
    for (Index i = 0; i < points.size(); ++i)
      values[i] = static_cast<float>(-norm(to_point(cell_in(points, i)) - center));
    const Isosurface ball = find_isosurface(points.end, values, static_cast<float>(-radius), 0);
    EXPECT_EQ(ball.positions.size(), ball.quads.size() + 2);  // Euler's formula.
    for (std::size_t i = 0; i < ball.positions.size(); ++i) {
      ASSERT_NEAR(norm(ball.positions[i] - center), radius, 0.06);
      ASSERT_GT(dot(ball.normals[i], unit(ball.positions[i] - center)), 0.99);
    }
  }
}

TEST(SlicePicture, RowsFarFromWallsAreDrawnAsThoseNearThem) {
  std::mt19937 random(1);
  Slice slice{"Speed", "", "m/s", Shading::magnitude, std::vector<double>(141 * 13)};
  for (double& value : slice.values) value = std::uniform_real_distribution(0.0, 1.0)(random);
  const ScratchFolder folder;
  const auto picture = [&](double wall_distance) {
    SliceSection section;
    section.cells = {141, 13};
    section.wall_distance.assign(slice.values.size(), wall_distance);
    write_slice_picture(folder.path() / "a.png", section, slice);
    return contents_of(folder.path() / "a.png");
  };
  // A pixel is a tenth of a cell, and a body's outline reaches half a pixel into the fluid.
  const std::string far = picture(1.5);
  EXPECT_TRUE(far == picture(0.07));
  EXPECT_FALSE(far == picture(0.03));
}

TEST(Renderer, TheNearerSurfaceHidesAndShadesTheFarther) {
  const Bounds scene{Vec3(0, 0, -1), Vec3(100, 100, 30)};
  const Camera camera = Camera::looking_from({0, 0, 1}, {0, 1, 0}, {1, 0, 0}).fitted(scene, 200, 200, 0);
  Renderer renderer(camera, 200, 200, scene, {-1, 0, 1});
  constexpr Color kWhite{255, 255, 255};
  renderer.draw(std::array<Tile, 1>{flat_tile({{{10, 30, 20}, {30, 50, 20}, {10, 70, 20}}}, {200, 0, 0})},
                Finish::matt);
  renderer.draw(std::array<Tile, 1>{flat_tile({{{-1e9, -1e9, 0}, {1e9, 0, 0}, {0, 1e9, 0}}}, kWhite)},
                Finish::backdrop);
  Canvas canvas(200, 200, {0, 0, 255});
  renderer.paint(canvas, 0, 0);
  EXPECT_THAT(canvas(30, 100), ElementsAre(testing::Gt(150), 0, 0));
  EXPECT_THAT(canvas(75, 100), testing::Each(testing::AllOf(testing::Gt(150), testing::Lt(220))));
  for (const int x : {0, 12, 110, 199}) EXPECT_EQ(canvas(x, 100), kWhite) << x;
}

}  // namespace
}  // namespace eddyline
