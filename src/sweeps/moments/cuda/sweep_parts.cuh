#pragma once

#include "sweeps/moments/cuda/kernels.hpp"

// How the sweeps read their cells.
// In 16 bits the sweep is bound by instructions, so its loop has no branch, move or address sum that it can
// avoid.

namespace eddyline::cuda {

#define EDDYLINE_DEVICE __device__ __forceinline__

EDDYLINE_DEVICE void prefetch_to_l1(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}
EDDYLINE_DEVICE void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// One number for each of a thread's cells.
template <class T, int Cells>
struct alignas(sizeof(T) * Cells) Word {
  T cell[Cells];
};

/// A thread's words, as they lie in a Chunk.
template <class W, int N>
struct Packet {
  static constexpr int kWords = N;
  static constexpr int kGroup = 16 / sizeof(W);
  static constexpr int kGrouped = N / kGroup * kGroup;

  W word[N];

  /// A lane's bytes from the start of a chunk: to its first group of words, and to the first word after the
  /// groups.
  struct Offsets {
    unsigned first;
    unsigned last;
  };
  EDDYLINE_DEVICE static Offsets offsets(unsigned chunk, int lane) {
    return {chunk + 16 * lane, chunk + (kGrouped * kWarp + lane) * unsigned{sizeof(W)}};
  }

  EDDYLINE_DEVICE void load(const char* base, Offsets at) {
#pragma unroll
    for (int k = 0; k < kGrouped; k += kGroup) {
      const uint4 group = *reinterpret_cast<const uint4*>(base + at.first + k * kWarp * sizeof(W));
      memcpy(word + k, &group, sizeof group);
    }
#pragma unroll
    for (int k = kGrouped; k < N; ++k)
      word[k] = reinterpret_cast<const W*>(base + at.last)[(k - kGrouped) * kWarp];
  }

  /// Each lane asks for all its own words, which takes no register and misses none.
  EDDYLINE_DEVICE static void prefetch(const char* base, Offsets at) {
#pragma unroll
    for (int k = 0; k < kGrouped; k += kGroup) prefetch_to_l2(base + at.first + k * kWarp * sizeof(W));
#pragma unroll
    for (int k = 0; k < N - kGrouped; ++k) prefetch_to_l2(base + at.last + k * kWarp * sizeof(W));
  }

  /// Stores the group that begins with word k, or that word alone if it comes after the groups.
  EDDYLINE_DEVICE void store(char* base, Offsets at, int k) const {
    if (k >= kGrouped) {
      reinterpret_cast<W*>(base + at.last)[(k - kGrouped) * kWarp] = word[k];
    } else if (k % kGroup == 0) {
      uint4 group;
      memcpy(&group, word + k, sizeof group);
      *reinterpret_cast<uint4*>(base + at.first + k * kWarp * sizeof(W)) = group;
    }
  }

  EDDYLINE_DEVICE void store(char* base, Offsets at) const {
#pragma unroll
    for (int k = 0; k < N; ++k) store(base, at, k);
  }
};

/// Hides how a value was made, so that the compiler keeps it in a register and does not make it again in the
/// loop.
EDDYLINE_DEVICE unsigned kept(unsigned value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// The layer that stands at position i of an axis, which may be just past either end.
EDDYLINE_DEVICE Ghost layer_at(int i, Index length, const Ghost (&ghosts)[2]) {
  return i < 0 ? ghosts[0] : i >= length ? ghosts[1] : Ghost{i, 1};
}

/// The planes that a tile reads: the one before its own, its own, and the one after.
template <class F>
class Planes {
  using Real = typename F::Real;

 public:
  EDDYLINE_DEVICE Planes(const SweepArguments<F>& a, const BlockTile& tile)
      : remaining_(tile.last_plane - tile.first_plane + 1),
        depth_(tile.last_plane - tile.first_plane),
        inside_(a.from + (tile.first_plane - 1) * a.plane_bytes),
        ahead_(tile.first_plane == 0 ? a.ghost_planes[0] : inside_),
        last_(is_last(a, tile) ? a.ghost_planes[1] : a.from + tile.last_plane * a.plane_bytes),
        sign_(tile.first_plane == 0 ? a.ghosts[2][0].sign : 1),
        last_sign_(static_cast<int>(kept(is_last(a, tile) ? a.ghosts[2][1].sign : 1))) {}

  /// The plane to fetch: at first the first one, and within for_each() the one after the current.
  EDDYLINE_DEVICE const char* ahead() const { return ahead_; }

  /// -1 if the current plane is a mirror image.
  EDDYLINE_DEVICE Real sign() const { return sign_; }
  EDDYLINE_DEVICE bool is_own() const { return remaining_ > 0 && remaining_ <= depth_; }
  EDDYLINE_DEVICE bool follows_own() const { return remaining_ < depth_; }

  /// Calls step(parity) for each plane. Two a turn let values that are carried for two planes stay in place.
  template <bool TwoATurn, class Step>
  EDDYLINE_DEVICE void for_each(const SweepArguments<F>& a, const Step& step) {
    const auto take = [&](int parity) {
      inside_ += a.plane_bytes;
      ahead_ = remaining_ <= 1 ? last_ : inside_;
      step(parity);
      sign_ = remaining_ == 1 ? last_sign_ : 1;
      return --remaining_ >= 0;
    };
    if constexpr (TwoATurn) {
      while (take(0) && take(1)) {
      }
    } else {
      for (int parity = 0; take(parity);) parity ^= 1;
    }
  }

 private:
  EDDYLINE_DEVICE static bool is_last(const SweepArguments<F>& a, const BlockTile& tile) {
    return tile.last_plane == static_cast<int>(a.layout.planes);
  }

  int remaining_;  ///< After the current one.
  int depth_;
  const char* inside_;
  const char* ahead_;
  const char* last_;
  Real sign_;
  Real last_sign_;
};

template <class F, int D, physics::ViscosityLaw Law>
struct Cells {
  using Real = typename F::Real;
  using Shape = Chunk<F, D>;
  static constexpr int kCount = Shape::kCellsAThread;
  static constexpr int kSize = Shape::kSize;
  using State = physics::State<Real, D, F::kOrder>;
  using Words = Packet<std::conditional_t<F::kFixed, std::uint32_t, Word<Real, kCount>>, kSize>;

  /// Where in a plane the words of the lane that begins at `x` are. Lanes past the end of the row repeat the
  /// last, which costs no traffic.
  EDDYLINE_DEVICE static typename Words::Offsets offsets(const SweepArguments<F>& a, Index row, int x) {
    const unsigned cell = min(x, static_cast<int>(a.layout.nx) - 1) + (F::kFixed ? a.shift : 0);
    const auto at = Words::offsets(
        (row * a.layout.pitch * kSize + cell / Shape::kCells * Shape::kLength) * sizeof(typename F::Stored),
        cell % Shape::kCells / kCount);
    return {kept(at.first), kept(at.last)};
  }

  /// Where in a plane one of the cache lines of a tile's row is: between them, the lanes name all of a chunk
  /// in 16 bits. A tile that begins within a chunk also has the first words of each group of the next.
  EDDYLINE_DEVICE static unsigned cache_line(const SweepArguments<F>& a, Index row, int chunk, int lane) {
    constexpr int kBytes = Shape::kLength * sizeof(typename F::Stored);
    constexpr int kGroupBytes = 16 * kWarp;
    if (a.shift > 0) ++chunk;
    const bool is_beyond = a.first_x > 0 && a.shift == 0 && lane >= kWarp / 2;
    const int within =
        is_beyond ? kBytes + lane % ((kBytes - 1) / kGroupBytes + 1) * kGroupBytes : lane * 128 % kBytes;
    return kept((row * (a.layout.pitch / Shape::kCells) + chunk) * kBytes + within);
  }

  /// A count in the middle bytes of a float is a subnormal in proportion to it: so it needs no conversion.
  EDDYLINE_DEVICE static float count_in(std::uint32_t word, unsigned selector) {
    return __uint_as_float(__byte_perm(word, 0, selector));
  }
  EDDYLINE_DEVICE static unsigned selector_of(int cell) { return cell == 0 ? 0x4104 : 0x4324; }

  EDDYLINE_DEVICE static Real number(const Words& words, int k, int cell) {
    if constexpr (F::kFixed) {
      return count_in(words.word[k], selector_of(cell));
    } else {
      return words.word[k].cell[cell];
    }
  }

  /// Reads a lane's cells of one row, plane after plane.
  struct RowReader {
    Words words;
    typename Words::Offsets at;
    bool present;

    EDDYLINE_DEVICE RowReader(const SweepArguments<F>& a, Index row, int x)
        : at(offsets(a, max(row, Index{0}), x)), present(row >= 0) {}

    EDDYLINE_DEVICE void fetch(const char* plane) { words.load(plane, at); }
    EDDYLINE_DEVICE void fetch_or_zero(const SweepArguments<F>& a, const char* plane) {
      fetch(present ? plane : a.zeros);
    }
    EDDYLINE_DEVICE State state(const SweepArguments<F>& a, int cell) const {
      return decode(a, [&](int k) { return number(words, k, cell); });
    }
  };

  /// The same for a single cell anywhere in a plane, number by number.
  struct NumberReader {
    Real numbers[kSize];
    unsigned first;
    unsigned last;
    bool present;

    EDDYLINE_DEVICE NumberReader(const SweepArguments<F>& a, Index x, Index row)
        : present(x >= 0 && row >= 0) {
      const Index padded = present ? x + row * a.layout.pitch : 0;
      first = kept(Shape::offset(padded, 0) * sizeof(Real));
      last = kept(Shape::offset(padded, Shape::kGrouped) * sizeof(Real));
    }
    EDDYLINE_DEVICE void fetch_or_zero(const SweepArguments<F>& a, const char* plane) {
      if (!present) plane = a.zeros;
#pragma unroll
      for (int k = 0; k < Shape::kGrouped; ++k)
        numbers[k] = reinterpret_cast<const Real*>(plane + first)[Shape::offset(0, k)];
#pragma unroll
      for (int k = Shape::kGrouped; k < kSize; ++k)
        numbers[k] = reinterpret_cast<const Real*>(plane + last)[(k - Shape::kGrouped) * Shape::kCells];
    }
    EDDYLINE_DEVICE State state(const SweepArguments<F>& a) const {
      return decode(a, [&](int k) { return numbers[k]; });
    }
  };

  /// In 16 bits a pair of cells takes no more registers than one, and a quarter of the loads.
  struct PairReader : RowReader {
    unsigned selector;

    EDDYLINE_DEVICE PairReader(const SweepArguments<F>& a, Index x, Index row)
        : RowReader(a, x < 0 ? -1 : row, static_cast<int>(max(x, Index{0}))),
          selector(kept(selector_of(x & 1))) {}

    EDDYLINE_DEVICE State state(const SweepArguments<F>& a) const {
      return decode(a, [&](int k) { return count_in(this->words.word[k], selector); });
    }
  };

  using CellReader = std::conditional_t<F::kFixed, PairReader, NumberReader>;

  template <class GetNumber>
  EDDYLINE_DEVICE static State decode(const SweepArguments<F>& a, const GetNumber& number) {
    State s;
#pragma unroll
    for (int k = 0; k < kSize; ++k) {
      const int quantity = physics::quantity_of<D>(k);
      s[k] = number(k);
      if constexpr (F::kFixed)
        s[k] = fmaf(s[k], a.coding.read_scale[quantity], a.coding.read_offset[quantity]);
    }
    return s;
  }

  /// Turns what round_to_counts() leaves into the states that a later sweep would read.
  EDDYLINE_DEVICE static void decode_counts(const SweepArguments<F>& a, State (&s)[kCount]) {
    if constexpr (F::kFixed) {
#pragma unroll
      for (int cell = 0; cell < kCount; ++cell)
        s[cell] = decode(a, [&](int k) { return count_in(__float_as_uint(s[cell][k]), selector_of(0)); });
    }
  }

  EDDYLINE_DEVICE static physics::Relaxation<Real> rate(const SweepArguments<F>& a) {
    physics::Relaxation<Real> rate = a.rate;
    if (F::kFixed && F::kOrder == 2) rate.one_minus_omega = 1;  // See Coding.
    return rate;
  }

  EDDYLINE_DEVICE static physics::Moments<Real, D> collide(const SweepArguments<F>& a, const State& s) {
    return physics::collide<D>(s, rate(a), Law);
  }
};

/// Pushes a lane's cells into their marches, whose first `Parked` numbers wait in the warp's `room` in shared
/// memory, as there are no registers for them.
template <int Parked, class March, class Real, int N, int Count>
EDDYLINE_DEVICE void push_parked(March (&marches)[Count], physics::Array<Real, N> (&m)[Count], Real sign,
                                 char* room) {
  Packet<Word<Real, Count>, Parked == 0 ? 1 : Parked> parked;
  if (Parked > 0) parked.load(room, parked.offsets(0, threadIdx.x));
#pragma unroll
  for (int cell = 0; cell < Count; ++cell) {
#pragma unroll
    for (int i = 0; i < Parked; ++i) marches[cell].carried[i] = parked.word[i].cell[cell];
    marches[cell].push(m[cell], sign);
#pragma unroll
    for (int i = 0; i < Parked; ++i) parked.word[i].cell[cell] = marches[cell].carried[i];
  }
  if (Parked > 0) parked.store(room, parked.offsets(0, threadIdx.x));
}

template <class Real, int N, int Count>
EDDYLINE_DEVICE auto split_along_x(const physics::Array<Real, N> (&m)[Count], int line) {
  physics::Array<physics::Parts<Real>, Count> parts;
#pragma unroll
  for (int cell = 0; cell < Count; ++cell) parts[cell] = physics::split<0>(m[cell], line);
  return parts;
}

template <class Real, int N, int Count>
EDDYLINE_DEVICE void merge_along_x(physics::Array<Real, N> (&m)[Count], int line,
                                   const physics::Array<physics::Parts<Real>, Count>& parts, Real from_left,
                                   Real from_right) {
  using Parts = physics::Parts<Real>;
  physics::merge<0>(m[0], line,
                    Parts{from_left, parts[0].stay, Count == 1 ? from_right : parts[Count - 1].down});
  if constexpr (Count == 2) physics::merge<0>(m[1], line, Parts{parts[0].up, parts[1].stay, from_right});
}

}  // namespace eddyline::cuda
