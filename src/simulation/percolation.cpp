#include "simulation/percolation.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "backends/common/boundary_links.hpp"
#include "core/boxes.hpp"
#include "core/slabs.hpp"
#include "geometry/voxels.hpp"

// Each rank joins its fluid cells into pores with a union-find. Links that leave its block or pass a periodic
// face then join those pores into a small graph. A path crosses if that graph has a cycle that winds round
// the domain, where the two faces that drive a flow count as joined from outside.

namespace eddyline {
namespace {

constexpr Index kOutside = -1;

/// From one pore to a cell, or later to that cell's pore.
struct Edge {
  Index from;
  Index to;
  Index3 laps;  ///< The periodic faces that it passes.

  auto operator<=>(const Edge&) const = default;
};

/// The connected parts of a rank's fluid. They are made of runs: cells that are linked along x.
class Pores {
 public:
  Pores(const Setup& setup, std::span<const int> directions)
      : grid_(setup.plan.flow.grid), geometry_(setup.geometry), owned_(setup.share.owned()) {
    for (Index row = 0; row < row_count(owned_); ++row) find_runs(row);
    parents_.resize(runs_.size());
    std::iota(parents_.begin(), parents_.end(), 0);
    for (Index row = 0; row < row_count(owned_); ++row) follow_links(row, directions);
  }

  /// A fluid cell's pore, as the index of one of its cells.
  Index pore_of(const Index3& cell) { return runs_[root(run_of(cell))].first; }

  /// The links that were not followed, from cell to cell.
  std::vector<Edge> leaving;

 private:
  struct Run {
    Index first;  ///< A cell's index.
    Index length;
  };

  /// A bit for each cut link of each of a row's cells.
  [[nodiscard]] std::vector<std::uint32_t> cuts_in(Index row) const {
    std::vector<std::uint32_t> cuts(owned_.extent(0));
    const Index first = grid_.index(row_start(owned_, row));
    for (auto link = std::ranges::lower_bound(geometry_.links, first, {}, &CutLink::cell);
         link != geometry_.links.end() && link->cell < first + owned_.extent(0); ++link)
      cuts[link->cell - first] |= 1U << link->direction;
    return cuts;
  }

  void find_runs(Index row) {
    const auto cuts = cuts_in(row);
    Index3 cell = row_start(owned_, row);
    bool goes_on = false;
    for (const std::uint32_t cut : cuts) {
      const bool is_fluid = !geometry_.solid(cell);
      if (is_fluid && !goes_on) runs_.push_back({grid_.index(cell), 0});
      if (is_fluid) ++runs_.back().length;
      goes_on = is_fluid && (cut >> direction_number({1, 0, 0}) & 1U) == 0;
      ++cell[0];
    }
    first_runs_.push_back(std::ssize(runs_));
  }

  [[nodiscard]] std::span<const Run> runs_in(Index row) const {
    return std::span(runs_).subspan(first_runs_[row], first_runs_[row + 1] - first_runs_[row]);
  }

  [[nodiscard]] Index run_of(const Index3& cell) const {
    const auto row = runs_in(index_in(owned_, cell) / owned_.extent(0));
    return &*(std::ranges::upper_bound(row, grid_.index(cell), {}, &Run::first) - 1) - runs_.data();
  }

  Index root(Index run) {
    while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
    return run;
  }

  void follow_links(Index row, std::span<const int> directions) {
    const auto cuts = cuts_in(row);
    for (const Run& run : runs_in(row)) {
      for (const int direction : directions) {
        Index joined = 0;  // The cells before this one are in a run that has been joined, or were passed.
        Index3 cell = grid_.cell(run.first);
        for (const Index end = cell[0] + run.length; cell[0] < end; ++cell[0]) {
          if ((cuts[cell[0] - owned_.begin[0]] >> direction & 1U) == 0)
            follow(&run - runs_.data(), cell, direction, joined);
        }
      }
    }
  }

  void follow(Index run, const Index3& cell, int direction, Index& joined) {
    const auto c = direction_vector(direction);
    Index3 next{cell[0] + c[0], cell[1] + c[1], cell[2] + c[2]};
    if (owned_.contains(next)) {
      if (grid_.index(next) < joined) return;
      const Index other = run_of(next);
      joined = runs_[other].first + runs_[other].length;
      const Index own = root(run);
      parents_[root(other)] = own;
      return;
    }
    Index3 laps{};
    for (int axis = 0; axis < 3; ++axis) {
      if (next[axis] >= 0 && next[axis] < grid_.cells[axis]) continue;
      if (!grid_.wraps(axis)) return;
      laps[axis] = c[axis];
      next[axis] = wrapped(next[axis], grid_.cells[axis]);
    }
    leaving.push_back({grid_.index(cell), grid_.index(next), laps});
  }

  const Grid& grid_;
  const Geometry& geometry_;
  Box owned_;
  std::vector<Run> runs_;
  std::vector<Index> first_runs_{0};  ///< Of each row.
  std::vector<Index> parents_;
};

void add_face_edges(const Setup& setup, int axis, Pores& pores, std::set<Edge>& edges) {
  const Grid& grid = setup.plan.flow.grid;
  for (const bool upper : {false, true}) {
    Box layer = grid.box();
    layer.begin[axis] = upper ? grid.cells[axis] - 1 : 0;
    layer.end[axis] = layer.begin[axis] + 1;
    layer = overlap(layer, setup.share.owned());
    Index3 laps{};
    laps[axis] = upper ? 1 : 0;
    for (Index i = 0; i < layer.size(); ++i) {
      const Index3 cell = cell_in(layer, i);
      if (!setup.geometry.solid(cell)) edges.insert({pores.pore_of(cell), kOutside, laps});
    }
  }
}

/// Of all ranks, from pore to pore.
std::vector<Edge> graph_of(const Setup& setup, std::span<const int> directions, std::optional<int> axis) {
  const Grid& grid = setup.plan.flow.grid;
  Pores pores(setup, directions);
  std::vector<std::vector<Edge>> by_owner(setup.team.size());
  for (const auto& [from, to, laps] : pores.leaving)
    by_owner[setup.share.owner(grid.cell(to))].push_back({pores.pore_of(grid.cell(from)), to, laps});
  std::set<Edge> edges;
  for (const std::vector<Edge>& arrived : setup.team.trade(by_owner)) {
    for (const auto& [from, to, laps] : arrived) edges.insert({from, pores.pore_of(grid.cell(to)), laps});
  }
  if (axis) add_face_edges(setup, *axis, pores, edges);
  return setup.team.join(std::vector(edges.begin(), edges.end()));
}

/// Whether some cycle makes headway along `drive`.
bool winds(std::span<const Edge> edges, const Vec3& drive) {
  std::map<Index, std::vector<std::pair<Index, Vec3>>> neighbours;
  for (const auto& [from, to, laps] : edges) {
    neighbours[from].emplace_back(to, to_point(laps));
    neighbours[to].emplace_back(from, -1 * to_point(laps));
  }
  std::map<Index, Vec3> reached;  // After that many laps.
  for (const auto& [start, ignored] : neighbours) {
    if (!reached.try_emplace(start).second) continue;
    for (std::vector<Index> open{start}; !open.empty();) {
      const Index pore = open.back();
      open.pop_back();
      for (const auto& [next, laps] : neighbours.at(pore)) {
        const Vec3 arrival = reached.at(pore) + laps;
        const auto [found, is_new] = reached.try_emplace(next, arrival);
        if (is_new) open.push_back(next);
        if (std::abs(dot(arrival - found->second, drive)) > 1e-9 * norm(drive)) return true;
      }
    }
  }
  return false;
}

/// A diagonal link may slip between two voxels that share an edge, where there is no gap for a real fluid.
bool has_resolved_voxels(const Body& body) {
  return body.is_voxels() &&
         std::ranges::min(std::get<std::shared_ptr<const Voxels>>(body.shape)->size) > 0.999;
}

}  // namespace

bool is_sealed(const Setup& setup, std::optional<int> axis) {
  const Flow& flow = setup.plan.flow;
  Vec3 drive;
  for (int i = 0; i < flow.grid.dimensions; ++i)
    drive[i] = axis ? (i == *axis ? 1 : 0) : flow.grid.wraps(i) ? flow.acceleration[i] : 0;
  if (setup.plan.bodies.empty() || norm(drive) == 0) return false;
  // The links along the axes are few, and nearly always enough.
  for (const double longest : {1.0, 3.0}) {
    if (longest > 1 && std::ranges::all_of(setup.plan.bodies, has_resolved_voxels)) break;
    std::vector<int> directions;
    for (int direction = kRestDirection + 1; direction < kDirections; ++direction) {
      const Vec3 c = link_vector_of(direction);
      if (dot(c, c) <= longest && link_weight(flow.scheme.lattice, direction) > 0)
        directions.push_back(direction);
    }
    if (winds(graph_of(setup, directions, axis), drive)) return false;
  }
  return true;
}

}  // namespace eddyline
