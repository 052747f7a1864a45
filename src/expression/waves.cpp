#include "expression/waves.hpp"

#include <algorithm>
#include <functional>

#include "expression/tree.hpp"

namespace eddyline {
namespace {

using formula::Tree;

/// With `change` applied to each sum of waves in it.
Tree with_waves_changed(const Tree& tree, const std::function<Tree(const Expression::Node&)>& change) {
  if (tree->waves) return change(*tree);
  if (formula::count_waves(tree) == 0) return tree;
  std::vector<Tree> operands;
  for (const Tree& operand : tree->operands) operands.push_back(with_waves_changed(operand, change));
  return formula::compose(tree->operation->name, std::move(operands));
}

}  // namespace

std::complex<double> Waves::shape(std::size_t wave, double s, double z) const {
  const auto& amplitudes = all[wave].amplitudes;
  const double place = std::max((z - ground) / spacing, 0.0);
  if (!(place + 1 < static_cast<double>(amplitudes.size()))) return 0;
  const auto below = static_cast<std::size_t>(place);
  const double share = place - static_cast<double>(below);
  return ((1 - share) * amplitudes[below] + share * amplitudes[below + 1]) *
         std::polar(1.0, all[wave].wavenumber * s);
}

double Waves::at(double s, double z, double time) const {
  double sum = 0;
  for (std::size_t wave = 0; wave < all.size(); ++wave)
    sum += (shape(wave, s, z) * std::polar(1.0, -all[wave].frequency * time)).real();
  return sum;
}

Expression with_waves(const Expression& formula, Waves waves, const Expression& envelope) {
  using namespace formula;
  std::vector operands{variable(waves.across), variable(2), variable(kTime)};
  const Tree sum = of_waves({std::make_shared<const Waves>(std::move(waves))}, std::move(operands));
  return Expression::Node::formula_of(compose(
      "+", {Expression::Node::root_of(formula), compose("*", {sum, Expression::Node::root_of(envelope)})}));
}

Expression without_waves(const Expression& formula) {
  return Expression::Node::formula_of(
      with_waves_changed(Expression::Node::root_of(formula),
                         [](const Expression::Node& /*sum*/) { return formula::number(0); }));
}

Expression with_waves_delayed(const Expression& formula, double delay) {
  using namespace formula;
  const auto delayed = [&](const Expression::Node& sum) {
    std::vector<Tree> operands = sum.operands;
    operands[2] = compose("-", {operands[2], number(delay)});
    return of_waves(sum.waves, std::move(operands));
  };
  return Expression::Node::formula_of(with_waves_changed(Expression::Node::root_of(formula), delayed));
}

bool has_waves(const Expression& formula) {
  return formula::count_waves(Expression::Node::root_of(formula)) > 0;
}

}  // namespace eddyline
