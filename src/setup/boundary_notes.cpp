#include "setup/boundary_notes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "case/conditions.hpp"
#include "expression/waves.hpp"

namespace eddyline {
namespace {

double last_step(const Plan& plan) { return static_cast<double>(plan.schedule.steps); }

Vec3 velocity_at(const std::array<Expression, 3>& formulas, const Vec3& position, double time) {
  return {formulas[0](position, time), formulas[1](position, time), formulas[2](position, time)};
}

/// A value, or a word for a formula whose value would mislead.
std::string amount(std::span<const Expression> formulas, double value, std::string_view unit,
                   int digits = 4) {
  if (std::ranges::any_of(formulas, &Expression::depends_on_time)) return "varying with time";
  const bool varies = std::ranges::any_of(formulas, &Expression::depends_on_space);
  return varies ? fmt::format("{:.3g} {} at its centre", value, unit)
                : fmt::format("{:.{}g} {}", value, digits, unit);
}

std::string speed_of(const Plan& plan, const std::array<Expression, 3>& velocity, const Vec3& center) {
  return amount(velocity, plan.units.velocity() * norm(velocity_at(velocity, center, 0)), "m/s");
}

std::string pressure_of(const Plan& plan, const Expression& density, const Vec3& center) {
  const Units& units = plan.units;
  const double pressure = units.si_pressure(density(center, 0)) + units.hydrostatic_pressure(center);
  // What rounding leaves of a hydrostatic pressure that was taken away and added again.
  const bool is_zero = std::abs(pressure) < 1e-9 * std::abs(units.hydrostatic_pressure(center));
  return amount({&density, 1}, is_zero ? 0 : pressure, units.has_density ? "Pa" : "per unit density", 7);
}

std::pair<Role, std::string> describe_face(const Plan& plan, int number) {
  const Face& face = plan.flow.faces[number];
  const Vec3 center = arrows_on(plan, number, 1).front().position;
  if (face.kind == FaceKind::periodic) return {Role::periodic, "periodic"};
  if (face.kind == FaceKind::slip) return {Role::slip, "slip"};
  if (holds_pressure(face.kind)) {
    return {Role::pressure, (face.kind == FaceKind::outflow ? "outflow, " : "pressure, ") +
                                pressure_of(plan, face.density, center)};
  }
  if (face.kind == FaceKind::velocity) {
    std::array<Expression, 3> mean;
    std::ranges::transform(face.velocity, mean.begin(), without_waves);
    return {Role::velocity,
            (has_waves(face.velocity[2]) ? "turbulent wind, " : "velocity, ") + speed_of(plan, mean, center)};
  }
  if (std::ranges::all_of(face.velocity, [](const Expression& part) { return part.constant() == 0; }))
    return {Role::wall, "wall"};
  return {Role::sliding_wall, "sliding wall, " + speed_of(plan, face.velocity, center)};
}

std::pair<Role, std::string> describe_opening(const Plan& plan, const Opening& opening) {
  if (const auto& outlet = opening.outlet) {
    return {Role::pressure, outlet->share ? fmt::format("{:.3g}% of the inflow", 100 * *outlet->share)
                            : outlet->compliance > 0 ? "Windkessel"
                                                     : "resistance"};
  }
  if (opening.kind == OpeningKind::pressure)
    return {Role::pressure, "pressure, " + pressure_of(plan, opening.density, opening.center)};
  if (opening.kind == OpeningKind::velocity)
    return {Role::velocity, "velocity, " + speed_of(plan, opening.velocity, opening.center)};
  const double rate = opening.flow_rate({}, 0) * plan.units.volume() / plan.units.time;
  return {Role::velocity, "flow rate, " + amount({&opening.flow_rate, 1}, rate,
                                                 fmt::format("m^{}/s", plan.units.dimensions))};
}

}  // namespace

std::vector<BoundaryNote> describe_boundaries(const Plan& plan) {
  std::vector<BoundaryNote> notes;
  for (int face = 0; face < 2 * plan.units.dimensions; ++face) {
    if ((plan.missing_faces >> face & 1U) != 0) continue;
    auto [role, text] = describe_face(plan, face);
    if (const Index sponge = plan.flow.faces[face].sponge; sponge > 0)
      text += fmt::format(", sponge {:.4g} m", static_cast<double>(sponge) * plan.units.length);
    notes.push_back({std::string(kFaceNames[face]), role, std::move(text), face});
  }
  for (std::size_t i = 0; i < plan.flow.openings.size(); ++i) {
    auto [role, text] = describe_opening(plan, plan.flow.openings[i]);
    notes.push_back({plan.opening_names[i], role, std::move(text)});
  }
  return notes;
}

std::vector<Arrow> arrows_on(const Plan& plan, int face, int points_a_side) {
  const Grid& grid = plan.flow.grid;
  const int u = (face / 2 + 1) % 3;
  const int v = (face / 2 + 2) % 3;
  const auto count = [&](int axis) { return axis < grid.dimensions ? points_a_side : 1; };
  std::vector<Arrow> arrows;
  for (int i = 0; i < count(u) * count(v); ++i) {
    Vec3 position;
    const int row = i / count(u);
    position[face / 2] = static_cast<double>(face % 2 * grid.cells[face / 2]);
    position[u] = (i % count(u) + 0.5) / count(u) * static_cast<double>(grid.cells[u]);
    position[v] = (row + 0.5) / count(v) * static_cast<double>(grid.cells[v]);
    arrows.push_back({position, velocity_at(plan.flow.faces[face].velocity, position, last_step(plan))});
  }
  return arrows;
}

}  // namespace eddyline
