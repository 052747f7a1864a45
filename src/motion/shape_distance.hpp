#pragma once

#include <memory>

#include "geometry/geometry.hpp"

namespace eddyline {

/// How far points are from the surface of a shape where it is drawn; in 2D, from that of its section. Threads
/// may ask at once.
class ShapeDistance {
 public:
  virtual ~ShapeDistance() = default;

  /// On either side. It may give `limit` for any that is greater.
  [[nodiscard]] virtual double to(const Vec3& point, double limit) const = 0;

  /// The shape's thickness behind the surface that is nearest to a point, up to `limit`.
  [[nodiscard]] virtual double thickness_near(const Vec3& point, double limit) const = 0;

  [[nodiscard]] virtual bool encloses(const Vec3& point) const = 0;

  /// What was wrong with the shape and how it is treated. Empty if nothing was.
  [[nodiscard]] virtual std::string defects() const { return {}; }

  /// Of unit length, straight away from the surface; or zero for a point that is on it.
  [[nodiscard]] Vec3 away(const Vec3& point) const;
};

/// A mesh is repaired as for the grid. The body must not be of voxels.
std::shared_ptr<const ShapeDistance> make_distance(const Body& body, int dimensions);

}  // namespace eddyline
