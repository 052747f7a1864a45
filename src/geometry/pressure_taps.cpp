#include "geometry/pressure_taps.hpp"

#include <algorithm>
#include <cmath>

namespace eddyline {
namespace {

/// In a duct.
constexpr int kStepsToNearTap = 2;
constexpr int kStepsToFarTap = 5;
/// Along the normal, in cells. With less a step would make the extrapolation wild.
constexpr double kLeastHeadway = 0.5;

struct Stop {
  Index3 cell;
  Vec3 offset;  ///< From the first.
};

/// Where a link leads, unless a wall or a closed face is in its way.
std::optional<Arrival> along_open_link(const Grid& grid, const Geometry& geometry, const Index3& cell,
                                       int direction) {
  const auto cuts = std::ranges::equal_range(geometry.links, grid.index(cell), {}, &CutLink::cell);
  return std::ranges::count(cuts, direction, &CutLink::direction) > 0 ? std::nullopt
                                                                      : grid.follow(cell, direction);
}

/// The neighbour, further in, that is nearest to a goal. None if walls are in the way.
std::optional<Stop> step_towards(const Grid& grid, const Geometry& geometry, const Stop& from,
                                 const Vec3& normal, const Vec3& goal) {
  std::optional<Stop> best;
  for (int direction = 0; direction < kDirections; ++direction) {
    const Vec3 c = link_vector_of(direction);
    if (dot(c, normal) < kLeastHeadway || (grid.dimensions == 2 && c[2] != 0)) continue;
    const auto end = along_open_link(grid, geometry, from.cell, direction);
    if (!end || end->direction != direction || geometry.solid(end->cell)) continue;
    if (!best || norm(from.offset + c - goal) < norm(best->offset - goal) - 1e-9)
      best = {end->cell, from.offset + c};
  }
  return best;
}

}  // namespace

std::array<PressureTap, 2> pressure_taps(const Grid& grid, const Geometry& geometry, const CutLink& link,
                                         const Vec3& normal, bool ends_a_duct) {
  if (!ends_a_duct) {
    const auto behind = along_open_link(grid, geometry, grid.cell(link.cell), opposite(link.direction));
    const double reach = behind ? link.fraction : 0;
    return {{{link.cell, 1 + reach}, {behind ? grid.index(behind->cell) : link.cell, -reach}}};
  }
  Stop near{grid.cell(link.cell), {}};
  Stop far = near;
  for (int step = 1; step <= kStepsToFarTap; ++step) {
    const auto next = step_towards(grid, geometry, far, normal, step * normal);
    if (!next) break;
    if (step <= kStepsToNearTap + 1) near = far;
    far = *next;
  }
  const double depth = dot(near.offset - link.fraction * link_vector_of(link.direction), normal);
  const double apart = dot(far.offset - near.offset, normal);
  const double reach = apart > 0 ? depth / apart : 0;
  return {{{grid.index(near.cell), 1 + reach}, {grid.index(far.cell), -reach}}};
}

}  // namespace eddyline
