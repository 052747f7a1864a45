#include "state/cell_list.hpp"

#include <fmt/format.h>

#include <limits>

#include "eddyline/error.hpp"

namespace eddyline {

FluidCells::FluidCells(const Grid& grid, const SolidMask& solid, const Box& within) {
  const auto narrow = [](Index count) {
    constexpr Index kMost = std::numeric_limits<std::uint32_t>::max() - CellList::kGroup;
    if (count <= kMost) return static_cast<std::uint32_t>(count);
    throw MachineError(fmt::format(
        "a sparse grid holds at most {} fluid cells, or rows, on each rank; use larger cells or more ranks",
        kMost));
  };
  const Index ny = grid.cells[1];
  const std::uint32_t rows = narrow(ny * grid.cells[2]);
  Index place = 1;
  first_run_of_row_.reserve(rows + 1);
  run_of_group_.push_back(0);
  for (std::uint32_t row = 0; row < rows; ++row) {
    first_run_of_row_.push_back(narrow(std::ssize(runs_)));
    if (!within.contains({within.begin[0], row % ny, row / ny})) continue;
    solid.for_each_fluid_run(row % ny, row / ny, within.begin[0], within.end[0], [&](Index first, Index end) {
      runs_.push_back({narrow(first), row, narrow(place)});
      place += end - first;
      run_of_group_.resize(divide_up(place, CellList::kGroup), narrow(std::ssize(runs_) - 1));
    });
  }
  first_run_of_row_.push_back(narrow(std::ssize(runs_)));
  runs_.push_back({0, rows, narrow(place)});
}

}  // namespace eddyline
