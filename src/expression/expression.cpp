#include "expression/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "expression/tree.hpp"
#include "system/checksum.hpp"

namespace eddyline {
namespace {

using namespace formula;
using Variables = std::array<double, 4>;

double evaluate(const Expression::Node& node, const Variables& at) {
  if (node.operation == nullptr) return node.uses == 0 ? node.value : at[std::countr_zero(node.uses)];
  std::array<double, 3> values{};
  for (std::size_t i = 0; i < node.operands.size(); ++i) values[i] = evaluate(*node.operands[i], at);
  if (node.waves) return node.waves.at(values[0], values[1], values[2]);
  return node.table ? node.table->at(values[0]) : node.operation->of_numbers(values[0], values[1], values[2]);
}

/// The latest rows of formulas of x alone. Every row of a grid repeats them, and sines are slow.
class RowMemory {
 public:
  bool recall(const Tree& tree, double start, std::span<double> row) const {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.tree == tree && entry.start == start && entry.row.size() == row.size();
    });
    if (found == entries_.end()) return false;
    std::ranges::copy(found->row, row.begin());
    return true;
  }

  void remember(const Tree& tree, double start, std::span<const double> row) {
    if (row.size() > kLongestRow) return;
    Entry& entry = entries_[oldest_++ % entries_.size()];
    entry.tree = tree;
    entry.start = start;
    entry.row.assign(row.begin(), row.end());
  }

 private:
  static constexpr std::size_t kLongestRow = 1 << 14;

  struct Entry {
    Tree tree;  // Owned, so that no later formula can have the same address.
    double start = 0;
    std::vector<double> row;
  };
  std::array<Entry, 32> entries_;
  std::size_t oldest_ = 0;
};

class RowEvaluator {
 public:
  explicit RowEvaluator(const Variables& start) : start_(start) {}

  /// `spare` has room for tree->spare_rows rows.
  void fill(const Tree& tree, std::span<double> row, double* spare) const {
    thread_local RowMemory memory;
    if (tree->uses != kUsesX) return compute(*tree, row, spare);
    if (memory.recall(tree, start_[0], row)) return;
    compute(*tree, row, spare);
    memory.remember(tree, start_[0], row);
  }

 private:
  void compute(const Expression::Node& node, std::span<double> row, double* spare) const {
    if ((node.uses & kUsesX) == 0) {
      std::ranges::fill(row, evaluate(node, start_));
    } else if (node.operation == nullptr) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = start_[0] + static_cast<double>(i);
    } else {
      compute_operation(node, row, spare);
    }
  }

  /// The first operand is built in the result's place, and the others in spare rows.
  void compute_operation(const Expression::Node& node, std::span<double> row, double* spare) const {
    std::array<double*, 3> places{row.data(), row.data(), row.data()};
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (i > 0) places[i] = std::exchange(spare, spare + row.size());
      const std::span place(places[i], row.size());
      // Only the largest parts in x alone are worth remembering.
      if (node.uses == kUsesX) {
        compute(*node.operands[i], place, spare);
      } else {
        fill(node.operands[i], place, spare);
      }
    }
    if (!node.waves) return node.operation->of_rows(row, places[1], places[2]);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = node.waves.at(row[i], places[1][i], places[2][i]);
  }

  Variables start_;
};

Tree substitute(const Tree& tree, const std::array<Tree, 4>& variables) {
  if (tree->operation == nullptr) return tree->uses == 0 ? tree : variables[std::countr_zero(tree->uses)];
  std::vector<Tree> operands;
  operands.reserve(tree->operands.size());
  for (const Tree& operand : tree->operands) operands.push_back(substitute(operand, variables));
  if (tree->table) return looked_up(tree->table, operands[0]);
  if (tree->waves) return of_waves(tree->waves, std::move(operands));
  return compose(tree->operation->name, std::move(operands));
}

/// Checkpoints hold this, so it must not change.
std::uint64_t fingerprint_of(const Expression::Node& node, std::uint64_t before) {
  if (node.operation == nullptr)
    return checksum(fmt::format("{} {:.9g}", node.uses, node.value + 0.0), before);
  std::uint64_t sum = checksum(node.operation->name, before);
  if (node.table) {
    for (const auto& [time, value] : node.table->points)
      sum = checksum(fmt::format("{:.9g} {:.9g} {}", time, value, node.table->is_periodic), sum);
  }
  for (std::size_t i = 0; node.waves && i < node.waves.of->all.size(); ++i) {
    const auto& [wavenumber, frequency, amplitudes] = node.waves.of->all[i];
    double energy = 0;
    for (const std::complex<double>& amplitude : amplitudes) energy += std::norm(amplitude);
    sum = checksum(fmt::format("{:.9g} {:.9g} {:.9g}", wavenumber, frequency, energy), sum);
  }
  for (const Tree& operand : node.operands) sum = fingerprint_of(*operand, sum);
  return sum;
}

}  // namespace

Expression::Expression(double constant) : root_(number(constant)) {}

Expression::Expression(std::shared_ptr<const Node> root) : root_(std::move(root)) {}

Expression Expression::of_table(std::vector<std::array<double, 2>> points, bool is_periodic) {
  return Expression(
      looked_up(std::make_shared<const Table>(Table{std::move(points), is_periodic}), variable(kTime)));
}

double Expression::operator()(const Vec3& position, double time) const {
  return evaluate(*root_, {position[0], position[1], position[2], time});
}

void Expression::evaluate_row(const Vec3& start, double time, std::span<double> values) const {
  thread_local std::vector<double> spare;
  spare.resize(std::max(spare.size(), root_->spare_rows * values.size()));
  RowEvaluator({start[0], start[1], start[2], time}).fill(root_, values, spare.data());
}

bool Expression::depends_on_space() const { return (root_->uses & kUsesSpace) != 0; }

bool Expression::depends_on_time() const { return (root_->uses & kUsesTime) != 0; }

std::optional<double> Expression::constant() const {
  return root_->uses == 0 ? std::optional(root_->value) : std::nullopt;
}

std::uint64_t Expression::fingerprint() const { return fingerprint_of(*root_, 0); }

Expression Expression::rescaled(const Vec3& origin, double length, double duration, double scale,
                                double offset) const {
  std::array<Tree, 4> variables;
  for (int axis = 0; axis < 3; ++axis) {
    variables[axis] = compose("+", {number(origin[axis]), compose("*", {number(length), variable(axis)})});
  }
  variables[kTime] = compose("*", {number(duration), variable(kTime)});
  return Expression(
      compose("*", {number(scale), compose("-", {substitute(root_, variables), number(offset)})}));
}

}  // namespace eddyline
