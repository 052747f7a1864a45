#include "accelerator/rtl/streaming_accelerator.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "accelerator/rtl/model.hpp"
#include "eddyline/error.hpp"

namespace eddyline::hardware {
namespace {

// As in hardware/streaming/stream_pkg.sv.
constexpr int kTables = 1 << 15;
constexpr int kSettingsAClass = 16;
constexpr int kRecordWords = 12;

std::array<std::uint32_t, 3> packed(const StreamFlags& flags, const Index3& place) {
  std::bitset<96> bits;
  for (int at = 0;
       const auto& [value, count] : std::initializer_list<std::pair<Index, int>>{{flags.cut, 27},
                                                                                 {flags.pressure_faces, 6},
                                                                                 {flags.seams, 3},
                                                                                 {flags.lags, 1},
                                                                                 {flags.body, 4},
                                                                                 {flags.cell_class, 10},
                                                                                 {place[0], 12},
                                                                                 {place[1], 12},
                                                                                 {place[2], 12}}) {
    bits |= std::bitset<96>(value) << std::exchange(at, at + count);
  }
  const auto word = [&](int n) {
    return static_cast<std::uint32_t>((bits >> (32 * n) & std::bitset<96>(~0U)).to_ulong());
  };
  return {word(0), word(1), word(2)};
}

const Design& checked_for(const Design& design, const Index3& cells, Index tile_rows, const Board& board) {
  Design used = design;
  used.tile = {cells[0], tile_rows, cells[2] / (board.chips * design.channels())};
  if (const auto fault = find_fault(used)) throw InputError(*fault);
  return design;
}

}  // namespace

StreamingAccelerator::StreamingAccelerator(const Design& design, const Index3& cells, Index tile_rows,
                                           const Board& board)
    : design_(design), cells_(cells), bus_(checked_for(design, cells, tile_rows, board), board) {
  const auto set_count = [&](std::uint32_t address, Index count, std::optional<Index> chip = {}) {
    bus_.set(address, static_cast<std::uint32_t>(count), chip);
  };
  set_count(kSize, cells[0]);
  set_count(kSize + 4, cells[1]);
  set_count(kTileRows, tile_rows);
  set_count(kPlaneBeats, plane_beats());
  const Index count = board.chips * design.channels();
  for (Index n = 0; n < count; ++n) {
    Slab slab{n / design.channels(), n % design.channels(), cells[2] * n / count, 0, 0};
    slab.planes = cells[2] * (n + 1) / count - slab.first_plane;
    slab.grid_beats = (slab.planes + design.halo()) * plane_beats();
    const auto own = static_cast<std::uint32_t>(kChannelStride * slab.channel);
    set_count(own + kPlanes, slab.planes, slab.chip);
    set_count(own + kOwnBeats, slab.planes * plane_beats(), slab.chip);
    set_count(own + kGrids, 0, slab.chip);
    set_count(own + kGrids + 4, slab.grid_beats, slab.chip);
    bus_.memory(slab.chip, slab.channel).words().resize(2 * slab.grid_beats * design.beat_bytes() / 4);
    slabs_.push_back(slab);
  }
  // Far more polls than a pass could take, with every tile and port as slow as they can be.
  const double slowest = std::min({1.0, board.memory.bytes_a_cycle / design.beat_bytes(),
                                   board.link.bytes_a_cycle / design.beat_bytes()});
  const double work = static_cast<double>(slabs_.back().grid_beats * (1 + design.halo()) * design.fold);
  patience_ =
      std::llround(std::min(1e15, 1e3 * (work / slowest + 1e3 * design.cascade) *
                                      static_cast<double>(board.memory.latency + board.link.latency)));
}

void StreamingAccelerator::set_register(std::uint32_t address, std::uint32_t value) {
  const auto [known, is_new] = registers_.try_emplace(address, value);
  if (is_new || std::exchange(known->second, value) != value) bus_.set(address, value);
}

/// PEs that are to get the same word get it at once. Those past the span get none.
void StreamingAccelerator::set(int setting, std::span<const std::uint64_t> for_each_pe) {
  std::map<std::uint64_t, std::uint32_t> pes;
  for (int pe = 0; const std::uint64_t word : for_each_pe) {
    const auto [known, is_new] = settings_.try_emplace({setting, pe}, word);
    if (is_new || std::exchange(known->second, word) != word) pes[word] |= 1U << pe;
    ++pe;
  }
  for (const auto& [word, mask] : pes) {
    set_register(kSettingPes, mask);
    set_register(kSettingIndex, setting);
    set_register(kSettingHigh, static_cast<std::uint32_t>(word >> 32));
    bus_.set(kSettingLow, static_cast<std::uint32_t>(word));
  }
}

void StreamingAccelerator::set_fluid(const FluidSettings& fluid) {
  for (const auto& [setting, word] : coefficient_settings(design_, fluid))
    set(setting, std::vector(design_.cascade, word));
}

void StreamingAccelerator::set_face_links(int cell_class, std::uint32_t links) {
  set(kTables + kSettingsAClass * cell_class + 9, std::vector<std::uint64_t>(design_.cascade, links));
}

void StreamingAccelerator::set_corrections(std::span<const std::vector<Correction>> steps) {
  std::vector<std::uint64_t> words(steps.size());
  for (int cell_class = 0; cell_class < std::ssize(steps.front()); ++cell_class) {
    for (int k = 0; k < 9; ++k) {
      std::ranges::transform(steps, words.begin(), [&](const std::vector<Correction>& step) {
        return stored_word(step[cell_class][k], design_.width());
      });
      set(kTables + kSettingsAClass * cell_class + k, words);
    }
  }
}

template <class Visit>
void StreamingAccelerator::for_each_record(Index ghost_planes, const Visit& visit) {
  const bool is_second = (bus_.read(kStatus).value() & kSecondGrid) != 0;
  const Index beat_words = design_.beat_bytes() / 4;
  const Index record_words = kRecordWords * design_.width() / 32;
  for (const Slab& slab : slabs_) {
    const auto grid = std::span(bus_.memory(slab.chip, slab.channel).words())
                          .subspan(is_second ? slab.grid_beats * beat_words : 0);
    for (Index row = 0; row < (slab.planes + ghost_planes) * cells_[1]; ++row) {
      const Index y = (row + steps_) % cells_[1];
      const Index z = (slab.first_plane + row / cells_[1] + steps_) % cells_[2];
      for (Index x = 0; x < cells_[0]; ++x) {
        visit(grid.subspan(row * beats_of_row(cells_[0]) * beat_words + x * record_words, record_words),
              Index3{(x + steps_) % cells_[0], y, z});
      }
    }
  }
}

void StreamingAccelerator::load(std::span<const double> state, std::span<const StreamFlags> flags) {
  steps_ = 0;
  const int width = design_.width();
  for_each_record(design_.halo(), [&](std::span<std::uint32_t> record, const Index3& place) {
    const Index index = Grid{3, cells_}.index(place);
    for (int k = 0; k < 9; ++k) put_float(record, k, width, state[9 * index + k]);
    std::ranges::copy(packed(flags[index], place), &record[9 * width / 32]);
  });
}

std::vector<double> StreamingAccelerator::dump() {
  const Grid grid{3, cells_};
  const int width = design_.width();
  std::vector<double> state(9 * grid.size());
  for_each_record(0, [&](std::span<const std::uint32_t> record, const Index3& place) {
    for (int k = 0; k < 9; ++k) state[9 * grid.index(place) + k] = float_at(record, k, width);
  });
  return state;
}

void StreamingAccelerator::run(Index steps) {
  const Index most_at_once = Index{design_.cascade} << 24;
  Index left = steps;
  do {
    const Index count = std::min(left, most_at_once);
    bus_.set(kSteps, static_cast<std::uint32_t>(count));
    bus_.wait_for_zero(kStatus, kBusy, patience_);
    left -= count;
  } while (left > 0);
  steps_ += steps;
  for (Index chip = 0; chip < bus_.chips(); ++chip) {
    if ((bus_.read(kStatus, chip).value() & kMemoryFailed) != 0)
      throw std::logic_error("the accelerator's memory answered with an error");
  }
}

/// The channels' sums are added as integers, so the total does not depend on how the grid is shared.
std::vector<BodySums> StreamingAccelerator::sums(int bodies) {
  std::vector<BodySums> all(bodies);
  for (int n = 0; n < 6 * bodies; ++n) {
    std::array<Index, 4> words{};
    for (int k = 0; k < 4; ++k) {
      bus_.set(kSumIndex, n / 6 << 5 | n % 6 << 2 | k);
      for (const Slab& slab : slabs_) {
        const std::uint32_t word =
            bus_.read(kSum + static_cast<std::uint32_t>(kChannelStride * slab.channel), slab.chip).value();
        words[k] += k == 3 ? Index{static_cast<std::int32_t>(word)} : Index{word};
      }
    }
    // With each word between -2^31 and 2^31, a small sum has no large words that cancel.
    double sum = 0;
    for (int k = 0; k < 4; ++k) {
      const Index carry = k < 3 ? (words[k] + (Index{1} << 31)) >> 32 : 0;
      if (k < 3) words[k + 1] += carry;
      sum += std::ldexp(static_cast<double>(words[k] - carry * (Index{1} << 32)), 32 * k);
    }
    (n % 6 < 3 ? all[n / 6].force : all[n / 6].moment)[n % 3] =
        std::ldexp(sum, 2 - inner_bits(design_.width()));
  }
  return all;
}

Counters StreamingAccelerator::counters() {
  Counters counters{bus_.read_counter(kCycles), bus_.read_counter(kStalls)};
  for (Index channel = 0; channel < design_.channels(); ++channel)
    counters.dram_bytes += bus_.memory(0, channel).bytes_moved();
  return counters;
}

Counters measure_streaming(const Design& design, const Index3& cells, Index steps, const Board& board) {
  StreamingAccelerator accelerator(with_room(design), {cells[0], cells[1], board.chips * cells[2]},
                                   design.tile[1], board);
  accelerator.run(steps);
  return accelerator.counters();
}

}  // namespace eddyline::hardware
