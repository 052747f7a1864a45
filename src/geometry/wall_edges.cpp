#include "geometry/wall_edges.hpp"

#include <algorithm>
#include <map>

#include "grid/boxes.hpp"
#include "grid/slabs.hpp"

namespace eddyline {
namespace {

/// The first cells behind an edge share its suction, and so count only this much in the pressure of the lee.
/// That serves where the lee has no others.
constexpr double kLeeWeightAtEdge = 0.01;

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

/// The nodes across an edge from one node, and how much of the edge it shares with each. A wall too narrow to
/// slip takes no share, as it would have to blow hard.
struct NodesAcross {
  std::map<std::uint32_t, double> shares;
  double shared = 0;  ///< Their sum.
  double total = 0;
  Vec3 outward;  ///< Along its wall, towards the edge.
};

/// The blocks of cells in and beside which a wall turns. Most of a floor lies in none.
class Bends {
 public:
  Bends(const Grid& grid, std::span<const WallPatch> patches)
      : grid_(grid), blocks_{.cells = coarsened(grid.box(), kLevels, 3).end}, is_bent_(blocks_.size()) {
    std::vector<const WallPatch*> first(blocks_.size());
    for (const WallPatch& patch : patches) {
      const Box near = blocks_of(overlap(grown(box_of(grid.cell(patch.cell)), 1, 3), grid.box()));
      for (Index i = 0; i < near.size(); ++i) {
        const Index block = blocks_.index(cell_in(near, i));
        if (first[block] == nullptr) first[block] = &patch;
        if (dot(first[block]->normal, patch.normal) < kLeastFlatness) is_bent_[block] = true;
      }
    }
  }

  /// Whether two of the patches round a cell may differ enough to make an edge.
  [[nodiscard]] bool may_be_near(Index index) const {
    const Index3 cell = grid_.cell(index);
    for (int axis = 0; axis < grid_.dimensions; ++axis) {
      if (grid_.wraps(axis) && (cell[axis] == 0 || cell[axis] == grid_.cells[axis] - 1)) return true;
    }
    return is_bent_[blocks_.index(blocks_of(box_of(cell)).begin)];
  }

 private:
  static constexpr int kLevels = 3;  ///< A block is 8 cells wide.
  /// Two normals that have this cosine with a third have at least 2 * 0.95^2 - 1 with each other.
  static constexpr double kLeastFlatness = 0.95;
  static_assert(2 * kLeastFlatness * kLeastFlatness - 1 > kLeastAlignment);

  static Box box_of(const Index3& cell) { return {cell, shifted(cell, {1, 1, 1})}; }
  static Box blocks_of(const Box& cells) { return coarsened(cells, kLevels, 3); }

  Grid grid_;
  Grid blocks_;
  std::vector<bool> is_bent_;
};

/// For each wall cell, the patches round it that make a sharp edge, both ways round.
using EdgePairs = std::vector<std::vector<std::pair<std::size_t, std::size_t>>>;

EdgePairs find_edge_pairs(const WallHits& hits, const WallLayer& layer) {
  const Bends bends(hits.grid(), layer.patches);
  EdgePairs pairs(hits.cells().size());
#pragma omp parallel for schedule(dynamic, 256)
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Index cell = hits.cells()[i].cell;
    if (!bends.may_be_near(cell)) continue;
    const std::vector<NearPatch> near = patches_round(hits, layer, cell);
    for (const NearPatch& a : near) {
      for (const NearPatch& b : near) {
        if (make_sharp_edge(a.foot, b.foot)) pairs[i].emplace_back(a.patch, b.patch);
      }
    }
  }
  return pairs;
}

std::vector<NodesAcross> find_nodes_across(const EdgePairs& pairs, const WallLayer& layer) {
  std::vector<NodesAcross> across(layer.nodes.size());
  for (const auto& of_cell : pairs) {
    for (const auto& [patch, other] : of_cell) {
      for (const WallLayer::WindowWeight& from : layer.weights_of(patch)) {
        const double share = from.weight * layer.most_shares[other];
        across[from.node].total += from.weight;
        across[from.node].outward += from.weight * layer.patches[patch].along(layer.patches[other].normal);
        if (share == 0) continue;
        across[from.node].shared += share;
        for (const WallLayer::WindowWeight& to : layer.weights_of(other))
          across[from.node].shares[to.node] += share * to.weight;
      }
    }
  }
  return across;
}

/// For each node, the direction in which a stream crosses its edge, times the length of that in its window.
/// The gradients of its weights add up to the rim of its wall. A stream along the edge spills nothing: mass
/// that came without its momentum would slow it on one wall, and drive a jet on the other.
std::vector<Vec3> find_spills(const WallLayer& layer, std::span<const NodesAcross> across) {
  std::vector<Vec3> spills(layer.nodes.size());
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    for (const WallLayer::WindowWeight& own : layer.weights_of(i))
      spills[own.node] += layer.patches[i].area * own.gradient;
  }
  for (std::size_t node = 0; node < spills.size(); ++node) {
    const auto& [shares, shared, total, outward] = across[node];
    const double size = norm(outward);
    spills[node] = shared > 0 && size > 1e-9 * total
                       ? shared / total * std::max(dot(spills[node], outward), 0.0) / (size * size) * outward
                       : Vec3{};
  }
  return spills;
}

/// Each patch's area, as it counts in the pressure behind an edge.
std::vector<double> find_lee_areas(const EdgePairs& pairs, const WallLayer& layer) {
  std::vector<double> areas;
  areas.reserve(layer.patches.size());
  for (const WallPatch& patch : layer.patches) areas.push_back(patch.area);
  for (const auto& of_cell : pairs) {
    for (const auto& [patch, other] : of_cell) areas[patch] = kLeeWeightAtEdge * layer.patches[patch].area;
  }
  return areas;
}

/// For each node, those whose lee it is, and what a unit of its patches' weighted areas counts there.
std::vector<std::vector<std::pair<std::uint32_t, double>>> find_windward_nodes(
    const WallLayer& layer, std::span<const NodesAcross> across, std::span<const double> lee_areas) {
  std::vector<double> areas(layer.nodes.size());
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    for (const WallLayer::WindowWeight& own : layer.weights_of(i))
      areas[own.node] += own.weight * lee_areas[i];
  }
  std::vector<std::vector<std::pair<std::uint32_t, double>>> windward(layer.nodes.size());
  for (std::uint32_t node = 0; node < layer.nodes.size(); ++node) {
    double area = 0;
    for (const auto& [other, share] : across[node].shares) area += share * areas[other];
    for (const auto& [other, share] : across[node].shares) windward[other].emplace_back(node, share / area);
  }
  return windward;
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
  const EdgePairs pairs = find_edge_pairs(hits, layer);
  const std::vector<NodesAcross> across = find_nodes_across(pairs, layer);
  const std::vector<Vec3> spills = find_spills(layer, across);
  const std::vector<double> lee_areas = find_lee_areas(pairs, layer);
  const auto windward = find_windward_nodes(layer, across, lee_areas);
  std::vector<WallLayer::WindowWeight> weights;
  weights.reserve(2 * layer.weights.size());
  std::vector<std::size_t> first_weight{0};
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    const WallPatch& patch = layer.patches[i];
    std::map<std::uint32_t, WallLayer::WindowWeight> given;
    for (WallLayer::WindowWeight own : layer.weights_of(i)) {
      own.spill = own.weight * patch.area / layer.nodes[own.node].area * patch.along(spills[own.node]);
      weights.push_back(own);
      for (const auto& [node, share] : across[own.node].shares)
        given[node].spill += -share / across[own.node].shared * own.spill;
      for (const auto& [node, share] : windward[own.node])
        given[node].lee_weight += share * own.weight * lee_areas[i];
    }
    for (auto& [node, weight] : given) {
      weight.node = node;
      weights.push_back(weight);
    }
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
