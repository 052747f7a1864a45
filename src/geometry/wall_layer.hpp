#pragma once

#include <cstdint>
#include <vector>

#include "geometry/wall_patches.hpp"

namespace eddyline {

/// The cells near walls, as the wall model needs them (docs/method.md).
struct WallLayer {
  /// A cell's matching point is at most this many cells from it along any axis.
  static constexpr Index kMatchReach = 5;
  /// The layer is right at a cell, at its patch's nodes and in all their weights, if the geometry is known
  /// this far round it.
  static constexpr Index kReach = 54;

  /// The point above a patch at which the flow is matched to the law. It lies between two cells.
  struct Match {
    double height = 0;
    Index lower = 0;
    Index upper = 0;
    double upper_share = 0;
  };

  /// A patch's weight in a node, phi in docs/method.md. Those of one patch sum to 1, and their
  /// gradients to 0.
  struct WindowWeight {
    std::uint32_t node = 0;
    double weight = 0;
    Vec3 gradient;  ///< Along the wall.
    Vec3 slope{};   ///< That times the volume whose flux no link carries.
    /// Like a slope of a sliver one cell deep, but of mass alone, which it takes across an edge.
    Vec3 spill{};
    double lee_weight =
        0;  ///< In a node across that edge, where its weight is 0. Those of one node sum to 1.
  };

  /// The sum of its patches' weights times their areas, and means with those.
  struct Node {
    double area = 0;
    Vec3 normal;
    double top = 0;  ///< The matching height.
    double roughness = 0;
    double inert_depth = 0;  ///< The volume for each unit of area whose inertia the balance allows for.
  };

  /// A cell below the matching point of its nearest patch.
  struct Cell {
    Index cell = 0;
    std::uint32_t patch = 0;
    double height = 0;
  };

  std::vector<WallPatch> patches;
  std::vector<Match> matches;             ///< One for each patch.
  std::vector<double> most_shares;        ///< For each patch, the limit s0 of method.md, equation 37.
  std::vector<std::size_t> first_weight;  ///< For each patch, and one past the last.
  std::vector<WindowWeight> weights;
  std::vector<Node> nodes;
  std::vector<Cell> cells;  ///< Those that have no patch of their own, in the grid's order.

  [[nodiscard]] std::span<const WindowWeight> weights_of(std::size_t patch) const {
    return std::span(weights).subspan(first_weight[patch], first_weight[patch + 1] - first_weight[patch]);
  }
};

WallLayer find_wall_layer(const Flow& flow, const Geometry& geometry);

}  // namespace eddyline
