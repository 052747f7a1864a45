#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "expression/waves.hpp"
#include "grid/slabs.hpp"
#include "sampling/sampler.hpp"
#include "validation/measures.hpp"

namespace eddyline::validation {
namespace {

/// Calls visit(cell, velocity) for every cell, with the time average if that is wanted and there is one.
/// Solid cells are at rest.
template <class Visitor>
void for_each_velocity(const Ended& ended, bool averaged, Visitor visit) {
  const Grid& grid = ended.plan().flow.grid;
  const Sampler present = ended.simulation.fields();
  const Sampler sampler = averaged ? ended.simulation.mean_fields().value_or(present) : present;
  const Resampling velocity = sampler.resample({"velocity"}, {grid.box()});
  for (const Box& slab : slabs(grid.box())) {
    std::vector<double> rows(3 * slab.size());
    velocity.read(slab, rows);
    for (Index i = 0; i < slab.size(); ++i)
      visit(cell_in(slab, i), Vec3(rows[3 * i], rows[3 * i + 1], rows[3 * i + 2]));
  }
}

/// In the L2 norm, over that of the exact velocity.
double relative_error(const Ended& ended, const std::vector<Expression>& formulas) {
  double error = 0;
  double size = 0;
  for_each_velocity(ended, false, [&](const Index3& cell, const Vec3& velocity) {
    const Vec3 position = ended.plan().units.si_position(Grid::center(cell));
    Vec3 exact;
    for (int axis = 0; axis < ended.summary.dimensions; ++axis)
      exact[axis] = formulas.at(axis)(position, ended.summary.time);
    error += dot(velocity - exact, velocity - exact);
    size += dot(exact, exact);
  });
  return std::sqrt(error / size);
}

/// The mean of half the squared vorticity in a periodic cube with an even side, which is that of half the
/// squared velocity gradient. Derivatives are spectral, so that they damp no resolved wave.
double enstrophy(const Ended& ended) {
  const Grid& grid = ended.plan().flow.grid;
  const Index side = grid.cells[0];
  std::vector<Vec3> velocities(grid.size());
  for_each_velocity(ended, false,
                    [&](const Index3& cell, const Vec3& u) { velocities[grid.index(cell)] = u; });
  std::vector<double> stencil(side);
  const double step = std::numbers::pi / static_cast<double>(side);
  for (Index j = 1; j < side; ++j)
    stencil[j] = (j % 2 == 0 ? -step : step) / std::tan(step * static_cast<double>(j));

  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (Index line = 0; line < 3 * side * side; ++line) {
    const auto axis = static_cast<int>(line / (side * side));
    Index3 cell{};
    cell[(axis + 1) % 3] = line % side;
    cell[(axis + 2) % 3] = line / side % side;
    std::vector<Vec3> twice(2 * side);
    for (; cell[axis] < side; ++cell[axis])
      twice[cell[axis]] = twice[side + cell[axis]] = velocities[grid.index(cell)];
    for (Index i = 0; i < side; ++i) {
      Vec3 slope;
      for (Index j = 1; j < side; ++j) slope += stencil[j] * twice[i + j];
      sum += dot(slope, slope);
    }
  }
  return sum / (2 * grid.volume() * std::pow(ended.plan().units.length, 2));
}

std::vector<double> logarithms(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  return values;
}

double velocity_on_line(const Check& check, const Ended& ended, double coordinate) {
  Vec3 position;
  for (int axis = 0; axis < ended.summary.dimensions; ++axis) position[axis] = check.through.at(axis);
  position[check.along] = coordinate;
  const auto mean = ended.simulation.mean_fields();
  return (mean ? *mean : ended.simulation.fields()).at("velocity", position)[check.component];
}

/// At the cells' centres.
Series profile_on_line(const Check& check, const Ended& ended) {
  const Plan& plan = ended.plan();
  Series profile{.name = "Eddyline", .x = {}, .y = {}};
  for (Index cell = 0; cell < plan.flow.grid.cells[check.along]; ++cell) {
    profile.x.push_back(plan.units.si_position(Grid::center({cell, cell, cell}))[check.along]);
    profile.y.push_back(velocity_on_line(check, ended, profile.x.back()));
  }
  return profile;
}

Chart line_chart(const Check& check, std::vector<Series> series) {
  return {check.quantity,
          {fmt::format("{} (m)", "xyz"[check.along])},
          {fmt::format("velocity along {} (m/s)", "xyz"[check.component])},
          std::move(series)};
}

}  // namespace

Comparison compare_enstrophy(const Check& check, std::span<const Ended> sweep) {
  Series curve{.name = "Eddyline", .x = {}, .y = {}, .mark = Mark::line_and_dots};
  for (const Ended& ended : sweep) {
    curve.x.push_back(ended.summary.time);
    curve.y.push_back(enstrophy(ended));
  }
  const auto peak = std::ranges::max_element(curve.y) - curve.y.begin();
  const double reference = check.reference[0];
  const Series published{
      "published peak", {curve.x.front(), curve.x.back()}, {reference, reference}, Mark::dashes, true};
  return {{curve.y[peak], reference, fmt::format("at t = {:.2f}", curve.x[peak])},
          Chart{check.quantity, {"time (s)"}, {"enstrophy (1/s^2)"}, {curve, published}}};
}

Comparison compare_order(const Check& check, std::span<const Ended> sweep) {
  std::vector<double> sizes;
  std::vector<double> errors;
  for (const Ended& ended : sweep) {
    sizes.push_back(ended.plan().units.length);
    errors.push_back(relative_error(ended, check.exact));
  }
  const double order = check.reference[0];
  const Series slope{fmt::format("order {:g}", order),
                     {sizes.front(), sizes.back()},
                     {errors.front(), errors.front() * std::pow(sizes.back() / sizes.front(), order)},
                     Mark::dashes,
                     true};
  return {{fitted_slope(logarithms(sizes), logarithms(errors)), order,
           fmt::format("L2 error {:.1e} to {:.1e}", errors.front(), errors.back())},
          Chart{check.quantity,
                {"cell size (m)", true},
                {"relative L2 error of the velocity", true},
                {{"Eddyline", sizes, errors, Mark::line_and_dots}, slope}}};
}

Comparison compare_profile(const Check& check, std::span<const Ended> sweep) {
  std::vector<Finding> findings;
  findings.reserve(check.at.size());
  for (std::size_t i = 0; i < check.at.size(); ++i) {
    findings.push_back({velocity_on_line(check, sweep.front(), check.at[i]), check.published[i],
                        fmt::format("{} = {}", "xyz"[check.along], check.at[i])});
  }
  return {worst_of(findings, Gauge::absolute),
          line_chart(check, {profile_on_line(check, sweep.front()),
                             {"published", check.at, check.published, Mark::rings, true}})};
}

Comparison compare_breakdown(const Check& check, std::span<const Ended> sweep) {
  const Series profile = profile_on_line(check, sweep.front());
  Finding finding{.reference = check.reference[0]};
  double peak = 0;
  for (std::size_t i = 1; i < profile.y.size(); ++i) {
    if (profile.y[i] > peak) std::tie(peak, finding.measured) = std::pair(profile.y[i], double{NAN});
    if (std::isnan(finding.measured) && profile.y[i] < peak / 2) finding.measured = profile.x[i];
  }
  return {finding, line_chart(check, {profile})};
}

Comparison compare_wind_profile(const Check& check, std::span<const Ended> sweep) {
  const Plan& plan = sweep.front().plan();
  const auto [length, width, height] = plan.flow.grid.cells;
  std::vector<double> means(length * height);  // Across the wind.
  for_each_velocity(sweep.front(), true,
                    [&, across = width, along = length](const Index3& cell, const Vec3& velocity) {
                      means[cell[0] + along * cell[2]] += velocity[0] / static_cast<double>(across);
                    });
  const Expression inflow = without_waves(plan.flow.faces[0].velocity[0]);
  const auto first = static_cast<Index>(plan.units.lattice_position(plan.site.value().min)[0]);
  const Index last = std::min(static_cast<Index>(plan.units.lattice_position(plan.site->max)[0]), length - 1);
  std::vector<Finding> findings;
  Series inlet{"inlet", {}, {}, Mark::dashes, true};
  Series far_end{"far end of the site", {}, {}, Mark::line_and_dots};
  for (Index z = 1; z < height; ++z) {
    const double up = plan.units.si_position(Grid::center({0, 0, z}))[2];
    const double wanted = plan.units.velocity() * inflow(Grid::center({0, 0, z}), 0);
    for (Index x = std::max<Index>(first, 0); x <= last; ++x) {
      findings.push_back(
          {means[x + length * z], wanted,
           fmt::format("x = {:g}, z = {:g}", plan.units.si_position(Grid::center({x, 0, z}))[0], up)});
    }
    inlet.x.push_back(up);
    inlet.y.push_back(wanted);
    far_end.y.push_back(findings.back().measured);
  }
  far_end.x = inlet.x;
  return {worst_of(findings, Gauge::relative),
          Chart{check.quantity, {"z (m)", true}, {"mean velocity (m/s)"}, {far_end, inlet}}};
}

Series wall_profile(const Ended& channel, double friction_velocity) {
  const Plan& plan = channel.plan();
  const Index layers = plan.flow.grid.cells[1];
  std::vector<double> sums(layers);
  for_each_velocity(channel, true,
                    [&](const Index3& cell, const Vec3& velocity) { sums[cell[1]] += velocity[0]; });

  const double cells_a_layer = static_cast<double>(plan.flow.grid.size()) / static_cast<double>(layers);
  const double wall_units_a_cell = friction_velocity / plan.units.velocity() / plan.flow.viscosity;
  Series profile{.name = "Eddyline", .x = {}, .y = {}, .mark = Mark::line_and_dots};
  for (Index layer = 0; 2 * layer < layers; ++layer) {
    profile.x.push_back((static_cast<double>(layer) + 0.5) * wall_units_a_cell);
    profile.y.push_back((sums[layer] + sums[layers - 1 - layer]) / (2 * cells_a_layer * friction_velocity));
  }
  return profile;
}

}  // namespace eddyline::validation
