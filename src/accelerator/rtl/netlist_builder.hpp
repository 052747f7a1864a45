#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "accelerator/rtl/netlist.hpp"

namespace eddyline::hardware {

inline Signal operator-(Signal a) { return {a.node, !a.negated}; }

/// Makes each net once, with signs moved out of the operations so that more of them turn out alike.
class NetlistBuilder {
 public:
  explicit NetlistBuilder(OperatorSet operators) : has_third_(operators == OperatorSet::fp64) {}

  /// Begins a stage that takes these signals. Its operations convert their operands as they need.
  void begin_stage(bool is_fixed, std::span<const Signal> taken);

  Signal input(Op op, int place);
  Signal constant(double value);
  Signal add(Signal a, Signal b);
  Signal mul(Signal a, Signal b);
  Signal recip(Signal a);
  Signal sqrt(Signal a);
  Signal choose(Signal flag, Signal then, Signal otherwise);

  /// In the stage's arithmetic, and in fixed point without a sign to apply.
  Signal output(Signal a);

  std::vector<Net> nets;

 private:
  [[nodiscard]] const Net& net(Signal a) const { return nets[a.node]; }
  [[nodiscard]] bool is_zero(Signal a) const { return net(a).op == Op::constant && net(a).value == 0; }

  Signal converted(Signal a);
  Signal scale(Signal a, int power);
  Signal sum(Signal a, Signal b);
  [[nodiscard]] std::optional<Signal> excess(Signal whole, Signal part) const;
  void keep_as_float(Signal a);
  Signal intern(Net made);

  bool has_third_;
  bool is_fixed_ = false;
  std::set<int> floats_;  ///< The nets that floating-point operations other than sums need.
  std::map<std::tuple<Op, std::vector<Signal>, double, bool>, int> known_;
};

}  // namespace eddyline::hardware
