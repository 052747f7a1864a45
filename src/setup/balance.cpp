#include "setup/balance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "geometry/nests.hpp"
#include "grid/boxes.hpp"
#include "grid/slabs.hpp"
#include "state/segment.hpp"

namespace eddyline {
namespace {

// What a cell costs. One that sweeps pass over still takes memory, and is read for output.
constexpr Index kSkippedCell = 1;
constexpr Index kSweptCell = 32;
constexpr Index kListedCell = 3 * kSweptCell;  ///< On a sparse grid.
// What boundaries add, as timed on a processor. A body's links are interpolated, and a face's are not.
constexpr Index kBesideFace = 4 * kSweptCell;
constexpr Index kBesideBody = 10 * kSweptCell;
constexpr Index kWallModel = 14 * kSweptCell;
constexpr Index kPressureLink = 30 * kSweptCell;  ///< With moments, as its donors must collide again.

/// The rows and planes of a typical tile.
constexpr Index kTileSide = 32;

/// The least share of a step's time that is worth saving.
constexpr double kLeastGain = 0.04;

/// Sums work into the layers of a box.
class LayerSums {
 public:
  LayerSums(const Box& box, int axis) : box_(box), axis_(axis), steps_(box.extent(axis) + 1) {}

  /// For those of the cells that lie in the box.
  void add(const Box& cells, Index work_a_cell) {
    const Box part = overlap(cells, box_);
    if (part.size() == 0) return;
    const Index work_a_layer = work_a_cell * part.size() / part.extent(axis_);
    steps_[part.begin[axis_] - box_.begin[axis_]] += work_a_layer;
    steps_[part.end[axis_] - box_.begin[axis_]] -= work_a_layer;
  }
  void add_cell(const Index3& cell, Index work) { add({cell, shifted(cell, {1, 1, 1})}, work); }

  [[nodiscard]] std::vector<Index> layers() const {
    std::vector<Index> all(steps_.size() - 1);
    std::partial_sum(steps_.begin(), steps_.end() - 1, all.begin());
    return all;
  }

 private:
  Box box_;
  int axis_;
  std::vector<Index> steps_;  ///< From each layer's work to the next's.
};

/// Calls visit(segment) for each that holds fluid, in the whole length of a box's rows.
void for_each_fluid_segment(const PlacedGrid& grid, const Box& rows, const auto& visit) {
  const Index length = grid.flow.grid.cells[0];
  for (Index row = 0; row < row_count(rows); ++row) {
    const auto [first, y, z] = row_start(rows, row);
    const std::span<const std::uint64_t> solid = grid.geometry.solid.row(y, z);
    for (Index x = 0; x < length; x += Segment::kCells) {
      const Index end = std::min(x + Segment::kCells, length);
      if (std::popcount(static_cast<std::uint16_t>(solid[x / 64] >> (x % 64))) < end - x)
        visit(Box{{x, y, z}, {end, y + 1, z + 1}});
    }
  }
}

/// The population engine sweeps the segments that hold fluid, and the moment engine the box round each
/// tile's.
void add_swept(const PlacedGrid& grid, const Box& box, LayerSums& sums) {
  const auto add = [&](const Box& swept) { sums.add(swept, kSweptCell - kSkippedCell); };
  if (grid.flow.scheme.stores_populations()) return for_each_fluid_segment(grid, box, add);
  const Box owned = grid.partition.owned();
  for (Index z = owned.begin[2]; z < owned.end[2]; z += kTileSide) {
    for (Index y = owned.begin[1]; y < owned.end[1]; y += kTileSide) {
      const Box tile = overlap(owned, {{owned.begin[0], y, z}, {owned.end[0], y + kTileSide, z + kTileSide}});
      if (overlap(tile, box).size() == 0) continue;
      std::optional<Box> fluid;
      for_each_fluid_segment(grid, tile,
                             [&](const Box& segment) { fluid = hull(fluid.value_or(segment), segment); });
      if (fluid) add(*fluid);
    }
  }
}

void add_listed(const PlacedGrid& grid, const Box& box, LayerSums& sums) {
  for (Index row = 0; row < row_count(box); ++row) {
    const Index3 start = row_start(box, row);
    grid.geometry.solid.for_each_fluid_run(
        start[1], start[2], start[0], box.end[0], [&](Index first, Index end) {
          sums.add({{first, start[1], start[2]}, {end, start[1] + 1, start[2] + 1}}, kListedCell);
        });
  }
}

/// What each fluid cell beside a face adds.
Index work_beside(const Flow& flow, int face) {
  const FaceKind kind = flow.faces[face].kind;
  if (face / 2 >= flow.grid.dimensions) return 0;
  if (kind == FaceKind::periodic || kind == FaceKind::slip || kind == FaceKind::cut) return 0;
  return kBesideFace + (kind == FaceKind::wall && flow.wall_model ? kWallModel : 0);
}

void add_faces(const PlacedGrid& grid, const Box& box, LayerSums& sums) {
  for (int face = 0; face < kFaces; ++face) {
    const Index work = work_beside(grid.flow, face);
    const Box layer = overlap(box, beside(grid.flow.grid.cells, face, 1));
    for (Index i = 0; work > 0 && i < layer.size(); ++i) {
      const Index3 cell = cell_in(layer, i);
      if (!grid.geometry.solid(cell)) sums.add_cell(cell, work);
    }
  }
}

void add_bodies(const PlacedGrid& grid, LayerSums& sums) {
  const Index work = kBesideBody + (grid.flow.wall_model ? kWallModel : 0);
  Index last = -1;
  const bool bounces_are_free =
      is_sparse(grid.flow) && grid.flow.scheme.stores_populations() && !grid.flow.wall_model;
  for (const CutLink& link : grid.geometry.links) {
    if (bounces_are_free && link.fraction == 0.5F && link.opening == 0) continue;
    const bool has_donors =
        link.opening > 0 && grid.flow.openings[link.opening - 1].kind == OpeningKind::pressure;
    const Index of_link = has_donors && !grid.flow.scheme.stores_populations() ? kPressureLink : 0;
    const Index of_cell = link.cell == std::exchange(last, link.cell) ? 0 : work;
    sums.add_cell(grid.flow.grid.cell(link.cell), of_link + of_cell);
  }
}

/// The work of a step in each layer of a box of this rank's own cells.
std::vector<Index> work_profile(const PlacedGrid& grid, const Box& box, int axis) {
  LayerSums sums(box, axis);
  if (is_sparse(grid.flow)) {
    add_listed(grid, box, sums);
  } else {
    sums.add(box, kSkippedCell);
    add_swept(grid, box, sums);
  }
  add_faces(grid, box, sums);
  add_bodies(grid, sums);
  return sums.layers();
}

}  // namespace

std::optional<std::vector<PlacedGrid>> balanced_grids(std::span<const PlacedGrid> grids) {
  if (grids.front().partition.comm().size() == 1) return std::nullopt;
  // The ranks meet after each grid's step, so each grid is balanced on its own.
  std::vector<PlacedGrid> balanced;
  double time = 0;
  double saved = 0;
  for (const PlacedGrid& grid : grids) {
    const auto work = [&](const Box& box, int axis) { return work_profile(grid, box, axis); };
    const Partition moved = grid.partition.balanced(work);
    const Index before = grid.partition.most_work(grid.partition, work);
    const Index after = grid.partition.most_work(moved, work);
    balanced.push_back({grid.flow, after < before ? moved : grid.partition});
    time += std::ldexp(before, level_of(grid.flow));
    saved += std::ldexp(std::max<Index>(before - after, 0), level_of(grid.flow));
  }
  if (saved < kLeastGain * time) return std::nullopt;
  return balanced;
}

}  // namespace eddyline
