// The D3Q27 sweep. A block marches a tile along z, one warp a row. Streaming goes along y through shared
// memory, along x by shuffles and along z in registers, with one barrier a plane.
//
// With y first, a halo cell needs only its collision and one split. That makes the whole halo of a tile about
// one row's work, so a sixteenth warp does it and all four of a multiprocessor's schedulers are evenly
// loaded.

#include "sweeps/moments/cuda/block.cuh"
#include "sweeps/moments/cuda/finisher.cuh"
#include "sweeps/moments/cuda/sweep_kernels.hpp"

namespace eddyline::cuda {
namespace {

constexpr int kLines = physics::kLines<3>;

/// Where `wanted`, replaces the numbers by those at an address in shared memory. Written out, as the compiler
/// would load them one by one.
EDDYLINE_DEVICE void replace_if(bool wanted, float (&v)[kLines], const char* from) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %10, 0;"
      "@p ld.shared.v4.f32 {%0, %1, %2, %3}, [%9];"
      "@p ld.shared.v4.f32 {%4, %5, %6, %7}, [%9 + 16];"
      "@p ld.shared.f32 %8, [%9 + 32]; }"
      : "+f"(v[0]), "+f"(v[1]), "+f"(v[2]), "+f"(v[3]), "+f"(v[4]), "+f"(v[5]), "+f"(v[6]), "+f"(v[7]),
        "+f"(v[8])
      : "r"(static_cast<unsigned>(__cvta_generic_to_shared(from))), "r"(int{wanted}));
}
EDDYLINE_DEVICE void replace_if(bool wanted, double (&v)[kLines], const char* from) {
#pragma unroll
  for (int line = 0; line < kLines; ++line) {
    if (wanted) v[line] = reinterpret_cast<const double*>(from)[line];
  }
}

template <class F, ViscosityLaw Law>
struct TileSweep {
  using Real = typename F::Real;
  using Own = Cells<F, 3, Law>;
  static constexpr int kCount = Own::kCount;
  using Parts = RowParts<Real, kCount>;
  using Moments = physics::Moments<Real, 3>;

  static constexpr int kStoredBytes = sizeof(typename F::Stored);
  static constexpr int kParked = parked_numbers(kStoredBytes, F::kOrder);

  // Between a row's slots lies what the halo sends it from the left and the right. There are two of each, for
  // alternate planes, so that none is written while it is read. Its parked numbers follow.
  static constexpr int kSideBytes = 80;
  using Slots = RowSlots<4 * kSideBytes + kParked * kWarp * sizeof(Word<Real, kCount>)>;
  static_assert(Slots::kBytesARow == sweep_shared(kStoredBytes, F::kOrder).a_warp);

  const SweepArguments<F>& a;
  const BlockTile tile;
  const int lane;

  EDDYLINE_DEVICE int first_x() const { return a.first_x + tile.column * Own::Shape::kCells; }
  EDDYLINE_DEVICE int last_x() const {
    return min(first_x() + Own::Shape::kCells, static_cast<int>(a.layout.nx)) - 1;
  }
  EDDYLINE_DEVICE Ghost row_at(int row) const {
    return layer_at(tile.first_row + row, a.layout.rows, a.ghosts[1]);
  }

  /// The halo's rows have one slot each, before the first row's and after the last's.
  EDDYLINE_DEVICE static Slots slots(int row) {
    return {shared_memory() + kSlotBytes + row * Slots::kBytesARow};
  }

  /// The slots that a row writes in planes of this parity, and reads in the others.
  EDDYLINE_DEVICE static char* lower(int row, int parity) {
    return parity == 0 ? slots(row).lower() : slots(row).below();
  }
  EDDYLINE_DEVICE static char* upper(int row, int parity) {
    return parity == 0 ? slots(row).upper() : slots(row).above();
  }
  EDDYLINE_DEVICE static char* from_side(int row, int parity, int side) {
    return slots(row).own() + (2 * parity + side) * kSideBytes;
  }

  template <bool Walls>
  EDDYLINE_DEVICE void sweep_row(int row) const {
    const int x = first_x() + lane * kCount;
    typename Own::RowReader own(a, tile.first_row + row, x);
    Finisher<F, 3, Walls> finisher(a, tile, tile.first_row + row, lane);
    Planes<F> planes(a, tile);
    const bool is_last = x <= last_x() && x + kCount > last_x();
    const bool is_single = x == last_x();
    const unsigned own_line = Own::cache_line(a, tile.first_row + row, tile.column, lane);

    own.fetch(planes.ahead());
    // With third cumulants a second copy of the loop costs more than it saves.
    planes.template for_each<F::kOrder == 2>(a, [&](int parity) {
      finisher.look_ahead(a, planes);
      Parts parts;
#pragma unroll
      for (int cell = 0; cell < kCount; ++cell) parts.split(cell, Own::collide(a, own.state(a, cell)));
      parts.store(lower(row, parity), upper(row, parity), lane);
      if (kParked == 0) own.fetch(planes.ahead());
      // Hides latency in 16 bits. Wider formats are bound by bandwidth, and lose by this.
      if (F::kFixed && planes.is_own()) prefetch_to_l2(planes.ahead() + a.plane_bytes + own_line);
      barrier(tile.rows + 1);

      parts.load(lower(row, 1 - parity), upper(row, 1 - parity), lane);
      Moments m[kCount];
      parts.merge(m);
      stream_along_x<Walls>(m, row, parity, is_last, is_single);
      finisher.template take<kParked>(planes, m, slots(row).own() + 4 * kSideBytes);
      if (kParked > 0) own.fetch(planes.ahead());  // Until now there were no registers to load it into.
      finisher.finish(a, planes, m, own.at);
    });
  }

  /// `is_single` marks a lane whose second cell is padding.
  template <bool Walls>
  EDDYLINE_DEVICE void stream_along_x(Moments (&m)[kCount], int row, int parity, bool is_last,
                                      bool is_single) const {
    physics::Array<physics::Parts<Real>, kCount> parts[kLines];
    Real from_left[kLines];
    Real from_right[kLines];
    Real from_second[kLines];
#pragma unroll
    for (int line = 0; line < kLines; ++line) {
      parts[line] = split_along_x(m, line);
      from_left[line] = __shfl_up_sync(~0U, parts[line][kCount - 1].up, 1);
      from_right[line] = __shfl_down_sync(~0U, parts[line][0].down, 1);
      from_second[line] = parts[line][kCount - 1].down;
    }
    replace_if(lane == 0, from_left, from_side(row, parity, 0));
    replace_if(is_last, from_right, from_side(row, parity, 1));
    if (Walls && kCount == 2) replace_if(is_single, from_second, from_side(row, parity, 1));
#pragma unroll
    for (int line = 0; line < kLines; ++line) {
      parts[line][kCount - 1].down = from_second[line];
      merge_along_x(m, line, parts[line], from_left[line], from_right[line]);
    }
  }

  /// Sends a halo row's parts up into the tile, or down, and fetches its next plane.
  template <bool Up>
  EDDYLINE_DEVICE void send_inward(typename Own::RowReader& reader, Real sign, const char* next,
                                   char* to) const {
    Parts parts;
#pragma unroll
    for (int cell = 0; cell < kCount; ++cell) parts.split(cell, Own::collide(a, reader.state(a, cell)), sign);
    reader.fetch_or_zero(a, next);
    (Up ? parts.up : parts.down).store(to, Parts::Lines::offsets(0, lane));
    __syncwarp();  // Keeps the compiler from putting off these loads until all collisions are done.
  }

  /// All lanes serve the rows below and above the tile. Then each half of the warp serves the column on one
  /// side, from the row below upwards; the top corner of 15 rows is one cell too many for it, and takes a
  /// turn of its own.
  EDDYLINE_DEVICE void sweep_halo() const {
    constexpr int kHalf = kWarp / 2;
    constexpr bool kMayBeFull = most_rows(kStoredBytes, F::kOrder) == kHalf - 1;
    const bool is_full = kMayBeFull && tile.rows == kHalf - 1;
    const int side = lane / kHalf;
    const int row = lane % kHalf - 1;
    const Ghost below = row_at(-1);
    const Ghost above = row_at(tile.rows);
    const Ghost beside = layer_at(side == 0 ? first_x() - 1 : last_x() + 1, a.layout.nx, a.ghosts[0]);
    const Ghost level = row <= tile.rows ? row_at(row) : Ghost{};
    const Real inward_sign = side == 0 ? beside.sign : -beside.sign;
    typename Own::RowReader bottom(a, below.from, first_x() + lane * kCount);
    typename Own::RowReader top(a, above.from, first_x() + lane * kCount);
    typename Own::CellReader column(a, beside.from, level.from);
    typename Own::CellReader corner(a, beside.from, is_full ? above.from : -1);
    Planes<F> planes(a, tile);

    bottom.fetch_or_zero(a, planes.ahead());
    top.fetch_or_zero(a, planes.ahead());
    column.fetch_or_zero(a, planes.ahead());
    if (kMayBeFull) corner.fetch_or_zero(a, planes.ahead());
    planes.template for_each<false>(a, [&](int parity) {
      send_inward<true>(bottom, below.sign, planes.ahead(), upper(-1, parity));
      send_inward<false>(top, above.sign, planes.ahead(), lower(tile.rows, parity));

      Moments m = Own::collide(a, column.state(a));
      column.fetch_or_zero(a, planes.ahead());
      physics::Parts<Real> parts[kLines];
#pragma unroll
      for (int line = 0; line < kLines; ++line) {
        parts[line] = physics::split<1>(m, line, Real(level.sign));
        parts[line].up = __shfl_up_sync(~0U, parts[line].up, 1);
        parts[line].down = __shfl_down_sync(~0U, parts[line].down, 1);
      }
      if (is_full) {
        const Moments last = Own::collide(a, corner.state(a));
#pragma unroll
        for (int line = 0; line < kLines; ++line) {
          if (row == kHalf - 2) parts[line].down = physics::split<1>(last, line, Real(above.sign)).down;
        }
      }
      // Inside the branch, the compiler would wait for these loads in order to move them.
      if (kMayBeFull) corner.fetch_or_zero(a, planes.ahead());
#pragma unroll
      for (int line = 0; line < kLines; ++line) physics::merge<1>(m, line, parts[line]);
      if (row >= 0 && row < tile.rows) {
        auto* edge = static_cast<Real*>(__builtin_assume_aligned(from_side(row, parity, side), 16));
#pragma unroll
        for (int line = 0; line < kLines; ++line) edge[line] = physics::split<0>(m, line, inward_sign).up;
      }
      barrier(tile.rows + 1);
    });
    if (lane == 0) leave(a.dependency, tile);
  }
};

template <class F, ViscosityLaw Law>
__global__ void __launch_bounds__(most_warps(sizeof(typename F::Stored), F::kOrder) * kWarp, 1)
    sweep_3d(const __grid_constant__ SweepArguments<F> a) {
  const TileSweep<F, Law> sweep{a, take_tile(a), static_cast<int>(threadIdx.x)};
  const int row = warp_number();
  if (row == sweep.tile.rows) return sweep.sweep_halo();
  if (row < sweep.tile.rows)
    sweep.tile.has_walls ? sweep.template sweep_row<true>(row) : sweep.template sweep_row<false>(row);
}

}  // namespace

template <class F>
void launch_sweep_3d(const SweepArguments<F>& arguments, int rows, ViscosityLaw law, cudaStream_t stream) {
  launch_blocks(law == ViscosityLaw::constant      ? sweep_3d<F, ViscosityLaw::constant>
                : law == ViscosityLaw::smagorinsky ? sweep_3d<F, ViscosityLaw::smagorinsky>
                                                   : sweep_3d<F, ViscosityLaw::flow_curve>,
                arguments, rows + 1, sweep_shared(sizeof(typename F::Stored), F::kOrder).bytes(rows + 1),
                stream);
}

const void* sweep_3d_kernel(const Scheme& scheme) {
  return with_format(scheme, [&]<class F, int D>() {
    return reinterpret_cast<const void*>(&sweep_3d<F, ViscosityLaw::constant>);
  });
}

template void launch_sweep_3d(const SweepArguments<Fp32<2>>&, int, ViscosityLaw, cudaStream_t);
template void launch_sweep_3d(const SweepArguments<Fp64<2>>&, int, ViscosityLaw, cudaStream_t);
template void launch_sweep_3d(const SweepArguments<Fixed16<2>>&, int, ViscosityLaw, cudaStream_t);
template void launch_sweep_3d(const SweepArguments<Fp32<3>>&, int, ViscosityLaw, cudaStream_t);
template void launch_sweep_3d(const SweepArguments<Fp64<3>>&, int, ViscosityLaw, cudaStream_t);
template void launch_sweep_3d(const SweepArguments<Fixed16<3>>&, int, ViscosityLaw, cudaStream_t);

}  // namespace eddyline::cuda
