#pragma once

#include <vector>

#include "geometry/geometry.hpp"
#include "motion/pose.hpp"

namespace eddyline {

/// The direction along which a shape goes on for ever without changing, as all do along z in 2D.
std::optional<Vec3> endless_direction(const Shape& shape, int dimensions);

/// A few simple solids that each hold a moving body, from which a box round it follows at once for any pose.
class Envelope {
 public:
  explicit Envelope(const Body& body);

  [[nodiscard]] Cuboid at(const Pose& pose) const;
  /// Round all the orientations that it can turn to.
  [[nodiscard]] Cuboid turning_at(const Vec3& displacement) const;

  /// The greatest distance of its surface from its axis, or from its pivot if it has none.
  [[nodiscard]] double arm() const { return arm_; }

 private:
  /// A box, swept by a disc and a ball.
  struct Solid {
    Vec3 center;
    std::array<Vec3, 3> half_edges{};
    Vec3 disc_normal{};
    double disc_radius = 0;
    double ball_radius = 0;
  };

  [[nodiscard]] Cuboid box_round(const Solid& solid, const Pose& pose) const;

  Vec3 pivot_;
  int dimensions_;
  std::vector<Solid> solids_;
  Solid turning_;  ///< It looks the same in every orientation.
  double arm_ = 0;
};

/// The widest gap between two boxes along any axis, also through periodic faces. It is negative if they
/// overlap.
double separation(const Grid& grid, const Cuboid& a, const Cuboid& b);

/// How far a box is from a face of a larger one. It is negative once it has crossed it.
inline double clearance(const Cuboid& room, int face, const Cuboid& box) {
  return face % 2 == 0 ? box.min[face / 2] - room.min[face / 2] : room.max[face / 2] - box.max[face / 2];
}

}  // namespace eddyline
