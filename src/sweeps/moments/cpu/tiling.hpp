#pragma once

#include <optional>
#include <vector>

#include "sweeps/moments/cpu/tile_shape.hpp"
#include "sweeps/tiles.hpp"

namespace eddyline::cpu {

/// How the moment engine goes through a grid, as far as that does not depend on the bodies.
struct SweepPlan {
  int threads = 1;
  int steps_a_sweep = 1;
  Index tile_rows = 1;      ///< At most.
  Index tile_planes = 1;    ///< At most.
  Index spare_planes = 0;   ///< As many as the grid has, unless memory is compact.
  Index kept_planes = 0;    ///< The first planes of the old state, which the last slab reads.
  Index slab_planes = 0;    ///< So few that a slab overwrites nothing that it or a later one reads.
  bool past_cache = false;  ///< Whether the state is too large to stay in cache from sweep to sweep.
};

SweepPlan plan_sweep(const Flow& flow, const Layout& layout, bool compact);

/// The same for another processor than this one.
SweepPlan plan_sweep(const Flow& flow, const Layout& layout, bool compact, int threads,
                     const ThreadCaches& caches, Index level3_bytes);

/// The planes that threads work on between two barriers.
struct Slab {
  std::vector<Tile> tiles;   ///< Along x, each takes in all the fluid that its sweep reads.
  std::vector<Tile> blanks;  ///< Solid boxes outside the tiles, where compact memory leaves stale numbers.
};

std::vector<Slab> make_slabs(const SweepPlan& plan, const Layout& layout,
                             const std::vector<Segment>& segments);

/// A subdomain's tiles without its ghosts. The core is swept while the send layer is in transit.
struct SendLayerAndCore {
  std::vector<Tile> send_layer;
  std::vector<Tile> core;
};

/// Nothing unless the grid is a subdomain with whole rows, stored in two grids. All ranks decide alike.
std::optional<SendLayerAndCore> split_off_send_layer(const Flow& flow, const Slab& all);

}  // namespace eddyline::cpu
