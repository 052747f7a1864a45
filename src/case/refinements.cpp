#include <fmt/format.h>

#include "case/stages.hpp"
#include "case/text.hpp"
#include "flow/scheme.hpp"
#include "motion/room.hpp"

// The tables [[refine]].

namespace eddyline::casefile {
namespace {

constexpr std::size_t kMostRefinements = 1000;
constexpr double kMostCellsOfALevel = 1e15;

/// `duration` is for the paths of moving bodies, in seconds.
Cuboid box_of_body(const Value& table, int level, double duration, const Plan& plan) {
  table.allow_keys_for("a distance from a body", {"body", "distance", "level"});
  const Value& name = table.require("body", "\"car\"");
  const auto body = std::ranges::find(plan.bodies, name.as_text(), &Body::name);
  if (body == plan.bodies.end()) {
    constexpr std::size_t kMostNamed = 8;
    std::string names;
    for (const Body& known : std::span(plan.bodies).first(std::min(plan.bodies.size(), kMostNamed)))
      names += (names.empty() ? "" : ", ") + in_quotes(known.name);
    name.fail(fmt::format(
        "there is no body {}; {}", in_quotes(name.text),
        names.empty() ? "give min and max instead" : "give the name of a [[body]], such as " + names));
  }
  const double cells =
      std::max(table.require("distance", kLength.example).as_non_negative(kLength) / plan.units.length,
               body->motion ? std::ldexp(kRoomAtInterface + 1, -level) : 0);
  const Cuboid box = body->motion ? swept_box(*body, duration) : bounds(body->shape);
  return {box.min - Vec3(cells, cells, cells), box.max + Vec3(cells, cells, cells)};
}

Cuboid box_between_corners(const Value& table, const Plan& plan) {
  const Cuboid box{lattice_point(table, "min", plan.units), lattice_point(table, "max", plan.units)};
  for (int axis = 0; axis < plan.units.dimensions; ++axis) {
    if (box.min[axis] < box.max[axis]) continue;
    table.find("max")->fail(fmt::format(
        "must be greater than min along {}; give min the lower corner and max the upper", kAxisNames[axis]));
  }
  return box;
}

Refinement read_refinement(const Value& table, double duration, const Plan& plan) {
  table.allow_keys({"min", "max", "body", "distance", "level"});
  const bool follows_body = table.find("body") != nullptr || table.find("distance") != nullptr;
  const Value& level = table.require("level", "1");
  Refinement made{{}, static_cast<int>(level.as_count(1, kMostLevels))};
  made.box = follows_body ? box_of_body(table, made.level, duration, plan) : box_between_corners(table, plan);
  const Cuboid domain = domain_box(plan.flow.grid);
  double cells = 1;
  for (int axis = 0; axis < plan.units.dimensions; ++axis) {
    made.box.min[axis] = std::max(made.box.min[axis], 0.0);
    made.box.max[axis] = std::min(made.box.max[axis], domain.max[axis]);
    cells *= std::ldexp(made.box.max[axis] - made.box.min[axis], made.level);
    if (made.box.min[axis] <= made.box.max[axis]) continue;
    table.fail(fmt::format(
        "lies outside the domain, which has {} from {:.12g} to {:.12g} m; check its units and domain.origin",
        kAxisNames[axis], plan.units.origin[axis], plan.units.si_position(domain.max)[axis]));
  }
  if (cells > kMostCellsOfALevel)
    throw MachineError(level.located(
        fmt::format("makes {:.3g} cells, which no machine has the memory for; lower it", cells)));
  return made;
}

}  // namespace

void read_refinements(const Value& document, const Fluid& fluid, Plan& plan) {
  const auto tables = document.sections("refine");
  if (tables.size() > kMostRefinements)
    tables[kMostRefinements].fail(
        fmt::format("a case may have {} of these; join some into one box", kMostRefinements));
  const double duration = plan.has_motion() ? read_horizon(document, fluid, plan).end : 0;
  for (const Value& table : tables) plan.refinements.push_back(read_refinement(table, duration, plan));

  const Scheme& scheme = plan.flow.scheme;
  if (!scheme.stores_populations() || (tables.empty() && !plan.has_spin() && !plan.has_motion())) return;
  const Value solver = document.section("solver");
  const bool is_by_lattice = scheme.lattice == Lattice::d3q19;
  solver.find(is_by_lattice ? "lattice" : "collision")
      ->fail(fmt::format("\"{}\" cannot run {}, which needs a cumulant collision; remove this key",
                         is_by_lattice ? name_of(scheme.lattice) : name_of(scheme.collision),
                         !tables.empty()   ? "[[refine]]"
                         : plan.has_spin() ? "a body with spin"
                                           : "a body with motion"));
}

}  // namespace eddyline::casefile
