#include "geometry/shape.hpp"

#include <numbers>

#include "geometry/primitives.hpp"
#include "geometry/shadow.hpp"
#include "geometry/voxels.hpp"

namespace eddyline {
namespace {

using std::numbers::pi;
using SharedMesh = std::shared_ptr<const Mesh>;
using SharedVoxels = std::shared_ptr<const Voxels>;

Cuboid bounds_of(const Sphere& sphere) {
  const Vec3 reach{sphere.radius, sphere.radius, sphere.radius};
  return {sphere.center - reach, sphere.center + reach};
}

Cuboid bounds_of(const Cylinder& cylinder) {
  Vec3 reach{cylinder.radius, cylinder.radius, cylinder.radius};
  reach[cylinder.axis] = cylinder.length / 2;
  return {cylinder.center - reach, cylinder.center + reach};
}

Cuboid bounds_of(const ObliqueCylinder& cylinder) {
  Vec3 reach;
  for (int axis = 0; axis < 3; ++axis) {
    const double along = std::abs(cylinder.direction[axis]);
    reach[axis] = cylinder.radius * std::sqrt(std::max(0.0, 1 - along * along));
    if (along > 0) reach[axis] += along * cylinder.length / 2;
  }
  return {cylinder.center - reach, cylinder.center + reach};
}

Cuboid bounds_of(const Cuboid& cuboid) { return cuboid; }
Cuboid bounds_of(const SharedMesh& mesh) { return bounds(*mesh); }
Cuboid bounds_of(const SharedVoxels& voxels) { return voxels->bounds(); }

struct Scaling {
  double factor;
  Vec3 fixed;

  [[nodiscard]] Vec3 moved(const Vec3& point) const { return fixed + factor * (point - fixed); }

  Shape operator()(const Sphere& sphere) const {
    return Sphere{moved(sphere.center), factor * sphere.radius};
  }
  Shape operator()(const Cuboid& cuboid) const { return Cuboid{moved(cuboid.min), moved(cuboid.max)}; }
  Shape operator()(const Cylinder& rod) const {
    return Cylinder{moved(rod.center), factor * rod.radius, rod.axis, factor * rod.length};
  }
  Shape operator()(const ObliqueCylinder& rod) const {
    return ObliqueCylinder{moved(rod.center), factor * rod.radius, rod.direction, factor * rod.length};
  }
  Shape operator()(const SharedMesh& mesh) const {
    Mesh copy = *mesh;
    for (Vec3& vertex : copy.vertices) vertex = moved(vertex);
    return std::make_shared<const Mesh>(std::move(copy));
  }
  Shape operator()(const SharedVoxels& voxels) const {
    Voxels copy = *voxels;
    copy.origin = moved(copy.origin);
    copy.size = factor * copy.size;
    return std::make_shared<const Voxels>(std::move(copy));
  }
};

/// The stretch of a cylinder that can reach a window.
Mesh mesh_near(const ObliqueCylinder& cylinder, const Cuboid& window, int segments) {
  const auto& [center, radius, along, length] = cylinder;
  const double middle = dot((window.min + window.max) / 2 - center, along);
  const double reach = norm(window.max - window.min);
  const double from = std::max(-length / 2, middle - reach);
  const double to = std::min(length / 2, middle + reach);
  return from < to ? cylinder_mesh(center + from * along, center + to * along, radius, segments) : Mesh();
}

/// Gathers shapes into one mesh, which is true to them within a window.
struct Assembly {
  Cuboid window;
  int subdivisions;  ///< Of a sphere. A cylinder's segments are as short as its edges.
  Mesh mesh{};

  void operator()(const Sphere& sphere) {
    append(mesh, sphere_mesh(sphere.center, sphere.radius, subdivisions));
  }
  void operator()(const ObliqueCylinder& cylinder) {
    append(mesh, mesh_near(cylinder, window, 8 << subdivisions));
  }
  void operator()(const Cylinder& cylinder) {
    Vec3 along;
    along[cylinder.axis] = 1;
    (*this)(ObliqueCylinder{cylinder.center, cylinder.radius, along, cylinder.length});
  }
  void operator()(const Cuboid& cuboid) {
    const Vec3 margin(1, 1, 1);
    const Cuboid part = intersection(cuboid, {window.min - margin, window.max + margin});
    append(mesh, box_mesh(part.min, part.max));
  }
  void operator()(const SharedMesh& part) { append(mesh, *part); }
  void operator()(const SharedVoxels& /*voxels*/) {}
};

/// Finds the shadow of each kind of shape: by formula where the window leaves it whole, else from a mesh.
struct Shadow {
  Vec3 direction;  ///< Of unit length.
  Cuboid window;   ///< The part of the shape's bounds that counts. In 2D it is flat along z.
  bool flat;

  double operator()(const Cuboid& /*cuboid*/) const {
    const Vec3 size = window.max - window.min;
    const double depth = flat ? 1 : size[2];
    return (std::abs(direction[0]) * size[1] + std::abs(direction[1]) * size[0]) * depth +
           std::abs(direction[2]) * size[0] * size[1];
  }

  double operator()(const Sphere& sphere) const {
    if (flat) {
      const double height = window.min[2] - sphere.center[2];
      const double radius = std::sqrt(std::max(0.0, sphere.radius * sphere.radius - height * height));
      return (*this)(Cylinder{sphere.center, radius});
    }
    if (spans(0, sphere.radius) && spans(1, sphere.radius) && spans(2, sphere.radius)) {
      return pi * sphere.radius * sphere.radius;
    }
    return of_mesh(sphere_mesh(sphere.center, sphere.radius, 6));
  }

  double operator()(const Cylinder& cylinder) const {
    const auto& [center, radius, axis, full_length] = cylinder;
    const double length = flat && axis == 2 ? 1 : window.max[axis] - window.min[axis];
    if (spans((axis + 1) % 3, radius) && spans((axis + 2) % 3, radius)) {
      const double across = std::hypot(direction[(axis + 1) % 3], direction[(axis + 2) % 3]);
      return pi * radius * radius * std::abs(direction[axis]) + 2 * radius * length * across;
    }
    Vec3 middle = center;
    middle[axis] = (window.min[axis] + window.max[axis]) / 2;
    return of_mesh(cylinder_mesh(middle, radius, axis, 2 * length, 1024));
  }

  double operator()(const ObliqueCylinder& cylinder) const {
    const Mesh mesh = mesh_near(cylinder, window, 256);
    return mesh.triangles.empty() ? 0 : of_mesh(mesh);
  }

  double operator()(const SharedMesh& mesh) const { return of_mesh(*mesh); }
  double operator()(const SharedVoxels& voxels) const { return voxels->shadow(direction, window, flat); }

  [[nodiscard]] double of_mesh(const Mesh& mesh) const {
    return flat ? shadow_width(mesh, direction, window) : shadow_area(mesh, direction, window);
  }

  [[nodiscard]] bool spans(int axis, double radius) const {
    return window.max[axis] - window.min[axis] >= 2 * radius * (1 - 1e-12);
  }
};

}  // namespace

Cuboid intersection(const Cuboid& a, const Cuboid& b) {
  Cuboid common;
  for (int axis = 0; axis < 3; ++axis) {
    common.min[axis] = std::max(a.min[axis], b.min[axis]);
    common.max[axis] = std::min(a.max[axis], b.max[axis]);
  }
  return common;
}

Cuboid bounds(const Shape& shape) {
  return std::visit([](const auto& kind) { return bounds_of(kind); }, shape);
}

Cuboid bounds(const Mesh& mesh) {
  Cuboid box = Cuboid::nothing();
  for (const Triangle& triangle : mesh.triangles) {
    for (const Vec3& corner : mesh.corners(triangle)) box.include(corner);
  }
  return box;
}

Shape scaled(const Shape& shape, double factor, const Vec3& fixed) {
  return factor == 1 ? shape : std::visit(Scaling{factor, fixed}, shape);
}

double frontal_area(const Shape& shape, const Vec3& direction, const Cuboid& within, int dimensions) {
  const bool flat = dimensions == 2;
  Cuboid region = within;
  if (flat) region.min[2] = region.max[2] = (within.min[2] + within.max[2]) / 2;
  const Cuboid window = intersection(bounds(shape), region);
  if (window.empty()) return 0;
  return std::visit(Shadow{direction / norm(direction), window, flat}, shape);
}

double frontal_area(std::span<const Shape> shapes, const Vec3& direction, const Cuboid& within,
                    int dimensions) {
  Assembly assembly{within, shapes.size() <= 8 ? 5 : shapes.size() <= 200 ? 3 : 1};
  Cuboid round_all = Cuboid::nothing();
  double area = 0;
  for (const Shape& shape : shapes) {
    const Cuboid part = intersection(bounds(shape), within);
    if (part.empty()) continue;
    round_all.include(part.min);
    round_all.include(part.max);
    std::visit(assembly, shape);
    if (std::holds_alternative<SharedVoxels>(shape))
      area += frontal_area(shape, direction, within, dimensions);
  }
  const Shape joined = std::make_shared<const Mesh>(std::move(assembly.mesh));
  area += frontal_area(joined, direction, within, dimensions);
  return std::min(area, frontal_area(round_all, direction, within, dimensions));
}

}  // namespace eddyline
