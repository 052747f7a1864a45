#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "flow/flow.hpp"

// One configuration of the accelerator in hardware/. docs/accelerator.md describes it.

namespace eddyline::hardware {

/// The published PE keeps 27 populations and runs BGK. The others keep 9 moments and run the cumulant scheme,
/// the last with its grid in DRAM.
enum class PeKind : std::uint8_t { two_pass, one_pass, streaming };
inline constexpr std::array<std::string_view, 3> kPeNames{"two-pass", "one-pass", "streaming"};
constexpr std::string_view name_of(PeKind kind) { return kPeNames[static_cast<int>(kind)]; }

/// Those of hardware/fp in either precision, or the deeper ones of hardware/fpga, which give the same bits.
enum class OperatorSet : std::uint8_t { fp32, fp64, fpga32 };

constexpr int width_of(OperatorSet set) { return set == OperatorSet::fp64 ? 64 : 32; }

// As in hardware/fixed/fixed_pkg.sv, for a width of floating point.
constexpr int stored_bits(int width) { return width == 32 ? 37 : 61; }
constexpr int factor_bits(int width) { return width == 32 ? 27 : 55; }
inline constexpr int kGuardBits = 3;
constexpr int inner_bits(int width) { return stored_bits(width) + kGuardBits; }

/// A streaming design has its memory channels along z in `array`. Its `tile` is the longest row, the most
/// rows that a tile gives, and the planes of a channel.
struct Design {
  PeKind kind = PeKind::two_pass;
  Precision precision = Precision::fp32;
  Index3 array{1, 1, 1};    ///< PEs along each axis.
  Index3 tile{16, 16, 16};  ///< The most cells that a PE holds along each axis.
  int fold = 1;             ///< The cycles that the arithmetic takes for each cell.
  bool is_for_fpga = false;
  Index link_depth = 0;  ///< The flits that a link's receiver has room for; zero for a chip without links.

  // Of a streaming design.
  int cascade = 1;  ///< The PEs behind one another in a channel, and so the steps of a pass.
  bool has_smagorinsky = false;
  bool has_body_force = false;

  [[nodiscard]] bool streams() const { return kind == PeKind::streaming; }
  [[nodiscard]] int width() const { return precision == Precision::fp64 ? 64 : 32; }
  [[nodiscard]] int population_bits() const {
    return kind == PeKind::two_pass ? width() : stored_bits(width());
  }
  [[nodiscard]] OperatorSet operators() const {
    return width() == 64 ? OperatorSet::fp64 : is_for_fpga ? OperatorSet::fpga32 : OperatorSet::fp32;
  }
  [[nodiscard]] int state_words() const { return kind == PeKind::two_pass ? 27 : 9; }
  [[nodiscard]] Index pes() const { return array[0] * array[1] * array[2] * cascade; }
  [[nodiscard]] Index tile_cells() const { return tile[0] * tile[1] * tile[2]; }

  [[nodiscard]] Index channels() const { return array[2]; }
  /// The rows and the planes that a pass reads beyond those that it gives.
  [[nodiscard]] Index halo() const { return Index{2} * cascade; }
  [[nodiscard]] int beat_bytes() const { return 2 * width(); }
  /// What a link carries at once: a beat, or what leaves a cell of a two-pass PE through a face.
  [[nodiscard]] int flit_bits() const { return streams() ? 8 * beat_bytes() : 9 * (width() + 1); }
};

/// On the chip, a cell has one for each link, and two more for each diagonal.
inline constexpr int kFlagBits = 67;

// As in hardware/streaming/stream_pkg.sv.
inline constexpr int kStreamFlagBits = 87;
inline constexpr int kCellClasses = 1024;
inline constexpr int kSummedBodies = 15;
inline constexpr int kLongestBurst = 32;
inline constexpr int kPortQueueDepth = 512;

/// Four cells take three beats.
constexpr Index beats_of_row(Index cells) { return cells - cells / 4; }

inline constexpr int kMostFold = 32;
inline constexpr Index kMostPesAlongAxis = 16;
inline constexpr Index kMostChannels = 64;
inline constexpr int kDeepestCascade = 32;
inline constexpr Index kLongestTileSide = 4096;
inline constexpr Index kMostTileCells = Index{1} << 24;
inline constexpr Index kDeepestLink = Index{1} << 16;

/// The first that is no less than `least`, nor than 2.
Index power_of_two_from(Index least);

/// Why no such hardware can be built, with the fix; nothing if it can.
std::optional<std::string> find_fault(const Design& design);

/// Such as "2x2x2 two-pass PEs in fp64, tile 16x16x16, fold 1".
std::string describe(const Design& design);

/// By how many cells a one-pass PE's writes trail its reads, its pipeline apart.
constexpr Index streaming_lag(const Index3& tile) { return 2 * (tile[0] * tile[1] + tile[0] + 1); }

/// Equal instances of hardware/common/ram.sv.
struct Memories {
  std::string name;
  int count = 0;
  Index depth = 0;
  int width = 0;
};

/// Those of one PE, less those that depend on its arithmetic.
std::vector<Memories> memories_of_pe(const Design& design);

/// Those of a chip that belong to no PE: at the channels' ports, and at the links.
std::vector<Memories> shared_memories(const Design& design);

/// What a streaming chip's two copies of a grid with so many rows take. Other chips keep none in DRAM.
Index dram_bytes(const Design& design, Index rows);

/// Behind a streaming PE.
Index queue_depth(const Design& design, int latency);

}  // namespace eddyline::hardware
