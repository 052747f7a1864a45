#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "numerics/vec3.hpp"

namespace eddyline {

struct SeparableTerm;

/// An immutable formula of x, y, z and t, cheap to copy and safe to evaluate from many threads.
class Expression {
 public:
  Expression(double constant = 0);  // NOLINT(google-explicit-constructor): a number is a formula

  static constexpr std::size_t kMaxLength = 4000;  ///< Bytes of text.
  static constexpr int kMaxNesting = 64;
  static constexpr std::size_t kMaxTerms = 8;  ///< Of separate().

  /// Throws InputError with the column and the fix. The caller adds the file and the key.
  static Expression parse(std::string_view text);

  /// Straight lines through points of time and value, of which there are two or more in rising order of time.
  /// Beyond its ends it repeats if it `is_periodic`, and otherwise holds their values.
  static Expression of_table(std::vector<std::array<double, 2>> points, bool is_periodic);

  [[nodiscard]] double operator()(const Vec3& position, double time) const;

  /// Evaluates at start + (i, 0, 0) for each i. Parts that do not depend on x are evaluated once, and
  /// parts that depend on x alone are remembered from the thread's earlier rows.
  void evaluate_row(const Vec3& start, double time, std::span<double> values) const;

  [[nodiscard]] bool depends_on_space() const;
  [[nodiscard]] bool depends_on_time() const;

  /// The value of a formula that names none of x, y, z and t.
  [[nodiscard]] std::optional<double> constant() const;

  /// The formula g(p, t) = scale * (f(origin + length * p, duration * t) - offset).
  [[nodiscard]] Expression rescaled(const Vec3& origin, double length, double duration, double scale,
                                    double offset) const;

  /// Rewrites the formula as a short sum of products, so that a time step need not evaluate it at every cell.
  /// Gives nothing for a formula such as sin(x - t) that has no such form as it is written.
  /// A formula without t is one term, whose of_time is 1.
  [[nodiscard]] std::optional<std::vector<SeparableTerm>> separate() const;

  /// The same for formulas that are written alike, with numbers that agree to nine digits.
  [[nodiscard]] std::uint64_t fingerprint() const;

  struct Node;

 private:
  explicit Expression(std::shared_ptr<const Node> root);
  std::shared_ptr<const Node> root_;
};

/// A product of a formula of position alone and one of time alone.
struct SeparableTerm {
  Expression of_space;
  Expression of_time;
};

}  // namespace eddyline
