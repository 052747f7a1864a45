#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "accelerator/rtl/board.hpp"
#include "accelerator/rtl/design.hpp"
#include "lbm_pins.hpp"

namespace eddyline::hardware {

/// The byte addresses of hardware/array/lbm_registers.sv. A streaming design has some of them too.
enum Register : std::uint32_t {
  kId = 0x00,
  kBuild = 0x04,
  kStatus = 0x08,
  kCommand = 0x0c,
  kSize = 0x10,  ///< Along x, and then y and z.
  kSteps = 0x1c,
  kDrainEvery = 0x20,
  kCycles = 0x28,  ///< Each counter has two words, the low one first.
  kStalls = 0x30,
  kDrainStalls = 0x38,
  kSettings = 0x800  ///< Likewise.
};

enum Order : std::uint32_t { kLoad = 1, kDump = 2, kObserve = 3 };

/// The host's end of the AXI ports of a board of simulated chips, whose clock runs only while a call needs it
/// to. Throws std::logic_error if the hardware breaks the protocol or hangs.
class Bus {
 public:
  /// Builds the model unless it is in the cache, and resets it.
  explicit Bus(const Design& design, const Board& board = {});

  void reset();
  [[nodiscard]] Index chips() const { return std::ssize(chips_); }

  /// From now on, the host is not ready on each channel for this share of the cycles, at random.
  void set_back_pressure(double share) { hesitation_ = std::bernoulli_distribution(share); }

  /// Writes to one chip, or to all at once. False and nothing stand for SLVERR.
  bool write(std::uint32_t address, std::uint32_t value, std::optional<Index> chip = {},
             std::uint32_t strobes = 0xf);
  std::optional<std::uint32_t> read(std::uint32_t address, Index chip = 0);

  /// As write(), but a refusal is an error.
  void set(std::uint32_t address, std::uint32_t value, std::optional<Index> chip = {});
  /// Both words of a counter of the first chip.
  Index read_counter(std::uint32_t address);
  /// Polls each chip until these bits of a register are zero. So many polls without a change are a hang.
  void wait_for_zero(std::uint32_t address, std::uint32_t bits, Index patience);

  void send(const Beat& beat, Index chip = 0);

  /// What has come out of a chip, up to each TLAST.
  std::deque<std::vector<Beat>>& packets(Index chip = 0) { return chips_[chip].packets; }

  Dram& memory(Index chip, Index channel) { return chips_[chip].memories[channel]; }

 private:
  struct Chip {
    std::unique_ptr<void, decltype(lbm_destroy)*> model{nullptr, nullptr};
    InputPins in{};
    OutputPins out{};
    std::vector<Dram> memories;
    std::vector<MemoryInputs> memory_in;
    std::vector<MemoryOutputs> memory_out;
    std::optional<Links> links;
    std::vector<LinkInputs> link_in;
    std::vector<LinkOutputs> link_out;
    std::vector<Beat> arriving;
    std::deque<std::vector<Beat>> packets;
  };

  void clock(Chip& chip);
  void cycle();
  void cycle_host(Chip& chip);
  void cycle_until(const std::function<bool()>& is_done);
  Chip& receiver_of(Index chip, int link);
  bool is_willing() { return !hesitation_(random_); }

  std::vector<Chip> chips_;
  decltype(lbm_cycle)* cycle_ = nullptr;
  int flit_bits_;
  std::mt19937 random_;
  std::bernoulli_distribution hesitation_{0};
};

}  // namespace eddyline::hardware
