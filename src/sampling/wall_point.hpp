#pragma once

#include <optional>
#include <vector>

#include "sampling/flow_block.hpp"
#include "sampling/least_squares.hpp"

namespace eddyline {

/// The fluid in front of one point of a wall, and polynomials fitted to it. All is in lattice units.
class WallPoint {
 public:
  /// The halo that the block needs round the cell that holds the point.
  static constexpr Index kHalo = 5;

  /// `magic` is the product of the collision's two relaxation times, each less a half. A flow that was given,
  /// and not computed, has none.
  WallPoint(const FlowBlock& block, const Vec3& position, const Vec3& normal, std::optional<double> magic);

  /// Nothing else may be asked of a point that has none.
  [[nodiscard]] bool has_fluid() const { return !cells_.empty(); }

  /// Whether an opening has taken the nearest of the links that run into this part of the surface.
  [[nodiscard]] bool is_in_opening() const;

  [[nodiscard]] double excess_density() const;

  /// The derivative, along the normal, of the velocity along the wall, which is zero on the wall.
  [[nodiscard]] Vec3 shear_rate() const;

  /// The derivative along the normal of any vector that is zero on the wall. `values` has it as its velocity,
  /// in the same cells.
  [[nodiscard]] Vec3 slope_of(const FlowBlock& values) const;

  struct OuterFlow {
    Vec3 velocity;  ///< Along the wall.
    double height = 0;
  };
  /// At a height of under four cells, or as near to it as the fluid reaches.
  [[nodiscard]] OuterFlow outer_flow(double height) const;

 private:
  using Fit = LeastSquares<12>;
  struct Datum {
    Fit::Terms terms;
    double weight;
  };

  [[nodiscard]] Datum datum_at(const Vec3& point) const;
  [[nodiscard]] Datum wall_datum(const CutLink& link, const Index3& cell) const;
  [[nodiscard]] bool is_in_front(const Index3& cell, double radius) const;
  [[nodiscard]] std::optional<Index3> nearest_fluid() const;
  void gather(const Index3& seed);

  const FlowBlock& block_;
  Vec3 position_;
  Vec3 normal_;
  std::optional<double> magic_;
  std::array<Vec3, 2> tangents_;
  std::vector<Index3> cells_;  ///< The nearest is first.
  std::vector<Datum> data_;    ///< One for each cell.
  Fit fit_;                    ///< To the cells, and not yet factorized.
};

}  // namespace eddyline
