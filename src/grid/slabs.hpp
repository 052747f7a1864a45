#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "grid/grid.hpp"

namespace eddyline {

/// Enough work for many threads, yet only tens of megabytes on the host.
inline constexpr Index kSlabCells = Index{1} << 19;

/// Cuts a box into boxes of whole rows that keep its cells in order. Each has at most `max_cells`, or one
/// row.
inline std::vector<Box> slabs(const Box& box, Index max_cells = kSlabCells) {
  const Index rows = std::max<Index>(1, max_cells / box.extent(0));
  const Index planes = std::max<Index>(1, rows / box.extent(1));
  std::vector<Box> result;
  for (Index z = box.begin[2]; z < box.end[2]; z += planes) {
    for (Index y = box.begin[1]; y < box.end[1]; y += rows) {
      result.push_back({{box.begin[0], y, z},
                        {box.end[0], std::min(y + rows, box.end[1]), std::min(z + planes, box.end[2])}});
    }
  }
  return result;
}

/// The first cell of a box's row; rows are counted along y, then z.
constexpr Index3 row_start(const Box& box, Index row) {
  return {box.begin[0], box.begin[1] + row % box.extent(1), box.begin[2] + row / box.extent(1)};
}

/// The i-th cell of a box.
constexpr Index3 cell_in(const Box& box, Index i) {
  Index3 cell = row_start(box, i / box.extent(0));
  cell[0] += i % box.extent(0);
  return cell;
}

constexpr Index row_count(const Box& box) { return box.extent(1) * box.extent(2); }

/// A cell's index among those of a box.
constexpr Index index_in(const Box& box, const Index3& cell) {
  const Index row = cell[1] - box.begin[1] + box.extent(1) * (cell[2] - box.begin[2]);
  return cell[0] - box.begin[0] + box.extent(0) * row;
}

/// Copies the cells of `part` from the items of one box to those of another. A cell may have several.
template <class Item>
void copy_cells(const Box& part, const Box& from, std::span<const Item> source, const Box& to,
                std::span<Item> target) {
  const Index width = std::ssize(source) / from.size();
  for (Index row = 0; part.size() > 0 && row < row_count(part); ++row) {
    const Index3 start = row_start(part, row);
    std::copy_n(&source[width * index_in(from, start)], width * part.extent(0),
                &target[width * index_in(to, start)]);
  }
}

}  // namespace eddyline
