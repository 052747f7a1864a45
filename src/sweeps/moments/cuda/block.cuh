#pragma once

#include "device/cuda/device.hpp"
#include "sweeps/moments/cuda/sweep_parts.cuh"

// How the blocks of a sweep take their tiles, and how their warps exchange rows.

namespace eddyline::cuda {

/// Takes the next tile in a compact sweep, and waits until it may write. One thread of the tile calls it.
EDDYLINE_DEVICE int enter(const SlabDependency& dependency, const BlockTile* tiles, int count) {
  const int taken = atomicAdd(dependency.tiles_done, 1);
  const int tile = dependency.order > 0 ? taken : count - 1 - taken;
  for (int distance = dependency.nearest; distance <= dependency.farthest; ++distance) {
    const int slab = tiles[tile].slab - dependency.order * distance;
    if (slab < 0 || slab >= dependency.slabs) continue;
    const volatile int* done = dependency.tiles_done + 1 + slab;
    while (*done < dependency.tiles_in_slab[slab]) __nanosleep(200);
  }
  __threadfence();
  return tile;
}

/// Says that a tile has read all that it needs.
EDDYLINE_DEVICE void leave(const SlabDependency& dependency, const BlockTile& tile) {
  if (dependency.tiles_done == nullptr) return;
  __threadfence();
  atomicAdd(dependency.tiles_done + 1 + tile.slab, 1);
}

EDDYLINE_DEVICE char* shared_memory() {
  extern __shared__ uint4 memory[];
  return reinterpret_cast<char*>(memory);
}

/// Tells the compiler that a value is the same for a whole warp, so that it keeps it, and the counters that
/// follow from it, in uniform registers.
EDDYLINE_DEVICE int uniform(int value) { return __shfl_sync(~0U, value, 0); }

/// The block's tile.
template <class F>
EDDYLINE_DEVICE BlockTile take_tile(const SweepArguments<F>& a) {
  unsigned number = blockIdx.x;
  if (a.dependency.tiles_done != nullptr) {
    auto& taken = *reinterpret_cast<unsigned*>(shared_memory());
    if (threadIdx.x == 0 && threadIdx.y == 0) taken = enter(a.dependency, a.tiles, a.tile_count);
    __syncthreads();
    number = taken;
    __syncthreads();
  }
  return a.tiles[uniform(number)];
}

EDDYLINE_DEVICE int warp_number() { return uniform(threadIdx.y); }

/// Whole warps reach it from different places in the code, which __syncthreads() does not allow. A block has
/// barriers numbered 0 to 15.
EDDYLINE_DEVICE void barrier(int warps, int number = 0) {
  asm volatile("barrier.sync %0, %1;" ::"r"(number), "r"(warps * kWarp) : "memory");
}

/// A row's part of shared memory: a slot on either side for exchanges along y, and `OwnBytes` between them.
///
/// In one exchange a row writes its own slots and reads its neighbours'. In the next it writes its
/// neighbours' and reads its own. So it overwrites only what it has just read itself, and needs neither a
/// second buffer nor a second barrier. It is the AA pattern of in-place streaming.
template <int OwnBytes>
struct RowSlots {
  static constexpr int kBytesARow = 2 * kSlotBytes + OwnBytes;

  char* start;

  EDDYLINE_DEVICE char* below() const { return start - kSlotBytes; }
  EDDYLINE_DEVICE char* lower() const { return start; }
  EDDYLINE_DEVICE char* own() const { return start + kSlotBytes; }
  EDDYLINE_DEVICE char* upper() const { return start + kSlotBytes + OwnBytes; }
  EDDYLINE_DEVICE char* above() const { return start + kBytesARow; }
};

/// A lane's cells, split along y.
template <class Real, int Count>
struct RowParts {
  using Lines = Packet<Word<Real, Count>, physics::kLines<3>>;
  static_assert(kWarp * sizeof(Lines) == kSlotBytes);

  Lines up, stay, down;

  template <class Sign = physics::Upright>
  EDDYLINE_DEVICE void split(int cell, const physics::Moments<Real, 3>& m, Sign sign = {}) {
#pragma unroll
    for (int line = 0; line < physics::kLines<3>; ++line) {
      const auto parts = physics::split<1>(m, line, sign);
      up.word[line].cell[cell] = parts.up;
      stay.word[line].cell[cell] = parts.stay;
      down.word[line].cell[cell] = parts.down;
    }
  }

  /// Line by line, so that the registers of those that are done come free.
  EDDYLINE_DEVICE void store(char* down_to, char* up_to, int lane) const {
#pragma unroll
    for (int line = 0; line < physics::kLines<3>; ++line) {
      up.store(up_to, Lines::offsets(0, lane), line);
      down.store(down_to, Lines::offsets(0, lane), line);
    }
  }

  EDDYLINE_DEVICE void load(const char* from_below, const char* from_above, int lane) {
    up.load(from_below, Lines::offsets(0, lane));
    down.load(from_above, Lines::offsets(0, lane));
  }

  EDDYLINE_DEVICE void merge(physics::Moments<Real, 3> (&m)[Count]) const {
#pragma unroll
    for (int cell = 0; cell < Count; ++cell) {
#pragma unroll
      for (int line = 0; line < physics::kLines<3>; ++line) {
        physics::merge<1>(m[cell], line,
                          physics::Parts<Real>{up.word[line].cell[cell], stay.word[line].cell[cell],
                                               down.word[line].cell[cell]});
      }
    }
  }
};

template <class F>
void launch_blocks(void (*kernel)(SweepArguments<F>), const SweepArguments<F>& arguments, int warps,
                   int shared_bytes, cudaStream_t stream) {
  static const int most_bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_bytes));
  kernel<<<arguments.tile_count, dim3(kWarp, warps), shared_bytes, stream>>>(arguments);
}

}  // namespace eddyline::cuda
