#include <fmt/format.h>

#include "case/stages.hpp"
#include "case/text.hpp"
#include "flow/scheme.hpp"
#include "geometry/voxels.hpp"

// A scan's pores do not go on where its two ends meet, so as a periodic sample it would have a partly closed
// wall in it. Followed by its mirror image, it is periodic and has the same pores.

namespace eddyline::casefile {
namespace {

/// Ends match unless they differ this many times more than any two neighbouring layers inside.
constexpr double kMismatch = 1.25;

using Axes = std::array<bool, 3>;

std::string names_of(const Axes& axes) {
  std::string names;
  for (int axis = 0; axis < 3; ++axis) names += axes[axis] ? kAxisNames[axis] : "";
  return names;
}

/// The voxels that lie in the domain.
Box part_inside(const Voxels& voxels, const Grid& grid) {
  Box part;
  for (int axis = 0; axis < 3; ++axis) {
    part.begin[axis] = std::max<Index>(voxels.layer_at(axis, 0), 0);
    const double end = static_cast<double>(grid.cells[axis]) - 1e-3 * voxels.size[axis];
    part.end[axis] = std::min(voxels.layer_at(axis, end) + 1, voxels.counts[axis]);
  }
  return part;
}

/// Whether both faces of an axis lie on faces of voxels.
bool runs_through(const Voxels& voxels, const Box& part, const Grid& grid, int axis) {
  const auto is_at = [&](Index layer, Index place) {
    return std::abs(voxels.origin[axis] + voxels.size[axis] * static_cast<double>(layer) -
                    static_cast<double>(place)) < 1e-2;
  };
  return part.size() > 0 && is_at(part.begin[axis], 0) && is_at(part.end[axis], grid.cells[axis]);
}

/// Makes a body that is the same all along an axis, such as a core's sleeve, go on through the mirror image.
std::optional<Shape> continued(Shape shape, const Grid& grid, int axis) {
  const Cuboid box = bounds(shape);
  if (box.min[axis] > 1e-3 || box.max[axis] < static_cast<double>(grid.cells[axis]) - 1e-3)
    return std::nullopt;
  if (auto* cuboid = std::get_if<Cuboid>(&shape)) {
    cuboid->max[axis] += static_cast<double>(grid.cells[axis]);
    return shape;
  }
  auto* cylinder = std::get_if<Cylinder>(&shape);
  if (cylinder == nullptr || cylinder->axis != axis) return std::nullopt;
  cylinder->length = HUGE_VAL;
  return shape;
}

class Mirror {
 public:
  Mirror(const Value& document, std::size_t body, Plan& plan)
      : document_(document), index_(body), plan_(plan), grid_(plan.flow.grid) {}

  void run(const Vec3& acceleration) {
    const Value* given = document_.sections("body")[index_].find("mirror");
    if (given != nullptr && !given->is_auto()) return mirror_as_given(*given);
    Axes mirrored{};
    const std::string name = in_quotes(plan_.bodies[index_].name);
    for (int axis = 0; axis < grid_.dimensions; ++axis) {
      if (acceleration[axis] == 0 || !is_sample_along(axis) ||
          ends_match(voxels(), part_inside(voxels(), grid_), axis))
        continue;
      const auto obstacle = obstacle_to(axis);
      mirrored[axis] = !obstacle;
      if (!obstacle) continue;
      plan_.warnings.push_back(
          fmt::format("the ends of body {} do not match along {}, which lowers its permeability, and it "
                      "cannot be mirrored as {}; "
                      "mirror its voxels yourself",
                      name, kAxisNames[axis], *obstacle));
    }
    if (mirrored == Axes{}) return;
    mirror(mirrored);
    const std::string key = fmt::format("body.{}.mirror", index_);
    plan_.choices.push_back({key, names_of(mirrored), "the sample's ends do not match"});
    plan_.version_1_settings.push_back(key + "=false");
    plan_.warnings.push_back(
        fmt::format("the ends of body {} do not match along {}, so it is mirrored there and the domain is "
                    "twice as long; set {} = "
                    "false to run it as it is",
                    name, names_of(mirrored), key));
  }

 private:
  [[nodiscard]] const Voxels& voxels() const {
    return *std::get<std::shared_ptr<const Voxels>>(plan_.bodies[index_].shape);
  }

  [[nodiscard]] bool is_sample_along(int axis) const {
    return is_periodic(document_, axis) && runs_through(voxels(), part_inside(voxels(), grid_), grid_, axis);
  }

  /// What keeps the case from being mirrored.
  [[nodiscard]] std::optional<std::string> obstacle_to(int axis) const {
    if (!document_.sections("opening").empty()) return "the case has openings";
    const auto is_array = [](const Value& value) { return value.kind == Value::Kind::array; };
    for (const Value& item : document_.section("initial").items) {
      if (is_array(item) || std::ranges::any_of(item.items, is_array)) return "the initial flow is an array";
    }
    for (std::size_t i = 0; i < plan_.bodies.size(); ++i) {
      if (i != index_ && !continued(plan_.bodies[i].shape, grid_, axis))
        return fmt::format("body {} would have no image", in_quotes(plan_.bodies[i].name));
    }
    return std::nullopt;
  }

  void mirror_as_given(const Value& given) {
    if (given.kind == Value::Kind::flag && !given.as_flag()) return;
    if (given.kind != Value::Kind::text) given.fail(R"(write false, "auto", or the axes, as in "x" or "xy")");
    Axes axes{};
    for (const char letter : given.as_choice({"auto", "x", "y", "z", "xy", "xz", "yz", "xyz"})) {
      const int axis = letter - 'x';
      if (axis >= grid_.dimensions || !is_sample_along(axis))
        given.fail(fmt::format(
            "needs periodic faces along {}, and voxels that reach from one to the other; remove it", letter));
      if (const auto obstacle = obstacle_to(axis))
        given.fail(fmt::format("cannot be done, as {}; remove it", *obstacle));
      axes[axis] = true;
    }
    mirror(axes);
  }

  void mirror(const Axes& axes) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!axes[axis]) continue;
      const Shape doubled =
          std::make_shared<const Voxels>(voxels().mirrored(axis, part_inside(voxels(), grid_)));
      for (std::size_t i = 0; i < plan_.bodies.size(); ++i)
        plan_.bodies[i].shape = i == index_ ? doubled : *continued(plan_.bodies[i].shape, grid_, axis);
      grid_.cells[axis] *= 2;
    }
  }

  const Value& document_;
  std::size_t index_;
  Plan& plan_;
  Grid& grid_;
};

}  // namespace

bool ends_match(const Voxels& voxels, const Box& part, int axis) {
  const std::vector<Index> changes = voxels.changes_along(axis, part);
  const Index inside = changes.size() > 1 ? *std::max_element(changes.begin() + 1, changes.end()) : 0;
  return static_cast<double>(changes.front()) <= kMismatch * static_cast<double>(inside);
}

double creeping_pore_diameter(const Value& document, const Problem& problem, const Plan& plan) {
  const Value solver = document.section("solver");
  const Value* collision = solver.find("collision");
  const bool is_auto = collision == nullptr || collision->is_auto();
  const auto scan = std::ranges::find_if(plan.bodies, &Body::is_voxels);
  const auto& stream = problem.estimate.stream;
  Scheme scheme = plan.flow.scheme;
  if (is_auto) scheme.collision = Collision::trt;
  const bool has_trt = scheme.collision == Collision::trt && !find_mismatch(scheme) && plan.depth() == 0 &&
                       !plan.has_motion() && !plan.has_spin();
  if (scan == plan.bodies.end() || !stream || !has_trt || document.section("run").find("steady") == nullptr)
    return 0;
  const double diameter =
      std::get<std::shared_ptr<const Voxels>>(scan->shape)->pore_diameter() * plan.units.length;
  return problem.estimate.speed * std::max(diameter, problem.estimate.viscous_length()) <
                 problem.fluid.viscosity
             ? diameter
             : 0;
}

double sound_period_of_sample(const Problem& problem, const Plan& plan) {
  // Between two open faces the longest wave is twice the sample.
  return (problem.estimate.stream->inlets.empty() ? 1 : 2) * longest_side(plan.flow.grid) /
         physics::kSoundSpeed;
}

void mirror_samples(const Value& document, const Vec3& acceleration, Plan& plan) {
  for (std::size_t body = 0; body < plan.bodies.size(); ++body) {
    if (plan.bodies[body].is_voxels()) Mirror(document, body, plan).run(acceleration);
  }
}

}  // namespace eddyline::casefile
