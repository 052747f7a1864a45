#include "geometry/knife_edges.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "geometry/primitives.hpp"
#include "grid/boxes.hpp"

namespace eddyline {
namespace {

/// An edge counts in full where so many of its patches lie within kEdgeReach cells along each axis. A
/// straight one has over three times as many.
constexpr double kPatchesOfEdge = 8;
constexpr Index kEdgeReach = 6;

/// The cells that uncut links lead to, and the cell itself.
std::vector<Index> surroundings(const WallHits& hits, Index cell) {
  std::vector<Index> cells{cell};
  for (int direction = 0; direction < kDirections; ++direction) {
    if (const auto next = hits.neighbour(cell, direction)) cells.push_back(*next);
  }
  return cells;
}

/// Whether a patch just behind this one faces the other way, and two links join them round the body.
bool is_at_knife_edge(const WallHits& hits, std::span<const WallPatch> patches, const WallPatch& patch) {
  const Grid& grid = hits.grid();
  const int axis = dominant_axis(patch.normal);
  std::array<int, 3> inward{};
  inward[axis] = patch.normal[axis] > 0 ? -1 : 1;
  Index3 cell = grid.cell(patch.cell);
  for (int depth = 1; depth <= 2; ++depth) {
    const auto behind = grid.follow(cell, direction_number(inward));
    if (!behind) return false;
    cell = behind->cell;
    const auto other = patch_at(patches, grid.index(cell));
    if (!other || dot(patches[*other].normal, patch.normal) > kBluntestWedge) continue;
    const std::vector<Index> own = surroundings(hits, patch.cell);
    return std::ranges::find_first_of(own, surroundings(hits, grid.index(cell))) != own.end();
  }
  return false;
}

/// From 0 at a lone point, as a small part of a car may show one, to 1 on a long edge. `edges` are the cells
/// at any, in order. On a thin grid every edge is endless.
double extent_of_edge(const Grid& grid, std::span<const Index> edges, Index cell) {
  if (std::ranges::min(grid.cells) < 2 * kEdgeReach) return 1;
  const Index3 middle = grid.cell(cell);
  const Box round = overlap(grown({middle, shifted(middle, {1, 1, 1})}, kEdgeReach, 3), grid.box());
  Index count = 0;
  for (Index z = round.begin[2]; z < round.end[2]; ++z) {
    for (Index y = round.begin[1]; y < round.end[1]; ++y) {
      count += std::ranges::upper_bound(edges, grid.index({round.end[0] - 1, y, z})) -
               std::ranges::lower_bound(edges, grid.index({round.begin[0], y, z}));
    }
  }
  return std::min(std::pow(static_cast<double>(count) / kPatchesOfEdge, 2), 1.0);
}

}  // namespace

std::vector<double> distances_to_knife_edges(const WallHits& hits, std::span<const WallPatch> patches,
                                             double limit) {
  std::vector<double> distances(patches.size(), limit);
  std::deque<std::size_t> changed;
  std::vector<Index> edges;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    if (!is_at_knife_edge(hits, patches, patches[i])) continue;
    edges.push_back(patches[i].cell);
    changed.push_back(i);
  }
  for (const std::size_t i : changed)
    distances[i] = limit * (1 - extent_of_edge(hits.grid(), edges, patches[i].cell));
  for (; !changed.empty(); changed.pop_front()) {
    const std::size_t from = changed.front();
    for (int direction = 0; direction < kDirections; ++direction) {
      const auto cell = hits.neighbour(patches[from].cell, direction);
      const auto next = cell ? patch_at(patches, *cell) : std::nullopt;
      const double distance = distances[from] + norm(link_vector_of(direction));
      if (!next || distance >= distances[*next]) continue;
      distances[*next] = distance;
      changed.push_back(*next);
    }
  }
  return distances;
}

}  // namespace eddyline
