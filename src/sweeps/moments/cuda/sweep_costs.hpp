#pragma once

#include "device/cuda/limits.hpp"
#include "sweeps/moments/cuda/tile_map.hpp"

namespace eddyline::cuda {

/// A division of the swept cells into equal tiles.
struct Cut {
  Index row_parts = 1;
  Index depth = 1;
};

/// How long a card takes over one kind of sweep of a flow, and so which tiles suit it.
class SweepCosts {
 public:
  SweepCosts(const Flow& flow, int steps, bool compact, const CardLimits& card);

  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] int width() const { return kernel_.width; }

  /// Of a tile, within the card's shared memory and the flow's tuning. It may be zero or less.
  [[nodiscard]] int most_rows() const;

  /// The cut that should take least time. It follows from the card's multiprocessors and shared memory
  /// alone, and from no clock. There must be room for a row.
  [[nodiscard]] Cut best_cut() const;
  /// The one with the largest tiles.
  [[nodiscard]] Cut coarsest_cut() const;

  /// For one step of a flow without walls.
  [[nodiscard]] double seconds(const Cut& cut) const;

  /// Whether a multiprocessor runs only one tile of so many rows at a time.
  [[nodiscard]] bool fills_processor(int rows) const { return blocks_at_once(rows) == 1; }
  [[nodiscard]] ZRangeCosts range_costs() const;
  /// For tiles that each fill a multiprocessor, in a unit that is the same for all lists.
  [[nodiscard]] double finishing_time(const std::vector<BlockTile>& tiles, int rows) const;

 private:
  /// What a kernel asks of a multiprocessor.
  struct Kernel {
    int width;
    int most_rows;
    int extra_warps;
    SharedBytes shared;
    /// Neighbouring blocks share cells through the cache, and drift apart if they march for long.
    int deepest;
    double clocks_a_row;  ///< That a scheduler with 32 lanes of FP32 takes over one row of one plane.
    double wall_factor;   ///< How much longer a tile with walls takes.
  };

  static Kernel kernel_for(const Scheme& scheme, int steps);

  [[nodiscard]] Index blocks_at_once(Index rows) const;
  [[nodiscard]] Index most_depth() const;
  [[nodiscard]] double rows_in_turn(const Cut& cut) const;

  const Flow& flow_;
  int steps_;
  bool compact_;
  CardLimits card_;
  Kernel kernel_;
  Box swept_;
  Index columns_;
};

}  // namespace eddyline::cuda
