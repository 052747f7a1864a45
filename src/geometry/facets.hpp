#pragma once

#include <array>
#include <span>
#include <vector>

#include "geometry/geometry.hpp"

namespace eddyline {

/// A piece of a body's surface, in lattice coordinates: a triangle, or in 2D a segment on the first two
/// corners.
struct Facet {
  std::array<Vec3, 3> corners;
  Vec3 normal;           ///< Of unit length, towards the fluid. A triangle runs anticlockwise round it.
  double roughness = 0;  ///< Its body's.

  [[nodiscard]] Vec3 center(int dimensions) const {
    return dimensions == 2 ? (corners[0] + corners[1]) / 2 : (corners[0] + corners[1] + corners[2]) / 3;
  }
};

/// The part of a body's surface that is in a box of the grid's cells, in pieces small enough to carry one
/// value each.
///
/// A mesh gives its own triangles, repaired as for the grid, and cut along cells' faces if they span more
/// than two cells. An open surface gives both its sides. Voxels give the faces of the cells that they wall.
std::vector<Facet> facets_of(const Grid& grid, const Geometry& geometry, std::span<const Body> bodies,
                             std::size_t body, const Box& within);

/// Corners, numbered so that facets share those that they have in common.
struct WeldedFacets {
  std::vector<Vec3> points;
  std::vector<std::uint32_t> corners;  ///< `dimensions` for each facet.
};
WeldedFacets weld(std::span<const Facet> facets, int dimensions);

}  // namespace eddyline
