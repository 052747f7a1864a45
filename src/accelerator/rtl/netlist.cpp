#include "accelerator/rtl/netlist.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "accelerator/rtl/netlist_builder.hpp"

namespace eddyline::hardware {
namespace {

/// `words` is empty in the first stage, which takes the module's.
Signal translate(const trace::Node& node, const std::vector<Signal>& signals,
                 const std::vector<Signal>& words, NetlistBuilder& builder) {
  using enum trace::Operation;
  const auto operand = [&](int i) { return signals[node.operands[i]]; };
  switch (node.operation) {
    case input:
      if (node.operands[0] == 0 && !words.empty()) return words[node.operands[1]];
      return builder.input(std::array{Op::word, Op::setting, Op::flag}.at(node.operands[0]),
                           node.operands[1]);
    case constant:
      return builder.constant(node.value);
    case negate:
      return -operand(0);
    case add:
      return builder.add(operand(0), operand(1));
    case subtract:
      return builder.add(operand(0), -operand(1));
    case multiply:
      return builder.mul(operand(0), operand(1));
    case mul_add:
      return builder.add(builder.mul(operand(0), operand(1)), operand(2));
    case reciprocal:
      return builder.recip(operand(0));
    case square_root:
      return builder.sqrt(operand(0));
    case if_positive:
      return builder.choose(operand(0), operand(1), operand(2));
    default:
      throw std::logic_error("the traced physics has an operation that the hardware lacks");
  }
}

/// Leaves out the nets that lead to no output, and renumbers the rest.
void prune(Netlist& netlist) {
  std::vector<Net> all = std::exchange(netlist.nets, {});
  std::vector<bool> is_used(all.size());
  for (const Signal& output : netlist.outputs) is_used[output.node] = true;
  for (auto node = std::ssize(all) - 1; node >= 0; --node) {
    for (const Signal& operand : all[node].operands)
      is_used[operand.node] = is_used[operand.node] || is_used[node];
  }
  std::vector<int> renumbered(all.size());
  for (std::size_t node = 0; node < all.size(); ++node) {
    if (!is_used[node]) continue;
    for (Signal& operand : all[node].operands) operand.node = renumbered[operand.node];
    renumbered[node] = static_cast<int>(netlist.nets.size());
    netlist.nets.push_back(std::move(all[node]));
  }
  for (Signal& output : netlist.outputs) output.node = renumbered[output.node];
}

template <class Real>
Real evaluate(const Netlist& netlist, Signal signal, std::span<const double> settings) {
  const Net& net = netlist.nets[signal.node];
  const auto operand = [&](int i) { return evaluate<Real>(netlist, net.operands[i], settings); };
  const auto whole = static_cast<int>(net.value);
  const auto value = [&]() -> Real {
    switch (net.op) {
      case Op::setting:
        return static_cast<Real>(settings[whole]);
      case Op::add:
        return operand(0) + operand(1);
      case Op::mul:
      case Op::product:
        return operand(0) * operand(1);
      case Op::scale:
      case Op::shift:
        return std::ldexp(operand(0), whole);
      case Op::recip:
        return 1 / operand(0);
      case Op::sqrt:
        return std::sqrt(operand(0));
      default:
        return static_cast<Real>(net.value);
    }
  }();
  return signal.negated ? -value : value;
}

/// In two's complement.
std::uint64_t fixed_word(double value, int bits, int fraction_bits) {
  return static_cast<std::uint64_t>(std::llround(std::ldexp(value, fraction_bits))) &
         ~std::uint64_t{0} >> (64 - bits);
}

}  // namespace

int Netlist::bits_of(int node) const {
  const Net& net = nets[node];
  return net.op == Op::flag ? 1
         : net.is_fixed     ? inner_bits(width_of(operators)) - net.zeros
                            : width_of(operators);
}

Netlist lower(const std::vector<Stage>& stages, OperatorSet operators) {
  Netlist netlist;
  netlist.operators = operators;
  netlist.words = stages.front().graph.parameters.front().size;
  netlist.takes_fixed = stages.front().is_fixed;
  NetlistBuilder builder(operators);
  for (const auto& [graph, is_fixed] : stages) {
    builder.begin_stage(is_fixed, netlist.outputs);
    std::vector<Signal> signals;
    signals.reserve(graph.nodes.size());
    for (const trace::Node& node : graph.nodes)
      signals.push_back(translate(node, signals, netlist.outputs, builder));
    netlist.outputs.clear();
    for (const int node : graph.result.outputs) netlist.outputs.push_back(signals[node]);
    if (graph.parameters.size() > 2) netlist.flags = graph.parameters[2].size;
  }
  for (Signal& output : netlist.outputs) output = builder.output(output);
  netlist.nets = std::move(builder.nets);
  prune(netlist);
  for (const Net& net : netlist.nets) {
    for (const Signal& operand : net.operands) {
      const Net& used = netlist.nets[operand.node];
      if (net.varies && !used.varies && used.op != Op::constant &&
          std::ranges::count(netlist.coefficients, operand.node) == 0)
        netlist.coefficients.push_back(operand.node);
    }
  }
  return netlist;
}

std::vector<std::uint64_t> coefficient_words(const Netlist& netlist, std::span<const double> settings) {
  const int width = width_of(netlist.operators);
  std::vector<std::uint64_t> words;
  words.reserve(netlist.coefficients.size());
  for (const int node : netlist.coefficients) {
    const bool is_fixed = netlist.nets[node].is_fixed;
    const double value = is_fixed || width == 64 ? evaluate<double>(netlist, {node}, settings)
                                                 : evaluate<float>(netlist, {node}, settings);
    words.push_back(is_fixed ? factor_word(value, width) : float_word(value, width));
  }
  return words;
}

std::uint64_t float_word(double value, int width) {
  return width == 64 ? std::bit_cast<std::uint64_t>(value)
                     : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

void put_float(std::span<std::uint32_t> row, int index, int width, double value) {
  const std::uint64_t word = float_word(value, width);
  std::memcpy(&row[index * width / 32], &word, width / 8);
}

double float_at(std::span<const std::uint32_t> row, int index, int width) {
  std::uint64_t word = 0;
  std::memcpy(&word, &row[index * width / 32], width / 8);
  return width == 64 ? std::bit_cast<double>(word) : std::bit_cast<float>(static_cast<std::uint32_t>(word));
}

std::uint64_t stored_word(double value, int width) {
  return fixed_word(value, stored_bits(width), stored_bits(width) - 2);
}

std::uint64_t factor_word(double value, int width) {
  return fixed_word(value, factor_bits(width), factor_bits(width) - 1);
}

}  // namespace eddyline::hardware
