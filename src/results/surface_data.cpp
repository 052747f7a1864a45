#include "results/surface_data.hpp"

#include "physics/ramp.hpp"
#include "results/field_image.hpp"
#include "sampling/cells.hpp"

namespace eddyline {
namespace {

void add_arrays(const std::string& prefix, const Plan& plan, std::vector<DataArray>& arrays) {
  const NumberType type = real_type(plan);
  arrays.insert(arrays.end(), {{prefix + "pressure", 1, pressure_type(plan)},
                               {prefix + "cp", 1, type},
                               {prefix + "wall_shear", 3, type}});
}

/// Single precision must place a point to a thousandth of a cell, which it cannot at map coordinates.
NumberType point_type(const Plan& plan) {
  const double farthest = norm(plan.units.origin) / plan.units.length + norm(to_point(plan.flow.grid.cells));
  return std::ldexp(farthest, plan.depth()) * std::numeric_limits<float>::epsilon() > 1e-3
             ? NumberType::float64
             : real_type(plan);
}

/// Those of a body in the cells that a grid counts, and this rank owns.
std::vector<Facet> own_facets(const PlacedGrid& placed, std::size_t body) {
  const Grid& grid = placed.flow.grid;
  std::vector<Facet> own;
  if (is_left_out(placed.bodies[body])) return own;
  const Box near = grown(cells_round(bounds(placed.bodies[body].shape), grid, 0), 1, grid.dimensions);
  for (const Box& box : counted_boxes(placed.flow)) {
    if (overlap(box, near).size() == 0 && !placed.bodies[body].is_duct) continue;
    std::ranges::copy_if(facets_of(grid, placed.geometry, placed.bodies, body, box), std::back_inserter(own),
                         [&](const Facet& facet) {
                           const Index3 cell = cell_nearest(grid, facet.center(grid.dimensions));
                           return placed.partition.owned().contains(cell) && box.contains(cell);
                         });
  }
  return own;
}

}  // namespace

SurfaceData surface_data(const Setup& setup, std::span<const Sampler> samplers, std::size_t body,
                         Index step) {
  const Plan& plan = setup.plan;
  SurfaceData surface;
  surface.point_type = point_type(plan);
  surface.corners = plan.flow.grid.dimensions;
  surface.time = static_cast<double>(step) * plan.units.time;
  for (std::size_t i = 0; i < samplers.size(); ++i) add_arrays(i == 0 ? "" : "mean_", plan, surface.arrays);
  const bool has_statistics =
      samplers.size() > 1 && has_shear_statistics(plan.flow, plan.bodies[body].spin.value_or(Spin{}));
  if (has_statistics)
    surface.arrays.insert(surface.arrays.end(), {{"tawss", 1, real_type(plan)}, {"osi", 1, real_type(plan)}});
  surface.arrays.push_back({"normal", 3, real_type(plan)});

  std::vector<Facet> facets;
  for (std::size_t number = 0; const GridSampler& present : samplers.front().grids()) {
    const PlacedGrid& grid = present.grid();
    const std::vector<Facet> own = own_facets(grid, body);
    Spin spin = grid.bodies[body].spin.value_or(Spin{});
    if (!plan.bodies[body].motion)
      spin.rate = physics::ramp(static_cast<double>(step), plan.flow.ramp_steps) * spin.rate;
    std::vector<std::vector<std::optional<WallValues>>> states;
    for (const Sampler& sampler : samplers)
      states.push_back(sampler.grids()[number].on_wall(own, spin, step));
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!states.front()[i]) continue;
      for (const auto& state : states) {
        const auto& [pressure, cp, shear, tawss, osi] = *state[i];
        surface.rows.insert(surface.rows.end(), {pressure, cp, shear[0], shear[1], shear[2]});
      }
      if (has_statistics)
        surface.rows.insert(surface.rows.end(), {states.back()[i]->tawss, states.back()[i]->osi});
      surface.rows.insert(surface.rows.end(), own[i].normal.begin(), own[i].normal.end());
      for (Vec3& corner : facets.emplace_back(own[i]).corners)
        corner = rescaling_to(grid.flow).old_point(corner);
    }
    ++number;
  }
  surface.rows = setup.comm.collect(std::move(surface.rows));
  auto [points, corners] = weld(setup.comm.collect(std::move(facets)), surface.corners);
  for (Vec3& point : points) point = plan.units.si_position(point);
  surface.points = std::move(points);
  surface.connectivity = std::move(corners);
  return surface;
}

}  // namespace eddyline
