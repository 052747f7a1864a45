#include "geometry/facets.hpp"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "geometry/primitives.hpp"

namespace eddyline {
namespace {

using std::numbers::pi;

struct Measures {
  double area = 0;
  double volume = 0;  ///< By the divergence theorem.
  Vec3 area_vector;
  double longest = 0;
};

Measures measure(const Grid& grid, const Shape& shape) {
  const std::vector<Body> bodies{{"a", shape, {}}};
  Measures sum;
  for (const Facet& facet : facets_of(grid, voxelize(grid, bodies), bodies, 0, grid.box())) {
    const auto& [a, b, c] = facet.corners;
    const double area = grid.dimensions == 2 ? norm(b - a) : dot(cross(b - a, c - a), facet.normal) / 2;
    sum.area += area;
    sum.volume += area * facet.normal[0] * facet.center(grid.dimensions)[0];
    sum.area_vector += area * facet.normal;
    for (const double side : b - a) sum.longest = std::max(sum.longest, std::abs(side));
  }
  return sum;
}

Shape shape_of(Mesh mesh) { return std::make_shared<const Mesh>(std::move(mesh)); }

TEST(Facets, OfATurnedBoxAreSmallAndLoseNothing) {
  std::mt19937 random(3);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 40; ++trial) {
    const bool flat = trial % 2 == 0;
    const Vec3 size(between(0.1, 12), between(1, 12), between(1, 12));
    Mesh box = box_mesh(-0.5 * size, 0.5 * size);
    const Vec3 angles(flat ? 0 : between(0, 90), flat ? 0 : between(0, 90), between(0, 90));
    transform(box, {1, 1, 1}, angles, {12, 12, flat ? 0.5 : 12});
    const Measures found = measure(flat ? Grid{2, {24, 24, 1}} : Grid{3, {24, 24, 24}}, shape_of(box));
    const double outline = 2 * (size[0] + size[1]);
    EXPECT_NEAR(found.area, flat ? outline : outline * size[2] + 2 * size[0] * size[1], 0.01) << trial;
    EXPECT_NEAR(found.volume, size[0] * size[1] * (flat ? 1 : size[2]), 0.01) << trial;
    EXPECT_LT(norm(found.area_vector), 1e-4) << trial;
    EXPECT_LE(found.longest, 2) << trial;
  }
}

TEST(Facets, FollowCurvedShapesAsFarAsTheDomainGoes) {
  const Grid grid{3, {20, 20, 20}};
  EXPECT_NEAR(measure(grid, Sphere{{10, 10, 10}, 6}).area / (4 * pi * 36), 1, 0.01);
  EXPECT_NEAR(measure(grid, Sphere{{10, 10, 0}, 6}).area / (2 * pi * 36), 1, 0.01);
  EXPECT_NEAR(measure(grid, Sphere{{10, 10, 5.3 - 1e6}, 1e6}).area, 400, 0.01);
  EXPECT_NEAR(measure(grid, Cylinder{{10, 10, 10}, 4, 1}).area / (8 * pi * 20), 1, 0.001);
  EXPECT_NEAR(measure(grid, Cylinder{{10, 10, 10}, 4, 1, 20}).area / (8 * pi * 20), 1, 0.001);
  EXPECT_NEAR(measure(grid, ObliqueCylinder{{10, 10, 10}, 3, {0.6, 0, 0.8}, 9}).volume / (81 * pi), 1, 0.002);
}

TEST(Facets, OutlineAMeshThatEndsInThePlaneOrLiesInIt) {
  const Grid grid{2, {12, 12, 1}};
  for (const double z : {-0.5, 0.5})
    EXPECT_NEAR(measure(grid, shape_of(box_mesh({2.2, 3, z}, {7.2, 6, z + 1}))).volume, 15, 1e-5) << z;
  const Mesh drawing{{{2, 3, 0.5}, {7, 3, 0.5}, {7, 6, 0.5}, {2, 6, 0.5}}, {{0, 1, 2}, {0, 2, 3}}};
  EXPECT_NEAR(measure(grid, shape_of(drawing)).volume, 15, 0.1);
}

}  // namespace
}  // namespace eddyline
