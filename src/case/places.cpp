#include <fmt/format.h>

#include "case/stages.hpp"

// Where a run is observed: probes, slices and regions.

namespace eddyline::casefile {
namespace {

constexpr Index kMostProbePoints = 100'000;
constexpr std::size_t kMostExtracts = 1000;
/// A slice or a region of a refined flow is put together in the host's memory.
constexpr double kMostRefinedPoints = 1 << 24;
constexpr Index kLongestStride = 1'000'000;

/// From a lattice coordinate, which `given` is blamed for.
double inside_domain(double coordinate, int axis, const Value& given, const Plan& plan) {
  const Vec3 top = domain_box(plan.flow.grid).max;
  const double inside = std::clamp(coordinate, 0.0, top[axis]);
  // As lenient as the rule that the domain is a whole number of cells.
  if (std::abs(coordinate - inside) <= 1e-6 * top[axis]) return inside;
  given.fail(fmt::format("lies outside the domain; give {} from {:.12g} to {:.12g} m", kAxisNames[axis],
                         plan.units.origin[axis], plan.units.si_position(top)[axis]));
}

Vec3 point_in_domain(const Value& probe, std::string_view key, const Plan& plan) {
  Vec3 point = lattice_point(probe, key, plan.units);
  if (plan.site && plan.site->is_turned())
    point = plan.units.lattice_position(plan.site->point_in_grid(plan.units.si_position(point)));
  for (int axis = 0; axis < plan.units.dimensions; ++axis)
    point[axis] = inside_domain(point[axis], axis, *probe.find(key), plan);
  return point;
}

std::vector<Vec3> line_points(const Value& probe, const Plan& plan) {
  const Vec3 from = point_in_domain(probe, "from", plan);
  const Vec3 to = point_in_domain(probe, "to", plan);
  if (from == to)
    probe.find("to")->fail("is the same as from; move it, or give a position instead of a line");
  Cuboid span = Cuboid::nothing();
  for (const Vec3& end : {from, to}) span.include(end);
  const int level = level_touching(plan.flow.grid, plan.nests(), span);
  const Value* given = probe.find("points");
  const Index count =
      given != nullptr
          ? given->as_count(2, kMostProbePoints)
          : std::clamp<Index>(std::llround(std::ldexp(norm(to - from), level)) + 1, 2, kMostProbePoints);
  std::vector<Vec3> points(count);
  for (Index i = 0; i < count; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(count - 1);
    for (int axis = 0; axis < 3; ++axis) points[i][axis] = std::lerp(from[axis], to[axis], share);
  }
  return points;
}

Probe read_probe(const Value& probe, const std::string& name, const Plan& plan) {
  probe.allow_keys({"name", "position", "from", "to", "points"});
  if (probe.find("position") == nullptr && (probe.find("from") != nullptr || probe.find("to") != nullptr)) {
    return {name, line_points(probe, plan), true};
  }
  const Vec3 position = point_in_domain(probe, "position", plan);
  probe.allow_keys_for("a probe at one position", {"name", "position"});
  return {name, {position}, false};
}

/// So that rounding does not decide on which side of a cell's face or centre a coordinate falls.
constexpr double kNudge = 1e-4;

Box slice_cells(const Value& slice, const Plan& plan, int level) {
  slice.allow_keys({"name", "axis", "position", "every", "stride"});
  const Words axes(kAxisNames.begin(), kAxisNames.begin() + plan.units.dimensions);
  const int axis = slice.require("axis", "\"y\"").as_choice(axes)[0] - 'x';
  const Value& position = slice.require("position", kLength.example);
  const double coordinate = (position.as_quantity(kLength) - plan.units.origin[axis]) / plan.units.length;
  Box box = refined(plan.flow.grid.box(), level, plan.units.dimensions);
  const auto layer =
      static_cast<Index>(std::ldexp(inside_domain(coordinate, axis, position, plan), level) + kNudge);
  box.end[axis] = std::min(layer + 1, box.end[axis]);
  box.begin[axis] = box.end[axis] - 1;
  return box;
}

Box region_cells(const Value& region, const Plan& plan, int level) {
  region.allow_keys({"name", "min", "max", "every", "stride"});
  const Vec3 min = lattice_point(region, "min", plan.units);
  const Vec3 max = lattice_point(region, "max", plan.units);
  const Vec3 top = domain_box(plan.flow.grid).max;
  Box box = plan.flow.grid.box();
  for (int axis = 0; axis < plan.units.dimensions; ++axis) {
    const auto centres_below = [&](double x) {
      return std::llround(std::clamp(x, 0.0, std::ldexp(top[axis], level)));
    };
    box.begin[axis] = centres_below(std::ldexp(min[axis], level) - kNudge);
    box.end[axis] = centres_below(std::ldexp(max[axis], level) + kNudge);
    if (box.extent(axis) > 0) continue;
    region.find("max")->fail(
        fmt::format("no cell's centre lies between min and max along {}; give a range of {:g} m or more "
                    "within {:.12g} to {:.12g} m, or use [[slice]] for a plane",
                    kAxisNames[axis], std::ldexp(plan.units.length, -level), plan.units.origin[axis],
                    plan.units.si_position(top)[axis]));
  }
  return box;
}

using CellsOf = Box (*)(const Value&, const Plan&, int level);

/// It gets the finest cells that it touches, unless those would be too many.
void choose_cells(const Value& table, CellsOf cells_of, const Plan& plan, Extract& extract) {
  const int depth = plan.depth();
  const Box finest = cells_of(table, plan, depth);
  const double cell = std::ldexp(1.0, -depth);
  extract.level = level_touching(plan.flow.grid, plan.nests(),
                                 {cell * to_point(finest.begin), cell * to_point(finest.end)});
  const auto points = [&] {
    const Vec3 counts = to_point(
        StridedBox{coarsened(finest, depth - extract.level, plan.units.dimensions), extract.cells.stride}
            .points());
    return counts[0] * counts[1] * counts[2];
  };
  while (extract.level > 0 && points() > kMostRefinedPoints) --extract.level;
  extract.cells.box = coarsened(finest, depth - extract.level, plan.units.dimensions);
}

void read_extracts(const Value& document, const std::string& kind, CellsOf cells_of, Plan& plan) {
  const auto tables = document.sections(kind);
  const auto names = unique_names(tables, std::vector<std::string>(tables.size(), kind));
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (plan.extracts.size() == kMostExtracts)
      tables[i].fail(fmt::format("there are more than {} slices and regions; join some", kMostExtracts));
    Extract extract{kind, names[i], {}};
    if (const Value* every = tables[i].find("every")) extract.every = steps_in(*every, plan.units);
    if (const Value* stride = tables[i].find("stride"))
      extract.cells.stride = stride->as_count(1, kLongestStride);
    choose_cells(tables[i], cells_of, plan, extract);
    plan.extracts.push_back(std::move(extract));
  }
}

}  // namespace

void read_probes(const Value& document, Plan& plan) {
  const auto tables = document.sections("probe");
  const auto names = unique_names(tables, std::vector<std::string>(tables.size(), "probe"));
  Index points = 0;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    points += std::ssize(plan.probes.emplace_back(read_probe(tables[i], names[i], plan)).points);
    if (points > kMostProbePoints) {
      tables[i].fail(
          fmt::format("the probes have more than {} points in all; give the lines fewer", kMostProbePoints));
    }
  }
}

void read_slices_and_regions(const Value& document, Plan& plan) {
  read_extracts(document, "slice", slice_cells, plan);
  read_extracts(document, "region", region_cells, plan);
}

}  // namespace eddyline::casefile
