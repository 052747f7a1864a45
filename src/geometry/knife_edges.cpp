#include "geometry/knife_edges.hpp"

#include <algorithm>
#include <deque>

#include "geometry/primitives.hpp"

namespace eddyline {
namespace {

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

}  // namespace

std::vector<double> distances_to_knife_edges(const WallHits& hits, std::span<const WallPatch> patches,
                                             double limit) {
  std::vector<double> distances(patches.size(), limit);
  std::deque<std::size_t> changed;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    if (!is_at_knife_edge(hits, patches, patches[i])) continue;
    distances[i] = 0;
    changed.push_back(i);
  }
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
