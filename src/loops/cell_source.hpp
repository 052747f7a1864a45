#pragma once

#include <functional>
#include <memory>

#include "loops/cells.hpp"
#include "solver/sweep.hpp"

namespace eddyline {

/// What a sweep gives the loops of unified_loops.hpp.
template <class Cells>
struct CellSource {
  std::function<Cells()> present;
  const Segment* counted;          ///< In which ghosts are solid too.
  std::vector<Index> body_starts;  ///< Each body's first entry for Cells::add_load(), and one past the last.
};

/// That of the population engine, whose slots are at `data`. `Table` is its PopulationTable. A sparse grid
/// has `partners`, and its layout's list is on the device.
template <class L, class Real, class Table>
CellSource<PopulationCells<Real, L>> population_source(const LevelContext& level, const SlotLayout& layout,
                                                       const Table& table, Real* data,
                                                       const Partners& partners = {}) {
  Device& device = level.device;
  const PopulationCells<Real, L> cells{{{layout, {}, {}},
                                        layout,
                                        PopulationCodec<Real, L>(level.flow),
                                        make_fluid<Real>(level.flow),
                                        device.copy_of(table.segments),
                                        level.saturated},
                                       level.flow.scheme.collision,
                                       device.copy_of(table.body_cells),
                                       device.copy_of(table.body_links)};
  const auto present = [cells, data, partners, &clock = level.clock] {
    auto now = cells;
    now.storage.slots = now.storage.layout.slots(data, clock.time);
    now.storage.listed = ListedLayout{partners, L::kSize}.slots(data, clock.time);
    return now;
  };
  return {present, level.flow.grid.subdomain ? device.copy_of(table.own_segments) : cells.segments,
          table.first_body_cell};
}

/// Of the buffer through which cells pass between a GPU and the host. It holds at least a row.
inline double staging_bytes(const Flow& flow) {
  const double a_cell =
      std::max<double>(sizeof(CellState), flow.scheme.stored_numbers() * double{sizeof(double)});
  return std::max(std::min(0x1p24, stored_cells(flow) * sizeof(CellState)),
                  a_cell * static_cast<double>(flow.grid.cells[0]));
}

}  // namespace eddyline
