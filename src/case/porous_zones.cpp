#include <fmt/format.h>

#include "case/stages.hpp"

// The tables [[porous]].

namespace eddyline::casefile {
namespace {

constexpr std::size_t kMostZones = 100;
constexpr Dimension kPermeability{kArea.powers, "a permeability", "\"2e-8 m^2\""};
constexpr Dimension kInverseLength{{-1, 0, 0, 0}, "an inverse length", "\"400 m^-1\""};

/// From one value for all axes, or a vector.
Vec3 along_each_axis(const Value* given, int dimensions, const auto& read) {
  Vec3 values;
  for (int axis = 0; given != nullptr && axis < dimensions; ++axis)
    values[axis] = read(given->kind == Value::Kind::list ? given->as_components(dimensions)[axis] : *given);
  return values;
}

}  // namespace

void read_porous_zones(const Value& document, Plan& plan) {
  const auto tables = document.sections("porous");
  if (tables.size() > kMostZones)
    tables[kMostZones].fail(fmt::format("a case may have {} porous zones; join some", kMostZones));
  const Units& units = plan.units;
  for (const Value& table : tables) {
    table.allow_keys({"min", "max", "permeability", "forchheimer"});
    if (table.find("permeability") == nullptr && table.find("forchheimer") == nullptr)
      table.fail(
          "nothing resists the flow; add permeability, forchheimer or both, as in permeability = \"2e-8 "
          "m^2\"");
    const PorousZone zone{
        lattice_point(table, "min", units), lattice_point(table, "max", units),
        along_each_axis(table.find("permeability"), units.dimensions,
                        [&](const Value& value) {
                          return units.length * units.length / value.as_positive(kPermeability);
                        }),
        along_each_axis(table.find("forchheimer"), units.dimensions, [&](const Value& value) {
          return units.length * value.as_non_negative(kInverseLength);
        })};
    for (int axis = 0; axis < units.dimensions; ++axis) {
      if (zone.min[axis] >= zone.max[axis])
        table.find("max")->fail(fmt::format("must be above min along {}", kAxisNames[axis]));
      if (zone.max[axis] <= 0 || zone.min[axis] >= static_cast<double>(plan.flow.grid.cells[axis]))
        table.fail(fmt::format("the zone lies outside the domain along {}; check its place and unit",
                               kAxisNames[axis]));
    }
    plan.flow.porous_zones.push_back(zone);
  }
}

}  // namespace eddyline::casefile
