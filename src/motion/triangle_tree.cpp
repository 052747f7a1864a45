#include "motion/triangle_tree.hpp"

namespace eddyline {
namespace {

using Corners = TriangleTree::Corners;

constexpr std::size_t kMostInALeaf = 4;

double square_of(const Vec3& v) { return dot(v, v); }

double square_distance(const Cuboid& box, const Vec3& point) {
  Vec3 outside;
  for (int axis = 0; axis < 3; ++axis)
    outside[axis] = std::max({box.min[axis] - point[axis], point[axis] - box.max[axis], 0.0});
  return square_of(outside);
}

/// Whether a point's foot on the triangle's plane lies beyond the side that starts at a corner.
bool is_beyond(const Corners& t, const Vec3& normal, int corner, const Vec3& point) {
  return dot(cross(t[(corner + 1) % 3] - t[corner], point - t[corner]), normal) < 0;
}

Vec3 nearest_on(const Corners& t, const Vec3& point) {
  const Vec3 normal = normal_of(t);
  std::optional<Vec3> on_side;
  for (int corner = 0; corner < 3; ++corner) {
    if (!is_beyond(t, normal, corner, point)) continue;
    const Vec3 side = t[(corner + 1) % 3] - t[corner];
    const Vec3 foot = t[corner] + std::clamp(dot(point - t[corner], side) / square_of(side), 0.0, 1.0) * side;
    if (!on_side || square_of(foot - point) < square_of(*on_side - point)) on_side = foot;
  }
  return on_side ? *on_side : point - dot(point - t[0], normal) / square_of(normal) * normal;
}

}  // namespace

TriangleTree::TriangleTree(std::vector<Corners> triangles) : triangles_(std::move(triangles)) {
  std::erase_if(triangles_, [](const Corners& t) { return !(square_of(normal_of(t)) > 0); });
  build(0, triangles_.size());
}

void TriangleTree::build(std::size_t begin, std::size_t end) {
  const auto own = std::span(triangles_).subspan(begin, end - begin);
  Cuboid box = Cuboid::nothing();
  Cuboid centers = Cuboid::nothing();
  for (const Corners& t : own) {
    for (const Vec3& corner : t) box.include(corner);
    centers.include(t[0] + t[1] + t[2]);
  }
  const std::size_t node = nodes_.size();
  nodes_.push_back({box, begin, end});
  if (own.size() <= kMostInALeaf) return;
  const int axis = dominant_axis(centers.max - centers.min);
  std::ranges::nth_element(own, own.begin() + std::ssize(own) / 2, {},
                           [&](const Corners& t) { return t[0][axis] + t[1][axis] + t[2][axis]; });
  build(begin, begin + own.size() / 2);
  nodes_[node].second_child = nodes_.size();
  build(begin + own.size() / 2, end);
}

template <class Visit>
void TriangleTree::visit_near(const Vec3& point, double& reach, const Visit& visit, std::size_t node) const {
  const Node& own = nodes_[node];
  if (own.second_child == 0) {
    for (std::size_t i = own.begin; i < own.end; ++i) visit(triangles_[i]);
    return;
  }
  const auto with_distance = [&](std::size_t child) {
    return std::pair(square_distance(nodes_[child].box, point), child);
  };
  std::array children{with_distance(node + 1), with_distance(own.second_child)};
  if (children[1] < children[0]) std::swap(children[0], children[1]);
  for (const auto& [square, child] : children) {
    if (square <= reach * reach) visit_near(point, reach, visit, child);
  }
}

std::optional<TriangleTree::Nearest> TriangleTree::nearest(const Vec3& point, double limit) const {
  std::optional<Nearest> found;
  visit_near(point, limit, [&](const Corners& triangle) {
    const Vec3 foot = nearest_on(triangle, point);
    if (square_of(foot - point) >= limit * limit) return;
    limit = norm(foot - point);
    found = {foot, &triangle};
  });
  return found;
}

double TriangleTree::free_path(const Nearest& from, const Vec3& direction, double limit) const {
  visit_near(from.point, limit, [&](const Corners& t) {
    const Vec3 normal = normal_of(t);
    const double path = dot(t[0] - from.point, normal) / dot(direction, normal);
    if (&t == from.triangle || !(path > 0 && path < limit)) return;
    const Vec3 hit = from.point + path * direction;
    if (!is_beyond(t, normal, 0, hit) && !is_beyond(t, normal, 1, hit) && !is_beyond(t, normal, 2, hit))
      limit = path;
  });
  return limit;
}

}  // namespace eddyline
