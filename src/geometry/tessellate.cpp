#include "geometry/tessellate.hpp"

#include <numbers>

#include "geometry/primitives.hpp"
#include "geometry/surface/repair.hpp"
#include "geometry/surface/surface.hpp"

namespace eddyline {
namespace {

constexpr double kLongestChord = 1.2;
/// How far each side of an open surface is moved off it, so that a viewer shows the nearer one.
constexpr double kHalfSheet = 0.005;

void add_triangle(Mesh& mesh, const std::array<Vec3, 3>& corners) {
  const auto first = static_cast<std::uint32_t>(mesh.vertices.size());
  mesh.vertices.insert(mesh.vertices.end(), corners.begin(), corners.end());
  mesh.triangles.push_back({first, first + 1, first + 2});
}

/// Quarters a triangle of directions, but only where it may reach `within`: the sphere may be far larger.
void cover(const Sphere& sphere, const std::array<Vec3, 3>& directions, int levels, const Cuboid& within,
           Mesh& mesh) {
  const auto& [a, b, c] = directions;
  const auto on_sphere = [&](const Vec3& direction) { return sphere.center + sphere.radius * direction; };
  const double reach = sphere.radius * std::max(norm(b - a), norm(c - a));
  const Vec3 margin(reach, reach, reach);
  if (intersection({on_sphere(a) - margin, on_sphere(a) + margin}, within).empty()) return;
  if (levels == 0) return add_triangle(mesh, {on_sphere(a), on_sphere(b), on_sphere(c)});
  const auto between = [](const Vec3& p, const Vec3& q) { return (p + q) / norm(p + q); };
  const Vec3 ab = between(a, b);
  const Vec3 bc = between(b, c);
  const Vec3 ca = between(c, a);
  for (const auto& quarter : {std::array{a, ab, ca}, {b, bc, ab}, {c, ca, bc}, {ab, bc, ca}})
    cover(sphere, quarter, levels - 1, within, mesh);
}

Mesh triangles_of(const Sphere& sphere, const Cuboid& within) {
  // An icosahedron's edge is about as long as its radius.
  const auto levels =
      static_cast<int>(std::clamp(std::ceil(std::log2(sphere.radius / kLongestChord)), 2., 30.));
  const Mesh icosahedron = sphere_mesh({}, 1, 0);
  Mesh mesh;
  for (const Triangle& triangle : icosahedron.triangles)
    cover(sphere, icosahedron.corners(triangle), levels, within, mesh);
  return mesh;
}

Mesh triangles_of(const ObliqueCylinder& cylinder, const Cuboid& within) {
  const double middle = dot((within.min + within.max) / 2 - cylinder.center, cylinder.direction);
  const double reach = norm(within.max - within.min);
  const auto end_near = [&](double along) {
    return cylinder.center +
           std::clamp(along, -cylinder.length / 2, cylinder.length / 2) * cylinder.direction;
  };
  const double quarter = std::clamp(std::ceil(std::numbers::pi / 2 * cylinder.radius), 16.0, 25'000.0);
  return cylinder_mesh(end_near(middle - reach), end_near(middle + reach), cylinder.radius,
                       4 * static_cast<int>(quarter));
}

Mesh triangles_of(const Cylinder& cylinder, const Cuboid& within) {
  return triangles_of(cylinder.as_oblique(), within);
}

Mesh triangles_of(const Cuboid& cuboid, const Cuboid& within) {
  const Vec3 margin(1, 1, 1);
  const Cuboid part = intersection(cuboid, {within.min - margin, within.max + margin});
  return box_mesh(part.min, part.max);
}

/// The shells and their caps, and then both sides of each sheet that is no inner wall.
Mesh outer_triangles(surface::RepairedMesh repaired) {
  Mesh mesh{std::move(repaired.vertices), std::move(repaired.triangles)};
  for (Vec3& vertex : mesh.vertices) vertex += {0.5, 0.5, 0.5};

  const std::vector<Triangle> sheets(mesh.triangles.begin() + repaired.first_sheet + repaired.inner_walls,
                                     mesh.triangles.end());
  mesh.triangles.resize(repaired.first_sheet);
  std::vector<Vec3> normals(sheets.empty() ? 0 : mesh.vertices.size());
  for (const Triangle& triangle : sheets) {
    const auto [a, b, c] = mesh.corners(triangle);
    for (const auto vertex : triangle) normals[vertex] += cross(b - a, c - a);
  }
  const auto moved = [&](std::uint32_t vertex, double by) {
    return mesh.vertices[vertex] + by / std::max(norm(normals[vertex]), 1e-30) * normals[vertex];
  };
  for (const auto& [a, b, c] : sheets) {
    add_triangle(mesh, {moved(a, kHalfSheet), moved(b, kHalfSheet), moved(c, kHalfSheet)});
    add_triangle(mesh, {moved(a, -kHalfSheet), moved(c, -kHalfSheet), moved(b, -kHalfSheet)});
  }
  return mesh;
}

Mesh repaired_triangles(Mesh mesh, bool is_duct) {
  for (Vec3& vertex : mesh.vertices) vertex = surface::from_lattice(vertex);
  return outer_triangles(surface::repair(std::move(mesh), is_duct));
}

}  // namespace

std::vector<Mesh> tessellate_groups(const surface::RepairedMesh& mesh, bool is_duct) {
  const Mesh whole = outer_triangles(mesh);
  std::vector<Mesh> groups;
  for (std::size_t i = 0; i < whole.triangles.size(); ++i) {
    const std::size_t sheets = mesh.first_sheet;
    const std::size_t group = mesh.groups[i < sheets ? i : sheets + mesh.inner_walls + (i - sheets) / 2];
    if (group >= groups.size()) groups.resize(group + 1);
    auto corners = whole.corners(whole.triangles[i]);
    if (is_duct) std::swap(corners[1], corners[2]);
    add_triangle(groups[group], corners);
  }
  return groups;
}

Mesh tessellate(const Body& body, const Cuboid& within) {
  const auto outside_of = [&]<class Form>(const Form& form) -> Mesh {
    if constexpr (std::is_same_v<Form, std::shared_ptr<const Voxels>>) {
      return {};
    } else if constexpr (std::is_same_v<Form, std::shared_ptr<const Mesh>>) {
      return repaired_triangles(*form, body.is_duct);
    } else {
      return triangles_of(form, within);
    }
  };
  Mesh mesh = std::visit(outside_of, body.shape);
  if (!body.is_duct) return mesh;
  for (Triangle& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
  return mesh;
}

}  // namespace eddyline
