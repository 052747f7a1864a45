#pragma once

#include <map>
#include <string>
#include <vector>

#include "accelerator/rtl/netlist.hpp"

// The arithmetic of a PE, which is generated from src/physics.

namespace eddyline::hardware {

/// What a generated module holds.
struct DatapathCost {
  std::string module;
  std::map<Op, int> operations;  ///< For each cell.
  std::map<Op, int> instances;
  int latency = 0;                      ///< In cycles.
  int sum_bits = 0;                     ///< Of all its adders in fixed point.
  int gate_bits = 0;                    ///< Likewise.
  std::map<int, int> delay_bits;        ///< Of all its delay lines of each depth.
  std::map<int, int> multiplexer_bits;  ///< For each number of different inputs. Folding adds them.
  int coefficients = 0;                 ///< Registers that the host sets.
};

/// The module that a streaming design has once for each channel, beside its first PE.
inline constexpr std::string_view kMomentumModule = "lbm_momentum";

/// On an FPGA, delay lines up to this deep stay registers. Those are to spare, and shift-register LUTs are
/// not.
inline constexpr int kDeepestRegisterLine = 16;

/// The generated modules, in the order that a cell passes them. Array and tile do not matter.
std::vector<DatapathCost> datapath_costs(const Design& design);

/// What a streaming PE holds beside them: its queue, and the delays of what passes them. Those of up to
/// kLongestLine stages are delay lines, and not memories.
std::vector<Memories> bypasses_of(const Design& design, const std::vector<DatapathCost>& costs);
inline constexpr int kLongestLine = 64;

/// The cycles that a cell spends in them on its way through a PE.
int total_latency(const std::vector<DatapathCost>& costs);

}  // namespace eddyline::hardware
