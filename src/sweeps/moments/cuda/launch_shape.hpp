#pragma once

#include <optional>
#include <vector>

#include "device/cuda/limits.hpp"
#include "sweeps/moments/cuda/kernels.hpp"
#include "sweeps/tiles.hpp"

namespace eddyline::cuda {

/// How a sweep is divided among blocks.
struct LaunchShape {
  std::vector<BlockTile> tiles;  ///< In compact memory, slab after slab.
  std::vector<int> tiles_in_slab;
  /// In a subdomain in two grids, those with ghosts or cells that others need. They come first.
  int send_tiles = 0;
  double send_share = 0;  ///< Of the cells, in those tiles.
  int first_x = 0;        ///< Of the columns.
  int rows = 1;           ///< Of the tallest tile.
  int depth = 1;          ///< Of a slab.
  double seconds = 0;     ///< An estimate, for one step in 3D.
};

struct LaunchShapes {
  LaunchShape single;
  std::optional<LaunchShape> twice;  ///< For the DoubleSweep, if it can run the flow and should be faster.
};

/// The steps that a sweep of this flow should take, if its walls are few.
int steps_a_sweep(const Flow& flow, const CardLimits& card);

/// The shapes that should be fastest on a card. Compact memory leaves old data where solid cells come to
/// lie, so there no tile is left out; and two slabs must fit in its spare planes. Throws MachineError if the
/// flow's tuning leaves a block too little shared memory.
LaunchShapes choose_launch_shapes(const Flow& flow, const Layout& layout,
                                  const std::vector<Segment>& segments, bool compact, const CardLimits& card);

}  // namespace eddyline::cuda
