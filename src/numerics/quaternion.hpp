#pragma once

#include "numerics/vec3.hpp"

namespace eddyline {

/// A rotation, as a quaternion of unit length.
struct Quaternion {
  double scalar = 1;
  Vec3 vector;

  /// About the direction of `turn`, by its length in radians.
  static Quaternion of_turn(const Vec3& turn) {
    const double angle = norm(turn);
    return angle > 0 ? Quaternion{std::cos(angle / 2), std::sin(angle / 2) / angle * turn} : Quaternion{};
  }

  [[nodiscard]] constexpr Vec3 turned(const Vec3& v) const {
    const Vec3 twice = 2 * cross(vector, v);
    return v + scalar * twice + cross(vector, twice);
  }

  /// From 0 to pi.
  [[nodiscard]] double angle() const { return 2 * std::atan2(norm(vector), std::abs(scalar)); }

  /// This rotation, and then another. The product is scaled back to unit length.
  [[nodiscard]] Quaternion then(const Quaternion& next) const {
    const double s = next.scalar * scalar - dot(next.vector, vector);
    const Vec3 v = next.scalar * vector + scalar * next.vector + cross(next.vector, vector);
    const double length = std::sqrt(s * s + dot(v, v));
    return {s / length, v / length};
  }
};

}  // namespace eddyline
