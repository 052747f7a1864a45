#include "geometry/wall_patches.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "geometry/link_weights.hpp"

namespace eddyline {
namespace {

/// The links of a cell that lies `distance` from a wall with that normal, and `height` under a ceiling.
std::vector<WallHits::Hit> hits_between(const Vec3& normal, double distance, double height) {
  std::vector<WallHits::Hit> hits;
  for (int direction = 0; direction < kDirections; ++direction) {
    const Vec3 c = link_vector_of(direction);
    const double fraction =
        std::min(dot(c, normal) < 0 ? -distance / dot(c, normal) : 2, c[2] > 0 ? height : 2);
    if (fraction <= 1) hits.push_back({direction, fraction, 0});
  }
  return hits;
}

/// The nearer wall's links decide the plane. A cell that slid along it into the ceiling would run away.
TEST(WallPatches, ACellOnOneWallIsNotFlatIfItsLinksMeetAnother) {
  const Vec3 normal = Vec3(0.02, -0.86, -0.52) / norm(Vec3(0.02, -0.86, -0.52));
  for (const double distance : {1e-4, 1e-3, 1e-2}) {
    EXPECT_LT(norm(own_plane(hits_between(normal, distance, 2), 3).value_or(WallPatch{}).normal - normal),
              1e-9);
    EXPECT_FALSE(own_plane(hits_between(normal, distance, 0.7), 3)) << distance;
  }
}

}  // namespace
}  // namespace eddyline
