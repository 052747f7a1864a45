#pragma once

#include <string>
#include <vector>

#include "geometry/surface/topology.hpp"

namespace eddyline::surface {

struct Defects {
  std::vector<Vec3> open_edges;     ///< The middles of those that only one triangle uses.
  std::size_t branching_edges = 0;  ///< Used by more than two.
  std::size_t duplicate_triangles = 0;
  std::size_t flipped_triangles = 0;
  std::size_t welded_vertices = 0;  ///< Moved to close a crack.
  std::size_t sheet_triangles = 0;
  std::size_t buried_parts = 0;  ///< Of a duct: they face outwards within others, and so add nothing.

  /// The counts and their treatment in a sentence, or nothing for a sound mesh.
  [[nodiscard]] std::string describe() const;
};

/// A mesh whose winding number is at least 1 just where the solid is.
struct RepairedMesh {
  std::vector<Vec3> vertices;
  /// The shells, which face outwards; then the caps that close their flat holes; then the sheets, which
  /// enclose nothing.
  std::vector<Triangle> triangles;
  std::size_t first_cap = 0;
  std::size_t first_sheet = 0;
  std::size_t inner_walls = 0;  ///< So many of the sheets, the first, lie between parts that touch.
  std::vector<Edge> rim;        ///< Of the holes and cracks that have no cap.
  Defects defects;
  /// Of each triangle, if the mesh has groups. A cap is in that of the edge that it starts from.
  std::vector<std::uint16_t> groups;
  std::vector<std::uint16_t>
      vertex_groups;  ///< Likewise, that of some triangle at each vertex of the shells.
};

/// Lengths are in cells. `groups` has that of each triangle, or is empty. They have no say in the repair.
RepairedMesh repair(Mesh mesh, bool is_duct, std::vector<std::uint16_t> groups = {});

}  // namespace eddyline::surface
