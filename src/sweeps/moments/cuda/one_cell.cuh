#pragma once

#include "sweeps/moments/cuda/sweep_parts.cuh"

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
template <class F, int D, class Shape = Chunk<F, D>>
__device__ __forceinline__ physics::State<typename F::Stored, D, F::kOrder> stored_at(
    const typename F::Stored* grid, Index padded) {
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
template <class F, int D, class Shape = Chunk<F, D>>
__device__ __forceinline__ auto numbers_at(const typename F::Stored* grid, Index padded) {
  auto numbers = stored_at<F, D, Shape>(grid, padded);
#pragma unroll
  for (int k = 0; k < Chunk<F, D>::kSize; ++k) numbers[k] = flipped<F>(numbers[k]);
  return numbers;
}

/// CellLinks whose weights are all loaded at once. The wall rule branches on each link, and would otherwise
/// wait for memory link after link.
template <class Real, int D>
class LoadedLinks : public CellLinks<Real> {
 public:
  __device__ __forceinline__ LoadedLinks(const LinkView<Real>& view, Index entry)
      : CellLinks<Real>(view, entry, kWarp) {
#pragma unroll
    for (int link = 0; link < physics::kLinks<D>; ++link)
      weights_[link] = link != physics::kLinks<D> / 2 && this->is_interpolated(link)
                           ? CellLinks<Real>::interpolation(link)
                           : 0;
  }

  __device__ __forceinline__ Real interpolation(int link) const { return weights_[link]; }

 private:
  Real weights_[physics::kLinks<D>];
};

/// Asks for what BoundaryView::finish_correction() will read first.
template <class Real, int D, int Order>
__device__ __forceinline__ void prefetch_sources(const BoundaryView<Real, D, Order>& boundary, Index entry) {
  const auto* first = boundary.sources + boundary.first_source[entry];
  prefetch_to_l1(boundary.first_neighbour + entry);
  if (first == boundary.sources + boundary.first_source[entry + 1]) return;
  prefetch_to_l1(first);
  prefetch_to_l1(reinterpret_cast<const char*>(first + 1) - 1);
}

template <class Real, int D, int Order, class Links, class StateOf>
__device__ __forceinline__ physics::BoundaryCorrection<Real, D, Order> correction_of(
    Index entry, Links links, const physics::Array<Real, physics::kStateSize<D, Order>>& state,
    const BoundaryView<Real, D, Order>& boundary, const physics::Fluid<Real>& fluid,
    const Real* time_coefficients, const StateOf& state_of) {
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
