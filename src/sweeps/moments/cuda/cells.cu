#include "device/cuda/loops.cuh"
#include "loops/unified_loops.hpp"
#include "sweeps/moments/cuda/chunk_storage.cuh"

namespace eddyline::cuda {
namespace {

/// Neighbouring threads take neighbouring words of the buffer, and each has several on their way at once.
template <class W, class F, int D>
void copy_halo_words(const ChunkStorage<F, D>& state, const HaloCopy& copy, cudaStream_t stream) {
  constexpr int kSize = Chunk<F, D>::kSize;
  constexpr int kCells = sizeof(W) / sizeof(typename F::Stored);
  constexpr int kAtOnce = 8;
  const Index words = copy.cells / kCells * kSize;
  const auto body = [=] __device__(Index thread) {
    W* to[kAtOnce];
    W held[kAtOnce];
#pragma unroll
    for (int n = 0; n < kAtOnce; ++n) {
      const Index i = min((thread / kWarp * kAtOnce + n) * kWarp + thread % kWarp, words - 1);
      const Index offset = state.offset(copy.padded_indices[i / kSize * kCells], static_cast<int>(i % kSize));
      W* const stored = reinterpret_cast<W*>(state.data + offset);
      W* const packed = static_cast<W*>(copy.numbers) + i;
      held[n] = *(copy.is_inward ? packed : stored);
      to[n] = copy.is_inward ? stored : packed;
    }
#pragma unroll
    for (int n = 0; n < kAtOnce; ++n) *to[n] = held[n];
  };
  for_each(divide_up(words, kAtOnce * kWarp) * kWarp, body, stream);
}

}  // namespace

template <class F, int D>
void CellKernels<F, D>::find_corrections(const Cells& grid, const BoundaryView<Real, D, F::kOrder>& boundary,
                                         Index entries, const Real* time_coefficients, Real* corrections,
                                         cudaStream_t stream) {
  const auto body = [=] __device__(Index entry) {
    const auto state = grid.get(boundary.walls.padded_indices[entry]);
    const LoadedLinks<Real, D> links(boundary.walls, entry);
    prefetch_sources(boundary, entry);
    reinterpret_cast<physics::BoundaryCorrection<Real, D, F::kOrder>*>(corrections)[entry] =
        correction_of(entry, links, state, boundary, grid.fluid, time_coefficients,
                      [&](const NeighbourCorrection& neighbour) { return grid.get(neighbour.padded); });
  };
  for_each(entries, body, stream);
}

template <class F, int D>
void CellKernels<F, D>::fill_with_zeros(typename F::Stored* data, Index length, cudaStream_t stream) {
  for_each(length, [=] __device__(Index i) { data[i] = flipped<F>(0); }, stream);
}

template <class F, int D>
void CellKernels<F, D>::copy_halo(const ChunkStorage<F, D>& state, const HaloCopy& copy,
                                  cudaStream_t stream) {
  if (copy.is_in_pairs)
    return copy_halo_words<Word<typename F::Stored, Chunk<F, D>::kCellsAThread>, F, D>(state, copy, stream);
  copy_halo_words<typename F::Stored, F, D>(state, copy, stream);
}

template <class F, int D>
std::unique_ptr<CellLoops> CellKernels<F, D>::make_loops(const LevelContext& level,
                                                         CellSource<Cells> source) {
  return std::make_unique<UnifiedLoops<CudaLoops, Cells>>(level, std::move(source));
}

#define EDDYLINE_INSTANTIATE(F, D) template struct CellKernels<F, D>;
EDDYLINE_FOR_EACH_FORMAT(EDDYLINE_INSTANTIATE)
#undef EDDYLINE_INSTANTIATE

}  // namespace eddyline::cuda
