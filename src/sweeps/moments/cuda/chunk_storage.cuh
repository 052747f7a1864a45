#pragma once

#include "sweeps/moments/cuda/cells.hpp"
#include "sweeps/moments/cuda/one_cell.cuh"
#include "sweeps/moments/cuda/sweep_parts.cuh"

namespace eddyline::cuda {

template <class F, int D>
__device__ auto ChunkStorage<F, D>::load(Index padded) const -> Numbers {
  if (Chunk<F, D>::kCellsAThread > 1 && is_sparse) return numbers_at<F, D, Chunk<F, D, 1>>(data, padded);
  return numbers_at<F, D>(data, padded + shift);
}

template <class F, int D>
__device__ void ChunkStorage<F, D>::store(Index padded, const Numbers& numbers) const {
#pragma unroll
  for (int k = 0; k < Chunk<F, D>::kSize; ++k) data[offset(padded, k)] = flipped<F>(numbers[k]);
}

template <class F, int D>
template <int First, int End, class Function>
__device__ void ChunkStorage<F, D>::change(Index padded, const Function& function) const {
#pragma unroll
  for (int k = First; k < End; ++k) {
    auto& number = data[offset(padded, k)];
    number = flipped<F>(function(flipped<F>(number)));
  }
}

}  // namespace eddyline::cuda
