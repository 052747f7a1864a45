#include "sweeps/moments/cuda/chunk_storage.cuh"
#include "sweeps/sparse/cuda/kernels.hpp"

namespace eddyline::cuda {
namespace {

template <int D>
constexpr int kColumnThreads = kColumnSection<D>.width * kColumnSection<D>.rows;

/// Rows lie within a warp. What the rim's threads get is of no account.
template <int D, class Real>
__device__ __forceinline__ void stream_along_x(physics::Moments<Real, D>& m) {
#pragma unroll
  for (int line = 0; line < physics::kLines<D>; ++line) {
    const auto [up, stay, down] = physics::split<0>(m, line);
    physics::merge<0>(m, line,
                      physics::Parts<Real>{__shfl_up_sync(~0U, up, 1), stay, __shfl_down_sync(~0U, down, 1)});
  }
}

/// Each thread leaves what moves up and down its lines in shared memory.
template <class Real, int Threads>
__device__ __forceinline__ void stream_along_y(physics::Moments<Real, 3>& m, Real (&ups)[9][Threads],
                                               Real (&downs)[9][Threads], int below, int above) {
  Real stays[9];
#pragma unroll
  for (int line = 0; line < 9; ++line) {
    const auto [up, stay, down] = physics::split<1>(m, line);
    ups[line][threadIdx.x] = up;
    downs[line][threadIdx.x] = down;
    stays[line] = stay;
  }
  __syncthreads();
#pragma unroll
  for (int line = 0; line < 9; ++line)
    physics::merge<1>(m, line, physics::Parts<Real>{ups[line][below], stays[line], downs[line][above]});
}

template <class F, int D>
__device__ __forceinline__ void finish_cell(const ColumnStep<F, D>& step,
                                            physics::Moments<typename F::Real, D>& m, std::uint32_t place,
                                            const Segment& segment, int x, int row, int plane) {
  using Real = typename F::Real;
  const unsigned bit = 1U << place % Segment::kCells;
  if ((segment.boundary & bit) != 0) {
    const auto* corrections =
        reinterpret_cast<const physics::BoundaryCorrection<Real, D, F::kOrder>*>(step.corrections);
    physics::add_correction<D>(m, corrections[segment.first_entry + __popc(segment.boundary & (bit - 1))]);
  }
  const Real* force = step.time_coefficients;
  const auto state =
      physics::to_state<D, F::kOrder>(m, physics::Array<Real, 3>{force[0], force[1], force[2]});
  const std::uint32_t counter =
      F::kFixed ? dither_counter(*step.first_time + step.step + 1, step.from.layout, row, plane) : 0;
  StoredCell<Codec<F, D>> stored;
  bool saturated = false;
#pragma unroll
  for (int k = 0; k < Codec<F, D>::kNumbers; ++k)
    stored[k] = step.from.codec.encode(state[k], k, counter, x, saturated);
  ChunkStorage<F, D>{step.to, 0}.store(place, stored);
  if (saturated) step.from.note_saturation();
}

/// Three blocks fit a multiprocessor with the 9-number scheme in FP32.
template <class F, int D>
constexpr int kColumnBlocks = D == 2                          ? 16
                              : sizeof(typename F::Real) == 8 ? 1
                              : F::kOrder == 2                ? 3
                                                              : 2;

/// A block marches up a column. Each plane's places are fetched two planes ahead, and its states one.
template <class F, int D>
__global__ void __launch_bounds__(kColumnThreads<D>, kColumnBlocks<F, D>)
    column_kernel(const __grid_constant__ ColumnStep<F, D> step) {
  using Real = typename F::Real;
  constexpr int kThreads = kColumnThreads<D>;
  constexpr int kWidth = kColumnSection<D>.width;
  constexpr int kRows = kColumnSection<D>.rows;
  // With two buffers one barrier a plane is enough, but in FP64 there is room for only one.
  constexpr int kBuffers = sizeof(Real) == 4 ? 2 : 1;
  __shared__ Real leaving[kBuffers][2][9][D == 3 ? kThreads : 1];

  const Column column = step.columns[blockIdx.x];
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread % kWidth;
  const int x = column.x + lane;
  const int row = column.row + thread / kWidth;
  const bool is_rim =
      lane == 0 || lane == kWidth - 1 || (D == 3 && (thread < kWidth || thread >= (kRows - 1) * kWidth));
  const bool writes = !is_rim && x >= 0 && x < step.from.layout.nx && row < step.from.layout.rows;

  const std::uint32_t* places = step.places + column.first_place + thread;
  std::uint32_t earlier = 0;
  std::uint32_t place = __ldg(places);
  std::uint32_t next = __ldg(places + kThreads);
  auto stored = step.from.storage.load(place);
  physics::March<Real, D, F::kOrder> march{};
  for (int plane = 0; plane < column.planes; ++plane) {
    auto state = decoded(step.from.codec, stored);
    stored = step.from.storage.load(next);
    const std::uint32_t later = plane + 2 < column.planes ? __ldg(places + (plane + 2) * kThreads) : 0;
    const Segment segment = step.from.segments[earlier / Segment::kCells];

    if (step.mirrors.any) step.mirrors.template reflect<D>(state, x, row, column.plane + plane);
    auto m = physics::collide<D>(state, step.from.fluid.rate, step.from.fluid.law);
    stream_along_x<D>(m);
    if constexpr (D == 3) {
      auto& [ups, downs] = leaving[plane % kBuffers];
      if (kBuffers == 1) __syncthreads();
      stream_along_y(m, ups, downs, max(thread - kWidth, 0), min(thread + kWidth, kThreads - 1));
    }
    march.push(m);
    if (earlier != 0) finish_cell(step, m, earlier, segment, x, row, column.plane + plane - 1);

    earlier = writes && plane > 0 ? place : 0;
    place = next;
    next = later;
  }
}

}  // namespace

template <class F, int D>
void sweep_columns(const ColumnStep<F, D>& step, cudaStream_t stream) {
  if (step.column_count > 0)
    column_kernel<<<static_cast<unsigned>(step.column_count), kColumnThreads<D>, 0, stream>>>(step);
}

#define EDDYLINE_INSTANTIATE(F, D) template void sweep_columns(const ColumnStep<F, D>&, cudaStream_t);
EDDYLINE_FOR_EACH_FORMAT(EDDYLINE_INSTANTIATE)
#undef EDDYLINE_INSTANTIATE

}  // namespace eddyline::cuda
