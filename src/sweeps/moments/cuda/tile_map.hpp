#pragma once

#include <vector>

#include "sweeps/moments/cuda/kernels.hpp"
#include "sweeps/tiles.hpp"
#include "sweeps/z_ranges.hpp"

namespace eddyline::cuda {

/// The cells that a sweep of so many steps must write, along a tile's axes. It leaves out a subdomain's
/// ghosts if an exchange replaces them before the next sweep.
Box swept_cells(const Flow& flow, int steps);

/// The columns of tiles. Column i begins at first_x + i * width.
struct Columns {
  Index first_x = 0;
  Index count = 0;

  Columns(const Flow& flow, int steps, Index width);
};

/// Where the tiles of one kind of sweep lie, relative to the walls and to a subdomain's send layer.
class TileMap {
 public:
  TileMap(const Flow& flow, const Layout& layout, const std::vector<Segment>& segments, int steps, int width);

  /// Tiles for all swept cells, slab after slab.
  [[nodiscard]] std::vector<BlockTile> slabs(Index row_parts, Index depth) const;

  /// The same cells, cut along z where walls end.
  [[nodiscard]] std::vector<BlockTile> ranges_between_walls(Index row_parts, int deepest,
                                                            const ZRangeCosts& costs) const;

  /// Trims rows and planes that hold no fluid from the ends of tiles, and drops the tiles that hold none.
  void trim_to_fluid(std::vector<BlockTile>& tiles) const;

  /// Sorts the tiles for launching, and returns how many at the front form the send layer. The planes that
  /// other ranks need get tiles of their own, so that they can be sent almost as soon as the sweep begins.
  int put_in_order(std::vector<BlockTile>& tiles) const;

 private:
  [[nodiscard]] Tile cells_of(const BlockTile& t) const;
  [[nodiscard]] bool is_outermost(const BlockTile& t) const;
  [[nodiscard]] bool has_walls(const Tile& tile) const;
  [[nodiscard]] bool needs_ghost(bool upper) const;
  [[nodiscard]] bool is_marked(Index row, Index first, Index last) const;

  const Flow& flow_;
  const Layout& layout_;
  const std::vector<Segment>& segments_;
  int steps_;
  Index width_;
  Columns columns_;
  Box swept_;
  Box core_;
};

/// Each range's column is the number of the tile that it came from.
std::vector<ZRange> ranges_of(const std::vector<BlockTile>& tiles);
std::vector<BlockTile> tiles_of(const std::vector<ZRange>& ranges, const std::vector<BlockTile>& origins);

}  // namespace eddyline::cuda
