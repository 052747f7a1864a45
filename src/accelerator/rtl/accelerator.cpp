#include "accelerator/rtl/accelerator.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "accelerator/rtl/model.hpp"
#include "eddyline/error.hpp"

namespace eddyline::hardware {
namespace {

// As in hardware/lbm/lbm_pkg.sv.
constexpr int kWordsABeat = 4;

int diagonal_number(int link) {
  const auto* found = std::ranges::find(kDiagonals, link);
  if (found == kDiagonals.end()) throw std::logic_error("a link along an axis has no gain");
  return static_cast<int>(found - kDiagonals.begin());
}

const Design& checked(const Design& design, const Index3& tile) {
  Design used = design;
  used.tile = tile;
  if (const auto fault = find_fault(used)) throw InputError(*fault);
  return design;
}

}  // namespace

CellFlags CellFlags::solid() {
  CellFlags flags;
  for (int link = 0; link < kDirections; ++link) flags.cut(link);
  return flags;
}

void CellFlags::cut(int link, int gain) {
  bits_.set(link);
  for (int bit = 0; gain != 0 && bit < 2; ++bit)
    bits_[kDirections + 2 * diagonal_number(link) + bit] = (gain >> bit & 1) != 0;
}

Beat CellFlags::beat() const {
  Beat beat{};
  for (int bit = 0; bit < kFlagBits; ++bit) beat[bit / 32] |= std::uint32_t{bits_[bit]} << bit % 32;
  return beat;
}

Accelerator::Accelerator(const Design& design, const Index3& tile, const Board& board)
    : design_(design), tile_(tile), bus_(checked(design, tile), board) {
  for (int axis = 0; axis < 3; ++axis) bus_.set(kSize + 4 * axis, static_cast<std::uint32_t>(tile[axis]));
  for (const int link : kDiagonals) set_gain(link, 0, 0);
}

void Accelerator::set(int setting, std::uint64_t word) {
  const auto [known, is_new] = settings_.try_emplace(setting, word);
  if (!is_new && std::exchange(known->second, word) == word) return;
  finish();
  if (design_.population_bits() > 32)
    bus_.set(kSettings + 8 * setting + 4, static_cast<std::uint32_t>(word >> 32));
  bus_.set(kSettings + 8 * setting, static_cast<std::uint32_t>(word));
}

void Accelerator::set_fluid(const FluidSettings& fluid) {
  for (const auto& [setting, word] : coefficient_settings(design_, fluid)) set(setting, word);
}

void Accelerator::set_gain(int link, int gain, double value) {
  const auto word = design_.kind == PeKind::two_pass ? float_word : stored_word;
  set((CellFlags::kGains + 1) * diagonal_number(link) + gain,
      word(value * population_scale(design_, link), design_.width()));
}

/// Far longer than a step or a transfer takes without a change in the register is a hang.
void Accelerator::wait_for_zero(Register address) { bus_.wait_for_zero(address, ~0U, patience()); }

void Accelerator::finish() {
  wait_for_zero(kStatus);
  for (; !bus_.packets().empty(); next_drained_ += drain_every_)
    drained_.push_back(take_packet(4, next_drained_));
}

/// The grid index of the nth cell of a chip's stream. The one-pass PE's cells have drifted.
Index Accelerator::grid_index_of(Index chip, Index streamed, Index steps) const {
  const Grid tile{3, tile_};
  Index3 pe = Grid{3, design_.array}.cell(streamed / tile.size());
  pe[0] += chip * design_.array[0];
  Index3 cell = tile.cell(streamed % tile.size());
  Grid whole;
  for (int axis = 0; axis < 3; ++axis) {
    whole.cells[axis] = (axis == 0 ? bus_.chips() : 1) * design_.array[axis] * tile_[axis];
    cell[axis] += pe[axis] * tile_[axis] + (design_.kind == PeKind::one_pass ? steps : 0);
    cell[axis] %= whole.cells[axis];
  }
  return whole.index(cell);
}

void Accelerator::load(std::span<const double> state, std::span<const CellFlags> flags) {
  finish();
  next_drained_ -= std::exchange(steps_, 0);
  bus_.set(kCommand, kLoad);
  const int words = design_.state_words();
  for (Index n = 0; n < bus_.chips() * cells(); ++n) {
    const Index chip = n / cells();
    const Index index = grid_index_of(chip, n % cells(), 0);
    for (int first = 0; first < words; first += kWordsABeat) {
      Beat beat{};
      for (int k = first; k < std::min(words, first + kWordsABeat); ++k)
        put_float(beat, k - first, design_.width(), state[index * words + k]);
      bus_.send(beat, chip);
    }
    bus_.send(flags[index].beat(), chip);
  }
  finish();
}

std::vector<double> Accelerator::take_packet(int words, Index steps) {
  const int beats = (words + kWordsABeat - 1) / kWordsABeat;
  std::vector<double> numbers(bus_.chips() * cells() * words);
  for (Index chip = 0; chip < bus_.chips(); ++chip) {
    auto& packets = bus_.packets(chip);
    if (packets.empty() || std::ssize(packets.front()) != cells() * beats)
      throw std::logic_error("the accelerator sent a packet of the wrong length");
    for (Index n = 0; n < cells(); ++n) {
      const Index index = grid_index_of(chip, n, steps);
      for (int k = 0; k < words; ++k)
        numbers[index * words + k] =
            float_at(packets.front()[n * beats + k / kWordsABeat], k % kWordsABeat, design_.width());
    }
    packets.pop_front();
  }
  return numbers;
}

std::vector<double> Accelerator::dump() {
  finish();
  bus_.set(kCommand, kDump);
  wait_for_zero(kStatus);
  return take_packet(design_.state_words(), steps_);
}

std::vector<double> Accelerator::observe() {
  finish();
  bus_.set(kCommand, kObserve);
  wait_for_zero(kStatus);
  return take_packet(4, steps_);
}

void Accelerator::run(Index steps) {
  constexpr Index kMostAtOnce = Index{1} << 30;
  for (Index left = steps; left > 0; left -= kMostAtOnce) {
    const auto count = static_cast<std::uint32_t>(std::min(left, kMostAtOnce));
    for (Index chip = 0; chip < bus_.chips(); ++chip) {
      // It is refused while a drain outlasts the last run.
      for (Index tries = 0; !bus_.write(kSteps, count, chip); ++tries) {
        if (tries > patience()) throw std::logic_error("the accelerator hangs");
      }
    }
    wait_for_zero(kSteps);
  }
  steps_ += steps;
}

void Accelerator::drain_every(Index steps) {
  finish();
  bus_.set(kDrainEvery, static_cast<std::uint32_t>(steps));
  drain_every_ = steps;
  next_drained_ = steps_ + steps;
}

std::vector<std::vector<double>> Accelerator::take_drained() {
  finish();
  return std::exchange(drained_, {});
}

Counters Accelerator::counters() {
  finish();
  return {bus_.read_counter(kCycles), bus_.read_counter(kStalls), bus_.read_counter(kDrainStalls)};
}

Counters measure_cycles(const Design& design, Index steps, Index drain_every, const Board& board) {
  Accelerator accelerator(with_room(design), design.tile, board);
  accelerator.drain_every(drain_every);
  accelerator.run(steps);
  return accelerator.counters();
}

}  // namespace eddyline::hardware
