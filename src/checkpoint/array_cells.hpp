#pragma once

#include <algorithm>
#include <vector>

#include "grid/solid_mask.hpp"
#include "parallel/partition.hpp"

namespace eddyline {

/// Which cells of a grid a checkpoint's array holds. They are in the grid's order.
class ArrayCells {
 public:
  /// All of them.
  explicit ArrayCells(const Index3& cells);
  /// The fluid of all ranks, which must call it together.
  ArrayCells(const Partition& partition, const SolidMask& solid);
  /// From what runs() gave. Throws DamagedCheckpoint.
  ArrayCells(const Index3& cells, const std::vector<double>& runs);

  /// The index of the first cell of each unbroken run, and then its length.
  [[nodiscard]] std::vector<double> runs() const;
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] Index count() const { return runs_.back().place; }

  /// Slabs, in order, that hold all of them in a box.
  [[nodiscard]] std::vector<Box> slabs_in(const Box& box, Index max_cells) const;

  /// Calls visit(first x, its place in the array, count) for the runs in a row from `start` up to `end_x`.
  template <class Visit>
  void for_each_run(const Index3& start, Index end_x, const Visit& visit) const {
    const Index first = grid_.index(start);
    const Index end = first + end_x - start[0];
    auto run = std::ranges::upper_bound(runs_, first, {}, &Run::first);
    for (run -= run != runs_.begin() ? 1 : 0; run->first < end; ++run) {
      const Index from = std::max(run->first, first);
      const Index to = std::min(run->first + run[1].place - run->place, end);
      if (from < to) visit(start[0] + from - first, run->place + from - run->first, to - from);
    }
  }

 private:
  /// It ends where the next one's places begin.
  struct Run {
    Index first;
    Index place;
  };

  /// Runs must come in order, and then finish().
  void add(Index first, Index length);
  void finish() { runs_.back().first = grid_.size(); }

  Grid grid_;
  std::vector<Run> runs_{{0, 0}};  ///< The last is empty, and past the grid.
};

}  // namespace eddyline
