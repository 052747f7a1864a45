#pragma once

#include "motion/pose.hpp"

namespace eddyline {

/// A force, and a torque about a pivot.
struct Wrench {
  Vec3 force;
  Vec3 torque;

  /// The work that it does in a step.
  [[nodiscard]] double power(const Twist& twist) const {
    return dot(force, twist.velocity) + dot(torque, twist.angular_velocity);
  }
};

inline Wrench operator+(const Wrench& a, const Wrench& b) { return {a.force + b.force, a.torque + b.torque}; }
inline Wrench operator*(double factor, const Wrench& a) { return {factor * a.force, factor * a.torque}; }

/// The moments of a distribution of mass about a pivot.
struct Inertia {
  double mass = 0;
  Vec3 first;                    ///< The sum of mass times arm.
  std::array<Vec3, 3> second{};  ///< And of mass times the arm's product with itself.

  void add(double part, const Vec3& arm) {
    mass += part;
    first += part * arm;
    for (int i = 0; i < 3; ++i) second[i] += part * arm[i] * arm;
  }

  void add(double factor, const Inertia& other) {
    mass += factor * other.mass;
    first += factor * other.first;
    for (int i = 0; i < 3; ++i) second[i] += factor * other.second[i];
  }

  [[nodiscard]] Inertia turned(const Quaternion& turn) const {
    Inertia result{mass, turn.turned(first)};
    const std::array rows{turn.turned(second[0]), turn.turned(second[1]), turn.turned(second[2])};
    for (int i = 0; i < 3; ++i) result.second[i] = turn.turned({rows[0][i], rows[1][i], rows[2][i]});
    return result;
  }

  /// Its momentum and angular momentum at that twist.
  [[nodiscard]] Wrench times(const Twist& twist) const {
    const auto& [v, w] = twist;
    const double trace = second[0][0] + second[1][1] + second[2][2];
    return {mass * v + cross(w, first),
            cross(first, v) + trace * w - Vec3(dot(second[0], w), dot(second[1], w), dot(second[2], w))};
  }
};

}  // namespace eddyline
