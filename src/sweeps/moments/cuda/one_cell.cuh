#pragma once

#include "sweeps/moments/cuda/kernels.hpp"

// For kernels that take one cell a thread.

namespace eddyline::cuda {

/// Turns a number as a Chunk holds it into one as a Codec takes it, or back.
template <class F>
__device__ typename F::Stored flipped(typename F::Stored stored) {
  if constexpr (F::kFixed) {
    return stored ^ Chunk<F, 3>::kFlip;
  } else {
    return stored;
  }
}

/// Loads whole groups of words: where a warp's cells are scattered, each load costs the same whatever its
/// size.
template <class F, int D>
__device__ __forceinline__ physics::State<typename F::Stored, D, F::kOrder> stored_at(
    const typename F::Stored* grid, Index padded) {
  using Shape = Chunk<F, D>;
  constexpr int kCount = Shape::kCellsAThread;
  physics::State<typename F::Stored, D, F::kOrder> stored;
#pragma unroll
  for (int first = 0; first < Shape::kGrouped; first += Shape::kWordsAGroup) {
    const uint4 bits = __ldg(reinterpret_cast<const uint4*>(grid + Shape::offset(padded & -kCount, first)));
    typename F::Stored group[Shape::kWordsAGroup][kCount];
    memcpy(group, &bits, sizeof bits);
#pragma unroll
    for (int i = 0; i < Shape::kWordsAGroup; ++i)
      stored[first + i] = (padded & 1) == 0 ? group[i][0] : group[i][kCount - 1];
  }
#pragma unroll
  for (int k = Shape::kGrouped; k < Shape::kSize; ++k) stored[k] = __ldg(grid + Shape::offset(padded, k));
  return stored;
}

/// The same as a Codec takes them.
template <class F, int D>
__device__ __forceinline__ auto numbers_at(const typename F::Stored* grid, Index padded) {
  auto numbers = stored_at<F, D>(grid, padded);
#pragma unroll
  for (int k = 0; k < Chunk<F, D>::kSize; ++k) numbers[k] = flipped<F>(numbers[k]);
  return numbers;
}

template <class Real, int D, int Order, class StateOf>
__device__ __forceinline__ physics::BoundaryCorrection<Real, D, Order> correction_of(
    Index entry, const physics::Array<Real, physics::kStateSize<D, Order>>& state,
    const BoundaryView<Real, D, Order>& boundary, const physics::Fluid<Real>& fluid,
    const Real* time_coefficients, const StateOf& state_of) {
  CellLinks<Real> links(boundary.walls, entry, kWarp);
  auto sum = physics::wall_correction<D, Order>(physics::reflect<D>(state, fluid, links));
  if (boundary.slips.links != nullptr && boundary.slips.links[entry] != 0) {
    CellLinks<Real> slipping(boundary.slipping(), entry, kWarp);
    sum = physics::plus_scaled(
        sum, Real{1},
        physics::slip_correction<D, Order>(state, fluid, boundary.slips.template at<Real>(entry), slipping));
  }
  boundary.finish_correction(sum, entry, state, time_coefficients, fluid, state_of);
  return sum;
}

}  // namespace eddyline::cuda
