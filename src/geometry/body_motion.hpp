#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "expression/expression.hpp"

namespace eddyline {

/// A body names the others that it is near by one bit each.
inline constexpr std::size_t kMostMovingBodies = 64;

/// In cells a step. No surface may be faster.
inline constexpr double kFastestSurface = 0.3;

/// One way in which a body can move: along an axis of the grid in cells, or round its own in radians. Its
/// formulas are of time alone. If it is free, they give only its start.
struct Freedom {
  Expression position;
  Expression rate;
  bool is_free = false;
  double stiffness = 0;  ///< Of a spring that is slack where the body is drawn.
  double damping = 0;

  /// How far its formulas take it from one time to a later one that is near.
  [[nodiscard]] double travel(double from, double to) const {
    return position({}, to) - position({}, from) + (to - from) * rate({}, (from + to) / 2);
  }
};

/// How a rigid body moves from where it is drawn, in lattice units. It turns about a pivot that it carries
/// along. Masses are in cells of fluid.
struct BodyMotion {
  static constexpr int kTurn = 3;  ///< The last of `freedoms`.

  int dimensions = 3;
  Vec3 pivot;
  std::optional<Vec3> axis{};  ///< Of unit length. A body with none does not turn, or else tumbles.
  std::array<Freedom, 4> freedoms{};
  /// Whether the flow's ramp multiplies the speed that its formulas give to the fluid. Its path stays.
  bool is_ramped = false;

  // Of a free body.
  double density = 1;
  std::optional<double> mass{};               ///< In place of the density.
  std::optional<double> moment_of_inertia{};  ///< About the axis, in place of that of its shape.
  Vec3 gravity{};                             ///< It acts on the body's mass, less that of the fluid there.

  [[nodiscard]] bool is_free() const { return std::ranges::any_of(freedoms, &Freedom::is_free); }
  [[nodiscard]] bool tumbles() const { return freedoms[kTurn].is_free && !axis; }
};

}  // namespace eddyline
