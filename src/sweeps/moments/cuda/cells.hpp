#pragma once

#include "loops/cell_source.hpp"
#include "sweeps/cuda/halo_copy.hpp"
#include "sweeps/moments/cuda/kernels.hpp"

// The moment engine's kernels that take one cell a thread.

namespace eddyline::cuda {

/// A state in chunks.
template <class F, int D>
struct ChunkStorage {
  using Numbers = physics::Array<typename F::Stored, Chunk<F, D>::kSize>;

  typename F::Stored* data;
  /// Each cell is stored in the place of the one that is so many later, so that a subdomain's first own cell
  /// begins a chunk. A row then ends in the first chunk of the next. It is zero unless tiles begin at that
  /// cell.
  int shift;
  bool is_sparse = false;

  /// Of a cell's number k, from `data`.
  [[nodiscard]] EDDYLINE_INLINE Index offset(Index padded, int k) const {
    return is_sparse ? Chunk<F, D, 1>::offset(padded, k) : Chunk<F, D>::offset(padded + shift, k);
  }

  [[nodiscard]] __device__ Numbers load(Index padded) const;
  __device__ void store(Index padded, const Numbers& numbers) const;
  template <int First, int End, class Function>
  __device__ void change(Index padded, const Function& function) const;
};

template <class F, int D>
struct CellKernels {
  using Real = typename F::Real;
  using Cells = MomentCells<F, D, ChunkStorage<F, D>>;

  static void find_corrections(const Cells& grid, const BoundaryView<Real, D, F::kOrder>& boundary,
                               Index entries, const Real* time_coefficients, Real* corrections,
                               cudaStream_t stream);
  static void fill_with_zeros(typename F::Stored* data, Index length, cudaStream_t stream);
  static void copy_halo(const ChunkStorage<F, D>& state, const HaloCopy& copy, cudaStream_t stream);
  static std::unique_ptr<CellLoops> make_loops(const LevelContext& level, CellSource<Cells> source);
};

}  // namespace eddyline::cuda
