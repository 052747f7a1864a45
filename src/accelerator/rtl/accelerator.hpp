#pragma once

#include <bitset>
#include <map>
#include <span>
#include <vector>

#include "accelerator/rtl/arithmetic.hpp"
#include "accelerator/rtl/bus.hpp"
#include "accelerator/rtl/measure.hpp"

namespace eddyline::hardware {

/// What the hardware knows of a cell's boundaries.
class CellFlags {
 public:
  /// A diagonal link may choose among this many gains from sliding walls, numbered from 1.
  static constexpr int kGains = 3;

  static CellFlags solid();
  void cut(int link, int gain = 0);

  [[nodiscard]] bool is_solid() const { return bits_[kRestDirection]; }
  [[nodiscard]] Beat beat() const;

 private:
  std::bitset<kFlagBits> bits_;
};

/// The driver of simulated chips that hold their grid. Arrays of cells are in the order of the whole grid.
class Accelerator {
 public:
  /// A chip's grid is the design's array times `tile`, which may be smaller than the design's. The chips lie
  /// along x.
  Accelerator(const Design& design, const Index3& tile, const Board& board = {});

  void set_fluid(const FluidSettings& fluid);
  /// What is added to a population that bounces back, where it left along a link that chooses this gain.
  void set_gain(int link, int gain, double value);

  /// Design::state_words() numbers for each cell.
  void load(std::span<const double> state, std::span<const CellFlags> flags);
  std::vector<double> dump();

  /// Density - 1 and velocity. That of the one-pass PE is the state's, which has had the whole body force.
  std::vector<double> observe();

  /// Returns once the last step has begun, so that the hardware need not pause between two calls.
  void run(Index steps);

  /// From now on, it sends what observe() would before each step that follows a multiple of so many.
  void drain_every(Index steps);
  std::vector<std::vector<double>> take_drained();

  Counters counters();
  Bus& bus() { return bus_; }

 private:
  void set(int setting, std::uint64_t word);
  /// So many polls without a change are a hang.
  [[nodiscard]] Index patience() const { return 1000 * (cells() + 100); }
  void wait_for_zero(Register address);
  void finish();
  /// Of a chip.
  [[nodiscard]] Index cells() const { return design_.pes() * Box{{}, tile_}.size(); }
  [[nodiscard]] Index grid_index_of(Index chip, Index streamed, Index steps) const;
  std::vector<double> take_packet(int words, Index steps);

  Design design_;
  Index3 tile_;
  Bus bus_;
  std::map<int, std::uint64_t> settings_;
  Index steps_ = 0;  ///< Since the grid was loaded.
  Index drain_every_ = 0;
  Index next_drained_ = 0;
  std::vector<std::vector<double>> drained_;
};

}  // namespace eddyline::hardware
