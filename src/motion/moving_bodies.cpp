#include "motion/moving_bodies.hpp"

#include <fmt/format.h>

#include "geometry/surface/review.hpp"
#include "motion/room.hpp"

namespace eddyline {
namespace {

std::vector<std::size_t> numbers_of_moving(std::span<const Body> bodies) {
  std::vector<std::size_t> numbers;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    if (bodies[i].motion) numbers.push_back(i);
  }
  return numbers;
}

void place(const Flow& flow, std::span<const Body> bodies, const std::vector<std::size_t>& numbers,
           Geometry& geometry) {
  if (numbers.empty()) return;
  auto moving = std::make_shared<MovingBodies>();
  for (const std::size_t number : numbers) {
    const Body& body = bodies[number];
    moving->all.push_back({number, body, Envelope(body),
                           DistanceField(body, flow.grid, flow.wall_model ? kWideBand : kNarrowBand)});
    if (const std::string& defects = moving->all.back().field.defects(); !defects.empty())
      geometry.warnings.push_back(fmt::format("{}: {}", surface::subject_of(body), defects));
    const double enclosed = moving->all.back().field.volume().mass;
    geometry.bodies[number].solid_cells =
        std::llround(body.is_duct ? std::max(flow.grid.volume() - enclosed, 0.0) : enclosed);
  }
  if (moving->has_free_body()) {
    for (const Body& body : bodies) {
      if (!body.motion && body.group == 0 && !is_left_out(body))
        moving->obstacles.push_back({make_distance(body, flow.grid.dimensions), body.is_duct});
    }
  }
  geometry.moving = std::move(moving);
}

}  // namespace

Box MovingBody::cells_at(const Grid& grid, const Pose& pose, double margin) const {
  const Cuboid box = envelope.at(pose);
  Box cells = grid.box();
  for (int axis = 0; axis < grid.dimensions && !body.is_duct; ++axis) {
    const auto count = static_cast<double>(grid.cells[axis]);
    double begin = std::floor(box.min[axis] - margin - kLeastThickness);
    double end = std::ceil(box.max[axis] + margin + kLeastThickness);
    if (!std::isfinite(begin + end)) return {};
    if (grid.wraps(axis) && end - begin < count) {
      const double periods = count * std::floor(begin / count);
      begin -= periods;
      end -= periods;
    } else {
      begin = grid.wraps(axis) ? 0 : std::clamp(begin, 0.0, count);
      end = grid.wraps(axis) ? count : std::clamp(end, 0.0, count);
    }
    cells.begin[axis] = static_cast<Index>(begin);
    cells.end[axis] = static_cast<Index>(end);
  }
  return cells;
}

void place_moving_bodies(std::span<PlacedGrid> grids, std::span<const Nest> nests,
                         std::span<const Body> bodies) {
  std::vector<std::vector<std::size_t>> numbers(grids.size());
  for (const std::size_t i : numbers_of_moving(bodies))
    numbers[grid_of(bodies[i], grids.front().flow.grid, nests)].push_back(i);
  for (std::size_t i = 0; PlacedGrid & grid : grids)
    place(grid.flow, grid.bodies, numbers[i++], grid.geometry);
}

void place_moving_bodies(const Flow& flow, std::span<const Body> bodies, Geometry& geometry) {
  place(flow, bodies, numbers_of_moving(bodies), geometry);
}

}  // namespace eddyline
