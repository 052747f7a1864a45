#include "sweeps/moments/cuda/launch_shape.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "eddyline/error.hpp"
#include "stages/registry.hpp"
#include "sweeps/moments/cuda/sweep_costs.hpp"

namespace eddyline::cuda {
namespace {

/// Whether the DoubleSweep has code for the flow, and its tuning allows it.
bool may_sweep_twice(const Flow& flow) {
  const bool open_across = std::any_of(flow.faces.begin() + face_number(1, false), flow.faces.end(),
                                       [](const Face& face) { return holds_pressure(face.kind); });
  // What it lets in through a cut could leave the range of 16 bits.
  const bool is_cut = std::ranges::count(flow.faces, FaceKind::cut, &Face::kind) > 0;
  const bool has_format =
      flow.scheme.precision == Precision::fp32 || (flow.scheme.precision == Precision::fixed16 && !is_cut);
  return flow.grid.dimensions == 3 && flow.scheme.order() == 2 && has_format && !flow.rheology &&
         !has_stage_every_step(flow) && flow.grid.cells[0] % 2 == 0 && flow.grid.cells[0] > 2 &&
         flow.grid.cells[2] >= DoubleSweep::kMargin && !open_across && flow.tuning.steps_a_sweep != 1;
}

double rows_in(std::span<const BlockTile> tiles) {
  double sum = 0;
  for (const BlockTile& tile : tiles) sum += tile.rows * (tile.last_plane - tile.first_plane);
  return sum;
}

int tallest(const std::vector<BlockTile>& tiles) {
  return tiles.empty() ? 1 : std::ranges::max(tiles, {}, &BlockTile::rows).rows;
}

/// Equal slabs in whole waves are best for small grids without walls. For most others it is better to take
/// the largest tiles, and to cut the last ever shorter.
void prefer_ranges(LaunchShape& shape, const SweepCosts& costs, const TileMap& map, int processors) {
  const auto [row_parts, depth] = costs.coarsest_cut();
  std::vector<BlockTile> tiles =
      costs.steps() == 1 ? map.slabs(row_parts, depth)
                         : map.ranges_between_walls(row_parts, static_cast<int>(depth), costs.range_costs());
  if (costs.steps() == 1) map.trim_to_fluid(tiles);
  const int send_tiles = map.put_in_order(tiles);
  tiles = tiles_of(tapered(ranges_of(tiles), send_tiles, processors, costs.range_costs()), tiles);
  if (costs.finishing_time(tiles, tallest(tiles)) >= costs.finishing_time(shape.tiles, shape.rows)) return;
  shape.rows = tallest(tiles);
  shape.send_tiles = send_tiles;
  shape.tiles = std::move(tiles);
}

LaunchShape plan(const Flow& flow, const Layout& layout, const std::vector<Segment>& segments, bool compact,
                 const SweepCosts& costs, int processors) {
  const TileMap map(flow, layout, segments, costs.steps(), costs.width());
  const Cut cut = costs.best_cut();
  LaunchShape shape;
  shape.tiles = map.slabs(cut.row_parts, cut.depth);
  shape.tiles_in_slab.resize(shape.tiles.back().slab + 1);
  for (const BlockTile& tile : shape.tiles) ++shape.tiles_in_slab[tile.slab];
  shape.first_x = static_cast<int>(Columns(flow, costs.steps(), costs.width()).first_x);
  shape.depth = static_cast<int>(cut.depth);

  const double untrimmed = rows_in(shape.tiles);
  if (!compact && costs.steps() == 1) map.trim_to_fluid(shape.tiles);
  shape.seconds = costs.seconds(cut) * rows_in(shape.tiles) / untrimmed;
  shape.rows = tallest(shape.tiles);
  if (compact) return shape;  // It keeps its order.
  shape.send_tiles = map.put_in_order(shape.tiles);
  if (flow.grid.dimensions == 3 && costs.fills_processor(shape.rows) && flow.tuning.tile_planes == 0)
    prefer_ranges(shape, costs, map, processors);
  shape.send_share = rows_in(std::span(shape.tiles).first(shape.send_tiles)) / untrimmed;
  return shape;
}

}  // namespace

int steps_a_sweep(const Flow& flow, const CardLimits& card) {
  if (!may_sweep_twice(flow)) return 1;
  const SweepCosts single(flow, 1, false, card);
  const SweepCosts twice(flow, 2, false, card);
  if (twice.most_rows() < 1) return 1;
  const bool is_faster = twice.seconds(twice.best_cut()) < single.seconds(single.best_cut());
  return flow.tuning.steps_a_sweep > 1 || is_faster ? 2 : 1;
}

LaunchShapes choose_launch_shapes(const Flow& flow, const Layout& layout,
                                  const std::vector<Segment>& segments, bool compact,
                                  const CardLimits& card) {
  constexpr Index kMostEntries = Index{1} << 28;
  // What a boundary cell adds to each step of a double sweep, by taking the first step on its own and by
  // slowing its tile.
  constexpr double kClocksAnEntry = 200;

  const SweepCosts single(flow, 1, compact, card);
  if (flow.grid.dimensions == 3 && single.most_rows() < 1) {
    const SharedBytes shared = sweep_shared(stored_bytes(flow.scheme.precision), flow.scheme.order());
    throw MachineError(fmt::format("a block of the sweep needs {} KiB of shared memory, and is held to {}",
                                   divide_up(shared.bytes(2), 1024), flow.tuning.shared_kib));
  }
  LaunchShapes shapes{plan(flow, layout, segments, compact, single, card.processors), {}};

  const SweepCosts twice(flow, 2, compact, card);
  const Index entries = segments.back().first_entry;
  if (!may_sweep_twice(flow) || entries >= kMostEntries || twice.most_rows() < 1) return shapes;
  LaunchShape candidate = plan(flow, layout, segments, compact, twice, card.processors);
  const double for_walls = kClocksAnEntry * static_cast<double>(entries) / (card.processors * card.hertz);
  if (flow.tuning.steps_a_sweep > 1 || candidate.seconds + for_walls < shapes.single.seconds)
    shapes.twice = std::move(candidate);
  return shapes;
}

}  // namespace eddyline::cuda
