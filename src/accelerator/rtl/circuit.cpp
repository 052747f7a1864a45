#include "accelerator/rtl/circuit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "accelerator/rtl/schedule.hpp"

namespace eddyline::hardware {
namespace {

std::string_view name_of(Op op) {
  constexpr std::array kNames{"add",      "mul",      "third",   "scale", "recip", "sqrt",
                              "to_float", "to_fixed", "product", "sum",   "shift", "gate"};
  return kNames.at(static_cast<int>(op) - static_cast<int>(Op::add));
}

/// An operator, and the net that it starts in each phase that it is used.
struct Unit {
  Op op;
  std::string name;
  std::map<int, int> nodes{};
};

/// Within a module, every fixed-point wire has the inner width.
class Printer {
 public:
  Printer(const Netlist& netlist, int fold)
      : netlist_(netlist),
        plan_(make_schedule(netlist, fold)),
        width_(width_of(netlist.operators)),
        inner_(inner_bits(width_)),
        phase_bits_(static_cast<int>(std::bit_width(static_cast<unsigned>(fold - 1)))),
        wire_of_(netlist.nets.size()),
        taps_(netlist.nets.size()) {}

  Circuit print(const Arithmetic& arithmetic) && {
    cost_.module = arithmetic.module;
    cost_.latency = plan_.latency;
    // A module that takes settings has a register even if this design leaves it none to read.
    if (arithmetic.first_setting)
      cost_.coefficients = std::max(1, static_cast<int>(netlist_.coefficients.size()));
    name_inputs();
    for (int op = static_cast<int>(Op::add); op <= static_cast<int>(Op::gate); ++op)
      bind(static_cast<Op>(op));
    for (const Unit& unit : units_) print_unit(unit);
    print_outputs();
    for (int node = 0; node < std::ssize(netlist_.nets); ++node) print_delays(node);
    return {cost_, head(arithmetic.purpose) + wires_ + '\n' + body_ + "\nendmodule\n"};
  }

 private:
  [[nodiscard]] const Net& net(int node) const { return netlist_.nets[node]; }
  [[nodiscard]] int wire_bits(int node) const {
    return net(node).op == Op::flag ? 1 : net(node).is_fixed ? inner_ : width_;
  }
  [[nodiscard]] int input_bits() const { return netlist_.takes_fixed ? stored_bits(width_) : width_; }

  /// Fixed point leaves as it is stored, unless its guard bits are in use.
  [[nodiscard]] int output_bits() const {
    if (!net(netlist_.outputs.front().node).is_fixed) return width_;
    const bool is_stored = std::ranges::all_of(
        netlist_.outputs, [&](const Signal& output) { return net(output.node).zeros >= kGuardBits; });
    return is_stored ? stored_bits(width_) : inner_;
  }

  void name_inputs() {
    for (int node = 0; node < std::ssize(netlist_.nets); ++node) {
      const auto place = static_cast<int>(net(node).value);
      if (net(node).op == Op::flag) wire_of_[node] = fmt::format("flags_i[{}]", place);
      if (net(node).op != Op::word) continue;
      wire_of_[node] = fmt::format("word{}", place);
      declare(wire_of_[node], wire_bits(node));
      const std::string word = fmt::format("words_i[{}+:{}]", place * input_bits(), input_bits());
      body_ += fmt::format("  assign {} = {};\n", wire_of_[node],
                           net(node).is_fixed ? fmt::format("{{{}, {}'b0}}", word, kGuardBits) : word);
    }
  }

  void bind(Op op) {
    std::vector<int> nodes;
    for (int node = 0; node < std::ssize(netlist_.nets); ++node) {
      if (netlist_.is_operation(node) && net(node).op == op) nodes.push_back(node);
    }
    if (nodes.empty()) return;
    const int count = operators_for(op, static_cast<int>(nodes.size()), plan_.fold);
    cost_.operations[op] = static_cast<int>(nodes.size());
    cost_.instances[op] = count;
    const std::size_t first = units_.size();
    for (int n = 0; n < count; ++n) units_.push_back({op, fmt::format("{}{}", name_of(op), n)});
    for (const int node : nodes) {
      // Of those that are free then, the least used, so that none is left idle.
      const int phase = plan_.start[node] % plan_.fold;
      const auto unit = std::ranges::min_element(
          units_.begin() + first, units_.end(), {},
          [&](const Unit& each) { return std::pair(each.nodes.contains(phase), each.nodes.size()); });
      unit->nodes[phase] = node;
      wire_of_[node] = unit->name;
    }
  }

  static std::string literal(std::uint64_t word, int bits) { return fmt::format("{}'h{:x}", bits, word); }

  [[nodiscard]] std::string tap_name(int node, int tap) const {
    return tap > 0 ? fmt::format("v{}_{}", node, tap) : wire_of_[node];
  }

  /// Where a signal is in a cycle. This notes the taps that the delay lines need. The sign of a fixed-point
  /// signal is left to its user.
  std::string source(Signal signal, int cycle) {
    const Net& from = net(signal.node);
    if (from.op == Op::constant && !from.is_fixed)
      return literal(float_word(signal.negated ? -from.value : from.value, width_), width_);
    if (from.op == Op::constant)
      return from.value == 0 ? literal(0, inner_)
                             : literal(factor_word(from.value, width_), factor_bits(width_));
    std::string name;
    if (from.varies) {
      const int tap = plan_.registers_passed(signal.node, cycle);
      if (tap > 0) taps_[signal.node].insert(tap);
      name = tap_name(signal.node, tap);
    } else {
      const auto place =
          std::ranges::find(netlist_.coefficients, signal.node) - netlist_.coefficients.begin();
      name =
          fmt::format("coefficients_i[{}+:{}]", place * width_, from.is_fixed ? factor_bits(width_) : width_);
    }
    if (!signal.negated || from.is_fixed) return name;
    return fmt::format("{} ^ {}", name, literal(float_word(-0.0, width_), width_));
  }

  /// What feeds one input of a unit, through a multiplexer if that differs between phases.
  std::string feed(const Unit& unit, int port) {
    std::map<std::string, std::vector<int>> phases;
    for (const auto& [phase, node] : unit.nodes)
      phases[source(net(node).operands[port], plan_.start[node])].push_back(phase);
    if (phases.size() == 1) return phases.begin()->first;
    const int operand = net(unit.nodes.begin()->second).operands[port].node;
    const int bits = unit.op == Op::product && port == 1 ? factor_bits(width_) : wire_bits(operand);
    cost_.multiplexer_bits[static_cast<int>(phases.size())] += bits;
    std::string name = fmt::format("{}_{}", unit.name, "ab"[port]);
    declare(name, bits);
    body_ += "  always_comb begin\n    unique case (phase)\n";
    for (std::size_t left = phases.size(); const auto& [from, when] : phases) {
      const std::string label = --left == 0 ? "default" : fmt::format("{}", fmt::join(when, ", "));
      body_ += fmt::format("      {}: {} = {};\n", label, name, from);
    }
    body_ += "    endcase\n  end\n";
    return name;
  }

  /// The part of a wire that can differ from zero. The rest is tied off.
  std::string declare_driven(const std::string& name, int node) {
    declare(name, wire_bits(node));
    if (net(node).zeros == 0) return name;
    body_ += fmt::format("  assign {}[{}:0] = '0;\n", name, net(node).zeros - 1);
    return fmt::format("{}[{}:{}]", name, inner_ - 1, net(node).zeros);
  }

  void print_unit(const Unit& unit) {
    const int node = unit.nodes.begin()->second;
    const Net& first = net(node);
    std::vector<std::string> inputs;
    inputs.reserve(first.operands.size());
    for (int port = 0; port < std::ssize(first.operands); ++port) inputs.push_back(feed(unit, port));
    if (unit.op >= Op::sum) {
      print_exact(unit.name, node, inputs);
      return;
    }
    const std::string result = declare_driven(unit.name, node);
    body_ += fmt::format("  {} u_{} (.clk_i, .a_i({}), {}.result_o({}));\n",
                         operator_module(first, netlist_.operators), unit.name, inputs[0],
                         inputs.size() > 1 ? fmt::format(".b_i({}), ", inputs[1]) : "", result);
  }

  void print_exact(const std::string& name, int node, const std::vector<std::string>& inputs) {
    const Net& made = net(node);
    if (made.op == Op::shift) {
      declare(name, inner_);
      body_ += fmt::format("  assign {} = $signed({}) {} {};\n", name, inputs[0],
                           made.value > 0 ? "<<<" : ">>>", std::abs(made.value));
      return;
    }
    const bool is_sum = made.op == Op::sum;
    const int bits = netlist_.bits_of(node);
    (is_sum ? cost_.sum_bits : cost_.gate_bits) += bits;
    const std::string result = declare_driven(name, node);
    body_ +=
        fmt::format("  fixed_{} #(.Width({}){}) u_{} (.clk_i, .a_i({}), .b_i({}), .result_o({}));\n",
                    name_of(made.op), bits, made.operands[1].negated ? ", .Subtracts(1)" : "", name,
                    upper_bits(inputs[0], node), is_sum ? upper_bits(inputs[1], node) : inputs[1], result);
  }

  /// Those of a wire in which a net can differ from zero.
  [[nodiscard]] std::string upper_bits(const std::string& wire, int node) const {
    return net(node).zeros == 0 ? wire
                                : fmt::format("{}'({} >> {})", netlist_.bits_of(node), wire, net(node).zeros);
  }

  void print_outputs() {
    const int bits = output_bits();
    body_ += '\n';
    for (int place = 0; const Signal& output : netlist_.outputs) {
      const std::string from = source(output, plan_.latency);
      const bool is_cut = wire_bits(output.node) > bits;
      body_ += fmt::format("  assign words_o[{}+:{}] = {};\n", bits * place++, bits,
                           is_cut ? fmt::format("{}'({} >> {})", bits, from, kGuardBits) : from);
    }
    body_ += '\n';
  }

  void print_delays(int node) {
    const std::string enable =
        plan_.fold == 1 ? "1'b1"
                        : fmt::format("phase == {}'d{}", phase_bits_, plan_.ready[node] % plan_.fold);
    const int bits = netlist_.bits_of(node);
    for (int from = 0; const int tap : taps_[node]) {
      const int depth = tap - std::exchange(from, tap);
      cost_.delay_bits[depth] += bits;
      const std::string before = tap_name(node, tap - depth);
      const std::string after = declare_driven(tap_name(node, tap), node);
      const bool is_kept = netlist_.operators == OperatorSet::fpga32 && depth <= kDeepestRegisterLine;
      body_ += fmt::format(
          "  {} #(.Width({}), .Depth({})) u_{} (.clk_i, .enable_i({}), .data_i({}), .data_o({}));\n",
          is_kept ? "register_line" : "delay_line", bits, depth, tap_name(node, tap), enable,
          upper_bits(before, node), after);
    }
  }

  void declare(std::string_view name, int bits) {
    wires_ += fmt::format("  logic [{}:0] {};\n", bits - 1, name);
  }

  [[nodiscard]] std::string head(std::string_view purpose) const {
    std::string text = fmt::format(
        "// {}\n"
        "// Generated by Eddyline from its traced physics. It takes a cell every {} cycles, or a multiple of "
        "that, and\n"
        "// gives its results {} cycles later.\n"
        "module {} (\n  input  logic clk_i,\n  input  logic valid_i,\n",
        purpose, plan_.fold, plan_.latency, cost_.module);
    std::string inputs = "valid_i, words_i";
    for (const auto& [port, bits] :
         {std::pair{"coefficients_i", cost_.coefficients * width_}, {"flags_i", netlist_.flags}}) {
      if (bits == 0) continue;
      text += fmt::format("  input  logic [{}:0] {},\n", bits - 1, port);
      inputs += fmt::format(", {}", port);
    }
    text += fmt::format(
        "  input  logic [{}:0] words_i,\n  output logic [{}:0] words_o\n);\n\n"
        "  logic unused_inputs;  // Some bits may be.\n  assign unused_inputs = ^{{{}{}}};\n\n",
        netlist_.words * input_bits() - 1, netlist_.outputs.size() * output_bits() - 1, inputs,
        plan_.fold == 1 ? "" : ", phase");
    if (plan_.fold == 1) return text;
    text.insert(
        text.find("  logic unused_inputs"),
        fmt::format("  logic [{0}:0] phase, phase_q;\n  assign phase = valid_i ? '0 : phase_q;\n"
                    "  always_ff @(posedge clk_i) phase_q <= phase == {1}'d{2} ? '0 : phase + 1'b1;\n\n",
                    phase_bits_ - 1, phase_bits_, plan_.fold - 1));
    return text;
  }

  const Netlist& netlist_;
  Schedule plan_;
  int width_;
  int inner_;
  int phase_bits_;
  std::vector<Unit> units_;
  std::vector<std::string> wire_of_;  ///< For each net.
  std::vector<std::set<int>> taps_;
  DatapathCost cost_;
  std::string wires_;
  std::string body_;
};

}  // namespace

std::string operator_module(const Net& net, OperatorSet set) {
  const bool is_on_fpga = set == OperatorSet::fpga32;
  const int width = width_of(set);
  if (is_on_fpga && (net.op == Op::add || net.op == Op::mul || net.op == Op::recip))
    return fmt::format("fpga_{}", name_of(net.op));
  switch (net.op) {
    case Op::third:
      return "fp_third";
    case Op::scale:
      return fmt::format("fp_scale #(.Width({}), .Power({}))", width, net.value);
    case Op::to_fixed:
      return fmt::format("fixed_from_fp #(.Width({}), .InDsp({}))", width, is_on_fpga ? 1 : 0);
    case Op::to_float:
      return fmt::format("fixed_to_fp #(.Width({}))", width);
    case Op::product:
      return fmt::format("fixed_mul #(.Width({}))", width);
    default:
      return fmt::format("fp_{} #(.Width({}))", name_of(net.op), width);
  }
}

Circuit make_circuit(const Arithmetic& arithmetic, int fold) {
  return Printer(arithmetic.netlist, fold).print(arithmetic);
}

}  // namespace eddyline::hardware
