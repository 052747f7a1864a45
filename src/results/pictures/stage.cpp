#include "results/pictures/stage.hpp"

#include <algorithm>
#include <cmath>

#include "case/motion.hpp"

namespace eddyline {
namespace {

constexpr double kCrowdedShare = 0.25;  ///< Of solid cells, from which they hide the flow.
constexpr double kArrowLength = 30;
constexpr double kLongestRuler = 160;

Cuboid box_of_path(const Body& body, const Plan& plan) {
  Cuboid box = casefile::swept_box(body, static_cast<double>(plan.schedule.steps));
  for (int axis = 0; axis < 3; ++axis) {
    const Freedom& freedom = body.motion->freedoms[axis];
    const bool has_left = plan.flow.grid.wraps(axis) &&
                          (box.min[axis] < 0 || box.max[axis] > to_point(plan.flow.grid.cells)[axis]);
    if (has_left || (freedom.is_free && freedom.stiffness == 0))
      std::tie(box.min[axis], box.max[axis]) = std::pair(-HUGE_VAL, HUGE_VAL);
  }
  return box;
}

void draw_ruler(Canvas& canvas, const Point& start, double pixels_a_metre) {
  const bool is_small = kLongestRuler / pixels_a_metre < 0.1;
  const double pixels_a_unit = is_small ? pixels_a_metre / 1000 : pixels_a_metre;
  const Tick tick = ticks({0, kLongestRuler / pixels_a_unit}, 2.6)[1];
  const double end = std::round(start.x + tick.value * pixels_a_unit);
  canvas.draw(Stroke{{start.x, start.y - 5}, start, {end, start.y}, {end, start.y - 5}}, 1.5, kFaintInk);
  canvas.write(tick.label + (is_small ? " mm" : " m"), {(start.x + end) / 2, start.y - 17},
               {.height = kLabelHeight, .color = kFaintInk, .anchor = 0.5});
}

}  // namespace

bool is_crowded(const Setup& setup) {
  return setup.solid_cells() > kCrowdedShare * static_cast<double>(setup.plan.flow.grid.size());
}

bool is_internal(const Setup& setup) { return setup.plan.has_duct() || is_crowded(setup); }

bool has_wake(const Setup& setup) {
  return !setup.plan.bodies.empty() && !is_internal(setup) &&
         std::ranges::count(setup.plan.flow.faces, FaceKind::velocity, &Face::kind) > 0;
}

Bounds bounds_of(const Box& cells) { return {to_point(cells.begin), to_point(cells.end)}; }

Bounds grown(const Bounds& box, double margin) {
  return {box[0] - Vec3(margin, margin, margin), box[1] + Vec3(margin, margin, margin)};
}

double longest_side(const Bounds& box) { return std::ranges::max(box[1] - box[0]); }

Bounds bounds_of_bodies(const Plan& plan) {
  const Bounds domain = bounds_of(plan.flow.grid.box());
  Cuboid all = Cuboid::nothing();
  for (const Body& body : plan.bodies) {
    const Cuboid part =
        intersection(body.motion ? box_of_path(body, plan) : bounds(body.shape), {domain[0], domain[1]});
    if (part.empty()) continue;
    all.include(part.min);
    all.include(part.max);
  }
  return all.empty() ? domain : Bounds{all.min, all.max};
}

Camera camera_for(const Plan& plan) {
  if (plan.units.dimensions == 2) return Camera::looking_from({0, 0, 1}, {0, 1, 0}, {1, 0, 0});
  const Vec3& drag = plan.reference.drag_direction;
  const Vec3& lift = plan.reference.lift_direction;
  const Vec3 eye = plan.view.from.value_or(unit(cross(drag, lift)) - 0.55 * drag + 0.6 * lift);
  return Camera::looking_from(eye, lift, drag);
}

Vec3 light_for(const Plan& plan, const Camera& camera) {
  const Vec3& lift = plan.reference.lift_direction;
  return (dot(lift, camera.back) < 0 ? camera.up : lift) + 0.55 * camera.back - 0.3 * camera.right;
}

void draw_compass(Canvas& canvas, const Point& at, const Camera& camera, const Units& units) {
  for (int axis = 0; axis < units.dimensions; ++axis) {
    const Point along{camera.right[axis], -camera.up[axis]};
    const double length = std::hypot(along.x, along.y);
    if (length < 0.1) continue;
    const auto point = [&](double pixels) { return Point{at.x + pixels * along.x, at.y + pixels * along.y}; };
    canvas.draw(Stroke{at, point(kArrowLength)}, 1.5, kFaintInk);
    canvas.write(std::string(1, "xyz"[axis]), point(kArrowLength + 11 / length),
                 {.height = kLabelHeight, .color = kFaintInk, .anchor = 0.5});
  }
  draw_ruler(canvas, {at.x + 75, at.y + 8}, camera.scale / units.length);
}

}  // namespace eddyline
