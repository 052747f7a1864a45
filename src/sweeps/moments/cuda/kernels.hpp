#pragma once

#include <cuda_runtime_api.h>

#include "boundaries/moment_links.hpp"
#include "device/cuda/device.hpp"
#include "state/codec.hpp"

// What the moment engine asks of its GPU kernels.

namespace eddyline::cuda {

using physics::ViscosityLaw;

/// How a row is stored. A thread holds a "word" of each number of the state: two cells, or one in FP64. A
/// warp's words make a chunk, arranged so that each thread moves 16 bytes at a time and the warp one
/// contiguous block. On a sparse grid a word is always one cell's.
template <class F, int D, int CellsAThread = sizeof(typename F::Stored) == 8 ? 1 : 2>
struct Chunk {
  using Stored = typename F::Stored;
  static constexpr int kCellsAThread = CellsAThread;
  static constexpr int kCells = kWarp * kCellsAThread;
  static constexpr int kSize = Codec<F, D>::kNumbers;
  static constexpr int kLength = kCells * kSize;
  static constexpr int kWordsAGroup = 16 / (kCellsAThread * sizeof(Stored));
  /// The numbers after these do not fill a group.
  static constexpr int kGrouped = kSize / kWordsAGroup * kWordsAGroup;

  /// Counts are stored with the sign bit flipped, which lets one test find any that is out of range.
  static constexpr int kFlip = -32768;

  /// From the start of a row or grid to number k of a cell.
  EDDYLINE_INLINE static Index offset(Index padded, int k) {
    const int thread = static_cast<int>(padded & (kCells - 1)) / kCellsAThread;
    const int word = k >= kGrouped ? k * kWarp + thread
                                   : (k / kWordsAGroup * kWarp + thread) * kWordsAGroup + k % kWordsAGroup;
    return (padded & -kCells) * kSize + word * kCellsAThread + (padded & (kCellsAThread - 1));
  }
};

/// The part of a sweep that one block does (one warp, in 2D).
struct alignas(16) BlockTile {
  int column;  ///< Its number along x.
  int first_row;
  int rows;
  int first_plane;
  int last_plane;  ///< One past it.
  int slab;
  bool has_walls;  ///< Tiles without solid cells, boundary corrections or odd ends run simpler code.
};

/// Keeps the tiles of a compact sweep from overwriting planes that are still to be read. Tiles are taken in
/// order, slab by slab, and one starts only when the slabs that read the old planes in its way are done.
struct SlabDependency {
  int* tiles_done;  ///< For each slab, after the number of tiles taken. Zero at the launch; null with two
                    ///< grids.
  const int* tiles_in_slab;
  int slabs;
  int nearest;   ///< Those slabs are from this many back
  int farthest;  ///< to this many.
  int order;     ///< 1 if slabs are taken upwards, -1 if downwards.
};

/// The 16-bit format, arranged so that reading or writing a number takes one multiply-add.
struct Coding {
  /// From 2 up, a float's last place is 2^-22. So a sum between these has the stored count in its low 16
  /// bits, and any other sum has a bit that kMost lacks.
  static constexpr float kLeast = 2;
  static constexpr float kZero = 2 + 0x1p-7F;
  static constexpr float kMost = 2 + 0xFFFFp-22F;

  physics::FixedPoint<float> fixed;
  physics::Array<float, 3> read_scale;
  physics::Array<float, 3> read_offset;
  physics::Array<float, 3> write_scale;
  std::uint32_t counter_a_plane;  ///< Of the dither.

  /// Stress is read as `one_minus_omega` times itself: at a constant rate, and with no third cumulants in
  /// the same unit, that is all there is to relaxing it.
  static Coding make(const physics::FixedPoint<float>& fixed, const physics::Fluid<float>& fluid, int order,
                     const Layout& layout) {
    const float one_minus_omega =
        order == 2 && fluid.law == ViscosityLaw::constant ? fluid.rate.one_minus_omega : 1;
    Coding coding{fixed, {}, {}, {}, static_cast<std::uint32_t>(layout.whole_pairs.a_plane)};
    for (int i = 0; i < 3; ++i) {
      const double unit = fixed.unit[i] * (i == 2 ? one_minus_omega : 1);
      coding.read_scale[i] = static_cast<float>(unit * 0x1p141);
      coding.read_offset[i] = static_cast<float>(unit * -32768);
      coding.write_scale[i] = fixed.per_unit[i] * 0x1p-22F;
    }
    return coding;
  }
};

template <class F>
struct SweepArguments {
  using Real = typename F::Real;

  const char* from;
  char* to;
  const char* zeros;            ///< A plane of them.
  const char* ghost_planes[2];  ///< The planes just before the grid, and just after.
  Ghost ghosts[3][2];           ///< Along x, rows and planes; lower, then upper.
  bool wraps[3];
  Layout layout;
  Index plane_bytes;

  const BlockTile* tiles;
  int tile_count;
  int first_x;  ///< Where the columns of tiles are counted from. See Columns.
  int shift;    ///< See ChunkStorage.
  SlabDependency dependency;

  const Segment* segments;
  Index segments_a_plane;
  const Real* correction[2];  ///< For each step of the sweep.
  const Real* time_coefficients[2];
  const Index* first_time;  ///< The old state's time is this plus `step`.
  int step;

  physics::Relaxation<Real> rate;
  Coding coding;
  int* saturated;
};

inline constexpr int kWarpsABlock = 16;

/// A block of the 3D sweep has a warp for each row and one for the halo, and they share 65,536 registers.
/// Third cumulants need more than the 128 a thread that 16 warps would leave. In 16 bits, where instructions
/// bound them, they make do by keeping so many of a cell's carried numbers in shared memory.
constexpr int parked_numbers(int stored_bytes, int order) { return order == 3 && stored_bytes == 2 ? 4 : 0; }
constexpr int most_warps(int stored_bytes, int order) {
  return order == 2 || parked_numbers(stored_bytes, order) > 0 ? kWarpsABlock : 12;
}
/// In FP64 the halo's warp has too few registers for the corners of a fifteenth row.
constexpr int most_rows(int stored_bytes, int order) {
  return std::min(most_warps(stored_bytes, order) - 1, stored_bytes == 8 ? 14 : 15);
}

/// What a row of cells sends one way along y.
inline constexpr int kSlotBytes = 9 * kWarp * 8;

/// The shared memory that a block needs.
struct SharedBytes {
  int a_warp;
  int besides;

  [[nodiscard]] constexpr int bytes(int warps) const { return warps * a_warp + besides; }
  [[nodiscard]] constexpr int warps_within(int limit) const { return (limit - besides) / a_warp; }
};

/// Of the 3D sweep.
constexpr SharedBytes sweep_shared(int stored_bytes, int order) {
  return {2 * kSlotBytes + 4 * 80 + parked_numbers(stored_bytes, order) * kWarp * 8, 0};
}

template <class F>
void launch_sweep_2d(const SweepArguments<F>& arguments, physics::ViscosityLaw law, cudaStream_t stream);
template <class F>
void launch_sweep_3d(const SweepArguments<F>& arguments, int rows, physics::ViscosityLaw law,
                     cudaStream_t stream);

/// A block of the sweep that takes two steps at once. It recomputes a margin of two cells all round its tile.
struct DoubleSweep {
  static constexpr int kMargin = 2;
  static constexpr int kWidth = 2 * kWarp - 2 * kMargin;
  static constexpr int kExtraWarps = 2;  ///< Besides one for each row.

  /// A cell carries 30 numbers from plane to plane, and keeps so many of them in shared memory. With one
  /// more, 16 warps would not fit the 99 KiB of a GeForce.
  static constexpr int kParked = 6;
  static constexpr int kParkedBytes = kParked * kWarp * 8;

  /// Besides its warps' slots a block has one for each ring, and 32 bytes of constants. The margin parks
  /// nothing.
  static constexpr SharedBytes kShared{2 * kSlotBytes + kParkedBytes, 2 * (kSlotBytes - kParkedBytes) + 32};

  /// For FP32 or 16 bits, and 9 numbers. launch_shape.cpp says what else it needs.
  template <class F>
  static void launch(const SweepArguments<F>& arguments, int rows, physics::ViscosityLaw law,
                     cudaStream_t stream);

  /// Finds both steps' boundary corrections: the second from the boundary cells' states after the first,
  /// which it puts in `middle`.
  template <class F>
  static void find_corrections(const SweepArguments<F>& arguments, const BoundaryView<float, 3, 2>& boundary,
                               Index entries, const Codec<F, 3>& codec, const physics::Fluid<float>& fluid,
                               float* middle, const std::array<float*, 2>& corrections, cudaStream_t stream);
};

}  // namespace eddyline::cuda
