#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "geometry/mesh.hpp"

namespace eddyline {

struct Sphere {
  Vec3 center;
  double radius = 0;
};

/// A cylinder along no axis of the grid.
struct ObliqueCylinder {
  Vec3 center;
  double radius = 0;
  Vec3 direction;  ///< Of unit length.
  double length = std::numeric_limits<double>::infinity();
};

/// A 2D circle is an endless cylinder along z.
struct Cylinder {
  Vec3 center;
  double radius = 0;
  int axis = 2;
  double length = std::numeric_limits<double>::infinity();

  [[nodiscard]] constexpr ObliqueCylinder as_oblique() const {
    Vec3 direction;
    direction[axis] = 1;
    return {center, radius, direction, length};
  }
};

/// An axis-aligned box. A 2D rectangle is endless along z.
struct Cuboid {
  Vec3 min;
  Vec3 max;

  /// A box that holds nothing, to be grown by include().
  static constexpr Cuboid nothing() {
    constexpr double kFar = std::numeric_limits<double>::infinity();
    return {{kFar, kFar, kFar}, {-kFar, -kFar, -kFar}};
  }

  constexpr void include(const Vec3& point) {
    for (int axis = 0; axis < 3; ++axis) {
      min[axis] = std::min(min[axis], point[axis]);
      max[axis] = std::max(max[axis], point[axis]);
    }
  }

  [[nodiscard]] constexpr bool empty() const {
    return !(min[0] <= max[0] && min[1] <= max[1] && min[2] <= max[2]);
  }
};

Cuboid intersection(const Cuboid& a, const Cuboid& b);

struct Voxels;

using Shape = std::variant<Sphere, Cylinder, ObliqueCylinder, Cuboid, std::shared_ptr<const Mesh>,
                           std::shared_ptr<const Voxels>>;

/// Nothing if it is neither kind of cylinder.
inline std::optional<ObliqueCylinder> as_cylinder(const Shape& shape) {
  if (const auto* along_axis = std::get_if<Cylinder>(&shape)) return along_axis->as_oblique();
  const auto* cylinder = std::get_if<ObliqueCylinder>(&shape);
  return cylinder != nullptr ? std::optional(*cylinder) : std::nullopt;
}

/// The smallest axis-aligned box round a shape. It is infinite where the shape is endless.
Cuboid bounds(const Shape& shape);
Cuboid bounds(const Mesh& mesh);

/// The shape made `factor` times as large, about a point that stays where it is.
Shape scaled(const Shape& shape, double factor, const Vec3& fixed);

/// The area of the shadow that the part of `shape` inside `within` casts along `direction`.
/// With two dimensions it is the width of the shadow of the section at the middle of `within` along z.
double frontal_area(const Shape& shape, const Vec3& direction, const Cuboid& within, int dimensions);

/// The same for several shapes, whose shadows count once where they overlap. Only those of voxels are added
/// whole, up to the shadow of the box round all.
double frontal_area(std::span<const Shape> shapes, const Vec3& direction, const Cuboid& within,
                    int dimensions);

}  // namespace eddyline
