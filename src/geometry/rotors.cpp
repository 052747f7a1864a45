#include "geometry/rotors.hpp"

#include <numbers>

#include "geometry/primitives.hpp"

namespace eddyline {
namespace {

using std::numbers::pi;

void append_round_z(Mesh& mesh, const Mesh& part, int copies) {
  for (int i = 0; i < copies; ++i) {
    Mesh turned = part;
    transform(turned, {1, 1, 1}, {0, 0, 360.0 * i / copies}, {});
    append(mesh, turned);
  }
}

/// Its sections are ellipses on cylinders round z.
Mesh fan_blade(double pitch, double depth) {
  constexpr std::uint32_t kSections = 24;
  constexpr std::uint32_t kRound = 48;
  constexpr double kRoot = 0.12;
  constexpr double kHalfThickness = 0.01;
  Mesh mesh;
  for (std::uint32_t section = 0; section <= kSections; ++section) {
    const double radius = kRoot + (0.5 - kRoot) * section / kSections;
    const double slope = std::atan2(pitch, 2 * pi * radius);  // Of the chord, from the plane of the fan.
    for (std::uint32_t k = 0; k < kRound; ++k) {
      const double along = depth / 2 * std::cos(2 * pi * k / kRound) / std::sin(slope);
      const double across = kHalfThickness * std::sin(2 * pi * k / kRound);
      const double angle = -(along * std::cos(slope) + across * std::sin(slope)) / radius;
      mesh.vertices.emplace_back(radius * std::cos(angle), radius * std::sin(angle),
                                 along * std::sin(slope) - across * std::cos(slope));
    }
  }
  const auto add_quad = [&](std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d) {
    for (const Triangle& half : {Triangle{a, b, c}, Triangle{a, c, d}}) {
      if (half[0] != half[1] && half[1] != half[2] && half[0] != half[2]) mesh.triangles.push_back(half);
    }
  };
  for (std::uint32_t k = 0; k < kRound; ++k) {
    const std::uint32_t next = (k + 1) % kRound;
    for (std::uint32_t ring = 0; ring < kSections * kRound; ring += kRound)
      add_quad(ring + k, ring + next, ring + kRound + next, ring + kRound + k);
    if (k >= kRound / 2) continue;
    // The ends are closed by strips across the thickness.
    const std::uint32_t opposite = (kRound - k) % kRound;
    const std::uint32_t tip = kSections * kRound;
    add_quad(next, k, opposite, kRound - next);
    add_quad(tip + k, tip + next, tip + kRound - next, tip + opposite);
  }
  return mesh;
}

}  // namespace

Mesh fan_mesh(int blades, double pitch, double depth) {
  Mesh mesh = cylinder_mesh({}, 0.15, 2, depth, 96);
  append_round_z(mesh, fan_blade(pitch, depth), blades);
  return mesh;
}

Mesh rushton_turbine_mesh() {
  // In the turbine's diameters, about its centre.
  constexpr double kHalfThickness = 0.01;
  Mesh mesh = cylinder_mesh({}, 0.375, 2, 2 * kHalfThickness, 192);
  append(mesh, cylinder_mesh({}, {0, 0, 2.1}, 0.05, 48));
  append_round_z(mesh, box_mesh({0.25, -kHalfThickness, -0.1}, {0.5, kHalfThickness, 0.1}), 6);
  transform(mesh, Vec3(1, 1, 1) / 3, {}, {0, 0, 1.0 / 3});
  return mesh;
}

Mesh baffled_tank_mesh() {
  constexpr int kSegments = 720;
  Mesh mesh = cylinder_mesh({0, 0, 0.5}, 0.5, 2, 1, kSegments);
  for (Vec3& vertex : mesh.vertices) {
    // Three neighbouring corners make the edge of a baffle.
    if (std::min(std::abs(vertex[0]), std::abs(vertex[1])) < 1.5 * pi / kSegments)
      vertex = {0.8 * vertex[0], 0.8 * vertex[1], vertex[2]};
  }
  return mesh;
}

}  // namespace eddyline
