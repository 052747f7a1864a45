#include "motion/contacts.hpp"

namespace eddyline {
namespace {

// In cells.
constexpr double kContactReach = kRestingGap + 2 * kFastestSurface;
constexpr double kFarthestLook = 20;
constexpr double kEmbedded = 0.25;  ///< A point that starts deeper in something is meant to be there.

/// From the centre of a field to a point, or to the nearest of its periodic copies.
Vec3 offset_in(const Grid& grid, const MovingBody& body, const Pose& pose, const Vec3& point) {
  Vec3 offset = point - pose.moved(body.field.center(), body.motion().pivot);
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    if (grid.wraps(axis)) offset[axis] = std::remainder(offset[axis], static_cast<double>(grid.cells[axis]));
  }
  return offset;
}

double off_axis(const BodyMotion& motion, const Vec3& point) {
  return motion.axis ? norm(cross(point - motion.pivot, *motion.axis)) : norm(point - motion.pivot);
}

}  // namespace

ContactFinder::ContactFinder(const Flow& flow, const MovingBodies& bodies) : flow_(flow), bodies_(bodies) {
  for (const MovingBody& body : bodies.all) {
    const BodyMotion& motion = body.motion();
    const Pose start = first_pose(motion);
    double hub = -HUGE_VAL;
    for (const std::vector<Vec3>& points : body.field.surface_points()) {
      for (const Vec3& point : points) {
        if (starts_inside(clusters_.size(), start.moved(point, motion.pivot)))
          hub = std::max(hub, off_axis(motion, point) + 1);
      }
    }
    std::vector<Cluster>& clusters = clusters_.emplace_back();
    for (std::vector<Vec3> points : body.field.surface_points()) {
      std::erase_if(points, [&](const Vec3& point) { return off_axis(motion, point) < hub; });
      if (points.empty()) continue;
      Cuboid box = Cuboid::nothing();
      for (const Vec3& point : points) box.include(point);
      clusters.push_back({std::move(points), (box.min + box.max) / 2, norm(box.max - box.min) / 2});
    }
  }
}

Vec3 ContactFinder::in_domain(Vec3 point) const {
  for (int axis = 0; axis < flow_.grid.dimensions; ++axis) {
    const auto cells = static_cast<double>(flow_.grid.cells[axis]);
    if (flow_.grid.wraps(axis)) point[axis] -= cells * std::floor(point[axis] / cells);
  }
  return point;
}

bool ContactFinder::starts_inside(std::size_t body, const Vec3& point) const {
  for (std::size_t other = 0; other < bodies_.all.size(); ++other) {
    const MovingBody& moving = bodies_.all[other];
    const Pose start = first_pose(moving.motion());
    const Vec3 offset = offset_in(flow_.grid, moving, start, point);
    if (other != body && moving.field.placed<double>(start).distance(as_array<double>(offset)) < -kEmbedded)
      return true;
  }
  const auto holds_it = [&, at = in_domain(point)](const Obstacle& obstacle) {
    return obstacle.distance->encloses(at) != obstacle.is_duct &&
           obstacle.distance->to(at, 2 * kEmbedded) > kEmbedded;
  };
  return std::ranges::any_of(bodies_.obstacles, holds_it) ||
         std::ranges::any_of(fixed_gaps(point, 0), [](const Gap& gap) { return gap.cells < -kEmbedded; });
}

std::vector<ContactFinder::Gap> ContactFinder::fixed_gaps(const Vec3& point, double limit) const {
  std::vector<Gap> gaps;
  for (int face = 0; face < 2 * flow_.grid.dimensions; ++face) {
    const FaceKind kind = flow_.faces[face].kind;
    Gap gap{clearance({{}, to_point(flow_.grid.cells)}, face, {point, point}), {}};
    gap.normal[face / 2] = face % 2 == 0 ? 1 : -1;
    if ((kind == FaceKind::wall || kind == FaceKind::slip) && gap.cells < limit) gaps.push_back(gap);
  }
  const Vec3 at = in_domain(point);
  for (const Obstacle& obstacle : bodies_.obstacles) {
    const double cells = obstacle.distance->to(at, limit);
    if (cells >= limit) continue;
    const double side = obstacle.distance->encloses(at) != obstacle.is_duct ? -1 : 1;
    gaps.push_back({side * cells, side * obstacle.distance->away(at)});
  }
  return gaps;
}

void ContactFinder::add_fixed(std::size_t body, const Pose& pose, std::vector<Contact>& contacts) {
  const Vec3& pivot = bodies_.all[body].motion().pivot;
  for (Cluster& cluster : clusters_[body]) {
    if (travel_ < cluster.clear_until) continue;
    double room = kFarthestLook;
    for (const Gap& gap : fixed_gaps(pose.moved(cluster.center, pivot), room))
      room = std::min(room, gap.cells);
    cluster.clear_until = travel_ + room - cluster.radius - kContactReach;
    if (travel_ < cluster.clear_until) continue;
    for (const Vec3& drawn : cluster.points) {
      for (const auto& [cells, normal] : fixed_gaps(pose.moved(drawn, pivot), kContactReach))
        contacts.push_back({body, {}, pose.orientation.turned(drawn - pivot), {}, normal, cells});
    }
  }
}

void ContactFinder::add_moving(std::size_t body, std::size_t other, std::span<const Pose> poses,
                               std::vector<Contact>& contacts) const {
  const MovingBody& own = bodies_.all[body];
  const MovingBody& met = bodies_.all[other];
  if (!met.body.is_duct &&
      separation(flow_.grid, own.envelope.at(poses[body]), met.envelope.at(poses[other])) > 2 * kContactReach)
    return;
  const PlacedField<double> field = met.field.placed<double>(poses[other]);
  const Vec3 to_center = poses[other].orientation.turned(met.field.center() - met.motion().pivot);
  for (const Cluster& cluster : clusters_[body]) {
    for (const Vec3& drawn : cluster.points) {
      const Vec3 offset =
          offset_in(flow_.grid, met, poses[other], poses[body].moved(drawn, own.motion().pivot));
      physics::Vector<double> normal{};
      const double gap = field.distance(as_array<double>(offset), &normal);
      if (gap >= kContactReach) continue;
      contacts.push_back({body, other, poses[body].orientation.turned(drawn - own.motion().pivot),
                          to_center + offset, as_vec3(normal), gap});
    }
  }
}

std::vector<Contact> ContactFinder::find(std::span<const Pose> poses) {
  std::vector<Contact> contacts;
  for (std::size_t body = 0; body < poses.size(); ++body) {
    add_fixed(body, poses[body], contacts);
    for (std::size_t other = 0; other < poses.size() && !clusters_[body].empty(); ++other) {
      if (other != body) add_moving(body, other, poses, contacts);
    }
  }
  return contacts;
}

}  // namespace eddyline
