#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace eddyline {

/// Gaussian elimination. The rows of a square matrix end with any number of right-hand sides, and this gives
/// the solution for each.
inline std::vector<std::vector<double>> solve_dense_for_each(std::vector<std::vector<double>> rows) {
  const std::size_t n = rows.size();
  const std::size_t width = rows.empty() ? 0 : rows.front().size();
  for (std::size_t i = 0; i < n; ++i) {
    const auto rest = std::span(rows).subspan(i);
    std::swap(rest[0],
              *std::ranges::max_element(rest, {}, [&](const auto& row) { return std::abs(row[i]); }));
    for (auto& row : rest.subspan(1)) {
      const double* pivot_row = rows[i].data();
      double* own = row.data();
      const double factor = own[i] / pivot_row[i];
#pragma omp simd
      for (std::size_t k = i; k < width; ++k) own[k] -= factor * pivot_row[k];
    }
  }
  std::vector<std::vector<double>> solutions;
  for (std::size_t side = n; side < width; ++side) {
    std::vector<double>& x = solutions.emplace_back(n);
    for (std::size_t i = n; i-- > 0;) {
      for (std::size_t k = i + 1; k < n; ++k) rows[i][side] -= rows[i][k] * x[k];
      x[i] = rows[i][side] / rows[i][i];
    }
  }
  return solutions;
}

/// Each row ends with its one right-hand side.
inline std::vector<double> solve_dense(std::vector<std::vector<double>> rows) {
  if (rows.empty()) return {};
  return solve_dense_for_each(std::move(rows)).front();
}

/// The columns of a square matrix's inverse.
inline std::vector<std::vector<double>> inverse_columns(std::vector<std::vector<double>> rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].resize(2 * rows.size());
    rows[i][rows.size() + i] = 1;
  }
  return solve_dense_for_each(std::move(rows));
}

}  // namespace eddyline
