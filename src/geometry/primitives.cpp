#include "geometry/primitives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numbers>

#include "eddyline/error.hpp"

namespace eddyline {
namespace {

using std::numbers::pi;
using Ring = std::vector<Vec3>;

/// Skins convex rings of equal length and caps the ends. Each runs anticlockwise when seen from the next.
Mesh loft(const std::vector<Ring>& rings) {
  Mesh mesh;
  for (const Ring& ring : rings) mesh.vertices.insert(mesh.vertices.end(), ring.begin(), ring.end());
  const auto sides = static_cast<std::uint32_t>(rings.front().size());
  const auto last = static_cast<std::uint32_t>(mesh.vertices.size()) - sides;
  for (std::uint32_t ring = 0; ring < last; ring += sides) {
    for (std::uint32_t side = 0; side < sides; ++side) {
      const std::uint32_t a = ring + side;
      const std::uint32_t b = ring + (side + 1) % sides;
      mesh.triangles.push_back({a, b, b + sides});
      mesh.triangles.push_back({a, b + sides, a + sides});
    }
  }
  for (std::uint32_t side = 1; side + 1 < sides; ++side) {
    mesh.triangles.push_back({0, side + 1, side});
    mesh.triangles.push_back({last, last + side, last + side + 1});
  }
  return mesh;
}

Ring rectangle(double x, double y_min, double y_max, double z_min, double z_max) {
  return {{x, y_min, z_min}, {x, y_max, z_min}, {x, y_max, z_max}, {x, y_min, z_max}};
}

/// Its vertices are the corners of three golden rectangles, and its faces their mutually nearest triples.
Mesh unit_icosahedron() {
  constexpr double kPhi = std::numbers::phi;
  Mesh mesh;
  for (const double a : {-1.0, 1.0}) {
    for (const double b : {-kPhi, kPhi}) {
      for (const Vec3& v : {Vec3{0, a, b}, Vec3{a, b, 0}, Vec3{b, 0, a}})
        mesh.vertices.push_back(v / norm(v));
    }
  }
  for (std::uint32_t i = 0; i < 12; ++i) {
    for (std::uint32_t j = i + 1; j < 12; ++j) {
      for (std::uint32_t k = i + 1; k < 12; ++k) {
        const auto [a, b, c] = mesh.corners({i, j, k});
        const bool neighbours = j != k && dot(a, b) > 0 && dot(b, c) > 0 && dot(c, a) > 0;
        if (neighbours && dot(a, cross(b, c)) > 0) mesh.triangles.push_back({i, j, k});
      }
    }
  }
  return mesh;
}

void subdivide_unit_sphere(Mesh& mesh) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> midpoints;
  const auto midpoint = [&](std::uint32_t a, std::uint32_t b) {
    const auto [entry, is_new] = midpoints.try_emplace(std::minmax(a, b), mesh.vertices.size());
    const Vec3 sum = mesh.vertices[a] + mesh.vertices[b];
    if (is_new) mesh.vertices.push_back(sum / norm(sum));
    return entry->second;
  };
  std::vector<Triangle> quarters;
  for (const auto& [a, b, c] : mesh.triangles) {
    const std::uint32_t ab = midpoint(a, b);
    const std::uint32_t bc = midpoint(b, c);
    const std::uint32_t ca = midpoint(c, a);
    quarters.insert(quarters.end(), {{a, ab, ca}, {b, bc, ab}, {c, ca, bc}, {ab, bc, ca}});
  }
  mesh.triangles = std::move(quarters);
}

}  // namespace

Mesh box_mesh(const Vec3& min, const Vec3& max) {
  return loft(
      {rectangle(min[0], min[1], max[1], min[2], max[2]), rectangle(max[0], min[1], max[1], min[2], max[2])});
}

Mesh sphere_mesh(const Vec3& center, double radius, int subdivisions) {
  Mesh mesh = unit_icosahedron();
  for (int level = 0; level < subdivisions; ++level) subdivide_unit_sphere(mesh);
  for (Vec3& vertex : mesh.vertices) vertex = center + radius * vertex;
  return mesh;
}

Mesh cylinder_mesh(const Vec3& center, double radius, int axis, double length, int segments) {
  std::vector<Ring> rings;
  for (const double end : {-length / 2, length / 2}) {
    Ring& ring = rings.emplace_back();
    for (int segment = 0; segment < segments; ++segment) {
      const double angle = 2 * pi * segment / segments;
      Vec3 offset;
      offset[axis] = end;
      offset[(axis + 1) % 3] = radius * std::cos(angle);
      offset[(axis + 2) % 3] = radius * std::sin(angle);
      ring.push_back(center + offset);
    }
  }
  return loft(rings);
}

Mesh cylinder_mesh(const Vec3& from, const Vec3& to, double radius, int segments) {
  const auto [u, v] = perpendiculars((to - from) / norm(to - from));
  std::vector<Ring> rings(2);
  for (int segment = 0; segment < segments; ++segment) {
    const double angle = 2 * pi * segment / segments;
    const Vec3 offset = radius * (std::cos(angle) * u + std::sin(angle) * v);
    rings[0].push_back(from + offset);
    rings[1].push_back(to + offset);
  }
  return loft(rings);
}

std::array<Vec3, 2> perpendiculars(const Vec3& direction) {
  const Vec3 across = cross(std::abs(direction[2]) < 0.9 ? Vec3{0, 0, 1} : Vec3{0, 1, 0}, direction);
  const Vec3 u = across / norm(across);
  return {u, cross(direction, u)};
}

// The dimensions are those of Ahmed, Ramm and Faltin, SAE paper 840300 (1984).
Mesh revolved_mesh(std::span<const std::array<double, 2>> outline, int segments) {
  std::vector<Ring> rings;
  for (const auto& [x, radius] : outline) {
    Ring& ring = rings.emplace_back();
    for (int i = 0; i < segments; ++i)
      ring.emplace_back(x, radius * std::cos(2 * pi * i / segments),
                        radius * std::sin(2 * pi * i / segments));
  }
  return loft(rings);
}

Mesh ahmed_body_mesh(double slant_degrees) {
  constexpr double kLength = 1.044;
  constexpr double kHalfWidth = 0.389 / 2;
  constexpr double kFloor = 0.05;
  constexpr double kRoof = kFloor + 0.288;
  constexpr double kNoseRadius = 0.1;
  constexpr double kSlantLength = 0.222;
  constexpr int kNoseSegments = 48;
  if (!(slant_degrees >= 0 && slant_degrees <= 50)) {
    throw InputError(fmt::format("the Ahmed body's slant is {} degrees. Give 0 to 50.", slant_degrees));
  }

  std::vector<Ring> rings;
  for (int segment = 0; segment <= kNoseSegments; ++segment) {
    const double angle = pi / 2 * segment / kNoseSegments;
    const double inset = kNoseRadius * (1 - std::sin(angle));
    rings.push_back(rectangle(kNoseRadius * (1 - std::cos(angle)), inset - kHalfWidth, kHalfWidth - inset,
                              kFloor + inset, kRoof - inset));
  }
  const double slant = slant_degrees * pi / 180;
  rings.push_back(
      rectangle(kLength - kSlantLength * std::cos(slant), -kHalfWidth, kHalfWidth, kFloor, kRoof));
  rings.push_back(
      rectangle(kLength, -kHalfWidth, kHalfWidth, kFloor, kRoof - kSlantLength * std::sin(slant)));
  return loft(rings);
}

}  // namespace eddyline
