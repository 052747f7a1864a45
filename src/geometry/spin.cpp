#include "geometry/spin.hpp"

#include <algorithm>

#include "geometry/link_weights.hpp"
#include "geometry/wall_patches.hpp"

namespace eddyline {
namespace {

/// The cells know a normal only roughly. So its part of the velocity is taken for their error up to this
/// share of the speed, and for the shape's own from twice that.
constexpr double kNormalError = 0.25;

/// It has no length if the links show none.
Vec3 normal_of(std::span<const CutLink> cuts, int body, int dimensions) {
  std::vector<WallHits::Hit> hits;
  Vec3 sum;
  for (const CutLink& cut : cuts) {
    if (cut.opening != 0 || cut.body != body) continue;
    hits.push_back({cut.direction, std::max<double>(cut.fraction, 1e-6), 0});
    sum += -weight_of(cut.direction, dimensions) * link_vector_of(cut.direction);
  }
  if (const auto plane = own_plane(hits, dimensions)) return plane->normal;
  // A few links that all lie on one side of the normal say too little of it.
  return std::ssize(hits) > dimensions && norm(sum) > 1e-9 ? sum / norm(sum) : Vec3();
}

}  // namespace

Vec3 spin_velocity(const Spin& spin, const Vec3& center, const CutLink& link, std::span<const CutLink> cuts,
                   int dimensions) {
  const Vec3 velocity = spin.velocity_at(center + link.fraction * link_vector_of(link.direction));
  const Vec3 normal = normal_of(cuts, link.body, dimensions);
  const Vec3 at_center = spin.velocity_at(center);
  if (norm(at_center) == 0) return velocity;
  const double across = dot(at_center, normal);
  const double dropped = std::clamp(std::abs(across) / norm(at_center) / kNormalError - 1, 0.0, 1.0);
  return velocity - dropped * across * normal;
}

}  // namespace eddyline
