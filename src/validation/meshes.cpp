#include "validation/meshes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "geometry/primitives.hpp"
#include "geometry/rotors.hpp"

namespace eddyline::validation {
namespace {

/// A prism from z = -1 to 1, whose convex section has this upper half, from left to right.
Mesh mirrored_prism(const std::vector<Vec3>& upper) {
  std::vector<Vec3> outline;
  outline.reserve(2 * upper.size());
  for (const Vec3& point : upper) outline.emplace_back(point[0], -point[1], 0);
  std::copy_if(upper.rbegin(), upper.rend(), std::back_inserter(outline),
               [](const Vec3& point) { return point[1] > 0; });
  const auto count = static_cast<std::uint32_t>(outline.size());
  Mesh mesh;
  for (const double z : {-1, 1}) {
    for (const Vec3& point : outline) mesh.vertices.emplace_back(point[0], point[1], z);
  }
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint32_t next = (i + 1) % count;
    mesh.triangles.insert(mesh.triangles.end(), {{i, next, count + next}, {i, count + next, count + i}});
    if (i > 0 && next > 0)
      mesh.triangles.insert(mesh.triangles.end(), {{0, next, i}, {count, count + i, count + next}});
  }
  return mesh;
}

/// A slab 0.28 thick and 3 long, whose front edges have a radius of 0.1.
Mesh nose_mesh() {
  constexpr int kSegments = 48;
  std::vector<Vec3> upper;
  for (int i = 0; i <= kSegments; ++i) {
    const double angle = std::numbers::pi / 2 * i / kSegments;
    upper.emplace_back(0.1 - 0.1 * std::cos(angle), 0.04 + 0.1 * std::sin(angle), 0);
  }
  upper.emplace_back(3, 0.14, 0);
  return mirrored_prism(upper);
}

/// With a chord of 1, and the last coefficient of NACA's polynomial changed to close the trailing edge.
Mesh naca_0012_mesh() {
  constexpr int kSegments = 200;
  std::vector<Vec3> upper;
  for (int i = 0; i < kSegments; ++i) {
    const double x = (1 - std::cos(std::numbers::pi * i / kSegments)) / 2;
    upper.emplace_back(
        x, 0.6 * (0.2969 * std::sqrt(x) + x * (-0.126 + x * (-0.3516 + x * (0.2843 - 0.1036 * x)))), 0);
  }
  upper.emplace_back(1, 0, 0);
  return mirrored_prism(upper);
}

/// The FDA's nozzle, with its sudden step at x = 0.
Mesh nozzle_mesh() {
  constexpr auto kOutline = std::to_array<std::array<double, 2>>(
      {{-0.1, 0.006}, {-0.062685, 0.006}, {-0.04, 0.002}, {0, 0.002}, {0, 0.006}, {0.14, 0.006}});
  return revolved_mesh(kOutline, 192);
}

}  // namespace

std::span<const MeshRecipe> mesh_recipes() {
  static constexpr std::array kRecipes{
      MeshRecipe{"ahmed_body.stl", [] { return ahmed_body_mesh(25); }},
      MeshRecipe{"ahmed_body_0.stl", [] { return ahmed_body_mesh(0); }},
      MeshRecipe{"ahmed_body_35.stl", [] { return ahmed_body_mesh(35); }},
      MeshRecipe{"baffled_tank.stl", baffled_tank_mesh},
      MeshRecipe{"cube.stl", [] { return box_mesh({-0.5, -0.5, -0.5}, {0.5, 0.5, 0.5}); }},
      // Longer than the duct is deep, so that its ends lie beyond the walls.
      MeshRecipe{"cylinder.stl", [] { return cylinder_mesh({0.5, 0.2, 0.205}, 0.05, 2, 0.45, 256); }},
      MeshRecipe{"naca_0012.stl", naca_0012_mesh}, MeshRecipe{"nose.stl", nose_mesh},
      MeshRecipe{"nozzle.stl", nozzle_mesh}, MeshRecipe{"rushton_turbine.stl", rushton_turbine_mesh},
      MeshRecipe{"sphere.stl", [] { return sphere_mesh({}, 0.5, 5); }}};
  return kRecipes;
}

}  // namespace eddyline::validation
