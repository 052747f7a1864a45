#pragma once

#include <cstdint>
#include <deque>
#include <random>
#include <span>
#include <vector>

#include "accelerator/rtl/design.hpp"
#include "lbm_pins.hpp"

// Models of what a simulated chip is wired to. Each sets the chip's inputs for a cycle from its own state,
// and then takes the chip's outputs. They throw std::logic_error if the chip breaks a protocol.

namespace eddyline::hardware {

/// How a memory channel or a link performs, in cycles of the chip.
struct PortSpeed {
  double bytes_a_cycle = 1e6;  ///< Of reads and writes together, or out of a chip over all its links.
  Index latency = 1;
  double stall_share = 0;  ///< Of the cycles, at random, in which each handshake is withheld.

  /// From GB/s and nanoseconds.
  static PortSpeed of(double gbs, double ns, double clock_mhz);
};

/// The room that keeps a link busy while a flit travels to its receiver and the credit back.
Index link_depth_for(const Design& design, const PortSpeed& link);

/// Equal chips in a ring.
struct Board {
  Index chips = 1;
  PortSpeed memory{};
  PortSpeed link{};
};

/// One channel's memory, behind an AXI4 slave that answers in order. An address past its end gets SLVERR.
class Dram {
 public:
  Dram(const PortSpeed& speed, int beat_bytes, unsigned seed);

  /// Its contents, which the host reaches without the chip.
  std::vector<std::uint32_t>& words() { return words_; }
  [[nodiscard]] Index bytes_moved() const { return bytes_moved_; }

  void drive(MemoryInputs& in);
  void sense(const MemoryInputs& in, const MemoryOutputs& out);

 private:
  struct Burst {
    Index first;  ///< In beats.
    Index beats;
    Index due = 0;
    Index done = 0;
  };

  [[nodiscard]] Burst accept(std::uint64_t address, std::uint32_t length,
                             const std::deque<Burst>& others) const;
  /// Empty past the end.
  std::span<std::uint32_t> beat(Index place);
  bool stalls() { return stalls_(random_); }

  PortSpeed speed_;
  int beat_bytes_;
  std::mt19937 random_;
  std::bernoulli_distribution stalls_;
  std::vector<std::uint32_t> words_;
  std::deque<Burst> reads_;
  std::deque<Burst> writes_;  ///< Until they have been answered.
  std::size_t written_ = 0;   ///< Those of them that have all their data.
  MemoryOutputs waiting_{};   ///< What was valid and not taken in the last cycle.
  bool wants_to_write_ = false;
  bool is_answering_ = false;
  bool is_sending_ = false;
  double allowance_ = 0;  ///< In bytes.
  Index now_ = 0;
  Index bytes_moved_ = 0;
};

/// The transceivers and wires of all the links that leave one chip, which share its bandwidth.
class Links {
 public:
  Links(const PortSpeed& speed, int count, int flit_bits, unsigned seed);

  /// Readies a cycle. The next two then take each link's pins at both of its ends.
  void begin_cycle();
  void drive(int link, LinkInputs& sender, LinkInputs& receiver);
  void sense(int link, const LinkInputs& in, const LinkOutputs& sender, const LinkOutputs& receiver);

 private:
  struct Wire {
    std::deque<std::pair<Index, WideBeat>> flits;  ///< With the cycle in which each arrives.
    std::deque<Index> credits;
    bool is_asked = false;
    bool is_granted = false;
  };

  PortSpeed speed_;
  double flit_bytes_;
  std::mt19937 random_;
  std::bernoulli_distribution stalls_;
  std::vector<Wire> wires_;
  std::size_t turn_ = 0;
  double allowance_ = 0;
  Index now_ = 0;
};

}  // namespace eddyline::hardware
