#pragma once

#include "device/cpu/pages.hpp"
#include "sweeps/moments/cpu/jobs.hpp"
#include "sweeps/sparse/columns.hpp"

namespace eddyline::cpu {

template <int D>
inline constexpr ColumnSection kColumnSection{32, D == 3 ? 18 : 1};

/// One step of a sparse grid, as its columns see it.
template <class F, int D>
struct ListedStep {
  const Layout& layout;
  const MomentKernels<F, D>& kernels;
  const Mirrors& mirrors;
  const std::uint32_t* places;
  const Segment* segments;
  const physics::BoundaryCorrection<typename F::Real, D, F::kOrder>* corrections;
  SweepSetting<F> setting;
  const typename F::Stored* from;
  typename F::Stored* to;
  Index time;
};

/// One thread's room to gather each plane of a column in, for the dense grid's vector kernel to sweep.
template <class F, int D>
class ColumnSweep {
  using Real = typename F::Real;
  using Stored = typename F::Stored;
  static constexpr int kSize = Codec<F, D>::kNumbers;
  static constexpr int kWidth = kColumnSection<D>.width;
  static constexpr int kRows = kColumnSection<D>.rows;
  static constexpr int kRim = D == 3 ? 1 : 0;
  static constexpr int kOwnRows = kRows - 2 * kRim;
  static constexpr int kRowLength = kWidth * kSize;

 public:
  explicit ColumnSweep(Index lanes)
      : lanes_(lanes),
        rows_((kRows + kOwnRows) * kRowLength),
        march_(kOwnRows * kWidth * sizeof(physics::March<Real, D, F::kOrder>) / sizeof(Real)),
        waiting_(kWaitingRows<D> * kWaitingNumbers * (kWidth + 2 * lanes)) {
    for (int row = 0; row <= kRows; ++row) sources_[row] = {source(std::min(row, kRows - 1)), false};
  }

  /// Where a cell's first number is, in a grid or a row.
  [[nodiscard]] Index offset(Index place) const { return place + (place & -lanes_) * (kSize - 1); }

  /// Returns whether a number saturated.
  bool run(const Column& column, const ListedStep<F, D>& step) {
    bool saturated = false;
    const std::uint32_t* places = step.places + column.first_place;
    // The last cell that the column may write: past a face it only reads.
    const int last_x = static_cast<int>(std::min<Index>(kWidth - 2, step.layout.nx - 1 - column.x));
    const int first_x = column.x < 0 ? 2 : 1;
    const auto rows = static_cast<int>(std::min<Index>(kOwnRows, step.layout.rows - column.row - kRim));
    for (int plane = 0; plane < column.planes; ++plane, places += kRows * kWidth) {
      for (int row = 0; row < rows + 2 * kRim; ++row) gather(step, places + row * kWidth, column, row, plane);
      const auto earlier = [&](int row) { return places + (row + kRim - kRows) * kWidth; };
      for (int row = 0; row < rows; ++row) {
        targets_[row] = plane < 2 ? RowTarget<F, D>{} : aim(step, earlier(row), first_x, last_x, row);
        targets_[row].dither_counter =
            dither_counter(step.time + 1, step.layout, column.row + kRim + row, column.plane + plane - 1) +
            column.x / 2;
      }
      saturated |= step.kernels.sweep_plane(
          step.setting, {rows, sources_, targets_, false, march_.data(), waiting_.data()});
      for (int row = 0; row < rows; ++row) {
        if (targets_[row].cells != nullptr) scatter(step, earlier(row), first_x, last_x, row);
      }
    }
    return saturated;
  }

 private:
  [[nodiscard]] Stored* source(int row) const { return rows_.data() + row * kRowLength; }
  [[nodiscard]] Stored* target(int row) const { return source(kRows + row); }

  /// Calls visit(x, place, count) for cells whose places follow each other within a chunk, as they do
  /// themselves.
  template <class Visit>
  void for_each_stretch(const std::uint32_t* places, int first_x, int last_x, const Visit& visit) const {
    const auto room = [this](Index at) { return lanes_ - (at & (lanes_ - 1)); };
    for (int x = first_x, count = 1; x <= last_x; x += count, count = 1) {
      if (places[x] == 0) continue;
      const Index most = std::min({room(x), room(places[x]), Index{last_x + 1 - x}});
      while (count < most && places[x + count] == places[x] + count) ++count;
      visit(x, places[x], count);
    }
  }

  /// Two copies of a fixed size, which may overlap, are much faster than one of any size.
  template <int Most = 16>
  void copy(const Stored* from, int count, Stored* to) const {
    if constexpr (Most > 1) {
      if (count < Most) return copy<Most / 2>(from, count, to);
    }
    for (int k = 0; k < kSize; ++k, from += lanes_, to += lanes_) {
      std::memcpy(to, from, Most * sizeof(Stored));
      std::memcpy(to + count - Most, from + count - Most, Most * sizeof(Stored));
    }
  }

  void gather(const ListedStep<F, D>& step, const std::uint32_t* places, const Column& column, int row,
              int plane) {
    Stored* const cells = source(row);
    std::fill_n(cells, kRowLength, Stored{});
    for_each_stretch(places, 0, kWidth - 1, [&](int x, Index place, int count) {
      copy(step.from + offset(place), count, cells + offset(x));
    });
    for (int x = 0; step.mirrors.any && x < kWidth; ++x) {
      const Index3 cell{column.x + x, column.row + row, column.plane + plane};
      if (Box{{}, {step.layout.nx, step.layout.rows, step.layout.planes}}.contains(cell)) continue;
      physics::Array<Stored, kSize> state;
      for (int k = 0; k < kSize; ++k) state[k] = cells[offset(x) + k * lanes_];
      step.mirrors.template reflect<D>(state, column.x + x, column.row + row, column.plane + plane);
      for (int k = 0; k < kSize; ++k) cells[offset(x) + k * lanes_] = state[k];
    }
  }

  /// A row's boundary cells follow each other in the list of corrections.
  RowTarget<F, D> aim(const ListedStep<F, D>& step, const std::uint32_t* places, int first_x, int last_x,
                      int row) {
    static_assert(kWidth == 2 * Segment::kCells);
    std::uint32_t fluid = 0;
    std::uint32_t boundary = 0;
    Index first_entry = 0;
    for (int x = last_x; x >= first_x; --x) {
      const Segment& segment = step.segments[places[x] / Segment::kCells];
      const unsigned bit = 1U << places[x] % Segment::kCells;
      fluid |= std::uint32_t{places[x] != 0} << x;
      if ((segment.boundary & bit) == 0) continue;
      boundary |= 1U << x;
      first_entry = segment.first_entry + std::popcount(segment.boundary & (bit - 1));
    }
    const auto half = [](std::uint32_t bits, int i) {
      return static_cast<std::uint16_t>(bits >> Segment::kCells * i);
    };
    segments_[row][0] = {half(boundary, 0), half(~fluid, 0), 0};
    segments_[row][1] = {half(boundary, 1), half(~fluid, 1),
                         static_cast<std::uint32_t>(std::popcount(half(boundary, 0)))};
    return {fluid != 0 ? target(row) : nullptr, segments_[row], step.corrections + first_entry, 0};
  }

  void scatter(const ListedStep<F, D>& step, const std::uint32_t* places, int first_x, int last_x,
               int row) const {
    for_each_stretch(places, first_x, last_x, [&](int x, Index place, int count) {
      copy(target(row) + offset(x), count, step.to + offset(place));
    });
  }

  Index lanes_;
  Pages<Stored> rows_;  ///< The sources, and then the targets.
  Pages<Real> march_;
  Pages<Real> waiting_;
  RowSource<F> sources_[kRows + 1]{};
  RowTarget<F, D> targets_[kOwnRows]{};
  Segment segments_[kOwnRows][2];
};

}  // namespace eddyline::cpu
