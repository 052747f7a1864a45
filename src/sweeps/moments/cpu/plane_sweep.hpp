#pragma once

#include "sweeps/moments/cpu/chunks.hpp"

namespace eddyline::cpu {

/// The moment engine's bulk kernel. One half collides a row and splits it along x and y. The other merges the
/// parts of an earlier row, passes it through the march along the last axis, and stores the result.
///
/// Both run in one loop, the splitting half one chunk behind. So its stores land on cache lines that have
/// just been read, and its arithmetic fills the other half's waits for memory.
template <class F, int D, int Bytes>
class PlaneSweep {
  using Chunks = ChunkCodec<F, D, Bytes>;
  using Real = typename F::Real;
  using Stored = typename F::Stored;
  using V = typename Chunks::V;
  using State = physics::State<V, D, F::kOrder>;
  using Moments = physics::Moments<V, D>;
  using March = physics::March<V, D, F::kOrder>;
  using Parts = physics::Parts<V>;
  using Target = RowTarget<F, D>;
  static constexpr int kLanes = Chunks::kLanes;
  static constexpr int kSize = Chunks::kSize;
  static constexpr int kChunk = Chunks::kNumbers;

 public:
  static bool run(const SweepSetting<F>& setting, const PlaneJob<F, D>& job) {
    PlaneSweep sweep(setting, job);
    for (Index y = 0; y < job.rows + kLag; ++y) sweep.take_row(job, y);
    return sweep.chunks_.saturated();
  }

 private:
  /// By how many sources the merging half is behind.
  static constexpr int kLag = D == 3 ? 3 : 1;
  /// How many chunks ahead numbers are fetched to the level 1 cache.
  static constexpr int kAhead = 3;

  /// A chunk of a waiting row: the parts along x of each moment along the last axis.
  using Sideways = physics::Array<Parts, 3>;
  static_assert(sizeof(Sideways) == kWaitingNumbers * sizeof(V));

  /// The waiting rows for what moves up y, stays and moves down. In 2D everything stays.
  struct Waiting {
    Sideways* up;
    Sideways* stay;
    Sideways* down;
  };

  /// What the two halves work on in one pass along x.
  struct Row {
    Waiting from;
    Waiting to;
    const Stored* source;
    const Stored* next_source;
    March* march;
    Target target;
  };

  /// What comes in at one end of a row, as positions among the numbers of a waiting row.
  struct Seam {
    bool open;
    Index from;
    Index to;
  };

  EDDYLINE_INLINE PlaneSweep(const SweepSetting<F>& setting, const PlaneJob<F, D>& job)
      : chunks_(setting.fixed),
        fluid_(broadcast<V>(setting.fluid)),
        force_increment_(broadcast<V>(setting.force_increment)),
        sign_(job.mirrored ? -1 : 1),
        first_(setting.first_chunk),
        count_(setting.last_chunk - setting.first_chunk),
        seams_{seam_of(setting, false), seam_of(setting, true)},
        past_cache_(setting.past_cache) {}

  EDDYLINE_INLINE static Seam seam_of(const SweepSetting<F>& setting, bool upper) {
    const Index begin = setting.first_chunk * kLanes;
    const Index end = std::min(setting.last_chunk * kLanes, setting.nx);
    const auto position = [&](Index x, bool moves_up) {
      const Index lane = x & (kLanes - 1);
      return (x - lane - begin) * kWaitingNumbers + (moves_up ? 0 : 2 * kLanes) + lane;
    };
    const Ghost& ghost = upper ? setting.right : setting.left;
    const bool at_face = upper ? end == setting.nx : begin == 0;
    return {at_face && ghost.from >= begin && ghost.from < end,
            position(ghost.from, upper == (ghost.sign < 0)), position(upper ? end : begin - 1, !upper)};
  }

  /// The rows that source y is split into, which are those that target y - kLag is merged from.
  [[nodiscard]] EDDYLINE_INLINE Waiting waiting_for(const PlaneJob<F, D>& job, Index y) const {
    Sideways* rows = reinterpret_cast<Sideways*>(job.waiting) + 1;
    const Index length = count_ + 2;
    if constexpr (D == 2) return {rows, rows, rows};
    return {rows + y % 3 * length, rows + (3 + y % 2) * length, rows + 5 * length};
  }

  EDDYLINE_INLINE Row row_of(const PlaneJob<F, D>& job, Index y) const {
    const Waiting from = waiting_for(job, y);
    const Index next = std::min(y + 1, job.rows + kLag - 1);
    return {
        .from = from,
        .to = job.sources[y].mirrored ? Waiting{from.down, from.stay, from.up} : from,
        .source = job.sources[y].cells + first_ * kChunk,
        .next_source = job.sources[next].cells + first_ * kChunk,
        .march = reinterpret_cast<March*>(job.march) + std::max<Index>(y - kLag, 0) * (D == 3 ? count_ : 0),

        .target = y >= kLag ? job.targets[y - kLag] : Target{}};
  }

  EDDYLINE_INLINE void take_row(const PlaneJob<F, D>& job, Index y) {
    const Row row = row_of(job, y);
    if (D == 2 && y >= kLag) sign_ = V(job.sources[y - kLag].mirrored ? -1 : 1);
    const bool splits = y + 1 < job.rows + kLag;
    const bool gives = row.target.cells != nullptr;
    const Index together = splits && gives ? count_ - 1 : 0;
    for (Index i = 0; y >= kLag && i < count_ - together; ++i) {
      Moments m = stream_chunk(row, i);
      if (gives) finish_chunk(m, row.target, first_ + i);
    }
    for (Index i = 0; i < together; ++i) {
      const V one_minus_omega =
          one_minus_omega_of(row, i);  // The roots of the eddy viscosity take long, so they start early.
      Moments m = stream_chunk(row, i + 1);
      finish_chunk(m, row.target, first_ + i + 1);
      collide_chunk(row, i, one_minus_omega);
    }
    if (!splits) return;
    for (Index i = together; i < count_; ++i) collide_chunk(row, i, one_minus_omega_of(row, i));
    close_seams(row.to.stay);
    if constexpr (D == 3) {
      close_seams(row.to.up);
      close_seams(row.to.down);
    }
  }

  /// 1 - 1/tau for each cell of a chunk.
  EDDYLINE_INLINE V one_minus_omega_of(const Row& row, Index i) const {
    if (fluid_.law == physics::ViscosityLaw::constant) return fluid_.rate.one_minus_omega;
    const State s = chunks_.decode(row.source + i * kChunk);
    return physics::one_minus_omega_of_cell<D>(s, fluid_.rate, fluid_.law);
  }

  EDDYLINE_INLINE void collide_chunk(const Row& row, Index i, V one_minus_omega) const {
    const State s = physics::with_third_relaxed<D>(chunks_.decode(row.source + i * kChunk), fluid_.rate);
    split_chunk<0>(physics::raw_moments<D>(s, one_minus_omega), row, i);
  }

  /// Gives the moments of the chunk in the plane before.
  EDDYLINE_INLINE Moments stream_chunk(const Row& row, Index i) const {
    Moments m = merge_chunk(row.from, i);
    row.march[i].push(m, sign_);
    return m;
  }

  EDDYLINE_INLINE static Parts split_along_x(V zeroth, V first, V second) {
    return physics::split<0>(physics::Array<V, 3>{zeroth, first, second}, 0);
  }

  EDDYLINE_INLINE static physics::Array<V, 3> merge_along_x(const Sideways* chunk, int c) {
    physics::Array<V, 3> m;
    physics::merge<0>(m, 0,
                      Parts{shifted_up(chunk[-1][c].up, chunk[0][c].up), chunk[0][c].stay,
                            shifted_down(chunk[0][c].down, chunk[1][c].down)});
    return m;
  }

  /// Splits the moments of order C and above along the last axis. Left alone, GCC would put all the
  /// collision's products before all the splits' sums, and the multipliers and adders would idle in turn. An
  /// opaque branch for each order keeps them interleaved.
  template <int C>
  EDDYLINE_INLINE static void split_chunk(const Moments& m, const Row& row, Index i) {
    const Waiting& to = row.to;
    prefetch<kChunk, 2, C, 3>(row.next_source + i * kChunk);
    prefetch<kChunk, 1, C, 3>(row.source + (i + kAhead) * kChunk);
    if constexpr (D == 2) {
      to.stay[i][C] = physics::split<0>(m, C);
    } else {
      prefetch<1, 1, C, 3>(row.march + i + kAhead);
      const Parts zeroth = physics::split<1>(m, 3 * C);
      const Parts first = physics::split<1>(m, 3 * C + 1);
      const Parts second = physics::split<1>(m, 3 * C + 2);
      to.up[i][C] = split_along_x(zeroth.up, first.up, second.up);
      to.stay[i][C] = split_along_x(zeroth.stay, first.stay, second.stay);
      to.down[i][C] = split_along_x(zeroth.down, first.down, second.down);
    }
    if constexpr (C < 2) {
      if (D == 2 || opaque_true()) split_chunk<C + 1>(m, row, i);
    }
  }

  EDDYLINE_INLINE static bool opaque_true() {
    int value = 1;
    asm volatile("" : "+r"(value));
    return __builtin_expect_with_probability(value, 1, 0.6) != 0;
  }

  EDDYLINE_INLINE static Moments merge_chunk(const Waiting& from, Index i) {
    Moments m;
    EDDYLINE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const auto stay = merge_along_x(from.stay + i, c);
      if constexpr (D == 2) {
        EDDYLINE_UNROLL
        for (int a = 0; a < 3; ++a) m[3 * c + a] = stay[a];
      } else {
        const auto up = merge_along_x(from.up + i, c);
        const auto down = merge_along_x(from.down + i, c);
        EDDYLINE_UNROLL
        for (int a = 0; a < 3; ++a) physics::merge<1>(m, 3 * c + a, Parts{up[a], stay[a], down[a]});
      }
    }
    return m;
  }

  /// Puts what comes in at the row's ends where merge_along_x() will look for it.
  EDDYLINE_INLINE void close_seams(Sideways* row) const {
    Real* numbers = reinterpret_cast<Real*>(row);
    EDDYLINE_UNROLL
    for (int c = 0; c < 3; ++c, numbers += 3 * kLanes) {
      EDDYLINE_UNROLL
      for (const Seam& seam : seams_) numbers[seam.to] = seam.open ? numbers[seam.from] : 0;
    }
  }

  EDDYLINE_INLINE void finish_chunk(Moments& m, const Target& target, Index chunk) {
    const auto x = static_cast<std::size_t>(chunk * kLanes);
    const Segment segment = target.segments[x / Segment::kCells];
    const auto shift = static_cast<unsigned>(x % Segment::kCells);
    const unsigned boundary = segment.boundary >> shift & ((1U << kLanes) - 1);
    if (boundary != 0) [[unlikely]] {
      const Index before = segment.first_entry - target.segments[0].first_entry +
                           __builtin_popcount(segment.boundary & ((1U << shift) - 1));
      physics::add_correction<D>(m, spread(target.correction + before, boundary));
    }
    State s = physics::to_state<D, F::kOrder>(m, force_increment_);
    if (segment.solid != 0) [[unlikely]] {
      EDDYLINE_UNROLL
      for (int k = 0; k < kSize; ++k) s[k] = s[k].cleared(segment.solid >> shift);
    }
    Stored* cells = target.cells + chunk * kChunk;
    if (!past_cache_) prefetch<kChunk, 1>(cells + kAhead * kChunk);
    chunks_.encode(s, target.dither_counter + static_cast<std::uint32_t>(x / 2), cells, past_cache_);
  }

  /// Expands consecutive entries into the lanes whose bit is set.
  EDDYLINE_INLINE static auto spread(const physics::BoundaryCorrection<Real, D, F::kOrder>* correction,
                                     unsigned lanes) {
    constexpr int kCount = physics::kCorrectionSize<D, F::kOrder>;
    physics::Array<V, kCount> result;
    EDDYLINE_UNROLL
    for (int k = 0; k < kCount; ++k) result[k] = V(0);
    for (; lanes != 0; lanes &= lanes - 1, ++correction) {
      const auto here = V::lane_numbers() == __builtin_ctz(lanes);
      EDDYLINE_UNROLL
      for (int k = 0; k < kCount; ++k) result[k].v = here ? V((*correction)[k]).v : result[k].v;
    }
    return result;
  }

  Chunks chunks_;
  physics::Fluid<V> fluid_;
  physics::Array<V, 3> force_increment_;
  V sign_;  ///< -1 if the row that is being merged is mirrored along the last axis.
  Index first_;
  Index count_;
  Seam seams_[2];
  bool past_cache_;
};

}  // namespace eddyline::cpu
