#include "geometry/revolution.hpp"

#include "geometry/shape.hpp"
#include "numerics/dense_solve.hpp"

// A rigid motion w x p + b leaves a surface in place if it is normal to no part of it, which is linear in w
// and b (Pottmann and Randrup 1998, doi:10.1007/BF02684378). This is the least-squares fit, with w along y
// held at 1.

namespace eddyline {
namespace {

/// Calls visit(a triangle's centre, its unit normal, its area).
template <class Visit>
void for_each_triangle(const Mesh& mesh, const Visit& visit) {
  for (const Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    const Vec3 normal = cross(b - a, c - a);
    if (norm(normal) > 0) visit((a + b + c) / 3, normal / norm(normal), norm(normal) / 2);
  }
}

}  // namespace

std::optional<Revolution> find_revolution(const Mesh& mesh) {
  const Cuboid box = bounds(mesh);
  const Vec3 middle = 0.5 * (box.min + box.max);
  const double size = norm(box.max - box.min);
  constexpr int kUnknowns = 4;  // w and b, along x and z.
  std::vector rows(kUnknowns, std::vector<double>(kUnknowns + 1));
  for_each_triangle(mesh, [&](const Vec3& center, const Vec3& normal, double area) {
    const Vec3 moment = cross((center - middle) / size, normal);
    const std::array terms{moment[0], moment[2], normal[0], normal[2], -moment[1]};
    for (int i = 0; i < kUnknowns; ++i) {
      for (int k = 0; k <= kUnknowns; ++k) rows[i][k] += area * terms[i] * terms[k];
      rows[i][i] += 1e-6 * area;  // A ball turns about any axis, and gets y.
    }
  });
  const std::vector<double> found = solve_dense(rows);
  const Vec3 rate(found[0], 1, found[1]);
  Revolution best{middle + size * cross(rate, Vec3(found[2], 0, found[3])) / dot(rate, rate),
                  rate / norm(rate)};
  for (const Vec3& vertex : mesh.vertices)
    best.radius = std::max(best.radius, norm(cross(best.axis, vertex - best.center)));
  double across = 0;
  double all = 0;
  for_each_triangle(mesh, [&](const Vec3& center, const Vec3& normal, double area) {
    const Vec3 velocity = cross(best.axis, center - best.center);
    across += area * std::pow(dot(velocity, normal), 2);
    all += area * dot(velocity, velocity);
  });
  best.misfit = std::sqrt(across / all);
  return std::isfinite(best.misfit) ? std::optional(best) : std::nullopt;
}

}  // namespace eddyline
