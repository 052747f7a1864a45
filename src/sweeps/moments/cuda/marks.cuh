#pragma once

#include "sweeps/moments/cuda/sweep_parts.cuh"

namespace eddyline::cuda {

/// What a lane's two cells get besides streaming in one plane of the double sweep, in a single register.
struct Marks {
  using Correction = physics::BoundaryCorrection<float, 3, 2>;

  unsigned bits = 0;  ///< Boundary cells from bit 0, solid cells from bit 2, and then the first one's entry.

  /// `shift` is the first cell's place in its Segment.
  EDDYLINE_DEVICE static Marks of(uint2 segment, unsigned shift) {
    const unsigned entry = segment.y + __popc(segment.x & ((1U << shift) - 1));
    return {(segment.x >> shift & 3U) | (segment.x >> (14 + shift) & 12U) | entry << 4};
  }

  /// A bit for each cell.
  EDDYLINE_DEVICE unsigned solid() const { return bits >> 2 & 3U; }

  EDDYLINE_DEVICE const Correction* correction(const float* all) const {
    return reinterpret_cast<const Correction*>(all) + (bits >> 4);
  }

  EDDYLINE_DEVICE void prefetch(const float* all) const {
    if ((bits & 3U) == 0) return;
    prefetch_to_l1(correction(all));
    prefetch_to_l1(reinterpret_cast<const float*>(correction(all) + 2) - 1);
  }

  EDDYLINE_DEVICE void add_corrections(physics::Moments<float, 3> (&m)[2], const float* all) const {
    if ((bits & 3U) == 0) return;
    if ((bits & 1U) != 0) physics::add_correction<3>(m[0], correction(all)[0]);
    if ((bits & 2U) != 0) physics::add_correction<3>(m[1], correction(all)[bits & 1U]);
  }
};

}  // namespace eddyline::cuda
