#include "sampling/wall_flow.hpp"

#include <algorithm>
#include <map>

#include "grid/boxes.hpp"
#include "physics/wall_balance.hpp"
#include "sampling/cells.hpp"
#include "sampling/wall_point.hpp"

namespace eddyline {
namespace {

constexpr Index kBrickCells = 32;

/// Over the density. The eddy viscosity counts, as it does in the momentum that the wall takes up.
Vec3 resolved_stress(const Flow& flow, const WallPoint& point) {
  const Vec3 rate = point.shear_rate();
  return (flow.viscosity + flow.scheme.smagorinsky * flow.scheme.smagorinsky * norm(rate)) * rate;
}

/// The law of the wall is matched where the solver matches it, and fades out as it does there.
Vec3 shear_stress(const Flow& flow, const WallPoint& point, double roughness) {
  if (!flow.wall_model) return resolved_stress(flow, point);
  const auto [velocity, height] = point.outer_flow(physics::kMatchingHeight);
  const double share = physics::modelled_share(norm(velocity), flow.viscosity);
  const Vec3 modelled = physics::wall_friction(norm(velocity), height, flow.viscosity, roughness) * velocity;
  return share == 1 ? modelled : share * modelled + (1 - share) * resolved_stress(flow, point);
}

std::optional<WallFlow> flow_at(const Flow& flow, const WallPoint& point, double roughness) {
  if (!point.has_fluid() || (!flow.openings.empty() && point.is_in_opening())) return std::nullopt;
  const double excess_density = point.excess_density();
  return WallFlow{excess_density, (1 + excess_density) * shear_stress(flow, point, roughness)};
}

/// Facets that lie close together, and the cells that hold them.
struct Brick {
  Box box;
  std::vector<std::size_t> facets;
};

std::map<Index3, Brick> sort_into_bricks(const Grid& grid, std::span<const Facet> facets) {
  std::map<Index3, Brick> bricks;
  for (std::size_t i = 0; i < facets.size(); ++i) {
    const Index3 cell = cell_nearest(grid, facets[i].center(grid.dimensions));
    Brick& brick = bricks[{cell[2] / kBrickCells, cell[1] / kBrickCells, cell[0] / kBrickCells}];
    if (brick.facets.empty()) brick.box = {cell, cell};
    include(brick.box, cell);
    brick.facets.push_back(i);
  }
  return bricks;
}

}  // namespace

std::vector<std::optional<WallFlow>> wall_flows(const Flow& flow, const Partition& partition,
                                                const Geometry& geometry, const CellReader& reader,
                                                std::span<const Facet> facets, const Spin& spin) {
  std::vector<std::optional<WallFlow>> flows(facets.size());
  const std::map<Index3, Brick> bricks = sort_into_bricks(flow.grid, facets);
  std::vector<Box> wanted;
  wanted.reserve(bricks.size());
  for (const auto& [key, brick] : bricks) wanted.push_back(with_halo(flow.grid, brick.box, WallPoint::kHalo));
  // A rigid rotation has no stress, so the flow is taken in the frame in which the wall is at rest.
  const CellReader near = [&, at_rest = with_borrowed(partition, reader, wanted)](const Box& box,
                                                                                  std::span<CellFlow> cells) {
    at_rest(box, cells);
    for (Index i = 0; norm(spin.rate) + norm(spin.drift) > 0 && i < box.size(); ++i)
      cells[i].velocity = cells[i].velocity - spin.velocity_at(Grid::center(cell_in(box, i)));
  };
  for (const auto& entry : bricks) {
    const Brick& brick = entry.second;
    const FlowBlock block(flow.grid, geometry, near, brick.box, WallPoint::kHalo);
#pragma omp parallel for schedule(dynamic, 64)
    for (const std::size_t i : brick.facets) {
      flows[i] = flow_at(flow, {block, facets[i].center(flow.grid.dimensions), facets[i].normal},
                         facets[i].roughness);
    }
  }
  return flows;
}

}  // namespace eddyline
