#include "geometry/facets.hpp"

#include <algorithm>
#include <utility>

#include "geometry/surface/surface.hpp"
#include "geometry/surface/topology.hpp"
#include "geometry/tessellate.hpp"

namespace eddyline {
namespace {

/// Convex, or a segment if it has two corners.
using Polygon = std::vector<Vec3>;

constexpr double kLongestUncut = 2;
/// Past this many facets, the pieces are made larger.
constexpr double kMostFacets = 2e7;

/// Where an edge crosses a plane. It is the same, to the bit, for both polygons that share the edge.
Vec3 crossing(Vec3 a, Vec3 b, int axis, double level) {
  if (a[axis] > b[axis]) std::swap(a, b);
  Vec3 point = a + (level - a[axis]) / (b[axis] - a[axis]) * (b - a);
  for (double& coordinate : point) coordinate = surface::round_to_tick(coordinate);
  point[axis] = level;
  return point;
}

/// The part at or above a level along an axis if `sign` is 1, and at or below it if that is -1.
Polygon clipped(const Polygon& polygon, int axis, double level, double sign) {
  Polygon part;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const Vec3& a = polygon[i];
    const Vec3& b = polygon[(i + 1) % polygon.size()];
    if (sign * (a[axis] - level) >= 0) part.push_back(a);
    const bool is_edge = polygon.size() > 2 || i == 0;
    if (is_edge && (a[axis] - level) * (b[axis] - level) < 0) part.push_back(crossing(a, b, axis, level));
  }
  return part;
}

Cuboid bounds_of(std::span<const Vec3> points) {
  Cuboid box = Cuboid::nothing();
  for (const Vec3& point : points) box.include(point);
  return box;
}

/// Clips polygons to the domain, and cuts them into facets.
class Cutter {
 public:
  Cutter(int dimensions, const Cuboid& domain, double piece_size)
      : dimensions_(dimensions), domain_(domain), piece_size_(piece_size) {}

  void add(Polygon polygon, const Vec3& normal) {
    const Cuboid box = bounds_of(polygon);
    for (int axis = 0; axis < dimensions_; ++axis) {
      const double low = domain_.min[axis];
      const double high = domain_.max[axis];
      // What lies on a face of the domain counts only if it looks inwards.
      if (normal[axis] < 0 && box.max[axis] < low + surface::kSnapDistance) return;
      if (normal[axis] > 0 && box.min[axis] > high - surface::kSnapDistance) return;
      if (box.min[axis] < low - surface::kSnapDistance) polygon = clipped(polygon, axis, low, 1);
      if (box.max[axis] > high + surface::kSnapDistance) polygon = clipped(polygon, axis, high, -1);
      if (std::ssize(polygon) < dimensions_) return;
    }
    divide(polygon, normal, kLongestUncut * piece_size_);
  }

  std::vector<Facet> take() { return std::move(facets_); }

 private:
  void divide(const Polygon& polygon, const Vec3& normal, double longest) {
    const Cuboid box = bounds_of(polygon);
    const Vec3 size = box.max - box.min;
    const int axis = dominant_axis(size);
    if (size[axis] > longest) {
      const double level = piece_size_ * std::round((box.min[axis] + box.max[axis]) / 2 / piece_size_);
      for (const double sign : {-1, 1})
        divide(clipped(polygon, axis, level, sign), normal, 1.25 * piece_size_);
    } else if (dimensions_ == 2) {
      if (size[axis] > 0) facets_.push_back({{polygon[0], polygon[1]}, normal});
    } else {
      for (std::size_t i = 2; i < polygon.size(); ++i)
        facets_.push_back({{polygon[0], polygon[i - 1], polygon[i]}, normal});
    }
  }

  int dimensions_;
  Cuboid domain_;
  double piece_size_;
  std::vector<Facet> facets_;
};

/// One cell, unless the surface is vast or made of very many long slivers.
double piece_size(const Mesh& mesh, const Cuboid& domain) {
  double length = 0;
  double area = 0;
  for (const Triangle& triangle : mesh.triangles) {
    const auto corners = mesh.corners(triangle);
    const Cuboid inside = intersection(bounds_of(corners), domain);
    const double across = inside.empty() ? 0 : norm(inside.max - inside.min);
    if (across <= kLongestUncut) continue;
    length += across;
    area += std::min(norm(cross(corners[1] - corners[0], corners[2] - corners[0])) / 2, across * across);
  }
  double size = 1;
  while (3 * (length / size + area / (size * size)) > kMostFacets) size *= 2;
  return size;
}

/// Where a triangle meets z = 1/2. Corners on that plane count as below it, or else as above.
Polygon section(const std::array<Vec3, 3>& corners, bool plane_is_below) {
  const auto is_above = [&](const Vec3& p) { return p[2] > 0.5 || (p[2] == 0.5 && !plane_is_below); };
  Polygon segment;
  for (int i = 0; i < 3; ++i) {
    const Vec3& next = corners[(i + 1) % 3];
    if (is_above(corners[i]) != is_above(next)) segment.push_back(crossing(corners[i], next, 2, 0.5));
  }
  return segment;
}

std::vector<Facet> smooth_facets(const Grid& grid, const Body& body, const Mesh* own_part,
                                 const Box& within) {
  Cuboid domain{to_point(within.begin), to_point(within.end)};
  if (grid.dimensions == 2) domain.min[2] = domain.max[2] = 0.5;
  const Mesh mesh = own_part != nullptr ? *own_part : tessellate(body, domain);
  const bool rises_above_plane = (own_part != nullptr ? bounds(body.shape) : bounds(mesh)).max[2] > 0.5;
  Cutter cutter(grid.dimensions, domain, grid.dimensions == 2 ? 1 : piece_size(mesh, domain));
  for (const Triangle& triangle : mesh.triangles) {
    const auto corners = mesh.corners(triangle);
    Vec3 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
    if (grid.dimensions == 2) normal[2] = 0;
    Polygon polygon =
        grid.dimensions == 2 ? section(corners, rises_above_plane) : Polygon(corners.begin(), corners.end());
    if (norm(normal) > 0 && !polygon.empty()) cutter.add(std::move(polygon), normal / norm(normal));
  }
  return cutter.take();
}

std::vector<Facet> walled_faces(const Grid& grid, const Geometry& geometry, std::size_t body,
                                const Box& within) {
  std::vector<Facet> facets;
  for (const CutLink& link : geometry.links) {
    const auto c = direction_vector(link.direction);
    if (link.body != body || link.opening != 0 || std::ranges::count(c, 0) != 2 ||
        !within.contains(grid.cell(link.cell)))
      continue;
    const Vec3 normal(-c[0], -c[1], -c[2]);
    const Vec3 middle = Grid::center(grid.cell(link.cell)) - normal / 2;
    const Vec3 u = (grid.dimensions == 2 ? Vec3(-c[1], c[0], 0) : Vec3(c[2], c[0], c[1])) / 2;
    const Vec3 v = cross(normal, u);
    if (grid.dimensions == 2) {
      facets.push_back({{middle - u, middle + u}, normal});
    } else {
      facets.push_back({{middle - u - v, middle + u - v, middle + u + v}, normal});
      facets.push_back({{middle - u - v, middle + u + v, middle - u + v}, normal});
    }
  }
  return facets;
}

}  // namespace

std::vector<Facet> facets_of(const Grid& grid, const Geometry& geometry, std::span<const Body> bodies,
                             std::size_t body, const Box& within) {
  const Mesh* own_part = bodies[body].triangle_groups ? &geometry.group_surfaces[body] : nullptr;
  std::vector<Facet> facets = smooth_facets(grid, bodies[body], own_part, within);
  // A flat drawing in the plane of a 2D case has no walls of its own either.
  if (facets.empty()) facets = walled_faces(grid, geometry, body, within);
  for (Facet& facet : facets) facet.roughness = bodies[body].roughness;
  return facets;
}

WeldedFacets weld(std::span<const Facet> facets, int dimensions) {
  std::vector<Vec3> all;
  all.reserve(facets.size() * dimensions);
  for (const Facet& facet : facets)
    all.insert(all.end(), facet.corners.begin(), facet.corners.begin() + dimensions);
  WeldedFacets welded{{}, surface::first_equal(all)};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_new = welded.corners[i] == i;
    welded.corners[i] =
        is_new ? static_cast<std::uint32_t>(welded.points.size()) : welded.corners[welded.corners[i]];
    if (is_new) welded.points.push_back(all[i]);
  }
  return welded;
}

}  // namespace eddyline
