#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "expression/expression.hpp"
#include "expression/waves.hpp"

// The tree behind Expression, shared by the files that parse, evaluate and separate it.

namespace eddyline::formula {

using Tree = std::shared_ptr<const Expression::Node>;

/// An operator or function. Both forms ignore the operands past `arity`.
struct Operation {
  std::string_view name;
  std::size_t arity;
  double (*of_numbers)(double a, double b, double c);
  void (*of_rows)(std::span<double> a_and_result, const double* b, const double* c);
};

/// As Expression::of_table() takes it.
struct Table {
  std::vector<std::array<double, 2>> points;
  bool is_periodic = false;

  [[nodiscard]] double at(double time) const;
};

/// All of a sum of waves, whose operands are s, z and t; or one of its factors of space, with no t.
struct WavePart {
  std::shared_ptr<const Waves> of{};
  /// Even for the factor of cos(omega t) of the wave half that number, and odd for that of sin(omega t).
  std::optional<std::size_t> factor{};

  explicit operator bool() const { return of != nullptr; }
  [[nodiscard]] double at(double s, double z, double time) const;
};

/// The operations that are written name(...).
std::span<const Operation> functions();

/// Variables are numbered x, y, z, t. A set of them has one bit for each.
inline constexpr int kTime = 3;
inline constexpr unsigned kUsesX = 0b0001;
inline constexpr unsigned kUsesSpace = 0b0111;
inline constexpr unsigned kUsesTime = 0b1000;

Tree number(double value);
Tree variable(int index);

/// `time` must use no variable but t.
Tree looked_up(std::shared_ptr<const Table> table, Tree time);

Tree of_waves(WavePart waves, std::vector<Tree> operands);
std::size_t count_waves(const Tree& tree);

/// Applies the operator or function of that name, folding constants. Negation is "-x", and a choice "?:".
Tree compose(std::string_view name, std::vector<Tree> operands);

}  // namespace eddyline::formula

namespace eddyline {

/// An operation, or else a number if it uses no variable, or else a variable.
struct Expression::Node {
  const formula::Operation* operation = nullptr;
  std::vector<formula::Tree> operands;
  std::shared_ptr<const formula::Table> table;  ///< If it has one, the operation's result is looked up there.
  formula::WavePart waves;                      ///< If it has any, they stand for the operation.
  double value = 0;
  unsigned uses = 0;
  std::size_t spare_rows = 0;  ///< How many rows of working space it takes to evaluate a row.

  [[nodiscard]] bool is(double constant) const { return uses == 0 && value == constant; }

  static const formula::Tree& root_of(const Expression& formula) { return formula.root_; }
  static Expression formula_of(formula::Tree root) { return Expression(std::move(root)); }
};

}  // namespace eddyline
