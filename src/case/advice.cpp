#include <fmt/format.h>

#include <numbers>
#include <utility>

#include "case/stages.hpp"
#include "case/text.hpp"
#include "flow/scheme.hpp"
#include "geometry/voxels.hpp"

namespace eddyline::casefile {
namespace {

constexpr double kHighRelaxationTime = 2;
constexpr double kFewCellsAcross = 8;
constexpr double kCreepingCellReynolds = 1;

/// The fix for whatever a time step `factor` times as long would cure.
std::string shorter_step(const Plan& plan, double factor) {
  return fmt::format("shorten the time step with run.lattice_velocity = {:.2g}",
                     plan.reference.velocity / plan.units.velocity() * factor);
}

void check_resolution(const Problem& problem, Plan& plan) {
  const Estimate& estimate = problem.estimate;
  const double speed = estimate.speed > 0 ? estimate.speed : plan.reference.velocity;
  const double cell_reynolds = std::ldexp(speed * plan.units.length / problem.fluid.viscosity, -plan.depth());
  // A laminar flow along a plain duct is smooth however fast it is.
  const bool is_smooth = estimate.stream && estimate.is_confined && estimate.obstacle_size == 0 &&
                         !regime_of(problem, plan).is_turbulent;
  if (plan.flow.scheme.smagorinsky == 0 && cell_reynolds > kResolvedCellReynolds && !is_smooth) {
    plan.warnings.push_back(fmt::format(
        "the flow is under-resolved, with a cell Reynolds number of {:.3g}; lower domain.cell_size to {:.2g} "
        "m or less{}",
        cell_reynolds, plan.units.length * kResolvedCellReynolds / cell_reynolds,
        regime_of(problem, plan).is_turbulent ? ", or set solver.turbulence = \"smagorinsky\"" : ""));
  }
  if (plan.relaxation_time() > kHighRelaxationTime * (1 + 1e-9)) {
    plan.warnings.push_back(fmt::format(
        "the relaxation time is {:.3g}, and above {} the run is inaccurate; {}", plan.relaxation_time(),
        kHighRelaxationTime, shorter_step(plan, 0.5 / (plan.relaxation_time() - 0.5))));
  }
}

/// BGK and TRT leave the higher moments all but undamped as the relaxation time nears 1/2. The cumulant
/// collision damps them at any viscosity.
void check_collision(const Problem& problem, Plan& plan) {
  const Collision collision = plan.flow.scheme.collision;
  const bool creeps =
      problem.estimate.speed > 0 && problem.cell_reynolds(plan.units) <= kCreepingCellReynolds;
  if (!plan.flow.scheme.stores_populations() || plan.relaxation_time() >= kLowRelaxationTime || creeps)
    return;
  plan.warnings.push_back(fmt::format(
      "the relaxation time is {:.6g}, and below {} the collision \"{}\" is likely to diverge; use "
      "solver.collision = \"cumulant\", or lower domain.cell_size",
      plan.relaxation_time(), kLowRelaxationTime, name_of(collision)));
}

void check_wall_model(Plan& plan) {
  if (!plan.flow.wall_model) return;
  if (plan.bodies.empty() && std::ranges::count(plan.flow.faces, FaceKind::wall, &Face::kind) == 0) {
    plan.warnings.emplace_back("solver.wall_model has no effect, as there is no wall or body; remove it");
    return;
  }
  if (plan.flow.scheme.smagorinsky == 0) {
    plan.warnings.emplace_back(
        "the wall model is for turbulent flow, and no turbulence model is on; set solver.turbulence = "
        "\"smagorinsky\", or remove solver.wall_model");
  }
  if (plan.staircase && !plan.bodies.empty()) {
    plan.warnings.emplace_back(
        "the wall model takes the steps of a staircase for the real wall, so a body that is inclined to the "
        "grid will be rough; remove solver.walls");
  }
}

/// Whether the survey's flow rates are exact, and not from samples or from areas that bodies may cover.
bool knows_flow_rates(const Passage& passage) {
  return std::ranges::all_of(passage.ports(), [&](const Port& port) {
    const Condition& condition = *port.condition;
    const auto is_plain = [&](const Expression& part) {
      return passage.is_shaped() ? part.constant() == 0 : !part.depends_on_space();
    };
    return condition.kind == FaceKind::wall || condition.velocity_key != "velocity" ||
           std::ranges::all_of(condition.velocity, is_plain);
  });
}

void check_outlet(const Passage& passage, const Survey& imposed, Plan& plan) {
  const Flow& flow = plan.flow;
  if (std::ranges::any_of(flow.faces, holds_pressure, &Face::kind) ||
      std::ranges::count(flow.openings, OpeningKind::pressure, &Opening::kind) > 0 ||
      std::abs(imposed.surplus_inflow) < (knows_flow_rates(passage) ? 1e-3 : 0.25)) {
    return;
  }
  plan.warnings.push_back(fmt::format("the {} let {} fluid in than out, so the density will drift; {}",
                                      flow.openings.empty() ? "velocity faces" : "faces and openings",
                                      imposed.surplus_inflow > 0 ? "more" : "less",
                                      flow.openings.empty()
                                          ? "make one face { type = \"pressure\", pressure = 0 }"
                                          : "give one opening pressure = 0"));
}

void check_openings(Plan& plan) {
  const auto& openings = plan.flow.openings;
  const auto across = [&](const Opening& opening) {
    return 2 * opening.radius * plan.fineness_at({opening.center, opening.center});
  };
  const auto narrowest = std::ranges::min_element(openings, {}, across);
  if (narrowest == openings.end() || across(*narrowest) >= kFewCellsAcross - 1e-6) return;
  plan.warnings.push_back(fmt::format(
      "opening {} is under-resolved, at {:.2g} cells across; check its radius, or lower domain.cell_size",
      in_quotes(plan.opening_names[narrowest - openings.begin()]), across(*narrowest)));
}

/// Whether the faces of all voxels lie on those of cells.
bool lines_up(const Voxels& voxels) {
  const auto is_whole = [](double cells) { return std::abs(cells - std::round(cells)) < 1e-3; };
  for (int axis = 0; axis < 3; ++axis) {
    const double drift =
        (voxels.size[axis] - std::round(voxels.size[axis])) * static_cast<double>(voxels.counts[axis]);
    if (!is_whole(voxels.origin[axis]) || std::abs(drift) > 1e-2) return false;
  }
  return true;
}

void check_voxels(const Problem& problem, Plan& plan) {
  bool has_voxels = false;
  bool warned = false;
  for (const Body& body : plan.bodies) {
    const auto* voxels = std::get_if<std::shared_ptr<const Voxels>>(&body.shape);
    has_voxels = has_voxels || voxels != nullptr;
    if (voxels == nullptr || lines_up(**voxels) || std::exchange(warned, true)) continue;
    plan.warnings.push_back(fmt::format(
        "the voxels of body {} do not line up with the cells, so each cell takes the voxel at its centre and "
        "finer detail is lost; make voxel_size a multiple of domain.cell_size, and put origin on a cell's "
        "corner",
        in_quotes(body.name)));
  }
  const Collision collision = plan.flow.scheme.collision;
  const bool creeps = problem.cell_reynolds(plan.units) < kCreepingCellReynolds;
  if (!has_voxels || !creeps || collision == Collision::trt) return;
  plan.warnings.push_back(
      fmt::format("in a creeping flow through voxels, the collision \"{}\" makes the drag and the "
                  "permeability depend on the relaxation time; use solver.collision = \"trt\" (TRT)",
                  name_of(collision)));
}

void check_schedule(Plan& plan) {
  Schedule& schedule = plan.schedule;
  const Index ramp = plan.flow.ramp_steps;
  const auto when = [&](Index step) {
    return fmt::format("{:.4g} s (step {})", static_cast<double>(step) * plan.units.time, step);
  };
  if (schedule.steps > 0 && schedule.steps < ramp) {
    plan.warnings.push_back(
        fmt::format("the run ends before the faces reach their full values at {}; run longer, or "
                    "shorten run.ramp_time",
                    when(ramp)));
  }
  if (schedule.average_from && *schedule.average_from >= schedule.steps) {
    plan.warnings.push_back(
        fmt::format("nothing is averaged, as the run ends at {}; run longer, or lower "
                    "run.average_from",
                    when(schedule.steps)));
    schedule.average_from.reset();
  }
  if (schedule.average_from && *schedule.average_from < ramp) {
    plan.warnings.push_back(
        fmt::format("averaging starts before the faces reach their full values at {}; raise "
                    "run.average_from",
                    when(ramp)));
  }
}

void check_steady(Plan& plan) {
  const Precision precision = plan.flow.scheme.precision;
  const double noise = precision == Precision::fp64   ? 1e-14
                       : precision == Precision::fp32 ? kNoiseOfFp32
                                                      : 1e-3;
  const Precision finer = precision == Precision::fixed16 && plan.schedule.steady >= kNoiseOfFp32
                              ? Precision::fp32
                              : Precision::fp64;
  if (!plan.schedule.steady || *plan.schedule.steady >= noise) return;
  plan.warnings.push_back(fmt::format(
      "run.steady = {:g} is below the noise of round-off and may never be met; raise "
      "it to {:g}{}",
      *plan.schedule.steady, noise,
      precision == finer ? "" : fmt::format(", or set solver.precision = \"{}\"", name_of(finer))));
}

/// A body's box, in lattice coordinates, against the domain.
struct Placement {
  Cuboid box;
  const Flow& flow;
  double fineness;  ///< Of the cells that hold it.

  [[nodiscard]] bool crosses(int face) const {
    const int axis = face / 2;
    const double plane = face % 2 == 0 ? 0 : static_cast<double>(flow.grid.cells[axis]);
    return box.min[axis] < plane - 0.5 && box.max[axis] > plane + 0.5;
  }

  [[nodiscard]] bool is_outside() const {
    const Vec3 top = domain_box(flow.grid).max;
    for (int axis = 0; axis < flow.grid.dimensions; ++axis) {
      if (box.max[axis] < 0 || box.min[axis] > top[axis]) return true;
    }
    return false;
  }

  /// The second smallest extent, since a plate may well be thin. One that spans the domain is endless.
  [[nodiscard]] double cells_across() const {
    Vec3 extents = box.max - box.min;
    for (int axis = 0; axis < 3; ++axis) {
      if (box.min[axis] < 1e-3 && box.max[axis] > domain_box(flow.grid).max[axis] - 1e-3)
        extents[axis] = HUGE_VAL;
    }
    if (flow.grid.dimensions == 2) return std::max(extents[0], extents[1]);
    std::ranges::sort(extents);
    return extents[1];
  }
};

/// A wall or a mirror may well cut a body, and so may a periodic face where some body goes on at the other.
std::optional<int> doubtful_cut(const Placement& body, std::span<const Placement> all) {
  for (int face = 0; face < 2 * body.flow.grid.dimensions; ++face) {
    const FaceKind kind = body.flow.faces[face].kind;
    if (!body.crosses(face) || body.crosses(face ^ 1) || kind == FaceKind::wall || kind == FaceKind::slip)
      continue;
    const auto goes_on = [&](const Placement& other) { return other.crosses(face ^ 1); };
    if (kind != FaceKind::periodic || std::ranges::none_of(all, goes_on)) return face;
  }
  return std::nullopt;
}

std::optional<std::string> misplacement(const Body& body, const Placement& place,
                                        std::span<const Placement> all) {
  if (place.is_outside()) return "lies outside the domain; check its position and unit, and domain.origin";
  // A box is how steps and floors are drawn, and those are meant to stick out, as a duct is.
  const auto face =
      std::holds_alternative<Cuboid>(body.shape) || body.is_duct ? std::nullopt : doubtful_cut(place, all);
  if (face && !body.motion) {
    return fmt::format(
        "is cut off by the face {}, and only the part inside counts; check its position and unit, or "
        "enlarge the domain",
        kFaceNames[*face]);
  }
  const auto* rod = std::get_if<ObliqueCylinder>(&body.shape);
  const double across = place.fineness * (rod != nullptr ? 2 * rod->radius : place.cells_across());
  if (across < kFewCellsAcross - 1e-6) {
    return fmt::format(
        "is under-resolved, at {:.2g} cells across; check its unit, or lower domain.cell_size to give "
        "it 20 or more",
        across);
  }
  return std::nullopt;
}

void check_bodies(Plan& plan) {
  constexpr int kMostNamed = 3;
  std::vector<Placement> places;
  places.reserve(plan.bodies.size());
  const std::vector<Nest> nests = plan.nests();
  for (const Body& body : plan.bodies) {
    const Cuboid box = bounds(body.shape);
    places.push_back({box, plan.flow, std::ldexp(1.0, level_holding(plan.flow.grid, nests, box))});
  }
  int count = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto fault = misplacement(plan.bodies[i], places[i], places);
    if (fault && ++count <= kMostNamed)
      plan.warnings.push_back(fmt::format("body {} {}", in_quotes(plan.bodies[i].name), *fault));
  }
  if (count > kMostNamed) {
    plan.warnings.push_back(fmt::format("{} more bodies are misplaced or under-resolved; check them likewise",
                                        count - kMostNamed));
  }
}

/// Whether a slip face stands in for open air. One that the first body reaches is a plane of symmetry.
bool has_open_side(const Plan& plan) {
  const Cuboid body = bounds(plan.bodies[0].shape);
  const Cuboid domain = domain_box(plan.flow.grid);
  const auto is_slip = [&](int axis, bool upper) {
    return plan.flow.faces[face_number(axis, upper)].kind == FaceKind::slip;
  };
  for (int axis = 0; axis < plan.flow.grid.dimensions; ++axis) {
    if (is_slip(axis, false) && body.min[axis] > domain.min[axis]) return true;
    if (is_slip(axis, true) && body.max[axis] < domain.max[axis]) return true;
  }
  return false;
}

/// Open air is what a body must not fill. Between walls, blockage is what was meant.
void check_blockage(const Survey& imposed, Plan& plan) {
  const Grid& grid = plan.flow.grid;
  if (!imposed.inflow_direction || plan.bodies.empty() || !has_open_side(plan) || plan.has_duct()) return;
  const Cuboid domain = domain_box(grid);
  const auto shadow = [&](const Shape& shape) {
    return frontal_area(shape, *imposed.inflow_direction, domain, grid.dimensions);
  };
  const double blockage = shadow(plan.bodies[0].shape) / shadow(domain);
  if (blockage <= kHighBlockage * 1.01) return;
  plan.warnings.push_back(
      fmt::format("body {} blocks {:.0f}% of the tunnel, which raises its drag; widen the domain "
                  "until that is 5% or less",
                  in_quotes(plan.bodies[0].name), 100 * blockage));
}

}  // namespace

void advise(const Problem& problem, const Survey& imposed, Plan& plan) {
  check_resolution(problem, plan);
  check_collision(problem, plan);
  check_wall_model(plan);
  check_outlet(problem.passage, imposed, plan);
  check_bodies(plan);
  check_openings(plan);
  check_voxels(problem, plan);
  check_blockage(imposed, plan);
  check_schedule(plan);
  check_steady(plan);
}

}  // namespace eddyline::casefile
