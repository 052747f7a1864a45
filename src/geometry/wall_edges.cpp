#include "geometry/wall_edges.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "geometry/link_weights.hpp"

namespace eddyline {
namespace {

/// Where a wall ends, so does the flux of its slivers, and the last window takes in that mass and its
/// momentum. The mass displaces the stream by twice the sliver's thickness, and the momentum draws it back by
/// once that. So the stream goes straight on if the window keeps half of the mass.
constexpr double kSpilledShare = 0.5;

struct NearPatch {
  std::size_t patch;
  WallFoot foot;
};

/// Those of a cell and of the cells that its uncut links lead to, but for any off an edge.
std::vector<NearPatch> patches_round(const WallHits& hits, const WallLayer& layer, Index cell) {
  std::vector<NearPatch> near;
  for (int direction = 0; direction < kDirections; ++direction) {
    const auto next = hits.neighbour(cell, direction);
    const auto found = next && hits.find(*next) ? patch_at(layer.patches, *next) : std::nullopt;
    if (found && !layer.patches[*found].is_off_edge)
      near.push_back({*found, foot_of(layer.patches[*found], direction)});
  }
  return near;
}

/// The directions of the edges that pass through a window.
class EdgeLines {
 public:
  void add(double weight, const Vec3& line) {
    for (int axis = 0; axis < 3; ++axis) tensor_[axis] += weight * line[axis] / dot(line, line) * line;
  }

  /// A vector less its part along the edge. At a corner, where one edge runs across the other, all of it
  /// stays.
  [[nodiscard]] Vec3 across(const Vec3& v) const {
    const double trace = tensor_[0][0] + tensor_[1][1] + tensor_[2][2];
    double squares = 0;
    for (const Vec3& row : tensor_) squares += dot(row, row) / (trace * trace);
    // The difference of the tensor's two eigenvalues: 1 for a straight edge, and 0 for two equal ones at
    // right angles.
    const double straightness = std::sqrt(std::max(2 * squares - 1, 0.0));
    if (straightness <= kCornerStraightness) return v;
    const Vec3 product = Vec3(dot(tensor_[0], v), dot(tensor_[1], v), dot(tensor_[2], v)) / trace;
    const Vec3 along = (product - (1 - straightness) / 2 * v) / straightness;
    return v -
           std::min((straightness - kCornerStraightness) / (kEdgeStraightness - kCornerStraightness), 1.0) *
               along;
  }

 private:
  /// The second edge of a corner has a quarter of the weight or more. Under an eighth, there is one edge that
  /// bends.
  static constexpr double kCornerStraightness = 0.5;
  static constexpr double kEdgeStraightness = 0.75;

  std::array<Vec3, 3> tensor_{};
};

/// The nodes across an edge from one node, and how much of the edge it shares with each. A wall too narrow to
/// slip takes no share, as it would have to blow hard.
struct NodesAcross {
  std::map<std::uint32_t, double> shares;
  double shared = 0;  ///< Their sum.
  double total = 0;
  EdgeLines lines;
};

std::vector<NodesAcross> find_nodes_across(const WallHits& hits, const WallLayer& layer) {
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>> pairs(hits.cells().size());
#pragma omp parallel for schedule(dynamic, 256)
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const std::vector<NearPatch> near = patches_round(hits, layer, hits.cells()[i].cell);
    for (const NearPatch& a : near) {
      for (const NearPatch& b : near) {
        if (make_sharp_edge(a.foot, b.foot)) pairs[i].emplace_back(a.patch, b.patch);
      }
    }
  }
  std::vector<NodesAcross> across(layer.nodes.size());
  for (const auto& of_cell : pairs) {
    for (const auto& [patch, other] : of_cell) {
      for (const WallLayer::WindowWeight& from : layer.weights_of(patch)) {
        const double share = from.weight * layer.most_shares[other];
        across[from.node].total += from.weight;
        across[from.node].lines.add(from.weight,
                                    cross(layer.patches[patch].normal, layer.patches[other].normal));
        if (share == 0) continue;
        across[from.node].shared += share;
        for (const WallLayer::WindowWeight& to : layer.weights_of(other))
          across[from.node].shares[to.node] += share * to.weight;
      }
    }
  }
  return across;
}

/// What a uniform slip carries through a patch's plane, along the links that pass beyond the wall's end.
/// A wall that merely curves away has such links too, but they lead to more of itself.
Vec3 leak_of(const WallHits& hits, std::span<const WallPatch> patches, const WallPatch& patch) {
  const auto is_same_wall = [&](Index cell) {
    const auto other = patch_at(patches, cell);
    return other && !patches[*other].is_off_edge &&
           dot(patches[*other].normal, patch.normal) > kLeastAlignment;
  };
  Vec3 leak;
  for (int direction = 0; direction < kDirections; ++direction) {
    const Vec3 c = link_vector_of(direction);
    if (patch.distance + dot(c, patch.normal) >= 0) continue;
    if (const auto next = hits.neighbour(patch.cell, direction); next && !is_same_wall(*next))
      leak += 6 * weight_of(direction, hits.grid().dimensions) * c;
  }
  return patch.along(leak);
}

/// For each node at an edge, the mass that it takes from those across, as a product with a uniform slip. It
/// takes back what leaks, which would draw the stream round the edge. A stream along the edge spills nothing:
/// mass that came without its momentum would slow it on one wall, and drive a jet on the other.
std::vector<Vec3> find_spills(const WallHits& hits, const WallLayer& layer,
                              std::span<const NodesAcross> across) {
  std::vector<Vec3> spills(layer.nodes.size());
  const auto is_at_edge = [&](const WallLayer::WindowWeight& own) { return across[own.node].shared > 0; };
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    if (std::ranges::none_of(layer.weights_of(i), is_at_edge)) continue;
    const Vec3 riser = riser_of(hits, layer.patches[i]);
    const Vec3 leak = leak_of(hits, layer.patches, layer.patches[i]);
    for (const WallLayer::WindowWeight& own : layer.weights_of(i)) {
      if (!is_at_edge(own)) continue;
      spills[own.node] += across[own.node].shared / across[own.node].total *
                          (kSpilledShare * (own.weight * riser - own.slope) + own.weight * leak);
    }
  }
  for (std::size_t node = 0; node < spills.size(); ++node) {
    if (across[node].shared > 0) spills[node] = across[node].lines.across(spills[node]);
  }
  return spills;
}

}  // namespace

void share_limits_with_edges(const WallHits& hits, WallLayer& layer) {
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    if (!layer.patches[i].is_off_edge) continue;
    layer.most_shares[i] = 0;
    for (const NearPatch& near : patches_round(hits, layer, layer.patches[i].cell))
      layer.most_shares[i] = std::max(layer.most_shares[i], layer.most_shares[near.patch]);
  }
}

void add_spills(const WallHits& hits, WallLayer& layer) {
  const std::vector<NodesAcross> across = find_nodes_across(hits, layer);
  const std::vector<Vec3> spills = find_spills(hits, layer, across);
  std::vector<WallLayer::WindowWeight> weights;
  weights.reserve(2 * layer.weights.size());
  std::vector<std::size_t> first_weight{0};
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    const WallPatch& patch = layer.patches[i];
    std::map<std::uint32_t, Vec3> given;
    for (WallLayer::WindowWeight own : layer.weights_of(i)) {
      own.spill = own.weight * patch.area / layer.nodes[own.node].area * patch.along(spills[own.node]);
      weights.push_back(own);
      for (const auto& [node, share] : across[own.node].shares)
        given[node] += -share / across[own.node].shared * own.spill;
    }
    for (const auto& [node, spill] : given) weights.push_back({.node = node, .gradient = {}, .spill = spill});
    first_weight.push_back(weights.size());
  }
  layer.weights = std::move(weights);
  layer.first_weight = std::move(first_weight);
}

void free_edges(WallLayer& layer) {
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    if (!layer.patches[i].is_off_edge) continue;
    layer.patches[i].normal = {};
    for (const WallLayer::WindowWeight& own : layer.weights_of(i)) layer.nodes[own.node].normal = {};
  }
}

}  // namespace eddyline
