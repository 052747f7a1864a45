#pragma once

#include "geometry/body_motion.hpp"
#include "numerics/quaternion.hpp"

// Where a rigid body is, and how fast it moves, in the lattice units of one grid.

namespace eddyline {

struct Pose {
  Vec3 displacement;  ///< Of the pivot. It counts on through periodic faces.
  Quaternion orientation{};
  double angle = 0;  ///< About the axis, counting whole turns. For a body that tumbles, the orientation's.

  /// Where a point of the body is that was drawn at `point`.
  [[nodiscard]] Vec3 moved(const Vec3& point, const Vec3& pivot) const {
    return pivot + displacement + orientation.turned(point - pivot);
  }
};

struct Twist {
  Vec3 velocity;  ///< Of the pivot.
  Vec3 angular_velocity;

  /// Of the point that lies so far from the pivot.
  [[nodiscard]] Vec3 at(const Vec3& arm) const { return velocity + cross(angular_velocity, arm); }
};

inline Twist operator+(const Twist& a, const Twist& b) {
  return {a.velocity + b.velocity, a.angular_velocity + b.angular_velocity};
}
inline Twist operator*(double factor, const Twist& twist) {
  return {factor * twist.velocity, factor * twist.angular_velocity};
}

/// The pose of a body that does not tumble.
inline Pose pose_of(const BodyMotion& motion, const Vec3& displacement, double angle) {
  return {displacement, Quaternion::of_turn(angle * motion.axis.value_or(Vec3())), angle};
}

inline Pose first_pose(const BodyMotion& motion) {
  const auto start = [&](int freedom) { return motion.freedoms[freedom].position({}, 0); };
  return pose_of(motion, {start(0), start(1), start(2)}, start(BodyMotion::kTurn));
}

/// A body at one step.
struct BodyState {
  Pose pose;
  Twist twist;
};

}  // namespace eddyline
