#pragma once

#include "geometry/geometry.hpp"
#include "geometry/surface/scope.hpp"

// What is wrong with where bodies lie. Each throws InputError, or adds to the geometry's warnings.

namespace eddyline::surface {

/// What a message calls a body. One that is a group stands for its whole mesh.
std::string subject_of(const Body& body);

/// Says where the body is in cells, and what to check.
[[noreturn]] void fail_placement(const Grid& grid, const Body& body, std::string_view problem);

/// Before any work is done on a body, whose bounds are `box`. `finest_cell` is in the grid's own cells.
void check_placement(const Grid& grid, const Body& body, const Cuboid& box, double finest_cell);
/// Likewise, on each grid that meets it.
void check_reach(const Grid& grid, const Body& body, const Cuboid& box);

/// What the grids show of a body. Each is zero if they show none. A mesh's first group has the cells of all.
struct Findings {
  int cells = 0;  ///< Whose centres it holds.
  int links = 0;
  int solid_cells = 0;  ///< That count as its own.

  void add(const Findings& other) {
    cells |= other.cells > 0 ? 1 : 0;
    links |= other.links;
    solid_cells |= other.solid_cells;
  }
};

/// Finds bodies that the flow will not see as the user meant.
void review_bodies(const Grid& grid, std::span<const Body> bodies, std::vector<Findings> found,
                   std::vector<std::string>& warnings);

/// Finds where much of a duct's fluid meets a periodic face, and has none beyond it.
void review_seams(const Grid& grid, std::span<const Body> bodies, const Scope& scope, Geometry& geometry);

/// Finds missing faces that fluid touches, and open ones that it does not.
void review_faces(const Grid& grid, const SurfaceOptions& options, const Scope& scope, Geometry& geometry);

}  // namespace eddyline::surface
