#pragma once

#include <vector>

#include "accelerator/rtl/netlist.hpp"

namespace eddyline::hardware {

/// The cycles that an operator takes.
constexpr int latency_of(Op op, OperatorSet set) {
  const auto by_set = [&](int fp32, int fp64, int fpga32) {
    return std::array{fp32, fp64, fpga32}[static_cast<int>(set)];
  };
  switch (op) {
    case Op::add:
      return by_set(4, 4, 11);
    case Op::mul:
      return by_set(3, 3, 5);
    case Op::third:
      return 4;
    case Op::recip:
      return by_set(14, 29, 27);
    case Op::sqrt:
      return by_set(27, 56, 27);
    case Op::to_fixed:
      return by_set(2, 2, 3);
    case Op::to_float:
      return 5;
    case Op::product:
      return 3;
    case Op::scale:
    case Op::sum:
    case Op::gate:
      return 1;
    default:
      return 0;
  }
}

/// When each operation happens, for cells that come every `fold` cycles. Words are valid in cycle 0 alone,
/// and every output in the cycle `latency`.
struct Schedule {
  int fold = 1;
  int latency = 0;
  std::vector<int> start;  ///< For each net.
  std::vector<int> ready;

  /// A value waits in a chain of registers that moves once a cell. This is how far along it is in a cycle.
  [[nodiscard]] int registers_passed(int node, int cycle) const {
    return (cycle - ready[node] + fold - 1) / fold;
  }
};

/// Whether folding shares the operators of a kind. The others are no larger than the multiplexers would be.
constexpr bool is_shared(Op op) { return op != Op::scale && op < Op::sum; }

/// How many operators of a kind that many operations need.
constexpr int operators_for(Op op, int operations, int fold) {
  return is_shared(op) ? (operations + fold - 1) / fold : operations;
}

/// A modulo schedule on the fewest operators, with its slack spent on saving registers.
Schedule make_schedule(const Netlist& netlist, int fold);

}  // namespace eddyline::hardware
