#include "motion/envelope.hpp"

namespace eddyline {
namespace {

/// In cells. It stands for half an endless length.
constexpr double kFarEnd = 1e7;

/// A ball. A shape lies within the convex hull of some.
struct Knob {
  Vec3 center;
  double radius = 0;
};

/// In 2D, flattened on the plane of the cells.
Cuboid finite_bounds(const Shape& shape, int dimensions) {
  Cuboid box = bounds(shape);
  if (dimensions == 2) box.min[2] = box.max[2] = 0.5;
  return box;
}

Vec3 half_length(const ObliqueCylinder& cylinder, int dimensions) {
  return dimensions == 2 ? Vec3() : std::min(cylinder.length / 2, kFarEnd) * cylinder.direction;
}

std::vector<Knob> knobs_of(const Shape& shape, int dimensions) {
  if (const auto* ball = std::get_if<Sphere>(&shape)) return {{ball->center, ball->radius}};
  if (const auto rod = as_cylinder(shape)) {
    const Vec3 half = half_length(*rod, dimensions);
    return {{rod->center - half, rod->radius}, {rod->center + half, rod->radius}};
  }
  std::vector<Knob> knobs;
  if (const auto* mesh = std::get_if<std::shared_ptr<const Mesh>>(&shape)) {
    for (const Vec3& vertex : (*mesh)->vertices)
      knobs.push_back({{vertex[0], vertex[1], dimensions == 2 ? 0.5 : vertex[2]}});
    return knobs;
  }
  const Cuboid box = finite_bounds(shape, dimensions);
  for (unsigned corner = 0; corner < 8; ++corner) {
    const auto end = [&](unsigned axis) { return ((corner >> axis & 1U) != 0 ? box.max : box.min)[axis]; };
    knobs.push_back({{end(0), end(1), end(2)}});
  }
  return knobs;
}

}  // namespace

std::optional<Vec3> endless_direction(const Shape& shape, int dimensions) {
  if (dimensions == 2) return Vec3(0, 0, 1);
  const auto rod = as_cylinder(shape);
  return rod && std::isinf(rod->length) ? std::optional(rod->direction) : std::nullopt;
}

Envelope::Envelope(const Body& body) : pivot_(body.motion->pivot), dimensions_(body.motion->dimensions) {
  const std::vector<Knob> knobs = knobs_of(body.shape, dimensions_);
  const auto rod = as_cylinder(body.shape);
  if (rod) {
    solids_.push_back({rod->center, {half_length(*rod, dimensions_)}, rod->direction, rod->radius});
  } else {
    const Cuboid box = finite_bounds(body.shape, dimensions_);
    const Vec3 half = (box.max - box.min) / 2;
    Solid ball{box.min + half};
    for (const auto& [center, radius] : knobs)
      ball.ball_radius = std::max(ball.ball_radius, norm(center - ball.center) + radius);
    solids_ = {ball, {ball.center, {Vec3(half[0], 0, 0), Vec3(0, half[1], 0), Vec3(0, 0, half[2])}}};
  }

  const Vec3 axis = body.motion->axis.value_or(Vec3());
  // A cylinder's ends are discs, which reach less far along the axis than balls would.
  const double tilt = rod ? norm(cross(rod->direction, axis)) : 1;
  double from = HUGE_VAL;
  double to = -HUGE_VAL;
  for (const auto& [center, radius] : knobs) {
    const double along = dot(center - pivot_, axis);
    arm_ = std::max(arm_, norm(center - pivot_ - along * axis) + radius);
    from = std::min(from, along - tilt * radius);
    to = std::max(to, along + tilt * radius);
  }
  turning_ = body.motion->axis ? Solid{pivot_ + (from + to) / 2 * axis, {(to - from) / 2 * axis}, axis, arm_}
                               : Solid{.center = pivot_, .ball_radius = arm_};
  solids_.push_back(turning_);
}

Cuboid Envelope::at(const Pose& pose) const {
  Cuboid box = box_round(solids_.front(), pose);
  for (const Solid& solid : std::span(solids_).subspan(1)) box = intersection(box, box_round(solid, pose));
  return box;
}

Cuboid Envelope::turning_at(const Vec3& displacement) const { return box_round(turning_, {displacement}); }

Cuboid Envelope::box_round(const Solid& solid, const Pose& pose) const {
  const Vec3 normal = pose.orientation.turned(solid.disc_normal);
  Vec3 half;
  for (int axis = 0; axis < 3; ++axis) {
    half[axis] =
        solid.ball_radius + solid.disc_radius * std::sqrt(std::max(1 - normal[axis] * normal[axis], 0.0));
  }
  for (const Vec3& drawn : solid.half_edges) {
    const Vec3 edge = pose.orientation.turned(drawn);
    for (int axis = 0; axis < 3; ++axis) half[axis] += std::abs(edge[axis]);
  }
  const Vec3 center = pose.moved(solid.center, pivot_);
  Cuboid box{center - half, center + half};
  if (dimensions_ == 2) std::tie(box.min[2], box.max[2]) = std::pair(0.0, 1.0);
  return box;
}

double separation(const Grid& grid, const Cuboid& a, const Cuboid& b) {
  double widest = -HUGE_VAL;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    double apart = (a.min[axis] + a.max[axis] - b.min[axis] - b.max[axis]) / 2;
    if (grid.wraps(axis)) apart = std::remainder(apart, static_cast<double>(grid.cells[axis]));
    widest = std::max(widest, std::abs(apart) - (a.max[axis] - a.min[axis] + b.max[axis] - b.min[axis]) / 2);
  }
  return widest;
}

}  // namespace eddyline
