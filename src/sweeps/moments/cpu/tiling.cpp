#include "sweeps/moments/cpu/tiling.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>

#include "device/cpu/processor.hpp"
#include "geometry/nests.hpp"
#include "grid/boxes.hpp"
#include "solver/halo.hpp"
#include "stages/registry.hpp"
#include "state/codec.hpp"

namespace eddyline::cpu {
namespace {

/// Fewer cells than this do not repay the barrier that another thread costs.
constexpr Index kCellsAThread = 4096;

/// Widens a tile along x to all the fluid within `margin` rows and planes of it.
void widen_along_x(Tile& tile, const Layout& layout, const std::vector<Segment>& segments, Index margin) {
  Tile reach = tile;
  reach.begin[0] = 0;
  reach.end[0] = layout.pitch;
  for (const auto& [axis, length] : {std::pair{1, layout.rows}, std::pair{2, layout.planes}}) {
    // What lies past a face comes from one end of the axis or the other.
    const bool inside = tile.begin[axis] >= margin && tile.end[axis] + margin <= length;
    reach.begin[axis] = inside ? tile.begin[axis] - margin : 0;
    reach.end[axis] = inside ? tile.end[axis] + margin : length;
  }
  const Tile fluid = fluid_bounds(layout, segments, reach);
  tile.begin[0] = fluid.begin[0];
  tile.end[0] = fluid.end[0];
}

/// The tile without the rows and planes at its ends that hold no fluid.
Tile trimmed(const Tile& tile, const Layout& layout, const std::vector<Segment>& segments, Index margin) {
  Tile fluid = fluid_bounds(layout, segments, tile);
  if (fluid.size() > 0 && fluid.extent(0) < layout.pitch) widen_along_x(fluid, layout, segments, margin);
  return fluid;
}

/// The numbers of steps a sweep that are worth a try. Several spare memory traffic and barriers, and repeat
/// work in the tiles' margins. A sweep ends where a stage is due, or another level takes its turn.
std::vector<int> possible_steps(const Flow& flow) {
  if (flow.grid.subdomain) return {flow.grid.subdomain->steps};
  if (flow.tuning.steps_a_sweep > 0) return {flow.tuning.steps_a_sweep};
  std::vector<int> all = flow.grid.dimensions == 2 ? std::vector{1, 2, 4, 8} : std::vector{1, 2, 3, 4};
  const auto keep_within = [&](Index period) {
    std::erase_if(all, [&](int steps) { return period < 4 * Index{steps} && period % steps != 0; });
  };
  for (const StageSpec& stage : stages_of(flow)) {
    if (stage.is_timed()) keep_within(stage.period);
  }
  if (flow.nesting) keep_within(level_of(flow) == 0 ? 1 : 2);
  // In 2D the margins are tiny, and two steps are slower than four wherever they beat one.
  if (flow.grid.dimensions == 2 && all.back() > 2) std::erase(all, 2);
  return all;
}

/// Says where a plan's planes lie, once it has its steps.
void plan_slabs(SweepPlan& plan, const Flow& flow, const Layout& layout, bool compact) {
  plan.spare_planes = plan.slab_planes = layout.planes;
  const Index kept = flow.grid.wraps(flow.grid.dimensions - 1) ? plan.steps_a_sweep : 0;
  const Index spare = std::max(spare_planes(layout.planes), kept + plan.steps_a_sweep + 1);
  if (!compact || spare >= layout.planes) return;
  plan.spare_planes = spare;
  plan.kept_planes = kept;
  plan.slab_planes = divide_up(layout.planes, divide_up(layout.planes, spare - kept - plan.steps_a_sweep));
}

std::vector<Tile> cut_slab(const SweepPlan& plan, const Layout& layout, Index first_plane) {
  Layout slab = layout;
  slab.planes = std::min(plan.slab_planes, layout.planes - first_plane);
  std::vector<Tile> tiles =
      make_tiles(slab, layout.pitch, divide_up(layout.rows, plan.tile_rows), plan.tile_planes);
  for (Tile& tile : tiles) {
    tile.begin[2] += first_plane;
    tile.end[2] += first_plane;
  }
  return tiles;
}

}  // namespace

SweepPlan plan_sweep(const Flow& flow, const Layout& layout, bool compact) {
  const int threads = omp_get_max_threads();
  return plan_sweep(flow, layout, compact, threads, thread_caches(threads), cache_bytes(3));
}

SweepPlan plan_sweep(const Flow& flow, const Layout& layout, bool compact, int threads,
                     const ThreadCaches& caches, Index level3_bytes) {
  const double cells = flow.grid.volume();
  const double bytes = 2 * cells * flow.scheme.stored_numbers() * stored_bytes(flow.scheme.precision);
  SweepPlan best;
  double least_cost = HUGE_VAL;
  for (const int steps : possible_steps(flow)) {
    SweepPlan plan{.threads = static_cast<int>(std::clamp<double>(cells / kCellsAThread, 1, threads)),
                   .steps_a_sweep = steps,
                   .past_cache = bytes > static_cast<double>(level3_bytes)};
    plan_slabs(plan, flow, layout, compact);
    Layout slab = layout;
    slab.planes = plan.slab_planes;
    const TileShape tile = choose_tile_shape({flow, slab, steps, plan.threads, caches, plan.past_cache});
    plan.tile_rows = tile.rows;
    plan.tile_planes = tile.planes;
    if (tile.cost >= least_cost) continue;
    least_cost = tile.cost;
    best = plan;
  }
  return best;
}

std::vector<Slab> make_slabs(const SweepPlan& plan, const Layout& layout,
                             const std::vector<Segment>& segments) {
  std::vector<Slab> slabs;
  for (Index z = 0; z < layout.planes; z += plan.slab_planes) {
    const std::vector<Tile> whole = cut_slab(plan, layout, z);
    Slab& slab = slabs.emplace_back(Slab{whole, {}});
#pragma omp parallel for num_threads(plan.threads)
    for (Tile& tile : slab.tiles) tile = trimmed(tile, layout, segments, plan.steps_a_sweep);
    if (plan.spare_planes < layout.planes) {
      for (std::size_t i = 0; i < whole.size(); ++i) add_remainder(whole[i], slab.tiles[i], slab.blanks);
    }
    std::erase_if(slab.tiles, [](const Tile& tile) { return tile.size() == 0; });
  }
  return slabs;
}

std::optional<SendLayerAndCore> split_off_send_layer(const Flow& flow, const Slab& all) {
  const Grid& grid = flow.grid;
  if (!grid.subdomain || grid.subdomain->ghosts[0] > 0 || flow.scheme.memory == Memory::compact)
    return std::nullopt;
  SendLayerAndCore parts;
  for (const Tile& tile : all.tiles) {
    const auto within = [&](Box box) {
      box = in_tile_axes(grid, box);
      box.end[0] = tile.end[0];
      return overlap(tile, box);
    };
    const Tile own = within(grid.owned());
    const Tile core = within(core_of(grid));
    if (own.size() > 0) add_remainder(own, core, parts.send_layer);
    if (core.size() > 0) parts.core.push_back(core);
  }
  return parts;
}

}  // namespace eddyline::cpu
