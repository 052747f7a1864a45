#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "accelerator/rtl/design.hpp"
#include "trace/graph.hpp"

// Traced functions in terms of the hardware's operators.

namespace eddyline::hardware {

/// A `word` and a `flag`, which is one bit, differ from cell to cell, and a `setting` does not. A `third`
/// is a product with 1/3 in FP64. From `to_fixed` on the results are in fixed point. A `gate` gives its first
/// operand if its flag is set, and else zero.
enum class Op : std::uint8_t {
  word,
  flag,
  setting,
  constant,
  add,
  mul,
  third,
  scale,
  recip,
  sqrt,
  to_float,
  to_fixed,
  product,
  sum,
  shift,
  gate
};

/// A node's value, or its negative, which costs nothing.
struct Signal {
  int node = 0;
  bool negated = false;

  auto operator<=>(const Signal&) const = default;
};

struct Net {
  Op op = Op::constant;
  std::vector<Signal> operands{};
  double value = 0;  ///< A constant, which is not negative; the power of two of a scale or a shift; or an
                     ///< input's index.
  bool is_fixed = false;  ///< If it does not vary, it is then a product's factor.
  bool varies = false;    ///< From cell to cell. Only such operations become hardware.
  int zeros = 0;          ///< The lowest bits of a fixed-point value that are always zero.
};

/// Operands come before their users. In floating point its results are those of the graph with multiply-adds
/// unfused, but for the sign of a zero. In fixed point only products and conversions round.
struct Netlist {
  OperatorSet operators = OperatorSet::fp32;
  std::vector<Net> nets;
  int words = 0;
  int flags = 0;
  bool takes_fixed = false;
  std::vector<Signal> outputs;
  /// The nodes that the hardware uses and that the host computes from settings.
  std::vector<int> coefficients;

  [[nodiscard]] bool is_operation(int node) const {
    return nets[node].op > Op::constant && nets[node].varies;
  }
  /// Those that a register needs.
  [[nodiscard]] int bits_of(int node) const;
};

/// A function, and the arithmetic in which it runs. Its parameters are words, and then, if it has them,
/// settings and flags. It may test a flag with if_positive().
struct Stage {
  trace::Graph graph;
  bool is_fixed = false;
};

/// Each stage takes the results of the one before for its words. A floating-point sum that only fixed point
/// uses is made there, which is both cheaper and exact. Throws std::logic_error for an operation that the
/// hardware lacks.
Netlist lower(const std::vector<Stage>& stages, OperatorSet operators);

/// The bits of each coefficient, rounded as the hardware would round them.
std::vector<std::uint64_t> coefficient_words(const Netlist& netlist, std::span<const double> settings);

// The bits of a number, for a width of floating point.
std::uint64_t float_word(double value, int width);
std::uint64_t stored_word(double value, int width);
std::uint64_t factor_word(double value, int width);

/// These write and read one of a row of floats of `width` bits, which lies in words of 32.
void put_float(std::span<std::uint32_t> row, int index, int width, double value);
double float_at(std::span<const std::uint32_t> row, int index, int width);

}  // namespace eddyline::hardware
