#include "motion/shape_distance.hpp"

#include <functional>

#include "geometry/surface/surface.hpp"
#include "geometry/tessellate.hpp"
#include "motion/triangle_tree.hpp"

namespace eddyline {
namespace {

/// In cells. A ray starts this far from a triangle's sides, so that it does not graze the next one.
constexpr double kInset = 0.02;

/// A shape whose signed distance has a formula.
class Primitive final : public ShapeDistance {
 public:
  Primitive(std::function<double(const Vec3&)> signed_distance, double thickness)
      : signed_distance_(std::move(signed_distance)), thickness_(thickness) {}

  [[nodiscard]] double to(const Vec3& point, double /*limit*/) const override {
    return std::abs(signed_distance_(point));
  }
  [[nodiscard]] double thickness_near(const Vec3& /*point*/, double limit) const override {
    return std::min(thickness_, limit);
  }
  [[nodiscard]] bool encloses(const Vec3& point) const override { return signed_distance_(point) < 0; }

 private:
  std::function<double(const Vec3&)> signed_distance_;
  double thickness_;
};

/// From a point's signed distances to surfaces that meet at right angles.
double corner_distance(const Vec3& beyond) {
  return norm({std::max(beyond[0], 0.0), std::max(beyond[1], 0.0), std::max(beyond[2], 0.0)}) +
         std::min(std::ranges::max(beyond), 0.0);
}

Primitive primitive(const Sphere& ball) {
  return {[=](const Vec3& point) { return norm(point - ball.center) - ball.radius; }, 2 * ball.radius};
}

Primitive primitive(const ObliqueCylinder& rod) {
  const auto distance = [=](const Vec3& point) {
    const Vec3 offset = point - rod.center;
    return corner_distance({norm(cross(offset, rod.direction)) - rod.radius,
                            std::abs(dot(offset, rod.direction)) - rod.length / 2, -HUGE_VAL});
  };
  return {distance, std::min(2 * rod.radius, rod.length)};
}

Primitive primitive(const Cylinder& rod) { return primitive(rod.as_oblique()); }

Primitive primitive(const Cuboid& box) {
  const auto distance = [=](const Vec3& point) {
    Vec3 beyond;
    for (int axis = 0; axis < 3; ++axis)
      beyond[axis] = std::max(box.min[axis] - point[axis], point[axis] - box.max[axis]);
    return corner_distance(beyond);
  };
  return {distance, std::ranges::min(box.max - box.min)};
}

/// Adds an upright wall through the segment that a triangle has on the plane of a 2D grid, facing the same
/// way.
void add_section(const TriangleTree::Corners& t, std::vector<TriangleTree::Corners>& walls) {
  std::optional<Vec3> rising;
  std::optional<Vec3> falling;
  for (int corner = 0; corner < 3; ++corner) {
    const Vec3& a = t[corner];
    const Vec3& b = t[(corner + 1) % 3];
    if ((a[2] > 0.5) != (b[2] > 0.5))
      (b[2] > 0.5 ? rising : falling) = a + (0.5 - a[2]) / (b[2] - a[2]) * (b - a);
  }
  if (!rising || !falling) return;
  const Vec3 up(0, 0, 1);
  walls.push_back({*falling - up, *rising - up, *rising + up});
  walls.push_back({*falling - up, *rising + up, *falling + up});
}

std::vector<TriangleTree::Corners> outward_triangles(const Body& body, int dimensions) {
  const Mesh mesh = tessellate(body, bounds(body.shape));
  std::vector<TriangleTree::Corners> triangles;
  for (const Triangle& triangle : mesh.triangles) {
    const auto corners = mesh.corners(triangle);
    dimensions == 3 ? triangles.push_back(corners) : add_section(corners, triangles);
  }
  return triangles;
}

class MeshDistance final : public ShapeDistance {
 public:
  MeshDistance(const Body& body, int dimensions)
      : tree_(outward_triangles(body, dimensions)),
        surface_(surface::make_surface(std::get<std::shared_ptr<const Mesh>>(body.shape), body.is_duct)) {}

  [[nodiscard]] double to(const Vec3& point, double limit) const override {
    const auto found = tree_.nearest(point, limit);
    return found ? norm(found->point - point) : limit;
  }

  [[nodiscard]] double thickness_near(const Vec3& point, double limit) const override {
    auto from = tree_.nearest(point, HUGE_VAL);
    if (!from) return limit;
    const auto& [a, b, c] = *from->triangle;
    // Towards the centre of its inscribed circle, which leads away from every side.
    const Vec3 sides(norm(c - b), norm(a - c), norm(b - a));
    const Vec3 inward =
        (sides[0] * a + sides[1] * b + sides[2] * c) / (sides[0] + sides[1] + sides[2]) - from->point;
    from->point += kInset / std::max(norm(inward), kInset) * inward;
    const Vec3 normal = normal_of(*from->triangle);
    return tree_.free_path(*from, -1 / norm(normal) * normal, limit);
  }

  [[nodiscard]] bool encloses(const Vec3& point) const override {
    return surface_->encloses(surface::from_lattice(point));
  }

  [[nodiscard]] std::string defects() const override { return surface_->defects(nullptr); }

 private:
  TriangleTree tree_;
  std::unique_ptr<surface::Surface> surface_;
};

}  // namespace

Vec3 ShapeDistance::away(const Vec3& point) const {
  Vec3 gradient;
  for (int axis = 0; axis < 3; ++axis) {
    Vec3 step;
    step[axis] = 1e-5;
    gradient[axis] = to(point + step, HUGE_VAL) - to(point - step, HUGE_VAL);
  }
  return norm(gradient) > 1e-9 ? gradient / norm(gradient) : Vec3();
}

std::shared_ptr<const ShapeDistance> make_distance(const Body& body, int dimensions) {
  const auto make = [&]<class Form>(const Form& form) -> std::shared_ptr<const ShapeDistance> {
    if constexpr (requires { primitive(form); }) {
      return std::make_shared<const Primitive>(primitive(form));
    } else {
      return std::make_shared<const MeshDistance>(body, dimensions);
    }
  };
  return std::visit(make, body.shape);
}

}  // namespace eddyline
