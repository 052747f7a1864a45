#include "monitors/percolation.hpp"

#include <algorithm>
#include <set>

#include "geometry/pores.hpp"
#include "geometry/voxels.hpp"
#include "grid/boxes.hpp"
#include "grid/slabs.hpp"
#include "numerics/exact_sum.hpp"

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

Vec3 drive_of(const Flow& flow, std::optional<int> axis) {
  Vec3 drive;
  for (int i = 0; i < flow.grid.dimensions; ++i)
    drive[i] = axis ? (i == *axis ? 1 : 0) : flow.grid.wraps(i) ? flow.acceleration[i] : 0;
  return drive;
}

/// A diagonal link may slip between two voxels that share an edge, where there is no gap for a real fluid.
bool has_resolved_voxels(const Body& body) {
  return body.is_voxels() &&
         std::ranges::min(std::get<std::shared_ptr<const Voxels>>(body.shape)->size) > 0.999;
}

}  // namespace

std::optional<double> connected_porosity(const Setup& setup, std::optional<int> axis) {
  const Flow& flow = setup.plan.flow;
  const Vec3 drive = drive_of(flow, axis);
  // No one grid of a refined flow has all of its paths.
  if (setup.grids.size() > 1 || setup.plan.bodies.empty() || norm(drive) == 0) return std::nullopt;
  const Pores pores(flow, setup.grids[0].geometry, setup.grids[0].partition,
                    std::ranges::all_of(setup.plan.bodies, has_resolved_voxels));
  std::vector<PoreLink> links = pores.links();
  if (axis)
    std::ranges::copy(setup.comm.join(links_to_faces(setup, *axis, pores)), std::back_inserter(links));
  const std::set<Index> connected = winding_pores(links, drive);
  Index cells = 0;
  for (const auto& [first, length] : pores.runs())
    cells += connected.contains(pores.pore_of(flow.grid.cell(first))) ? length : 0;
  return static_cast<double>(setup.comm.sum(cells)) / flow.grid.volume();
}

double tortuosity(const Setup& setup, Solver& solver, std::optional<int> axis) {
  const Vec3 drive = drive_of(setup.plan.flow, axis);
  std::vector<ExactSum> sums(2);
  std::vector<CellFlow> cells;
  for (const Box& slab : stored_slabs(setup.grids[0])) {
    cells.resize(slab.size());
    solver.read(slab, cells);
    for (const CellFlow& cell : cells) {
      const Vec3 velocity = cell.velocity / setup.plan.flow.velocity_scale;
      if (norm(velocity) == 0) continue;
      sums[0].add(norm(velocity));
      sums[1].add(dot(velocity, drive) / norm(drive));
    }
  }
  sums = setup.comm.sum_each(sums);
  return sums[0].value() / std::abs(sums[1].value());
}

}  // namespace eddyline
