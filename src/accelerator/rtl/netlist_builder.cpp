#include "accelerator/rtl/netlist_builder.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace eddyline::hardware {
namespace {

Signal flipped_if(bool flip, Signal a) { return flip ? -a : a; }

void require(bool holds, const char* lacked) {
  if (!holds)
    throw std::logic_error(std::string("the traced physics needs what the hardware lacks: ") + lacked);
}

}  // namespace

void NetlistBuilder::begin_stage(bool is_fixed, std::span<const Signal> taken) {
  is_fixed_ = is_fixed;
  std::vector<Signal> sums(taken.begin(), taken.end());
  while (!sums.empty()) {
    const Signal last = sums.back();
    sums.pop_back();
    if (net(last).op == Op::add) {
      sums.insert(sums.end(), net(last).operands.begin(), net(last).operands.end());
    } else {
      keep_as_float(last);
    }
  }
}

void NetlistBuilder::keep_as_float(Signal a) {
  if (!floats_.insert(a.node).second) return;
  for (const Signal& operand : net(a).operands) keep_as_float(operand);
}

Signal NetlistBuilder::input(Op op, int place) {
  return intern({op, {}, static_cast<double>(place), is_fixed_ && op != Op::flag, op != Op::setting});
}

Signal NetlistBuilder::constant(double value) {
  return flipped_if(value < 0, intern({Op::constant, {}, std::abs(value), is_fixed_}));
}

Signal NetlistBuilder::converted(Signal a) {
  if (net(a).is_fixed == is_fixed_) return a;
  if (net(a).op == Op::constant) return flipped_if(a.negated, constant(net(a).value));
  require(net(a).varies, "a setting in two kinds of arithmetic");
  if (!is_fixed_) return flipped_if(a.negated, intern({Op::to_float, {{a.node}}}));
  if (net(a).op != Op::add || floats_.contains(a.node))
    return flipped_if(a.negated, intern({Op::to_fixed, {{a.node}}, 0, true}));
  const std::vector<Signal> terms = net(a).operands;
  return add(flipped_if(a.negated, terms[0]), flipped_if(a.negated, terms[1]));
}

Signal NetlistBuilder::add(Signal a, Signal b) {
  if (is_zero(a)) return b;
  if (is_zero(b)) return a;
  a = converted(a);
  b = converted(b);
  if (a == b) return scale(a, 1);
  if (is_fixed_) return sum(a, b);
  if (b < a) std::swap(a, b);
  return flipped_if(a.negated, intern({Op::add, {{a.node}, flipped_if(a.negated, b)}}));
}

/// What `whole` has more than `part`, if it was made as a sum of the two.
std::optional<Signal> NetlistBuilder::excess(Signal whole, Signal part) const {
  for (int n = 0; n < 2 && net(whole).op == Op::sum; ++n) {
    if (flipped_if(whole.negated, net(whole).operands[n]) == part)
      return flipped_if(whole.negated, net(whole).operands[1 - n]);
  }
  return std::nullopt;
}

/// An adder can negate only its second operand.
Signal NetlistBuilder::sum(Signal a, Signal b) {
  require(net(a).varies && net(b).varies, "a constant term in fixed point");
  if (a == -b) return constant(0);
  for (const auto& [whole, part] : {std::pair(a, -b), std::pair(b, -a)}) {
    if (const auto rest = excess(whole, part)) return *rest;
  }
  if (std::pair(b.negated, b.node) < std::pair(a.negated, a.node)) std::swap(a, b);
  return flipped_if(a.negated, intern({Op::sum, {{a.node}, flipped_if(a.negated, b)}, 0, true}));
}

Signal NetlistBuilder::scale(Signal a, int power) {
  if (power == 0) return a;
  return flipped_if(
      a.negated,
      intern({is_fixed_ ? Op::shift : Op::scale, {{a.node}}, static_cast<double>(power), is_fixed_}));
}

Signal NetlistBuilder::mul(Signal a, Signal b) {
  if (is_fixed_ && (is_zero(a) || is_zero(b))) return constant(0);
  a = converted(a);
  b = converted(b);
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    int power = 0;
    if (net(one).op == Op::constant && std::frexp(net(one).value, &power) == 0.5)
      return flipped_if(one.negated, scale(other, power - 1));
    if (has_third_ && !is_fixed_ && net(one).op == Op::constant && net(one).value == 1.0 / 3 &&
        net(other).varies)
      return flipped_if(one.negated != other.negated, intern({Op::third, {{other.node}}}));
  }
  if (is_fixed_ ? net(b).varies : b.node < a.node) std::swap(a, b);
  require(!is_fixed_ || !net(b).varies, "a product of two cells' numbers in fixed point");
  return flipped_if(a.negated != b.negated,
                    intern({is_fixed_ ? Op::product : Op::mul, {{a.node}, {b.node}}, 0, is_fixed_}));
}

Signal NetlistBuilder::recip(Signal a) {
  require(!is_fixed_, "a division in fixed point");
  a = converted(a);
  return flipped_if(a.negated, intern({Op::recip, {{a.node}}}));
}

Signal NetlistBuilder::sqrt(Signal a) {
  require(!is_fixed_, "a root in fixed point");
  return intern({Op::sqrt, {converted(a)}});
}

/// Sums are exact, so this is `otherwise` plus a gated difference, which is often at hand.
Signal NetlistBuilder::choose(Signal flag, Signal then, Signal otherwise) {
  require(is_fixed_ && net(flag).op == Op::flag, "a choice by anything but a flag in fixed point");
  const Signal difference = add(then, -otherwise);
  if (is_zero(difference)) return otherwise;
  return add(otherwise, flipped_if(difference.negated,
                                   intern({Op::gate, {{converted(difference).node}, flag}, 0, true})));
}

Signal NetlistBuilder::output(Signal a) {
  a = converted(a);
  return is_fixed_ && a.negated ? intern({Op::sum, {constant(0), a}, 0, true}) : a;
}

Signal NetlistBuilder::intern(Net made) {
  for (const Signal& operand : made.operands) made.varies = made.varies || net(operand).varies;
  if (made.is_fixed) {
    const auto zeros = [&](int operand) { return net(made.operands[operand]).zeros; };
    made.zeros = made.op == Op::product ? 2 * kGuardBits
                 : made.op == Op::sum   ? std::min(zeros(0), zeros(1))
                 : made.op == Op::shift ? zeros(0) + static_cast<int>(made.value)
                 : made.op == Op::gate  ? zeros(0)
                                        : kGuardBits;
    require(made.zeros >= 0, "more guard bits");
  }
  const auto [found, is_new] =
      known_.try_emplace({made.op, made.operands, made.value, made.is_fixed}, nets.size());
  if (is_new) nets.push_back(std::move(made));
  return {found->second};
}

}  // namespace eddyline::hardware
