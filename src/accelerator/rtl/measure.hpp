#pragma once

#include "accelerator/rtl/board.hpp"
#include "accelerator/rtl/design.hpp"

namespace eddyline::hardware {

/// Of the first chip, over the cycles in which it has had steps to take.
struct Counters {
  Index cycles = 0;
  Index stalls = 0;  ///< Those in which no pass was at work on a cell.
  Index drain_stalls =
      0;  ///< Those of the stalls in which it waited for the host to take density and velocity.
  Index dram_bytes = 0;  ///< That a streaming design read and wrote.
};

// These run the RTL through Verilator. Cycles depend on the flow only where walls lag, so they load none.
// They throw InputError or MachineError.

/// Of an array with full tiles, draining every so many steps or, for zero, never.
Counters measure_cycles(const Design& design, Index steps, Index drain_every = 0, const Board& board = {});

/// Of a streaming design, with so many cells on each chip.
Counters measure_streaming(const Design& design, const Index3& cells, Index steps, const Board& board);

}  // namespace eddyline::hardware
