#pragma once

#include <algorithm>
#include <vector>

#include "sweeps/moments/cpu/jobs.hpp"
#include "sweeps/moments/cpu/planes.hpp"
#include "sweeps/tiles.hpp"

namespace eddyline::cpu {

/// All that the threads of one solver share.
template <class F, int D>
struct SweepContext {
  Layout layout;
  int lanes;
  MomentKernels<F, D> kernels;
  SweepSetting<F> setting;
  Codec<F, D> codec;
  std::array<Ghost, 2> row_ghosts;
  std::array<Ghost, 2> plane_ghosts;
  bool rows_wrap;
  bool planes_wrap;
  const Segment* segments;
  BoundaryView<typename F::Real, D, F::kOrder> boundary;
  int planes_kept;  ///< How many planes of the old state the boundary stage reads: 1 without walls, up to 3.
  Index planes_a_job;

  [[nodiscard]] Index row_length() const { return layout.pitch * physics::kStateSize<D, F::kOrder>; }

  /// From the start of a row or grid to a cell's first number. Its others follow at intervals of `lanes`.
  [[nodiscard]] Index offset(Index padded) const {
    return padded + (padded & -Index{lanes}) * (physics::kStateSize<D, F::kOrder> - 1);
  }

  [[nodiscard]] physics::State<typename F::Real, D, F::kOrder> state(const typename F::Stored* cell) const {
    physics::State<typename F::Real, D, F::kOrder> s;
    EDDYLINE_UNROLL
    for (int k = 0; k < physics::kStateSize<D, F::kOrder>; ++k) s[k] = codec.decode(cell[k * lanes], k);
    return s;
  }
};

/// One thread's means to advance a tile by one step or several.
///
/// Each step is a stage that takes planes in order and gives out the plane before. A stage feeds the next
/// through a few planes that stay in cache, so several steps cost the memory traffic of one. Earlier stages
/// cover a wider margin round the tile, which its neighbours compute too; so tiles never wait for one
/// another. Rows and planes are numbered on past a periodic face.
template <class F, int D>
class TileSweep {
  using Real = typename F::Real;
  using Stored = typename F::Stored;
  using BoundaryCorrection = physics::BoundaryCorrection<Real, D, F::kOrder>;
  static constexpr int kCarried = sizeof(physics::March<Real, D, F::kOrder>) / sizeof(Real);

 public:
  TileSweep(const SweepContext<F, D>& context, Index most_rows, int most_steps)
      : context_(context),
        layout_(context.layout),
        waiting_(kWaitingRows<D> * kWaitingNumbers * (layout_.pitch + 2 * context.lanes)),
        zeros_(context.row_length()),
        ring_planes_(context.planes_kept + context.planes_a_job - 1),
        stages_(most_steps) {
    for (int i = 0; i < most_steps; ++i) {
      const Index rows = most_rows + (D == 3 ? 2 * (most_steps - 1 - i) : 0);
      stages_[i].march = Pages<Real>(kCarried * layout_.pitch * rows);
      if (i + 1 < most_steps) stages_[i].planes = Pages<Stored>(ring_planes_ * rows * context.row_length());
    }
  }

  /// `time_coefficients` holds the BoundaryForcing's for each step from `time` on. Returns whether a number
  /// saturated.
  bool run(const Tile& tile, const Planes<Stored>& grid, Index time, int steps,
           std::span<const Real> time_coefficients) {
    from_ = grid.now();
    to_ = grid.next();
    first_ = &stages_[stages_.size() - steps];
    saturated_ = false;
    for (int i = 0; i < steps; ++i)
      prepare(first_[i], tile, steps - 1 - i, time + i,
              &time_coefficients[i * time_coefficients.size() / steps]);

    for (Index front = first_->next_plane; stages_.back().next_plane <= tile.end[2];) {
      front += context_.planes_a_job;
      for (int i = 0; i < steps; ++i) {
        Stage& stage = first_[i];
        const Index end = std::min(front - i, stage.region.end[2] + 1);
        // The plane before a face is made from the first one, so it waits until the stage before gives that.
        if (!context_.planes_wrap && end <= 0) continue;
        while (stage.next_plane < end) take_planes(stage, D == 3 ? 1 : end - stage.next_plane);
      }
    }
    return saturated_;
  }

 private:
  struct Stage {
    Pages<Real> march;
    Pages<Stored> planes;  ///< The last few that it gave out; the last stage writes to the grid instead.
    Tile region;
    Index next_plane;  ///< The first that it has not taken yet.
    SweepSetting<F> setting;
    Index time;
    const Real* time_coefficients;
  };

  static constexpr int kMostLanes = 16;

  /// Rows that follow one another: along y in a plane, or in 2D, where a plane is a row, from plane to plane.
  struct Rows {
    Index y;
    Index z;
    Index count;

    [[nodiscard]] Rows after(Index rows) const {
      return D == 3 ? Rows{y + rows, z, count - rows} : Rows{y, z + rows, count - rows};
    }
  };

  /// The boundary cells that fill one vector. Only some lanes may lie in the stage's region.
  struct Batch {
    Index start;  ///< The entry of lane 0.
    Index first_lane;
    Index last_lane;
    std::array<const Stored*, kMostLanes> cells;
    std::array<Index, kMostLanes> rows;  ///< Counted from the first of those that are being corrected.
  };

  void prepare(Stage& stage, const Tile& tile, int margin, Index time, const Real* time_coefficients) const {
    stage.region = tile;
    const auto widen = [&](int axis, Index length, bool wraps) {
      stage.region.begin[axis] =
          wraps ? tile.begin[axis] - margin : std::max<Index>(tile.begin[axis] - margin, 0);
      stage.region.end[axis] = wraps ? tile.end[axis] + margin : std::min(tile.end[axis] + margin, length);
    };
    if (D == 3) widen(1, layout_.rows, context_.rows_wrap);
    widen(2, layout_.planes, context_.planes_wrap);
    stage.next_plane = stage.region.begin[2] - 1;
    stage.setting = context_.setting;
    stage.setting.force_increment = {time_coefficients[0], time_coefficients[1], time_coefficients[2]};
    stage.setting.first_chunk = tile.begin[0] / context_.lanes;
    stage.setting.last_chunk = divide_up(std::min(tile.end[0], layout_.nx), context_.lanes);
    stage.setting.past_cache = context_.setting.past_cache && margin == 0;
    stage.time = time;
    stage.time_coefficients = time_coefficients;
  }

  static Index wrap(Index i, Index length) {
    while (i < 0) i += length;
    while (i >= length) i -= length;
    return i;
  }

  [[nodiscard]] Index grid_row(Index y, Index z) const {
    return wrap(z, layout_.planes) * layout_.rows + wrap(y, layout_.rows);
  }

  [[nodiscard]] Stored* row_in(Stored* const* planes, Index y, Index z) const {
    return planes[wrap(z, layout_.planes)] + wrap(y, layout_.rows) * context_.row_length();
  }

  [[nodiscard]] Stored* new_row(const Stage& stage, Index y, Index z) const {
    if (&stage == &stages_.back()) return row_in(to_, y, z);
    const Index slot = (z - stage.region.begin[2]) % ring_planes_;
    return stage.planes.data() +
           (slot * stage.region.extent(1) + y - stage.region.begin[1]) * context_.row_length();
  }

  [[nodiscard]] const Stored* old_row(const Stage& stage, Index y, Index z) const {
    return &stage == first_ ? row_in(from_, y, z) : new_row((&stage)[-1], y, z);
  }

  /// The layer that stands at position i of an axis, if any.
  struct Layer {
    bool present;
    Index index;
    Real sign;
  };
  static Layer layer(Index i, Index length, bool wraps, const std::array<Ghost, 2>& ghosts) {
    if (wraps || (i >= 0 && i < length)) return {true, i, 1};
    const Ghost& ghost = ghosts[i < 0 ? 0 : 1];
    return {ghost.from >= 0, ghost.from, static_cast<Real>(ghost.sign)};
  }
  [[nodiscard]] Layer row_at(Index y) const {
    return layer(y, layout_.rows, context_.rows_wrap, context_.row_ghosts);
  }
  [[nodiscard]] Layer plane_at(Index z) const {
    return layer(z, layout_.planes, context_.planes_wrap, context_.plane_ghosts);
  }
  [[nodiscard]] RowSource<F> source(const Stage& stage, Index y, Index z) const {
    const Layer row = row_at(y);
    const Layer plane = plane_at(z);
    return {row.present && plane.present ? old_row(stage, row.index, plane.index) : zeros_.data(),
            (D == 3 ? row : plane).sign < 0};
  }

  [[nodiscard]] const Segment* segments_of(Index row) const {
    return context_.segments + row * (layout_.pitch / Segment::kCells);
  }

  void take_planes(Stage& stage, Index planes) {
    const Rows rows{stage.region.begin[1], stage.next_plane, planes * stage.region.extent(1)};
    stage.next_plane += planes;
    // The region's first plane is complete only once the one after it is taken.
    const Index idle_planes = std::clamp<Index>(stage.region.begin[2] + 1 - rows.z, 0, planes);
    const Index idle_rows = idle_planes * stage.region.extent(1);
    const Rows completed = Rows{rows.y, rows.z - 1, rows.count}.after(idle_rows);
    if (&stage == first_) prefetch_segments({rows.y, stage.next_plane - 1, rows.count});
    list_sources(stage, rows);
    find_correction(stage, completed);
    list_targets(stage, idle_rows, completed);
    saturated_ |= context_.kernels.sweep_plane(stage.setting, {.rows = rows.count,
                                                               .sources = sources_.data(),
                                                               .targets = targets_.data(),
                                                               .mirrored = plane_at(rows.z).sign < 0,
                                                               .march = stage.march.data(),
                                                               .waiting = waiting_.data()});
  }

  /// For the job after this one. A tile's pieces of the table are too short for the hardware's prefetcher.
  EDDYLINE_INLINE void prefetch_segments(Rows rows) const {
    constexpr Index kCellsALine = 64 / sizeof(Segment) * Segment::kCells;
    for (; rows.count > 0; rows = rows.after(1)) {
      const Segment* segments = segments_of(grid_row(rows.y, rows.z));
      for (Index x = 0; x < layout_.pitch; x += kCellsALine)
        __builtin_prefetch(segments + x / Segment::kCells, 0, 2);
    }
  }

  void list_sources(const Stage& stage, const Rows& rows) {
    constexpr int kHalo = D == 3 ? 1 : 0;
    sources_.clear();
    for (Rows left = rows.after(-kHalo); left.count > -kHalo; left = left.after(1))
      sources_.push_back(source(stage, left.y, left.z));
    sources_.push_back(&stage == first_ ? source(stage, rows.y - kHalo, stage.next_plane) : sources_.back());
  }

  void list_targets(const Stage& stage, Index idle_rows, Rows rows) {
    targets_.assign(idle_rows, {});
    const BoundaryCorrection* correction = correction_.data();
    for (; rows.count > 0; rows = rows.after(1)) {
      const Index row = grid_row(rows.y, rows.z);
      targets_.push_back({new_row(stage, rows.y, rows.z), segments_of(row), correction,
                          F::kFixed ? dither_counter(stage.time + 1, layout_, row) : 0});
      correction += segments_of(row + 1)->first_entry - segments_of(row)->first_entry;
    }
  }

  /// Computes the correction of every boundary cell in some rows.
  void find_correction(const Stage& stage, Rows rows) {
    correction_.clear();
    if (context_.planes_kept == 1) return;
    const Index length = D == 3 ? layout_.rows : layout_.planes;
    while (rows.count > 0) {
      const Index before_face = std::min(rows.count, length - wrap(D == 3 ? rows.y : rows.z, length));
      find_unwrapped_correction(stage, {rows.y, rows.z, before_face});
      rows = rows.after(before_face);
    }
  }

  /// The same for rows that cross no periodic face, whose entries therefore follow one another.
  void find_unwrapped_correction(const Stage& stage, const Rows& rows) {
    const LinkView<Real>& walls = context_.boundary.walls;
    const Index first_row = grid_row(rows.y, rows.z);
    const Index last = segments_of(first_row + rows.count)->first_entry;
    Index row = 0;
    Index row_start = first_row * layout_.pitch;
    const Stored* cells = old_row(stage, rows.y, rows.z);

    for (Index entry = segments_of(first_row)->first_entry; entry < last;) {
      Batch batch;
      batch.start = entry & -Index{context_.lanes};
      batch.first_lane = entry - batch.start;
      batch.last_lane = std::min<Index>(context_.lanes, last - batch.start);
      batch.cells.fill(zeros_.data());
      for (Index lane = batch.first_lane; lane < batch.last_lane; ++lane, ++entry) {
        for (; walls.padded_indices[entry] >= row_start + layout_.pitch; row_start += layout_.pitch) {
          const Rows next = rows.after(++row);
          cells = old_row(stage, next.y, next.z);
        }
        batch.cells[lane] = cells + context_.offset(walls.padded_indices[entry] - row_start);
        batch.rows[lane] = row;
      }
      add_correction(stage, batch, rows);
    }
  }

  void add_correction(const Stage& stage, const Batch& batch, const Rows& rows) {
    const auto& boundary = context_.boundary;
    std::array<BoundaryCorrection, kMostLanes> found;
    context_.kernels.reflect_batch(stage.setting, boundary.walls, boundary.slips,
                                   batch.start / context_.lanes, batch.cells.data(), found.data());
    const Index first = batch.start + batch.first_lane;
    const Index last = batch.start + batch.last_lane;
    const bool only_walls = boundary.first_source[first] == boundary.first_source[last] &&
                            boundary.first_neighbour[first] == boundary.first_neighbour[last];
    for (Index lane = batch.first_lane; !only_walls && lane < batch.last_lane; ++lane) {
      const Rows own = rows.after(batch.rows[lane]);
      const auto state_of = [&](const NeighbourCorrection& neighbour) {
        return context_.state(old_row(stage, own.y + neighbour.row_step, own.z + neighbour.plane_step) +
                              context_.offset(neighbour.padded % layout_.pitch));
      };
      boundary.finish_correction(found[lane], batch.start + lane, context_.state(batch.cells[lane]),
                                 stage.time_coefficients, stage.setting.fluid, state_of);
    }
    correction_.insert(correction_.end(), found.begin() + batch.first_lane, found.begin() + batch.last_lane);
  }

  const SweepContext<F, D>& context_;
  Layout layout_;
  Pages<Real> waiting_;
  Pages<Stored> zeros_;
  Index ring_planes_;  ///< How many planes a stage keeps for the next.
  std::vector<Stage> stages_;
  std::vector<BoundaryCorrection> correction_;
  std::vector<RowSource<F>> sources_;
  std::vector<RowTarget<F, D>> targets_;

  Stored* const* from_ = nullptr;
  Stored* const* to_ = nullptr;
  Stage* first_ = nullptr;
  bool saturated_ = false;
};

}  // namespace eddyline::cpu
