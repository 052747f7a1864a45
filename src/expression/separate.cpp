#include <algorithm>

#include "expression/tree.hpp"

namespace eddyline {
namespace {

using namespace formula;

struct Term {
  Tree space;
  Tree time;
  bool is_wave = false;  ///< It then does not count towards the limit.
};

/// A sum of terms. An empty one stands for a formula that cannot be separated.
using Sum = std::vector<Term>;

/// Moves a constant factor of time into the factor of space, so that all steady terms look alike.
Term normalized(const Term& term) {
  if (term.time->uses != 0) return term;
  return {compose("*", {term.space, term.time}), number(1)};
}

bool merge(Term& into, const Term& term) {
  if (into.time == term.time || (into.time->is(1) && term.time->is(1))) {
    into.space = compose("+", {into.space, term.space});
  } else if (into.space == term.space) {
    into.time = compose("+", {into.time, term.time});
  } else {
    return false;
  }
  return true;
}

Sum collected(const Sum& terms) {
  Sum sum;
  for (const Term& raw : terms) {
    const Term term = normalized(raw);
    if (std::ranges::none_of(sum, [&](Term& into) { return merge(into, term); })) sum.push_back(term);
  }
  const auto counted = static_cast<std::size_t>(std::ranges::count(sum, false, &Term::is_wave));
  return counted <= Expression::kMaxTerms ? sum : Sum{};
}

Sum added(Sum a, const Sum& b) {
  a.insert(a.end(), b.begin(), b.end());
  return collected(a);
}

Sum negated(Sum sum) {
  for (Term& term : sum) term.space = compose("-x", {term.space});
  return sum;
}

/// Multiplies or divides every term of a by every term of b.
Sum distributed(std::string_view name, const Sum& a, const Sum& b) {
  Sum sum;
  for (const Term& left : a) {
    for (const Term& right : b) {
      sum.push_back({compose(name, {left.space, right.space}), compose(name, {left.time, right.time}),
                     left.is_wave || right.is_wave});
    }
  }
  return collected(sum);
}

/// c ? a : b is (c ? a : 0) + (c ? 0 : b), with the choice inside the factor that c belongs to.
Sum chosen(const Tree& condition, Sum a, Sum b) {
  if ((condition->uses & kUsesSpace) != 0 && (condition->uses & kUsesTime) != 0) return {};
  const auto factor = (condition->uses & kUsesTime) != 0 ? &Term::time : &Term::space;
  for (Term& term : a) term.*factor = compose("?:", {condition, term.*factor, number(0)});
  for (Term& term : b) term.*factor = compose("?:", {condition, number(0), term.*factor});
  return added(a, b);
}

/// A power that is a whole number applies to each factor.
Sum raised(const Term& base, const Tree& exponent) {
  if (exponent->uses != 0 || exponent->value != std::floor(exponent->value)) return {};
  return {{compose("^", {base.space, exponent}), compose("^", {base.time, exponent})}};
}

Sum combined(const Expression::Node& node, const std::vector<Sum>& parts) {
  const std::string_view name = node.operation->name;
  if (name == "+") return added(parts[0], parts[1]);
  if (name == "-") return added(parts[0], negated(parts[1]));
  if (name == "-x") return negated(parts[0]);
  if (name == "*" || (name == "/" && parts[1].size() == 1)) return distributed(name, parts[0], parts[1]);
  if ((name == "^" || name == "pow") && parts[0].size() == 1) return raised(parts[0][0], node.operands[1]);
  if (name == "?:") return chosen(node.operands[0], parts[1], parts[2]);
  return {};
}

std::size_t size_of(const Tree& tree) {
  std::size_t size = 1;
  for (const Tree& operand : tree->operands) size += size_of(operand);
  return size;
}

/// Products of sums repeat their factors, which could otherwise double the work at every level.
bool is_unwieldy(const Term& term) {
  return size_of(term.space) + size_of(term.time) > 4 * Expression::kMaxLength;
}

/// Re(a exp(-i omega t)) is Re(a) cos(omega t) + Im(a) sin(omega t).
Sum terms_of_waves(const Expression::Node& node) {
  Sum sum;
  for (std::size_t factor = 0; factor < 2 * node.waves.of->all.size(); ++factor) {
    const Tree angle = compose("*", {number(node.waves.of->all[factor / 2].frequency), node.operands[2]});
    sum.push_back({of_waves({node.waves.of, factor}, {node.operands[0], node.operands[1]}),
                   compose(factor % 2 == 0 ? "cos" : "sin", {angle}), true});
  }
  return sum;
}

Sum separated(const Tree& tree) {
  if ((tree->uses & kUsesTime) == 0) return {{tree, number(1)}};
  if ((tree->uses & kUsesSpace) == 0) return {{number(1), tree}};
  if (tree->waves) return terms_of_waves(*tree);
  std::vector<Sum> parts;
  for (const Tree& operand : tree->operands) {
    parts.push_back(separated(operand));
    if (parts.back().empty()) return {};
  }
  Sum sum = combined(*tree, parts);
  if (std::ranges::any_of(sum, is_unwieldy)) sum.clear();
  return sum;
}

}  // namespace

std::optional<std::vector<SeparableTerm>> Expression::separate() const {
  std::vector<SeparableTerm> terms;
  for (const Term& term : separated(root_)) terms.push_back({Expression(term.space), Expression(term.time)});
  if (terms.empty()) return std::nullopt;
  return terms;
}

}  // namespace eddyline
