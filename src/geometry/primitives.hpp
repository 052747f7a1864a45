#pragma once

#include <span>

#include "geometry/mesh.hpp"

namespace eddyline {

/// Two unit vectors that make a right-handed frame with a third. If that lies in the x-y plane, so does the
/// first.
std::array<Vec3, 2> perpendiculars(const Vec3& direction);

// Closed, outward-facing meshes for examples, benchmarks and tests.

Mesh box_mesh(const Vec3& min, const Vec3& max);

/// An icosahedron whose faces are quartered `subdivisions` times.
Mesh sphere_mesh(const Vec3& center, double radius, int subdivisions);

Mesh cylinder_mesh(const Vec3& center, double radius, int axis, double length, int segments);

/// A cylinder from the centre of one end to that of the other.
Mesh cylinder_mesh(const Vec3& from, const Vec3& to, double radius, int segments);

/// Round the x axis, through points of x and radius in rising order of x. Both ends are flat.
Mesh revolved_mesh(std::span<const std::array<double, 2>> outline, int segments);

/// The Ahmed car body without its stilts, in metres: nose at x = 0, centred on y = 0, ground at z = 0.
/// The slant is from 0 to 50 degrees. Throws InputError for any other.
Mesh ahmed_body_mesh(double slant_degrees);

}  // namespace eddyline
