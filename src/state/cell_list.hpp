#pragma once

#include <cstdint>
#include <vector>

#include "grid/solid_mask.hpp"
#include "physics/arithmetic.hpp"

// A sparse grid stores its fluid cells in the grid's order. A cell's "place" is its position in that list.
// Place 0 stands for every solid cell.

namespace eddyline {

/// Fluid cells side by side in a row. It ends where the next run's places begin.
struct ListedRun {
  std::uint32_t x;
  std::uint32_t row;
  std::uint32_t place;
};

/// Leads from a cell to its place, and back. It is empty for a dense grid.
struct CellList {
  /// Places come in groups of this many, which is a multiple of any device's vectors.
  static constexpr Index kGroup = 64;

  const ListedRun* runs = nullptr;
  const std::uint32_t* first_run_of_row = nullptr;  ///< And one past the last.
  const std::uint32_t* run_of_group = nullptr;      ///< That of its first cell.
  Index end = 0;                                    ///< One past the last cell's place.

  [[nodiscard]] EDDYLINE_INLINE Index size() const { return padded_to(end, kGroup); }

  /// The place of the first fluid cell at or after a position.
  [[nodiscard]] EDDYLINE_INLINE Index first_from(Index x, Index row) const {
    const ListedRun* run = first_ending_after(x, row);
    return run->row == row && run->x < x ? run->place + (x - run->x) : run->place;
  }

  [[nodiscard]] EDDYLINE_INLINE Index place_of(Index x, Index row) const {
    const ListedRun* run = first_ending_after(x, row);
    return run->row == row && run->x <= x ? run->place + (x - run->x) : 0;
  }

  /// A run that begins with the cell at a place.
  [[nodiscard]] EDDYLINE_INLINE ListedRun cell_at(Index place) const {
    const ListedRun* run = runs + run_of_group[place / kGroup];
    while (run[1].place <= place) ++run;
    const auto own = static_cast<std::uint32_t>(place);
    return {run->x + (own - run->place), run->row, own};
  }

  /// Calls visit(x, place, count) for the runs in a part of a row.
  template <class Visit>
  void for_each_run(Index row, Index begin, Index end_x, const Visit& visit) const {
    for (const ListedRun* run = first_ending_after(begin, row); run->row == row && run->x < end_x; ++run) {
      const Index x = std::max<Index>(run->x, begin);
      visit(x, run->place + (x - run->x), std::min<Index>(run->x + (run[1].place - run->place), end_x) - x);
    }
  }

 private:
  [[nodiscard]] EDDYLINE_INLINE const ListedRun* first_ending_after(Index x, Index row) const {
    std::uint32_t low = first_run_of_row[row];
    for (std::uint32_t high = first_run_of_row[row + 1]; low < high;) {
      const std::uint32_t middle = low + (high - low) / 2;
      if (runs[middle].x + (runs[middle + 1].place - runs[middle].place) > x) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return runs + low;
  }
};

/// The arrays behind a CellList.
class FluidCells {
 public:
  /// Those within a box. Throws MachineError if they are too many for 32-bit places.
  FluidCells(const Grid& grid, const SolidMask& solid, const Box& within);

  [[nodiscard]] CellList on_host() const {
    return {runs_.data(), first_run_of_row_.data(), run_of_group_.data(), runs_.back().place};
  }
  template <class Device>
  [[nodiscard]] CellList copied_to(Device& device) const {
    return {device.copy_of(runs_), device.copy_of(first_run_of_row_), device.copy_of(run_of_group_),
            runs_.back().place};
  }

 private:
  std::vector<ListedRun> runs_;  ///< The last is empty, and in no row of the grid.
  std::vector<std::uint32_t> first_run_of_row_;
  std::vector<std::uint32_t> run_of_group_;
};

}  // namespace eddyline
