#pragma once

#include <bit>
#include <cstring>

#include "boundaries/population_table.hpp"
#include "sweeps/populations/cpu/jobs.hpp"

namespace eddyline::cpu {

/// A batch of a sparse grid's populations, laid out as a row of a dense grid. Each thread has one.
template <class Real, class L>
class GatheredRow {
 public:
  /// Takes the slots that `count` cells from `first` on use in a step. `end` is the number of places.
  void gather(const ListedSlots<Real>& slots, Index first, Index count, Index end) {
    quad_count_ = single_count_ = 0;
    for (Index block = 0; block < count; block += kListedBlock) {
      const auto place = static_cast<std::uint32_t>(first + block);
      for (int link = 0; link < L::kSize; ++link) {
        if (place + kAhead < end) prefetch(slots.template of<L>(), place + kAhead, link);
        gather_block(slots.template of<L>(), place, link, slots_of(link) + block);
      }
    }
    // In a dense row the last cell's links up the x axis are kept before the first cell's.
    for (int link = 0; link < L::kSize; ++link) {
      if (L::c(link, 0) > 0) slots_of(link)[-1] = slots_of(link)[count - 1];
    }
  }

  [[nodiscard]] RowSlots<Real> row() { return {{row_, kStride}, {}}; }

  /// Puts them back where they came from.
  void scatter() const {
    for (const auto& [listed, gathered] : std::span(quads_, quad_count_))
      std::memcpy(listed, gathered, kQuad * sizeof(Real));
    for (const auto& [listed, gathered] : std::span(singles_, single_count_)) *listed = *gathered;
  }

 private:
  static constexpr Index kStride = kListedRow + Segment::kCells;
  /// Most cells' partners lie side by side, and are moved this many at a time.
  static constexpr std::uint32_t kQuad = 4;
  static constexpr std::uint32_t kAhead = 2 * kListedBlock;

  struct Move {
    Real* listed;
    const Real* gathered;
  };

  /// In a dense row a link up the x axis is kept with the next cell.
  Real* slots_of(int link) { return row_ + link * kStride + (L::c(link, 0) > 0 ? 1 : 0); }

  /// The processor cannot foresee where partners lie. GCC drops a call that only prefetches.
  EDDYLINE_INLINE static void prefetch(const ListedSlots<Real>& slots, std::uint32_t place, int link) {
    __builtin_prefetch(&slots.at(Index{place + 7}, link));
    __builtin_prefetch(&slots.at(Index{place + 23}, link));
    if (slots.partners.steps == nullptr || link == L::kRest) return;
    __builtin_prefetch(slots.partners.steps +
                       (Partners::row_of(place, link, L::kSize) + kAhead / kListedBlock * (L::kSize - 1)) *
                           kListedBlock);
  }

  static bool are_side_by_side(const std::uint8_t* steps) {
    static_assert(kQuad == 4 && std::endian::native == std::endian::little);
    std::uint32_t all = 0;
    std::memcpy(&all, steps, sizeof all);
    return all == steps[0] * 0x01010101U + 0x03020100U && steps[0] != 0 && steps[3] > steps[0];
  }

  void gather_block(const ListedSlots<Real>& slots, std::uint32_t place, int link, Real* gathered) {
    Move* quad = quads_ + quad_count_;
    Move* single = singles_ + single_count_;
    const auto take_quad = [&](Real* listed, std::uint32_t i) {
      std::memcpy(gathered + i, listed, kQuad * sizeof(Real));
      *quad++ = {listed, gathered + i};
    };
    Real* const own = &slots.at(place, link, 0);
    if (slots.partners.steps == nullptr || link == L::kRest) {
      for (std::uint32_t i = 0; i < kListedBlock; i += kQuad) take_quad(own + i, i);
    } else {
      const Index row = Partners::row_of(place, link, L::kSize);
      const std::uint8_t* steps = slots.partners.steps + row * kListedBlock;
      const std::uint32_t base = slots.partners.bases[row];
      Real* const opposite = slots.data + listed_offset(0, L::opposite(link), L::kSize);
      for (std::uint32_t i = 0; i < kListedBlock; i += kQuad) {
        const std::uint32_t first = base + steps[i];
        if (are_side_by_side(steps + i) && first % kListedBlock <= kListedBlock - kQuad) {
          take_quad(opposite + listed_offset(first, 0, L::kSize), i);
          continue;
        }
        EDDYLINE_UNROLL
        for (std::uint32_t k = i; k < i + kQuad; ++k) {
          const std::uint32_t partner =
              steps[k] == Partners::kFar ? slots.partners.at(row, k) : base + steps[k];
          // A table of the two spares a branch, which a rock would make hard to predict.
          Real* const choices[] = {own + k, opposite + listed_offset(partner, 0, L::kSize)};
          Real* const listed = choices[steps[k] != 0 ? 1 : 0];
          gathered[k] = *listed;
          *single++ = {listed, gathered + k};
        }
      }
    }
    quad_count_ = quad - quads_;
    single_count_ = single - singles_;
  }

  alignas(64) Real row_[L::kSize * kStride]{};
  Move quads_[L::kSize * kListedRow / kQuad]{};
  Move singles_[L::kSize * kListedRow]{};
  std::size_t quad_count_ = 0;
  std::size_t single_count_ = 0;
};

}  // namespace eddyline::cpu
