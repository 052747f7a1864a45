#pragma once

#include <algorithm>

#include "device/cuda/device.hpp"
#include "grid/slabs.hpp"

namespace eddyline::cuda {

inline constexpr int kThreads = 256;
inline constexpr Index kMostBlocks = 1 << 20;

inline unsigned blocks_for(Index count, Index most = kMostBlocks) {
  return static_cast<unsigned>(std::clamp<Index>((count + kThreads - 1) / kThreads, 1, most));
}

template <class Body>
__global__ void __launch_bounds__(kThreads) for_each_kernel(Index count, const __grid_constant__ Body body) {
  for (Index i = blockIdx.x * Index{blockDim.x} + threadIdx.x; i < count; i += gridDim.x * Index{blockDim.x})
    body(i);
}

/// Calls body(i) on the device for each i below `count`, in at most `most` times kThreads threads.
template <class Body>
void for_each(Index count, const Body& body, cudaStream_t stream, Index most = kMostBlocks) {
  // A short list goes in single warps, so that its scattered loads use every multiprocessor's cache.
  constexpr Index kShort = 1 << 16;
  const int threads = count < kShort ? kWarp : kThreads;
  const int parts = kThreads / threads;
  if (count > 0)
    for_each_kernel<<<blocks_for(count * parts, most * parts), threads, 0, stream>>>(count, body);
}

template <class Sum, class Add>
__global__ void __launch_bounds__(kThreads)
    sum_kernel(Index count, const __grid_constant__ Add add, Sum* results) {
  __shared__ alignas(Sum) char room[kThreads * sizeof(Sum)];
  Sum* const sums = reinterpret_cast<Sum*>(room);
  Sum sum;
  // Two cells' loads are in flight at once in sums over the whole grid. Lists are short, and their code long.
  constexpr int kUnroll = requires { Sum::kOverAllCells; } ? 2 : 1;
#pragma unroll kUnroll
  for (Index i = blockIdx.x * Index{kThreads} + threadIdx.x; i < count; i += gridDim.x * Index{kThreads})
    add(sum, i);
#pragma unroll 1
  for (int half = kThreads / 2; half > 0; half /= 2) {
    sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < half) sum.add(sums[threadIdx.x + half]);
    __syncthreads();
  }
  if (threadIdx.x == 0) results[blockIdx.x] = sum;
}

/// Loops on the GPU, which return without waiting. CpuLoops says what each does.
class CudaLoops {
 public:
  static constexpr bool kOnHost = false;

  explicit CudaLoops(Device& device)
      : stream_(static_cast<CudaDevice&>(device).stream()),
        partials_(device.allocate(kSumBlocks * kSumBytes)) {}

  template <class Body>
  void for_each_cell(const Box& box, const Body& body) const {
    for_each(box.size(), [=] __device__(Index i) { body(i, cell_in(box, i)); }, stream_);
  }

  template <class Body>
  void for_each_item(Index count, const Body& body) const {
    for_each(count, body, stream_);
  }

  /// With few threads at once, their lists stay in the cache.
  template <class Body>
  void for_each_list(Index count, const Body& body) const {
    for_each(count, body, stream_, list_blocks_);
  }

  template <class Sum, class Add>
  void sum(Index count, const Add& add, Sum* result) const {
    static_assert(sizeof(Sum) <= kSumBytes);
    Sum* const partials = static_cast<Sum*>(partials_);
    const unsigned blocks = blocks_for(count, kSumBlocks);
    sum_kernel<<<blocks, kThreads, 0, stream_>>>(count, add, partials);
    sum_kernel<<<1, kThreads, 0, stream_>>>(blocks, AddPartial<Sum>{partials}, result);
  }

  template <class Sum>
  struct AddPartial {
    const Sum* partials;
    __device__ void operator()(Sum& sum, Index i) const { sum.add(partials[i]); }
  };

 private:
  static constexpr Index kSumBlocks = 1024;
  static constexpr Index kSumBytes = 128;

  cudaStream_t stream_;
  void* partials_;
  Index list_blocks_ = 2 * device_attribute(cudaDevAttrMultiProcessorCount);
};

}  // namespace eddyline::cuda
