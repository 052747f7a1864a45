#include "motion/snapshot.hpp"

#include "geometry/surface/parallel.hpp"
#include "geometry/surface/surface.hpp"
#include "geometry/tessellate.hpp"
#include "grid/slabs.hpp"

namespace eddyline {
namespace {

/// In cells. A solver in single precision may count a cell this near to the surface as covered.
constexpr double kDoubt = 1e-3;

/// Sets the solid cells of one body in a box, and gives its cut links.
std::vector<CutLink> mark(const MovingBody& body, const PlacedField<double>& field, const Grid& grid,
                          const Box& box, SolidMask& solid) {
  std::vector<std::vector<CutLink>> rows(row_count(box));
  surface::parallel_for(row_count(box), [&](Index row) {
    for (Index3 cell = row_start(box, row); cell[0] < box.end[0]; ++cell[0]) {
      const physics::Vector<double> offset = field.offset_of(cell);
      const double distance = field.distance(offset);
      if (distance < kDoubt) solid.set(cell);
      for (int direction = 0; direction < kDirections && distance >= kDoubt && distance < field.band;
           ++direction) {
        if (!surface::is_used(grid, direction) || !grid.follow(cell, direction)) continue;
        const physics::Vector<double> link = as_array<double>(link_vector_of(direction));
        double fraction = field.cut_fraction(offset, distance, link);
        if (fraction > 1 && field.distance(physics::plus_scaled(offset, 1.0, link)) < kDoubt) fraction = 1;
        if (fraction > 1) continue;
        rows[row].push_back({grid.index(cell), static_cast<float>(fraction),
                             static_cast<std::uint16_t>(body.number), static_cast<std::uint8_t>(direction)});
      }
    }
  });
  std::vector<CutLink> links;
  for (const std::vector<CutLink>& row : rows) links.insert(links.end(), row.begin(), row.end());
  return links;
}

}  // namespace

Shape shape_at(const Body& body, const Pose& pose, const Grid& grid) {
  const auto* given = std::get_if<std::shared_ptr<const Mesh>>(&body.shape);
  // An endless shape needs to reach across the domain from wherever it has gone.
  const Vec3 room = to_point(grid.cells) + norm(pose.displacement) * Vec3(1, 1, grid.dimensions == 3 ? 1 : 0);
  Mesh mesh = given != nullptr
                  ? **given
                  : tessellate({"", body.shape, {}}, intersection(bounds(body.shape), {-1 * room, 2 * room}));
  for (Vec3& vertex : mesh.vertices) vertex = pose.moved(vertex, body.motion->pivot);
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const Cuboid box = bounds(mesh);
    const auto period = static_cast<double>(grid.cells[axis]);
    if (!grid.wraps(axis) || !(box.max[axis] - box.min[axis] < period)) continue;
    const auto shift = [&](double by) {
      for (Vec3& vertex : mesh.vertices) vertex[axis] += by;
    };
    const double periods = std::floor(box.min[axis] / period);
    shift(-periods * period);
    if (box.max[axis] <= (periods + 1) * period) continue;
    const Mesh leaving = mesh;
    shift(-period);
    append(mesh, leaving);
  }
  return std::make_shared<const Mesh>(std::move(mesh));
}

void freeze_in_place(const RigidBodies& bodies, PlacedGrid& placed) {
  const Grid& grid = placed.flow.grid;
  Geometry& geometry = placed.geometry;
  const std::vector<Box> known = geometry.known.empty() ? std::vector{grid.box()} : geometry.known;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const MovingBody& moving = bodies.body(i);
    const Pose& pose = bodies.pose(i);
    const PlacedField<double> field = moving.field.placed<double>(pose);
    for (const Image& image : images_in(grid, moving.cells_at(grid, pose, field.band))) {
      for (const Box& part : known) {
        if (const Box box = overlap(image.cells, part); box.size() > 0)
          std::ranges::copy(mark(moving, field, grid, box, geometry.solid),
                            std::back_inserter(geometry.links));
      }
    }
    Body& body = placed.bodies[moving.number];
    body.shape = shape_at(moving.body, pose, grid);
    const Twist twist = bodies.wall_twist(i);
    body.spin = Spin{pose.moved(moving.motion().pivot, moving.motion().pivot), twist.angular_velocity,
                     twist.velocity};
    for (int axis = 0; axis < grid.dimensions; ++axis) {
      const auto period = static_cast<double>(grid.cells[axis]);
      if (grid.wraps(axis)) body.spin->pivot[axis] -= period * std::floor(body.spin->pivot[axis] / period);
    }
  }
  // Of a link that several bodies cut, the nearest stays.
  std::erase_if(geometry.links, [&](const CutLink& link) { return geometry.solid(grid.cell(link.cell)); });
  std::ranges::sort(geometry.links, {}, [](const CutLink& link) {
    return std::tuple(link.cell, link.direction, link.fraction, link.body);
  });
  const auto repeated = std::ranges::unique(
      geometry.links, {}, [](const CutLink& link) { return std::pair(link.cell, link.direction); });
  geometry.links.erase(repeated.begin(), repeated.end());
}

}  // namespace eddyline
