#pragma once

#include "sweeps/moments/cuda/rounding.cuh"

namespace eddyline::cuda {

/// Streams a lane's cells along the last axis, adds their boundary corrections and stores them, by planes.
template <class F, int D, bool Walls>
class Finisher {
  using Real = typename F::Real;
  using Own = Cells<F, D, ViscosityLaw::constant>;
  using State = typename Own::State;
  using Correction = physics::BoundaryCorrection<Real, D, F::kOrder>;
  static constexpr int kCount = Own::kCount;

 public:
  EDDYLINE_DEVICE Finisher(const SweepArguments<F>& a, const BlockTile& tile, int row, int lane)
      : force_increment_{a.time_coefficients[0][0], a.time_coefficients[0][1], a.time_coefficients[0][2]},
        to_(a.to + (tile.first_plane - 2) * a.plane_bytes) {
    const int x = a.first_x + tile.column * Own::Shape::kCells + lane * kCount;
    const Index grid_row = tile.first_plane * a.layout.rows + row;
    is_inside_ = x < static_cast<int>(a.layout.nx);
    if (Walls) {
      next_segment_ =
          a.segments + (grid_row * a.layout.pitch + min(Index{x}, a.layout.pitch - 1)) / Segment::kCells;
      shift_ = kept(x % Segment::kCells);
    }
    if (F::kFixed)
      counter_ = dither_counter(*a.first_time + a.step + 1, a.layout, row, tile.first_plane) + x / 2;
  }

  /// Called as each plane is begun. It prefetches, so that no warp keeps its block waiting for a correction.
  EDDYLINE_DEVICE void look_ahead(const SweepArguments<F>& a, const Planes<F>& planes) {
    if constexpr (Walls) {
      marks_ = ahead_.x >> shift_ & ((1U << kCount) - 1) * 0x10001U;
      if ((marks_ & 0xFFFFU) != 0) {
        entry_ = ahead_.y + __popc(ahead_.x & ((1U << shift_) - 1));
        prefetch_to_l1(correction(a, 0));
        prefetch_to_l1(correction(a, kCount) - 1);
      }
      if (planes.is_own()) {
        ahead_ = __ldg(reinterpret_cast<const uint2*>(next_segment_));
        next_segment_ += a.segments_a_plane;
      }
    }
  }

  /// Takes the current plane, and leaves the one before it in its place. See push_parked().
  template <int Parked = 0>
  EDDYLINE_DEVICE void take(const Planes<F>& planes, physics::Moments<Real, D> (&m)[kCount],
                            char* room = nullptr) {
    push_parked<Parked>(march_, m, planes.sign(), room);
  }

  /// Stores what take() left, if that plane is the tile's own.
  EDDYLINE_DEVICE void finish(const SweepArguments<F>& a, const Planes<F>& planes,
                              physics::Moments<Real, D> (&m)[kCount], typename Own::Words::Offsets at) {
    if (planes.follows_own() && is_inside_) {
      if (Walls && (marks_ & 0xFFFFU) != 0) {
#pragma unroll
        for (int cell = 0; cell < kCount; ++cell) {
          if ((marks_ >> cell & 1U) == 0) continue;
          physics::add_correction<D>(
              m[cell], *reinterpret_cast<const Correction*>(correction(a, cell == 0 ? 0 : marks_ & 1U)));
        }
      }
      State s[kCount];
#pragma unroll
      for (int cell = 0; cell < kCount; ++cell)
        s[cell] = physics::to_state<D, F::kOrder, F::kFixed>(m[cell], force_increment_);
      write(a, s, at);
    }
    to_ += a.plane_bytes;
  }

 private:
  EDDYLINE_DEVICE const Real* correction(const SweepArguments<F>& a, unsigned later) const {
    return a.correction[0] + Index{entry_ + later} * physics::kCorrectionSize<D, F::kOrder>;
  }

  /// Rare cases get a copy of the stores, so that the common one need not share registers with them.
  EDDYLINE_DEVICE void write(const SweepArguments<F>& a, State (&s)[kCount],
                             typename Own::Words::Offsets at) {
    const unsigned solid = Walls ? marks_ >> 16 : 0;
    bool is_rare = solid != 0;
    if constexpr (F::kFixed) {
      is_rare |= !round_to_counts<D>(a.coding, counter_, s);
      counter_ += a.coding.counter_a_plane;
    }
    if (!is_rare) return packed<F, D>(s).store(to_, at);
    if (!clear_and_clamp<F>(s, solid)) *a.saturated = 1;
    packed<F, D>(s).store(to_, at);
    keep_apart();
  }

  physics::March<Real, D, F::kOrder> march_[kCount] = {};
  physics::Array<Real, 3> force_increment_;
  char* to_;  ///< The plane before the current one.
  bool is_inside_;
  std::uint32_t counter_ = 0;
  const Segment* next_segment_ = nullptr;
  uint2 ahead_ = {};
  unsigned shift_ = 0;
  unsigned marks_ =
      0;  ///< The lane's bits of its segment: boundary cells from bit 0, solid cells from bit 16.
  unsigned entry_ = 0;
};

}  // namespace eddyline::cuda
