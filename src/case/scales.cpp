#include <fmt/format.h>

#include "case/stages.hpp"
#include "case/text.hpp"

namespace eddyline::casefile {
namespace {

template <class Predicate>
bool any_velocity(const Conditions& conditions, Predicate predicate) {
  const auto holds = [&](const Condition& condition) {
    return std::ranges::any_of(condition.velocity, predicate);
  };
  return std::ranges::any_of(conditions.faces, holds) ||
         std::ranges::any_of(conditions.openings, holds, &OpeningCondition::condition) ||
         (conditions.initial && holds(*conditions.initial));
}

double default_velocity(const Value& reference, const Conditions& conditions, const Problem& problem) {
  const bool in_time = any_velocity(conditions, &Expression::depends_on_time);
  const Estimate& estimate = problem.estimate;
  const bool is_imposed = problem.imposed.max_speed >= 1 / kLargestNumber;
  const double speed = is_imposed ? problem.imposed.max_speed : estimate.speed;
  const auto varies = [](const Port& port) { return port.holds_pressure() && pressure_of(port).varies; };
  // A run that is given in steps has no length in time until it has this velocity.
  const bool needs_time = in_time || (!is_imposed && std::ranges::any_of(problem.passage.ports(), varies));
  if (speed < 1 / kLargestNumber || speed > kLargestNumber || (needs_time && !problem.horizon.is_exact)) {
    reference.fail(
        "velocity is missing, and no steady face, opening, force or initial flow gives one; add the speed "
        "that you "
        "expect under [reference], as in velocity = \"10 m/s\"");
  }
  // Samples miss a profile's peak by a little that depends on the grid.
  const bool has_arrays = conditions.initial && conditions.initial->arrays;
  const bool is_exact =
      is_imposed && !in_time && !has_arrays && !any_velocity(conditions, &Expression::depends_on_space);
  return is_exact ? speed : to_three_digits(speed);
}

/// The mean speed of an imposed flow in a duct, where the default length is measured. Nothing round a body.
std::optional<double> bulk_velocity(const Problem& problem, const Plan& plan) {
  const auto& stream = problem.estimate.stream;
  const std::vector<Port>& ports = problem.passage.ports();
  const bool has_openings = ports.size() > kFaces;
  const bool in_duct =
      plan.has_duct() || (problem.estimate.is_confined && problem.estimate.obstacle_size == 0);
  if (!stream || stream->is_driven || !(in_duct || stream->inlets.front() >= kFaces)) return std::nullopt;
  if (!has_openings) return to_three_digits(stream->flow_rate / ports[stream->inlets.front()].area);
  const Port& first = ports[kFaces];
  const Waveform own = sample(flow_rate_of(ports, std::array{std::size_t{kFaces}}), 0, problem.horizon.end);
  return (own.peak() > 0 ? own.peak() : stream->flow_rate) / first.flux_area;
}

Vec3 normalized(const Vec3& vector) { return vector / norm(vector); }

/// The last axis that is not along the drag, made perpendicular to it.
Vec3 default_lift(const Vec3& drag, int dimensions) {
  Vec3 axis;
  axis[std::abs(drag[dimensions - 1]) > 1 - 1e-9 ? dimensions - 2 : dimensions - 1] = 1;
  return normalized(axis - dot(axis, drag) * drag);
}

void read_directions(const Value& table, const Survey& imposed, int dimensions, Reference& reference) {
  const Value* drag = table.find("drag_direction");
  const Value* lift = table.find("lift_direction");
  reference.drag_direction =
      drag != nullptr ? drag->as_direction(dimensions) : imposed.inflow_direction.value_or(Vec3(1, 0, 0));
  reference.lift_direction =
      lift != nullptr ? lift->as_direction(dimensions) : default_lift(reference.drag_direction, dimensions);
  if (lift != nullptr && norm(cross(reference.drag_direction, reference.lift_direction)) < 1e-6) {
    lift->fail("lies along the drag; give a direction across it");
  }
}

/// In cells: the shortest side between faces that are not periodic, or else the longest side.
double domain_length(const Flow& flow) {
  double length = longest_side(flow.grid);
  for (int axis = 0; axis < flow.grid.dimensions; ++axis) {
    if (flow.grid.wraps(axis)) continue;
    length = std::min(length, static_cast<double>(flow.grid.cells[axis]));
  }
  return length;
}

/// In cells, where no body stands in the flow.
double passage_width(const Plan& plan) {
  if (!plan.flow.openings.empty()) return 2 * plan.flow.openings[0].radius;
  const double width = plan.has_duct() ? duct_width(plan.bodies[0].shape, plan.flow.grid.dimensions) : 0;
  return width > 0 ? width : domain_length(plan.flow);
}

/// In cells: its extent along the drag, or its greatest if it is a plate across the flow or runs through the
/// domain.
double body_length(const Body& body, const Plan& plan) {
  const Grid& grid = plan.flow.grid;
  const Cuboid box = bounds(body.shape);
  Vec3 extents;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const double extent = box.max[axis] - box.min[axis];
    if (extent < static_cast<double>(grid.cells[axis]) * (1 - 1e-6)) extents[axis] = extent;
  }
  const double along = extents[dominant_axis(plan.reference.drag_direction)];
  const double greatest = std::ranges::max(extents);
  if (greatest == 0) return domain_length(plan.flow);
  return along >= 0.1 * greatest ? along : greatest;
}

/// The first solid body, or the longest one that it is a part of, as a wheel is of a car.
std::size_t leading_body(std::size_t first, const Plan& plan) {
  const Cuboid part = bounds(plan.bodies[first].shape);
  const Vec3 middle = 0.5 * (part.min + part.max);
  const Grid& grid = plan.flow.grid;
  std::size_t leader = first;
  for (std::size_t i = first + 1; i < plan.bodies.size(); ++i) {
    const Body& body = plan.bodies[i];
    const Cuboid box = bounds(body.shape);
    const int axis = dominant_axis(plan.reference.drag_direction);
    const bool holds_it =
        !intersection(box, part).empty() && box.min[axis] < middle[axis] && middle[axis] < box.max[axis];
    if (holds_it && is_obstacle(body, grid, axis) &&
        body_length(body, plan) > body_length(plan.bodies[leader], plan))
      leader = i;
  }
  return leader;
}

/// In SI. `tables` are the bodies' own.
double default_length(std::span<const Value> tables, Plan& plan) {
  const auto solid = std::ranges::find(plan.bodies, false, &Body::is_duct);
  if (solid == plan.bodies.end()) return passage_width(plan) * plan.units.length;
  const auto length_of = [&](std::size_t body) {
    return chord_of(tables[body]).value_or(body_length(plan.bodies[body], plan) * plan.units.length);
  };
  const auto first = static_cast<std::size_t>(solid - plan.bodies.begin());
  const std::size_t leader = leading_body(first, plan);
  if (leader != first)
    plan.version_1_settings.push_back(fmt::format("reference.length={}", length_of(first)));
  return length_of(leader);
}

double default_area(const Body& body, Plan& plan) {
  const Grid& grid = plan.flow.grid;
  const double area =
      frontal_area(body.shape, plan.reference.drag_direction, domain_box(grid), grid.dimensions);
  if (area > 1e-9) return area * plan.units.area();
  plan.warnings.push_back(
      fmt::format("body {} has no frontal area inside the domain, so its coefficients use "
                  "reference.length; check its place and unit, or set reference.area",
                  in_quotes(body.name)));
  return std::pow(plan.reference.length, grid.dimensions - 1);
}

/// The shadow of all solid bodies together. Airfoils go by the longest chord instead.
double total_area(const Value& reference, std::span<const Value> tables, const Plan& plan) {
  std::vector<Shape> solids;
  double largest = 0;
  bool has_airfoil = false;
  for (std::size_t i = 0; i < plan.bodies.size(); ++i) {
    if (plan.bodies[i].is_duct) continue;
    solids.push_back(plan.bodies[i].shape);
    largest = std::max(largest, plan.reference.areas[i]);
    has_airfoil = has_airfoil || chord_of(tables[i]);
  }
  if (solids.size() < 2 || has_airfoil || reference.find("area") != nullptr) return largest;
  const Grid& grid = plan.flow.grid;
  const double shadow =
      frontal_area(solids, plan.reference.drag_direction, domain_box(grid), grid.dimensions);
  return shadow > 1e-9 ? shadow * plan.units.area() : largest;
}

/// Roughly the pressure, on the lattice, that drives a creeping flow of unit speed and viscosity along an
/// axis.
double viscous_resistance(int along, const Plan& plan) {
  constexpr double kChannel = 12;    // Between two plates, the gradient is 12 viscosity speed / gap^2.
  constexpr double kBodyDrag = 100;  // Drag / (viscosity speed size); about that of a cylinder in a channel.
  const Flow& flow = plan.flow;
  const Vec3 size = domain_box(flow.grid).max;
  double resistance = 0;
  for (int face = 0; face < 2 * flow.grid.dimensions; ++face) {
    const int across = face / 2;
    if (across != along && flow.faces[face].kind == FaceKind::wall)
      resistance += kChannel / 2 * size[along] / (size[across] * size[across]);
  }
  const double section = size[0] * size[1] * size[2] / size[along];
  for (const Body& body : plan.bodies) {
    const Cuboid box = intersection(bounds(body.shape), domain_box(flow.grid));
    if (box.empty() || body.is_duct) continue;
    resistance += kBodyDrag * (flow.grid.dimensions == 2 ? 1 : std::ranges::max(box.max - box.min)) / section;
  }
  return resistance;
}

/// The same for a pipe as narrow as the narrowest duct or opening, from one corner of the domain to the
/// other.
double duct_resistance(const Plan& plan) {
  constexpr double kPipe = 32;  // The gradient is 32 viscosity speed / diameter^2.
  if (!plan.has_duct()) return 0;
  double width = HUGE_VAL;
  for (const Opening& opening : plan.flow.openings) width = std::min(width, 2 * opening.radius);
  for (const Body& body : plan.bodies) {
    if (body.is_duct) width = std::min(width, duct_width(body.shape, plan.flow.grid.dimensions));
  }
  return kPipe * norm(domain_box(plan.flow.grid).max) / std::max(width * width, 1.0);
}

}  // namespace

void read_reference_velocity(const Value& reference, const Conditions& conditions, const Problem& problem,
                             Plan& plan) {
  if (const Value* given = reference.find("velocity")) {
    plan.reference.velocity = given->as_positive(kVelocity);
    return;
  }
  plan.reference.velocity = default_velocity(reference, conditions, problem);
  plan.reference.bulk_velocity = bulk_velocity(problem, plan);
  if (problem.imposed.max_speed >= 1 / kLargestNumber &&
      !any_velocity(conditions, &Expression::depends_on_time))
    return;
  plan.choices.push_back(
      {"reference.velocity", fmt::to_string(plan.reference.velocity),
       problem.estimate.is_driven() ? "an estimate of the mean speed" : "the top imposed speed"});
}

void read_reference_frame(const Value& document, const Survey& imposed, Plan& plan) {
  const Value reference = document.section("reference");
  const auto bodies = document.sections("body");
  const int dimensions = plan.flow.grid.dimensions;
  read_directions(reference, imposed, dimensions, plan.reference);
  const Value* length = reference.find("length");
  plan.reference.length = length != nullptr ? length->as_positive(kLength) : default_length(bodies, plan);
  if (const Value* area = reference.find("area")) {
    plan.reference.areas.assign(plan.bodies.size(), area->as_positive(dimensions == 3 ? kArea : kLength));
  } else {
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      const auto chord = chord_of(bodies[i]);
      plan.reference.areas.push_back(chord ? *chord : default_area(plan.bodies[i], plan));
    }
  }
  plan.reference.total_area = total_area(reference, bodies, plan);
}

void estimate_extremes(const Survey& imposed, const Estimate& estimate, Plan& plan) {
  Flow& flow = plan.flow;
  flow.largest_speed = imposed.max_speed / plan.units.velocity();
  double pressure = imposed.pressure_spread / plan.units.stress();
  const Vec3 inflow = flow.largest_speed * imposed.inflow_direction.value_or(Vec3());
  for (int axis = 0; axis < flow.grid.dimensions; ++axis)
    pressure += flow.viscosity * std::abs(inflow[axis]) * viscous_resistance(axis, plan);
  pressure += flow.viscosity * flow.largest_speed * duct_resistance(plan);
  flow.largest_excess_density = 3 * pressure;
  // These ranges decide the bits of a stored state, so the finer estimate counts only where it lies beyond
  // them.
  const double range = 5 * std::max(flow.velocity_scale, flow.largest_speed);
  const double speed = estimate.top_speed / plan.units.velocity();
  const double density = plan.units.density_change(plan.units.density * estimate.pressure);
  if (speed > range) flow.largest_speed = speed;
  if (density > std::max(range, 2 * flow.largest_excess_density)) flow.largest_excess_density = density;
}

}  // namespace eddyline::casefile
