#include "sweeps/moments/cuda/one_cell.cuh"
#include "sweeps/moments/cuda/sweep_parts.cuh"
#include "sweeps/sparse/cuda/kernels.hpp"

// Each cell's arithmetic is in the order of the dense grid's sweep, and so gives the same bits.

namespace eddyline::cuda {
namespace {

template <int D>
constexpr int kColumnThreads = kColumnSection<D>.width * kColumnSection<D>.rows;

/// A thread's cell of a column, plane after plane.
template <class F, int D>
class ColumnCell {
  using Real = typename F::Real;
  using Stored = typename F::Stored;
  using Shape = Chunk<F, D, 1>;
  using State = physics::State<Real, D, F::kOrder>;
  using Moments = physics::Moments<Real, D>;

 public:
  using Words = Packet<Stored, Shape::kSize>;

  int x;
  int row;

  EDDYLINE_DEVICE static void load(const ColumnStep<F, D>& step, std::uint32_t place, Words& words) {
    words.load(reinterpret_cast<const char*>(step.from.storage.data + chunk_of(place)),
               Words::offsets(0, place % kWarp));
  }

  EDDYLINE_DEVICE Moments collide(const ColumnStep<F, D>& step, const Words& words, int plane,
                                  ViscosityLaw law) const {
    State state;
    physics::Relaxation<Real> rate = step.from.fluid.rate;
#pragma unroll
    for (int k = 0; k < Shape::kSize; ++k) {
      if constexpr (F::kFixed) {
        const int quantity = physics::quantity_of<D>(k);
        const float count = __uint_as_float(unsigned{static_cast<std::uint16_t>(words.word[k])} << 8);
        state[k] = fmaf(count, step.coding.read_scale[quantity], step.coding.read_offset[quantity]);
      } else {
        state[k] = words.word[k];
      }
    }
    if (F::kFixed && F::kOrder == 2) rate.one_minus_omega = 1;  // See Coding.
    if (step.mirrors.any) step.mirrors.template reflect<D>(state, x, row, plane);
    return physics::collide<D>(state, rate, law);
  }

  /// Corrects the streamed moments, and stores them.
  EDDYLINE_DEVICE void finish(const ColumnStep<F, D>& step, Moments& m, std::uint32_t place, uint2 segment,
                              int plane) const {
    const unsigned bit = 1U << place % Segment::kCells;
    if ((segment.x & bit) != 0) physics::add_correction<D>(m, *correction(step, place, segment));
    const Real* force = step.time_coefficients;
    const State state =
        physics::to_state<D, F::kOrder, F::kFixed>(m, physics::Array<Real, 3>{force[0], force[1], force[2]});
    Words words;
    if constexpr (F::kFixed) {
      round_to_counts(step, state, plane, words);
    } else {
#pragma unroll
      for (int k = 0; k < Shape::kSize; ++k) words.word[k] = state[k];
    }
    words.store(reinterpret_cast<char*>(step.to + chunk_of(place)), Words::offsets(0, place % kWarp));
  }

  /// For a boundary cell. Its Segment comes as two words.
  EDDYLINE_DEVICE static const auto* correction(const ColumnStep<F, D>& step, std::uint32_t place,
                                                uint2 segment) {
    return reinterpret_cast<const physics::BoundaryCorrection<Real, D, F::kOrder>*>(step.corrections) +
           (segment.y + __popc(segment.x & ((1U << place % Segment::kCells) - 1)));
  }

 private:
  EDDYLINE_DEVICE static Index chunk_of(std::uint32_t place) { return Index{place / kWarp} * Shape::kLength; }

  EDDYLINE_DEVICE void round_to_counts(const ColumnStep<F, D>& step, const State& state, int plane,
                                       Words& words) const {
    const Coding& coding = step.coding;
    const std::uint32_t seed = physics::dither_seed(
        dither_counter(*step.first_time + step.step + 1, step.from.layout, row, plane) + x / 2);
#pragma unroll
    for (int k = 0; k < Shape::kSize; ++k) {
      const auto noise = static_cast<float>(static_cast<int>(physics::dither_noise(seed, k)));
      const float sum = fmaf(physics::dithered<D>(state[k], k, x % 2 == 0 ? noise : -noise, coding.fixed),
                             coding.write_scale[physics::quantity_of<D>(k)], Coding::kZero);
      const float held = fminf(fmaxf(sum, Coding::kLeast), Coding::kMost);
      if (held != sum) step.from.note_saturation();
      words.word[k] = static_cast<Stored>(__float_as_uint(held));
    }
  }
};

/// What moves up or down y from each thread's cell, in shared memory.
template <class Real, int Threads>
struct Leaving {
  using Lines = Packet<Real, 9>;

  alignas(16) char bytes[Threads * sizeof(Lines)];

  EDDYLINE_DEVICE static typename Lines::Offsets of(int thread) {
    return Lines::offsets(thread / kWarp * kWarp * sizeof(Lines), thread % kWarp);
  }
};

/// Rows lie within a warp. What the rim's threads get is of no account.
template <int D, class Real>
EDDYLINE_DEVICE void stream_along_x(physics::Moments<Real, D>& m) {
#pragma unroll
  for (int line = 0; line < physics::kLines<D>; ++line) {
    const auto [up, stay, down] = physics::split<0>(m, line);
    physics::merge<0>(m, line,
                      physics::Parts<Real>{__shfl_up_sync(~0U, up, 1), stay, __shfl_down_sync(~0U, down, 1)});
  }
}

/// So many fit a multiprocessor's registers.
template <class F, int D>
constexpr int kColumnBlocks = D == 2                          ? 16
                              : sizeof(typename F::Real) == 8 ? 1
                              : F::kOrder == 2                ? 3
                                                              : 2;

/// A block marches up a column. Each plane's places are fetched two planes ahead, and its states one.
/// Prefetching those further ahead halves the speed.
template <class F, int D, bool IsNewtonian>
__global__ void __launch_bounds__(kColumnThreads<D>, kColumnBlocks<F, D>)
    column_kernel(const __grid_constant__ ColumnStep<F, D> step) {
  using Real = typename F::Real;
  using Cell = ColumnCell<F, D>;
  constexpr int kThreads = kColumnThreads<D>;
  constexpr int kWidth = kColumnSection<D>.width;
  // With two buffers one barrier a plane is enough, but in FP64 there is room for only one.
  constexpr int kBuffers = sizeof(Real) == 4 ? 2 : 1;
  using Room = Leaving<Real, D == 3 ? kThreads : 1>;
  __shared__ Room ups[kBuffers];
  __shared__ Room downs[kBuffers];

  // The first warp takes both rows of the rim.
  const int thread = static_cast<int>(threadIdx.x);
  const int in_plane = (thread + kThreads - kWidth) % kThreads;
  const int lane = thread % kWidth;
  const Column column = step.columns[blockIdx.x];
  const Cell cell{column.x + lane, column.row + in_plane / kWidth};
  const bool is_rim = lane == 0 || lane == kWidth - 1 || (D == 3 && thread < 2 * kWidth);
  const bool writes =
      !is_rim && cell.x >= 0 && cell.x < step.from.layout.nx && cell.row < step.from.layout.rows;
  const ViscosityLaw law = IsNewtonian ? ViscosityLaw::constant : step.from.fluid.law;

  const std::uint32_t* places = step.places + column.first_place + in_plane;
  std::uint32_t earlier = 0;
  std::uint32_t place = __ldg(places);
  std::uint32_t next = __ldg(places + kThreads);
  uint2 segment{};
  typename Cell::Words words;
  Cell::load(step, place, words);
  physics::March<Real, D, F::kOrder> march{};
  for (int plane = 0; plane < column.planes; ++plane) {
    const std::uint32_t own = writes && plane > 0 ? place : 0;
    const std::uint32_t later = plane + 2 < column.planes ? __ldg(places + (plane + 2) * kThreads) : 0;
    physics::Moments<Real, D> m = cell.collide(step, words, column.plane + plane, law);
    typename Room::Lines up, stay, down;
#pragma unroll
    for (int line = 0; D == 3 && line < 9; ++line) {
      const physics::Parts<Real> parts = physics::split<1>(m, line);
      up.word[line] = parts.up;
      stay.word[line] = parts.stay;
      down.word[line] = parts.down;
    }
    Cell::load(step, next, words);
    if ((segment.x >> earlier % Segment::kCells & 1U) != 0) {
      prefetch_to_l1(Cell::correction(step, earlier, segment));
      prefetch_to_l1(reinterpret_cast<const Real*>(Cell::correction(step, earlier, segment) + 1) - 1);
    }
    const uint2 own_segment =
        __ldg(reinterpret_cast<const uint2*>(step.from.segments + own / Segment::kCells));
    if constexpr (D == 3) {
      if (kBuffers == 1) __syncthreads();
      up.store(ups[plane % kBuffers].bytes, Room::of(thread));
      down.store(downs[plane % kBuffers].bytes, Room::of(thread));
      __syncthreads();
    }
    // A cell's new state comes from its own plane and the two beside it. A warp with no such cell has nothing
    // to do.
    if (__any_sync(~0U, writes && (earlier | place | next) != 0)) {
      if constexpr (D == 3) {
        up.load(ups[plane % kBuffers].bytes, Room::of(thread - kWidth));
        down.load(downs[plane % kBuffers].bytes, Room::of((thread + kWidth) % kThreads));
#pragma unroll
        for (int line = 0; line < 9; ++line)
          physics::merge<1>(m, line, physics::Parts<Real>{up.word[line], stay.word[line], down.word[line]});
      }
      stream_along_x<D>(m);
      march.push(m);
      if (earlier != 0) cell.finish(step, m, earlier, segment, column.plane + plane - 1);
    }
    earlier = own;
    segment = own_segment;
    place = next;
    next = later;
  }
}

}  // namespace

template <class F, int D>
void sweep_columns(const ColumnStep<F, D>& step, cudaStream_t stream) {
  if (step.column_count == 0) return;
  const auto kernel =
      step.from.fluid.law == ViscosityLaw::constant ? column_kernel<F, D, true> : column_kernel<F, D, false>;
  kernel<<<static_cast<unsigned>(step.column_count), kColumnThreads<D>, 0, stream>>>(step);
}

#define EDDYLINE_INSTANTIATE(F, D) template void sweep_columns(const ColumnStep<F, D>&, cudaStream_t);
EDDYLINE_FOR_EACH_FORMAT(EDDYLINE_INSTANTIATE)
#undef EDDYLINE_INSTANTIATE

}  // namespace eddyline::cuda
