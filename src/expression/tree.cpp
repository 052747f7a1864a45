#include "expression/tree.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <type_traits>

namespace eddyline::formula {
namespace {

template <class Function>
double call(double a, double b, double c) {
  if constexpr (std::is_invocable_v<Function, double>) {
    return Function{}(a);
  } else if constexpr (std::is_invocable_v<Function, double, double>) {
    return Function{}(a, b);
  } else {
    return Function{}(a, b, c);
  }
}

template <class Function>
void call_along(std::span<double> a, const double* b, const double* c) {
#pragma omp simd
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = call<Function>(a[i], b[i], c[i]);
}

template <class Function>
constexpr Operation define(std::string_view name, Function /*function*/) {
  const std::size_t arity = std::is_invocable_v<Function, double>           ? 1
                            : std::is_invocable_v<Function, double, double> ? 2
                                                                            : 3;
  return {name, arity, call<Function>, call_along<Function>};
}

constexpr auto kPower = [](double a, double b) { return b == 2 ? a * a : std::pow(a, b); };

constexpr std::array kOperators{
    define("+", [](double a, double b) { return a + b; }),
    define("-", [](double a, double b) { return a - b; }),
    define("*", [](double a, double b) { return a * b; }),
    define("/", [](double a, double b) { return a / b; }),
    define("^", kPower),
    define("-x", [](double a) { return -a; }),
    define("<", [](double a, double b) { return a < b; }),
    define("<=", [](double a, double b) { return a <= b; }),
    define(">", [](double a, double b) { return a > b; }),
    define(">=", [](double a, double b) { return a >= b; }),
    define("==", [](double a, double b) { return a == b; }),
    define("!=", [](double a, double b) { return a != b; }),
    define("&&", [](double a, double b) { return a != 0 && b != 0; }),
    define("||", [](double a, double b) { return a != 0 || b != 0; }),
    define("?:", [](double a, double b, double c) { return a != 0 ? b : c; }),
};

constexpr std::array kFunctions{
    define("sin", [](double a) { return std::sin(a); }),
    define("cos", [](double a) { return std::cos(a); }),
    define("tan", [](double a) { return std::tan(a); }),
    define("asin", [](double a) { return std::asin(a); }),
    define("acos", [](double a) { return std::acos(a); }),
    define("atan", [](double a) { return std::atan(a); }),
    define("atan2", [](double a, double b) { return std::atan2(a, b); }),
    define("sinh", [](double a) { return std::sinh(a); }),
    define("cosh", [](double a) { return std::cosh(a); }),
    define("tanh", [](double a) { return std::tanh(a); }),
    define("exp", [](double a) { return std::exp(a); }),
    define("log", [](double a) { return std::log(a); }),
    define("log10", [](double a) { return std::log10(a); }),
    define("sqrt", [](double a) { return std::sqrt(a); }),
    define("abs", [](double a) { return std::abs(a); }),
    // These pass on a NaN from either side, so that the order of the arguments never matters.
    define("min", [](double a, double b) { return a < b || std::isnan(a) ? a : b; }),
    define("max", [](double a, double b) { return a > b || std::isnan(a) ? a : b; }),
    define("pow", kPower),
    define("floor", [](double a) { return std::floor(a); }),
    define("ceil", [](double a) { return std::ceil(a); }),
    define("sign", [](double a) { return a > 0 || a < 0 ? std::copysign(1.0, a) : a; }),
};

const Operation& operation_named(std::string_view name) {
  for (const auto table : {std::span<const Operation>(kOperators), functions()}) {
    const auto found = std::ranges::find(table, name, &Operation::name);
    if (found != table.end()) return *found;
  }
  throw std::logic_error("no such operation");
}

/// The operand that an operation would pass on unchanged, if there is one.
Tree unchanged_operand(std::string_view name, const std::vector<Tree>& operands) {
  if (name == "?:" && operands[0]->uses == 0) return operands[operands[0]->is(0) ? 2 : 1];
  if ((name == "+" || name == "-") && operands[1]->is(0)) return operands[0];
  if ((name == "*" || name == "/" || name == "^") && operands[1]->is(1)) return operands[0];
  if ((name == "+" && operands[0]->is(0)) || (name == "*" && operands[0]->is(1))) return operands[1];
  return nullptr;
}

Tree folded(const Operation& operation, const std::vector<Tree>& numbers) {
  std::array<double, 3> values{};
  std::ranges::transform(numbers, values.begin(), [](const Tree& tree) { return tree->value; });
  return number(operation.of_numbers(values[0], values[1], values[2]));
}

std::shared_ptr<Expression::Node> node_of(const Operation& operation, std::vector<Tree> operands) {
  auto node = std::make_shared<Expression::Node>();
  node->operation = &operation;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    node->uses |= operands[i]->uses;
    node->spare_rows = std::max(node->spare_rows, i + operands[i]->spare_rows);
  }
  node->operands = std::move(operands);
  return node;
}

}  // namespace

std::span<const Operation> functions() { return kFunctions; }

Tree number(double value) {
  auto node = std::make_shared<Expression::Node>();
  node->value = value;
  return node;
}

Tree variable(int index) {
  auto node = std::make_shared<Expression::Node>();
  node->uses = 1U << index;
  return node;
}

double Table::at(double time) const {
  const double start = points.front()[0];
  const double length = points.back()[0] - start;
  if (is_periodic) time -= length * std::floor((time - start) / length);
  const auto next = std::ranges::upper_bound(points, time, {}, [](const auto& point) { return point[0]; });
  if (next == points.begin()) return points.front()[1];
  if (next == points.end()) return points.back()[1];
  const auto& [from, value] = next[-1];
  return std::lerp(value, (*next)[1], (time - from) / ((*next)[0] - from));
}

Tree looked_up(std::shared_ptr<const Table> table, Tree time) {
  static constexpr Operation kLookUp = define("table", [](double a) { return a; });
  if (time->uses == 0) return number(table->at(time->value));
  auto node = std::make_shared<Expression::Node>();
  node->operation = &kLookUp;
  node->table = std::move(table);
  node->uses = time->uses;
  node->operands = {std::move(time)};
  return node;
}

double WavePart::at(double s, double z, double time) const {
  if (!factor) return of->at(s, z, time);
  const std::complex<double> shape = of->shape(*factor / 2, s, z);
  return *factor % 2 == 0 ? shape.real() : shape.imag();
}

Tree of_waves(WavePart waves, std::vector<Tree> operands) {
  static constexpr Operation kWaves = define("waves", [](double a, double /*b*/, double /*c*/) { return a; });
  auto node = node_of(kWaves, std::move(operands));
  node->waves = std::move(waves);
  return node;
}

std::size_t count_waves(const Tree& tree) {
  std::size_t count = tree->waves ? tree->waves.of->all.size() : 0;
  for (const Tree& operand : tree->operands) count += count_waves(operand);
  return count;
}

Tree compose(std::string_view name, std::vector<Tree> operands) {
  if (auto same = unchanged_operand(name, operands)) return same;
  const auto node = node_of(operation_named(name), std::move(operands));
  return node->uses == 0 ? folded(*node->operation, node->operands) : node;
}

}  // namespace eddyline::formula
