#include "sweeps/moments/cuda/tile_map.hpp"

#include <algorithm>
#include <tuple>

#include "grid/boxes.hpp"
#include "solver/halo.hpp"

namespace eddyline::cuda {

Box swept_cells(const Flow& flow, int steps) {
  const auto& subdomain = flow.grid.subdomain;
  return in_tile_axes(flow.grid, subdomain && subdomain->steps <= steps ? subdomain->owned : flow.grid.box());
}

/// Columns that do not begin at zero meet within memory sectors, which is worth it only if it saves one.
Columns::Columns(const Flow& flow, int steps, Index width) : count(divide_up(flow.grid.cells[0], width)) {
  // A single sweep of a wider format is bound by memory, and a last column of a few cells costs it little.
  if (steps == 1 && flow.scheme.precision != Precision::fixed16) return;
  Box cells = swept_cells(flow, steps);
  if (steps > 1) {
    // A face that does not wrap invalidates no margin, so there the double sweep can keep that too.
    const Index margin = flow.grid.wraps(0) || count == 1 ? 0 : DoubleSweep::kMargin;
    cells.begin[0] = margin;
    cells.end[0] = flow.grid.cells[0] - margin;
  }
  if (divide_up(cells.extent(0), width) == count) return;
  first_x = cells.begin[0];
  count = divide_up(cells.extent(0), width);
}

TileMap::TileMap(const Flow& flow, const Layout& layout, const std::vector<Segment>& segments, int steps,
                 int width)
    : flow_(flow),
      layout_(layout),
      segments_(segments),
      steps_(steps),
      width_(width),
      columns_(flow, steps, width),
      swept_(swept_cells(flow, steps)),
      core_(in_tile_axes(flow.grid, flow.grid.subdomain ? core_of(flow.grid) : flow.grid.box())) {}

std::vector<BlockTile> TileMap::slabs(Index row_parts, Index depth) const {
  const auto row = [&](Index part) {
    return static_cast<int>(swept_.begin[1] + split_point(swept_.extent(1), row_parts, part));
  };
  const auto plane = [&](Index slab) {
    return static_cast<int>(std::min(swept_.begin[2] + slab * depth, swept_.end[2]));
  };
  std::vector<BlockTile> tiles;
  for (int slab = 0; slab < divide_up(swept_.extent(2), depth); ++slab) {
    for (Index part = 0; part < row_parts; ++part) {
      for (int column = 0; column < columns_.count; ++column) {
        BlockTile tile{column, row(part), row(part + 1) - row(part), plane(slab), plane(slab + 1),
                       slab,   false};
        tile.has_walls = has_walls(cells_of(tile));
        tiles.push_back(tile);
      }
    }
  }
  return tiles;
}

std::vector<BlockTile> TileMap::ranges_between_walls(Index row_parts, int deepest,
                                                     const ZRangeCosts& costs) const {
  const std::vector<BlockTile> pillars = slabs(row_parts, layout_.planes);
  std::vector<ZRange> ranges;
  for (const ZRange& whole : ranges_of(pillars)) {
    std::vector<bool> walls(layout_.planes);
    for (Tile plane = cells_of(pillars[whole.column]); whole.has_walls && plane.begin[2] < whole.end_plane;
         ++plane.begin[2]) {
      plane.end[2] = plane.begin[2] + 1;
      walls[plane.begin[2]] = has_walls(plane);
    }
    std::ranges::copy(cut_at_walls(whole, walls, deepest, costs), std::back_inserter(ranges));
  }
  return tiles_of(ranges, pillars);
}

void TileMap::trim_to_fluid(std::vector<BlockTile>& tiles) const {
#pragma omp parallel for if (layout_.padded_size() > 1000000)
  for (BlockTile& tile : tiles) {
    Tile cells = cells_of(tile);
    cells.begin[0] &= -Segment::kCells;
    const Tile fluid = fluid_bounds(layout_, segments_, cells);
    tile.first_row = static_cast<int>(fluid.begin[1]);
    tile.rows = static_cast<int>(fluid.extent(1));
    tile.first_plane = static_cast<int>(fluid.begin[2]);
    tile.last_plane = static_cast<int>(fluid.end[2]);
  }
  std::erase_if(tiles, [](const BlockTile& tile) { return tile.rows == 0; });
}

/// Neighbours share their margins through the cache only while they march in step. So in a double sweep,
/// tiles that take about equally long follow the send layer, and those with walls come last.
int TileMap::put_in_order(std::vector<BlockTile>& tiles) const {
  for (const Index z : {core_.begin[2], core_.end[2]}) {
    for (std::size_t i = 0, count = tiles.size(); i < count; ++i) {
      BlockTile upper = tiles[i];
      const Tile inner = overlap(cells_of(upper), core_);
      const bool is_inner = inner.extent(0) == cells_of(upper).extent(0) && inner.extent(1) == upper.rows;
      if (!is_inner || z <= upper.first_plane || z >= upper.last_plane) continue;
      tiles[i].last_plane = upper.first_plane = static_cast<int>(z);
      tiles.push_back(upper);
    }
  }
  const bool is_double = steps_ > 1;
  std::ranges::sort(tiles, {}, [&](const BlockTile& t) {
    return std::tuple(!is_outermost(t), is_double && t.has_walls,
                      is_double ? (t.first_plane - t.last_plane) / 4 : 0, t.slab, t.first_row, t.column);
  });
  return static_cast<int>(std::ranges::count_if(tiles, [&](const BlockTile& t) { return is_outermost(t); }));
}

/// Those that a block writes.
Tile TileMap::cells_of(const BlockTile& t) const {
  const Index first = columns_.first_x + t.column * width_;
  Tile cells{{first, t.first_row, t.first_plane},
             {std::min(first + width_, layout_.nx), t.first_row + t.rows, t.last_plane}};
  if (steps_ > 1 && t.column == 0) cells.begin[0] = 0;
  if (steps_ > 1 && t.column + 1 == columns_.count) cells.end[0] = layout_.nx;
  return cells;
}

/// Whether a tile has ghosts, or cells that other ranks need.
bool TileMap::is_outermost(const BlockTile& t) const {
  const Tile cells = cells_of(t);
  return overlap(cells, core_).size() < cells.size();
}

/// Whether the tile or its first step's margin has a solid cell, a boundary cell or a special row end.
bool TileMap::has_walls(const Tile& tile) const {
  const Index margin = steps_ - 1;
  const Index first = tile.begin[0] - margin;
  const Index last = tile.end[0] + margin;
  if (last >= layout_.nx && layout_.nx % 2 != 0) return true;
  if (margin > 0 && ((first <= 0 && needs_ghost(false)) || (last >= layout_.nx && needs_ghost(true))))
    return true;
  const auto wrap = [](Index i, Index length) { return (i + length) % length; };
  for (Index z = tile.begin[2] - margin; z < tile.end[2] + margin; ++z) {
    for (Index y = tile.begin[1] - margin; y < tile.end[1] + margin; ++y) {
      const Index row = (wrap(z, layout_.planes) * layout_.rows + wrap(y, layout_.rows)) * layout_.pitch;
      if (is_marked(row, std::max<Index>(first, 0), std::min(last, layout_.nx))) return true;
      if (first < 0 && is_marked(row, layout_.nx + first, layout_.nx)) return true;
      if (last > layout_.nx && is_marked(row, 0, last - layout_.nx)) return true;
    }
  }
  return false;
}

/// Of a face of x. What comes through a cut reaches only cells that the next exchange replaces.
bool TileMap::needs_ghost(bool upper) const {
  return !flow_.grid.wraps(0) && flow_.faces[face_number(0, upper)].kind != FaceKind::cut;
}

/// To whole segments, padding apart.
bool TileMap::is_marked(Index row, Index first, Index last) const {
  for (Index x = first & -Segment::kCells; x < last; x += Segment::kCells) {
    const Segment& segment = segments_[(row + x) / Segment::kCells];
    const unsigned cells = (1U << std::min<Index>(layout_.nx - x, Segment::kCells)) - 1;
    if (((segment.boundary | segment.solid) & cells) != 0) return true;
  }
  return false;
}

std::vector<ZRange> ranges_of(const std::vector<BlockTile>& tiles) {
  std::vector<ZRange> ranges;
  ranges.reserve(tiles.size());
  for (const BlockTile& t : tiles)
    ranges.push_back({static_cast<int>(ranges.size()), t.first_plane, t.last_plane, t.has_walls});
  return ranges;
}

/// With no slabs to keep to, a tile's is its first plane.
std::vector<BlockTile> tiles_of(const std::vector<ZRange>& ranges, const std::vector<BlockTile>& origins) {
  std::vector<BlockTile> tiles;
  for (const ZRange& range : ranges) {
    const BlockTile& t = origins[range.column];
    tiles.push_back({t.column, t.first_row, t.rows, range.first_plane, range.end_plane, range.first_plane,
                     range.has_walls});
  }
  return tiles;
}

}  // namespace eddyline::cuda
