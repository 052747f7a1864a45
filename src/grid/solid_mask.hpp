#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "grid/region.hpp"

namespace eddyline {

/// One bit a cell, set where the cell's centre is inside a body. Rows start on a word, so threads may
/// write different rows at once.
class SolidMask {
 public:
  SolidMask() = default;
  explicit SolidMask(const Index3& cells) : SolidMask(cells, Region(cells)) {}
  /// It keeps only the rows that pass through a region. All others read as fluid, and must not be set.
  SolidMask(const Index3& cells, Region kept)
      : kept_(std::move(kept)),
        words_a_row_((cells[0] + 63) / 64),
        words_(words_a_row_ * (1 + kept_.rows())) {}

  [[nodiscard]] bool operator()(const Index3& cell) const {
    return (row(cell[1], cell[2])[cell[0] / 64] >> (cell[0] % 64) & 1U) != 0;
  }
  void set(const Index3& cell) { row(cell[1], cell[2])[cell[0] / 64] |= std::uint64_t{1} << (cell[0] % 64); }

  /// Bit x % 64 of word x / 64 is cell x. Bits past the row's end are zero.
  [[nodiscard]] std::span<const std::uint64_t> row(Index y, Index z) const {
    return std::span(words_).subspan(start(y, z), words_a_row_);
  }
  [[nodiscard]] std::span<std::uint64_t> row(Index y, Index z) {
    return std::span(words_).subspan(start(y, z), words_a_row_);
  }

  [[nodiscard]] bool keeps_row(Index y, Index z) const { return kept_.row(y, z) >= 0; }

  /// Calls visit(first x, one past the last) for each run of fluid cells in a part of a row.
  template <class Visit>
  void for_each_fluid_run(Index y, Index z, Index begin, Index end, const Visit& visit) const {
    const auto words = row(y, z);
    for (Index x = next_with(false, words, begin, end); x < end;) {
      const Index run_end = next_with(true, words, x, end);
      visit(x, run_end);
      x = next_with(false, words, run_end, end);
    }
  }

  /// The first x from `from` on at which a row's bit has this value, or else `end`.
  static Index next_with(bool bit, std::span<const std::uint64_t> words, Index from, Index end) {
    for (Index x = from; x < end; x += 64 - x % 64) {
      const std::uint64_t found = (bit ? words[x / 64] : ~words[x / 64]) >> (x % 64);
      if (found != 0) return std::min(end, x + std::countr_zero(found));
    }
    return end;
  }

  [[nodiscard]] Index count() const {
    Index total = 0;
    for (const auto word : words_) total += std::popcount(word);
    return total;
  }

 private:
  /// One row of zeros comes first.
  [[nodiscard]] Index start(Index y, Index z) const { return (1 + kept_.row(y, z)) * words_a_row_; }

  Region kept_;
  Index words_a_row_ = 0;
  std::vector<std::uint64_t> words_;
};

}  // namespace eddyline
