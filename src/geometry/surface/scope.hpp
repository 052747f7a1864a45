#pragma once

#include "grid/boxes.hpp"
#include "grid/region.hpp"
#include "parallel/partition.hpp"

namespace eddyline::surface {

/// The part of the grid that one rank voxelizes.
struct Scope {
  Scope(const Grid& grid, const Partition& partition, Index margin, std::vector<Box> its_counted)
      : comm(partition.comm()),
        owned(partition.owned()),
        counted(std::move(its_counted)),
        linked(grid.cells, with_halo(grid, owned, margin)),
        traced(grid.cells, with_halo(grid, owned, margin + 1)),
        filled(grid.cells, with_halo(grid, owned, {grid.cells[0], margin + 2, margin + 2})) {
    for (Box& box : counted) box = overlap(box, owned);
  }

  Communicator& comm;
  Box owned;                 ///< What it answers for in sums over the ranks,
  std::vector<Box> counted;  ///< and over the grids too.
  Region linked;             ///< The cells whose links it finds,
  Region traced;             ///< those at either end of such a link,
  Region filled;             ///< and whole rows that take in all their neighbours.
};

}  // namespace eddyline::surface
