#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "geometry/geometry.hpp"

namespace eddyline {

/// The piece of wall that a fluid cell touches, as its links show it.
struct WallPatch {
  Index cell = 0;
  Vec3 normal;  ///< Into the fluid.
  Vec3 across;  ///< Where two walls meet, the unit vector across the normal and the edge; or else zero.
  double distance = 0;  ///< From the cell's centre.
  double area = 0;
  /// The volume between the middles of its links and the wall. It is negative where they lie inside the wall.
  double sliver = 0;
  /// Its links end on the wall, and so carry nothing along it. That lacks the flux of this much more volume.
  double bypass = 0;
  double outer_bypass = 0;  ///< The part of it from links that are cut half way or beyond.
  double roughness = 0;     ///< The mean over its area.
  double enclosure = 1;     ///< From 0 where sound can leave it freely, to 1 in a duct or a narrow gap.
  /// Whether the cell lies in front of both walls of a sharp edge. In a finished layer it then has no normal.
  bool is_off_edge = false;

  /// The part of a vector that lies along the wall, or along the edge.
  [[nodiscard]] Vec3 along(const Vec3& v) const {
    return v - dot(v, normal) * normal - dot(v, across) * across;
  }

  /// The volume whose flux along the wall no link carries.
  [[nodiscard]] double unlinked_volume() const { return sliver + bypass; }
};

/// Walls whose normals have a cosine above this count as one, and share their windows. It is that of 50
/// degrees, as 45 and 60 are common in drawings and would fall to either side by round-off. Less would cut up
/// the windows of a round nose.
inline constexpr double kLeastAlignment = 0.643;

/// The cosine between the normals of a wedge of 45 degrees. A thinner one is a knife edge.
inline constexpr double kBluntestWedge = -0.7;

/// The point of a wall that is nearest to its cell, and the normal there.
struct WallFoot {
  Vec3 point;
  Vec3 normal;
};

/// As seen from the cell whose link leads to the patch's.
inline WallFoot foot_of(const WallPatch& patch, int direction) {
  return {link_vector_of(direction) - patch.distance * patch.normal, patch.normal};
}

/// Whether two walls meet in a convex edge that parts their windows, but is no knife edge.
inline bool make_sharp_edge(const WallFoot& a, const WallFoot& b) {
  const double cosine = dot(a.normal, b.normal);
  return cosine < kLeastAlignment && cosine > kBluntestWedge &&
         dot(a.normal - b.normal, a.point - b.point) > 0;
}

/// The links that end on a wall, be it a body's or a face of the domain.
class WallHits {
 public:
  struct Hit {
    int direction;
    double fraction;
    double roughness;
  };
  struct Cell {
    Index cell = 0;
    std::uint32_t cut = 0;  ///< A bit for each direction, those to openings included.
    std::vector<Hit> hits;
    /// Not where a FaceContact rules instead, or where the lattice has none of those links.
    bool may_slip = true;
  };

  WallHits(const Flow& flow, const Geometry& geometry);

  [[nodiscard]] const Grid& grid() const { return grid_; }

  /// In the grid's order.
  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }

  /// A cell's index in that list, if it has one.
  [[nodiscard]] std::optional<std::size_t> find(Index cell) const;

  /// Whether the wall goes on into another grid beside a cell.
  [[nodiscard]] bool is_at_interface(Index cell) const;

  /// Whether a cell lies beside a face that holds a pressure.
  [[nodiscard]] bool is_at_pressure_face(Index cell) const;

  /// The cell that a link leads to, unless it is cut, meets a face that is not periodic, or leaves the cells
  /// that hold a valid flow.
  [[nodiscard]] std::optional<Index> neighbour(Index cell, int direction) const;

 private:
  [[nodiscard]] bool is_valid(const Index3& cell) const {
    return valid_.contains(cell) && !any_contains(holes_, cell);
  }

  Grid grid_;
  unsigned pressure_faces_;
  Box valid_;  ///< All but the outermost ghosts of a finer level.
  /// With the layer round them, which a finer level fills after every step. What its cells seem to exchange
  /// with a wall never reaches the flow, and the rest of their windows must not make up for it.
  std::vector<Box> holes_;
  std::vector<Cell> cells_;
  std::unordered_map<Index, std::size_t> entries_;
  /// Spares most cells a search of those. On a large grid several cells share a bit.
  std::vector<bool> has_entry_ = std::vector<bool>(std::min<Index>(grid_.size(), 100'000'007));
};

/// In the grid's order. A cell has none if the fluid cannot slide there, as where three walls meet, or if its
/// links show no plane, as in a gap of one cell, or if a sliding face slips there.
std::vector<WallPatch> find_wall_patches(const WallHits& hits);

/// A cell's index in such a list, if it has a patch.
std::optional<std::size_t> patch_at(std::span<const WallPatch> patches, Index cell);

/// The plane that a cell's own hits show, if they show one.
std::optional<WallPatch> own_plane(std::span<const WallHits::Hit> hits, int dimensions);

}  // namespace eddyline
