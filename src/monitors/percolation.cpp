#include "monitors/percolation.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "geometry/pores.hpp"
#include "geometry/voxels.hpp"
#include "grid/boxes.hpp"
#include "grid/slabs.hpp"

// A path crosses if the graph of pores has a cycle that winds round the domain. The two faces that drive a
// flow count as joined from outside.

namespace eddyline {
namespace {

constexpr Index kOutside = -1;

std::vector<PoreLink> links_to_faces(const Setup& setup, int axis, const Pores& pores) {
  std::set<PoreLink> links;
  const Grid& grid = setup.plan.flow.grid;
  for (const bool upper : {false, true}) {
    Box layer = grid.box();
    layer.begin[axis] = upper ? grid.cells[axis] - 1 : 0;
    layer.end[axis] = layer.begin[axis] + 1;
    layer = overlap(layer, setup.grids[0].partition.owned());
    Index3 laps{};
    laps[axis] = upper ? 1 : 0;
    for (Index i = 0; i < layer.size(); ++i) {
      const Index3 cell = cell_in(layer, i);
      if (!setup.grids[0].geometry.solid(cell)) links.insert({pores.pore_of(cell), kOutside, laps});
    }
  }
  return {links.begin(), links.end()};
}

/// Of all ranks.
std::vector<PoreLink> graph_of(const Setup& setup, std::optional<int> axis, bool along_axes_only) {
  const Pores pores(setup.plan.flow, setup.grids[0].geometry, setup.grids[0].partition, along_axes_only);
  std::vector<PoreLink> links = pores.links();
  if (axis)
    std::ranges::copy(setup.comm.join(links_to_faces(setup, *axis, pores)), std::back_inserter(links));
  return links;
}

/// Whether some cycle makes headway along `drive`.
bool winds(std::span<const PoreLink> links, const Vec3& drive) {
  std::map<Index, std::vector<std::pair<Index, Vec3>>> neighbours;
  for (const auto& [from, to, laps] : links) {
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
  // No one grid of a refined flow has all of its paths.
  if (setup.grids.size() > 1 || setup.plan.bodies.empty() || norm(drive) == 0) return false;
  return !winds(graph_of(setup, axis, std::ranges::all_of(setup.plan.bodies, has_resolved_voxels)), drive);
}

}  // namespace eddyline
