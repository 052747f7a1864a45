#include <fmt/format.h>

#include "case/stages.hpp"

// The keys `roughness` and `roughness_length`, of bodies and wall faces.

namespace eddyline::casefile {
namespace {

/// In cells. Roughness that stands this far above the matching point is geometry.
constexpr double kHighestGrains = 100;
/// A moving wall that is rougher would need more friction than it has with no slip at all.
constexpr double kHighestMovingGrains = 1;

/// Gives the height of the sand grains in cells, and leaves the first key that gives one in `first`.
double roughness_of(const Value& wall, const Units& units, const Value*& first) {
  const Value* grains = wall.find("roughness");
  const Value* length = wall.find("roughness_length");
  if (grains != nullptr && length != nullptr)
    length->fail("says the same as roughness, which is 30 times as much; remove one of the two");
  const Value* given = grains != nullptr ? grains : length;
  if (given == nullptr) return 0;
  const double factor = (grains != nullptr ? 1 : kGrainsALength) / units.length;
  const double height = factor * given->as_quantity(kLength);
  if (height < 0) given->fail("must not be negative; use 0 for a smooth wall");
  const double highest = wall.find("motion") != nullptr ? kHighestMovingGrains : kHighestGrains;
  if (height > highest) {
    given->fail(fmt::format(
        "must be at most {:.3g} m with these cells; check its unit, or give such large obstacles as bodies",
        highest / factor));
  }
  if (height > 0 && first == nullptr) first = given;
  return height;
}

}  // namespace

const Value* read_roughness(const Value& document, const Conditions& conditions, Plan& plan) {
  const Value* first = nullptr;
  for (int face = 0; face < 2 * plan.flow.grid.dimensions; ++face)
    plan.flow.faces[face].roughness = roughness_of(conditions.faces[face].source, plan.units, first);
  for (std::size_t i = 0; const Value& body : document.sections("body"))
    plan.bodies[i++].roughness = roughness_of(body, plan.units, first);
  return first;
}

}  // namespace eddyline::casefile
