#include "geometry/wall_windows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "geometry/knife_edges.hpp"
#include "geometry/link_weights.hpp"
#include "geometry/wall_edges.hpp"

namespace eddyline {
namespace {

/// Cells from one node to the next. A window of twice that evens out the steps of an inclined wall.
constexpr double kNodeSpacing = 6;

/// Aligned patches share a node if their planes are less than so many cells apart.
constexpr double kMostOffset = 1.5;

/// A patch whose nodes span fewer cells gets less of the model, and at half of this none. They would not even
/// out the steps, and the flow would round a sharp tip ever faster instead of leaving it.
constexpr double kLeastWidth = 5;

/// The slip fades out over a window's width before a knife edge. Friction alone makes the flow leave a
/// trailing edge, and so sets a wing's lift.
constexpr double kEdgeFade = 2 * kNodeSpacing;

/// The balance acts late, so the flux and the force of slivers would feed sound in a duct. Taking off their
/// inertia undoes that of the force, which is 30 steps late; a quarter more undoes that of the flux, which is
/// 7.5 late; and another quarter damps it (method.md, equation 34).
constexpr double kInertShare = 1.5;

/// Gives each patch trilinear weights in the corners of the coarse grid's box round its foot. A corner has a
/// node for each wall that passes it.
class NodeGrid {
 public:
  NodeGrid(const Grid& grid, std::span<const WallPatch> patches) : grid_(grid) {
    for (int axis = 0; axis < 3; ++axis)
      boxes_[axis] = std::max<Index>(std::lround(static_cast<double>(grid.cells[axis]) / kNodeSpacing), 1);
    // A corner's first node starts from the patch that is nearest, and so takes in a curved wall both ways.
    for (const WallPatch& patch : patches) {
      for_each_corner(patch, [&](Index key, const Seed& seed) {
        std::vector<Node>& nodes = corners_[key];
        if (nodes.empty() || seed.weight > nodes[0].seed.weight) nodes = {{seed, std::nullopt}};
      });
    }
  }

  void add_weights(const WallPatch& patch, std::vector<WallLayer::WindowWeight>& weights) {
    for_each_corner(patch, [&](Index key, const Seed& seed) {
      const std::uint32_t node = node_at(key, seed);
      weights.push_back({node, seed.weight, patch.along(seed.gradient),
                         patch.unlinked_volume() * patch.along(seed.gradient)});
    });
  }

 private:
  /// A foot may lie this many boxes outside the domain.
  static constexpr Index kMargin = 4;

  /// A patch as a corner sees it.
  struct Seed {
    Vec3 normal;
    Vec3 foot;
    double weight;
    bool is_corner;
    bool is_off_edge;
    Vec3 gradient{};  ///< Of the weight.
  };
  struct Node {
    Seed seed;
    std::optional<std::uint32_t> number;
  };

  /// Spares a wall that lies on a plane of nodes the weights that only round-off would give it.
  static double snapped(double position) {
    return std::abs(position - std::round(position)) < 1e-6 ? std::round(position) : position;
  }

  template <class Visit>
  void for_each_corner(const WallPatch& patch, const Visit& visit) const {
    const Vec3 foot = Grid::center(grid_.cell(patch.cell)) - patch.distance * patch.normal;
    for (int corner = 0; corner < 1 << grid_.dimensions; ++corner) {
      Seed seed{patch.normal, {}, 1, norm(patch.across) > 0, patch.is_off_edge};
      Index key = 0;
      for (int axis = 0; axis < grid_.dimensions; ++axis) {
        const double spacing = static_cast<double>(grid_.cells[axis]) / static_cast<double>(boxes_[axis]);
        const double position = snapped(foot[axis] / spacing);
        const Index line = static_cast<Index>(std::floor(position)) + (corner >> axis & 1);
        const double beyond = position - static_cast<double>(line);
        seed.weight *= 1 - std::abs(beyond);
        if (beyond != 0 && std::abs(beyond) < 1)
          seed.gradient[axis] = std::copysign(1 / spacing, -beyond) / (1 - std::abs(beyond));
        seed.foot[axis] = spacing * beyond;
        const bool wraps = grid_.wraps(axis);
        key = key * (boxes_[axis] + 2 * kMargin) + kMargin +
              (wraps ? (line + kMargin * boxes_[axis]) % boxes_[axis] : line);
      }
      seed.gradient = seed.weight * seed.gradient;
      if (seed.weight > 0) visit(key, seed);
    }
  }

  std::uint32_t node_at(Index key, const Seed& seed) {
    std::vector<Node>& nodes = corners_[key];
    const auto found = std::ranges::find_if(nodes, [&](const Node& node) {
      const Seed& own = node.seed;
      return own.is_corner == seed.is_corner && own.is_off_edge == seed.is_off_edge &&
             dot(own.normal, seed.normal) > kLeastAlignment &&
             std::abs(dot(seed.foot - own.foot, own.normal + seed.normal)) < 2 * kMostOffset;
    });
    Node& node = found != nodes.end() ? *found : nodes.emplace_back(Node{seed, std::nullopt});
    if (!node.number) node.number = count_++;
    return *node.number;
  }

  Grid grid_;
  Index3 boxes_{};
  std::uint32_t count_ = 0;
  std::unordered_map<Index, std::vector<Node>> corners_;
};

std::vector<WallLayer::Node> describe_nodes(const WallLayer& layer, std::size_t count) {
  std::vector<WallLayer::Node> nodes(count);
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    const WallPatch& patch = layer.patches[i];
    for (const WallLayer::WindowWeight& own : layer.weights_of(i)) {
      WallLayer::Node& node = nodes[own.node];
      const double area = own.weight * patch.area;
      node.area += area;
      node.normal += area * patch.normal;
      node.top += area * layer.matches[i].height;
      node.roughness += area * patch.roughness;
      node.inert_depth += own.weight * patch.enclosure * patch.unlinked_volume();
    }
  }
  for (WallLayer::Node& node : nodes)
    node = {node.area, node.normal / norm(node.normal), node.top / node.area, node.roughness / node.area,
            kInertShare * std::max(node.inert_depth / node.area, 0.0)};
  return nodes;
}

/// Gives a node of its own to each set of a node's patches that uncut links join. No mass or momentum can
/// then pass from one side of a baffle to the other. Returns the number of nodes.
std::size_t split_at_barriers(const WallHits& hits, WallLayer& layer) {
  std::vector<std::size_t> parents(layer.weights.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::size_t k) {
    while (parents[k] != k) k = parents[k] = parents[parents[k]];
    return k;
  };
  const auto join = [&](std::size_t patch, std::size_t other) {
    for (std::size_t a = layer.first_weight[patch]; a < layer.first_weight[patch + 1]; ++a) {
      for (std::size_t b = layer.first_weight[other]; b < layer.first_weight[other + 1]; ++b) {
        if (layer.weights[a].node == layer.weights[b].node) parents[root(a)] = root(b);
      }
    }
  };
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    join(i, i);
    for (int direction = 0; direction < kRestDirection; ++direction) {
      const auto next = hits.neighbour(layer.patches[i].cell, direction);
      if (!next || !hits.find(*next)) continue;
      if (const auto other = patch_at(layer.patches, *next)) join(i, *other);
    }
  }

  std::uint32_t count = 0;
  for (std::size_t k = 0; k < parents.size(); ++k) {
    if (root(k) == k) layer.weights[k].node = count++;
  }
  for (std::size_t k = 0; k < parents.size(); ++k) layer.weights[k].node = layer.weights[root(k)].node;
  return count;
}

/// The mass that a patch's links let in under a slip, as a product with its velocity.
Vec3 riser_of(const WallHits& hits, const WallPatch& patch) {
  Vec3 riser;
  for (const WallHits::Hit& hit : hits.cells()[*hits.find(patch.cell)].hits)
    riser += -6 * weight_of(hit.direction, hits.grid().dimensions) * link_vector_of(hit.direction);
  return patch.along(riser);
}

/// Where a wall goes on into another grid or through a pressure face, so does the flux of its slivers. A
/// window that is cut short there gets the slopes that leave a uniform slip with no gain of mass, as in a
/// whole one.
void continue_slivers(const WallHits& hits, WallLayer& layer) {
  std::vector<bool> is_cut_short(layer.nodes.size());
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    const Index cell = layer.patches[i].cell;
    if (!hits.is_at_interface(cell) && !hits.is_at_pressure_face(cell)) continue;
    for (const WallLayer::WindowWeight& own : layer.weights_of(i)) is_cut_short[own.node] = true;
  }
  const auto for_each_weight = [&](const auto& visit) {
    for (std::size_t i = 0; i < layer.patches.size(); ++i) {
      for (std::size_t k = layer.first_weight[i]; k < layer.first_weight[i + 1]; ++k) {
        if (is_cut_short[layer.weights[k].node]) visit(layer.patches[i], layer.weights[k]);
      }
    }
  };
  std::vector<Vec3> gains(layer.nodes.size());
  for_each_weight([&](const WallPatch& patch, const WallLayer::WindowWeight& own) {
    gains[own.node] += own.weight * riser_of(hits, patch) - own.slope;
  });
  for_each_weight([&](const WallPatch& patch, WallLayer::WindowWeight& own) {
    own.slope += own.weight * patch.area / layer.nodes[own.node].area * patch.along(gains[own.node]);
  });
}

/// From the number of cells that each patch's nodes span, on average.
std::vector<double> find_most_shares(const WallLayer& layer, const Grid& grid) {
  // A wall is endless along a periodic or mirrored axis, however few cells that has.
  double thinnest = grid.dimensions == 2 ? 1 : HUGE_VAL;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const auto is_endless = [&](bool upper) {
      const Seam seam = grid.seams[face_number(axis, upper)];
      return seam == Seam::periodic || seam == Seam::mirror;
    };
    if (is_endless(false) && is_endless(true))
      thinnest = std::min(thinnest, static_cast<double>(grid.cells[axis]));
  }
  std::vector<double> squares(layer.nodes.size());
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    for (const WallLayer::WindowWeight& own : layer.weights_of(i))
      squares[own.node] += own.weight * own.weight * layer.patches[i].area;
  }
  std::vector<double> shares;
  for (const WallPatch& patch : layer.patches) {
    double width = 0;
    for (const WallLayer::WindowWeight& own : layer.weights_of(shares.size())) {
      const double size = std::pow(layer.nodes[own.node].area, 2) / squares[own.node];
      width += own.weight * (norm(patch.across) > 0 ? size : std::max(std::sqrt(size), size / thinnest));
    }
    shares.push_back(std::clamp(2 * width / kLeastWidth - 1, 0.0, 1.0));
  }
  return shares;
}

}  // namespace

void find_windows(const WallHits& hits, WallLayer& layer) {
  NodeGrid grid(hits.grid(), layer.patches);
  layer.first_weight.push_back(0);
  layer.weights.reserve(layer.patches.size() << hits.grid().dimensions);
  for (const WallPatch& patch : layer.patches) {
    grid.add_weights(patch, layer.weights);
    layer.first_weight.push_back(layer.weights.size());
  }
  layer.nodes = describe_nodes(layer, split_at_barriers(hits, layer));
  continue_slivers(hits, layer);
  layer.most_shares = find_most_shares(layer, hits.grid());
  share_limits_with_edges(hits, layer);
  for (std::size_t i = 0; const double distance : distances_to_knife_edges(hits, layer.patches, kEdgeFade))
    layer.most_shares[i++] *= distance / kEdgeFade;
  add_spills(hits, layer);
}

}  // namespace eddyline
