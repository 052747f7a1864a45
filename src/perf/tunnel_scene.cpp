#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "case/plan.hpp"
#include "case/tunnel/layout.hpp"
#include "eddyline/simulation.hpp"
#include "geometry/primitives.hpp"
#include "geometry/rotors.hpp"
#include "perf/scenes.hpp"
#include "results/figures.hpp"

namespace eddyline::perf {
namespace {

constexpr double kCarLength = 1.044;

/// A cell is a metre wide. The air moves from the start, so that no part of the grid holds zeros.
constexpr std::string_view kEmptyTunnel = R"(
fluid.viscosity = {viscosity}
domain = {{ size = [{nx}, {ny}, {nz}], cell_size = 1 }}
boundary.x_min = {{ type = "velocity", velocity = [1, 0, 0] }}
boundary.x_max = {{ type = "pressure", pressure = 0 }}
boundary.y = "slip"
boundary.z = "slip"
reference = {{ velocity = 1, length = {length} }}
initial.velocity = [1, 0, 0]
run = {{ steps = 1e12, average_from = 0, lattice_velocity = 0.05, grid_error = false }}
solver = {{ turbulence = "smagorinsky", wall_model = false }}
)";

Plan empty_tunnel_plan(const Flow& base, double length) {
  const auto [nx, ny, nz] = base.grid.cells;
  // The Reynolds number of the experiment. BGK and TRT need the flow resolved.
  const double viscosity = base.scheme.stores_populations() ? 0.4 : length / 4.29e6;
  Plan plan = parse_plan(fmt::format(kEmptyTunnel, fmt::arg("nx", nx), fmt::arg("ny", ny), fmt::arg("nz", nz),
                                     fmt::arg("length", length), fmt::arg("viscosity", viscosity)));
  const double smagorinsky = std::exchange(plan.flow.scheme, base.scheme).smagorinsky;
  plan.flow.scheme.smagorinsky = smagorinsky;
  plan.flow.tuning = base.tuning;
  return plan;
}

Plan tunnel_plan(const Flow& base, double length) {
  Plan plan = empty_tunnel_plan(base, length);
  const Vec3 size = to_point(base.grid.cells);
  const Vec3 nose{size[0] / 4, size[1] / 2, 0};
  auto car = std::make_shared<Mesh>(ahmed_body_mesh(25));
  transform(*car, length / kCarLength * Vec3(1, 1, 1), {}, nose);
  plan.bodies.push_back({"car", car, nose});
  plan.reference.areas.push_back(frontal_area(car, {1, 0, 0}, {{}, size}, 3));
  return plan;
}

/// The car is as many of the finest cells long as the grid's first side, and a turbulent flow rolls its road.
Plan car_plan(const Flow& base) {
  constexpr int kDepth = 4;
  const double length = std::ldexp(base.grid.cells[0], -kDepth);  // In the coarsest cells.
  const auto cells = [&](double lengths) { return std::max<Index>(std::llround(lengths * length), 8); };
  Flow tunnel = base;
  tunnel.grid.cells = {cells(7), cells(4), cells(3)};
  Plan plan = tunnel_plan(tunnel, length);
  plan.flow.wall_model = true;
  Face& road = plan.flow.faces[face_number(2, false)];
  road = plan.flow.faces[0];
  road.kind = FaceKind::wall;
  plan.flow.grid.seams[face_number(2, false)] = Seam::closed;
  const Cuboid car = bounds(plan.bodies[0].shape);
  const double width = std::sqrt(plan.reference.areas[0]);
  for (int level = kDepth; level > 0; --level) {
    const tunnel::Reach& reach = tunnel::kReaches[kDepth - level];
    const Vec3 round = reach.round * width * Vec3(1, 1, 1);
    plan.refinements.push_back(
        {{car.min - round, car.max + Vec3(reach.behind * width, round[1], round[2])}, level});
    plan.refinements.back().box.min[2] = 0;
  }
  // As the schedule would be if the case itself had those levels.
  plan.schedule.history_every = plan.schedule.sample_every =
      std::max<Index>(plan.schedule.convective_steps / 32, 1);
  return plan;
}

/// The tips go twice as fast as the stream, which the blades speed up.
Plan rotor_plan(const Flow& base, bool turns) {
  const Vec3 size = to_point(base.grid.cells);
  const double diameter = 0.75 * std::min(size[1], size[2]);
  const double disc = std::numbers::pi / 4 * diameter * diameter;
  Plan plan = empty_tunnel_plan(base, diameter);
  auto fan = std::make_shared<Mesh>(fan_mesh(6, 2.2, 0.1 * base.grid.volume() / disc / diameter));
  transform(*fan, diameter * Vec3(1, 1, 1), {0, 90, 0}, size / 2);
  plan.bodies.push_back({"fan", fan, size / 2});
  plan.reference.areas.push_back(disc);
  if (!turns) return plan;
  BodyMotion& motion = plan.bodies.back().motion.emplace(3, size / 2, Vec3(1, 0, 0));
  motion.freedoms[BodyMotion::kTurn].rate = 2 * plan.flow.velocity_scale / (diameter / 2);
  plan.flow.largest_speed = 2 * plan.flow.velocity_scale;
  plan.flow.moving_area = 3 * disc;
  return plan;
}

class TunnelScene final : public Workload {
 public:
  TunnelScene(const Backend& backend, Plan plan, Communicator& comm)
      : case_(std::move(plan)), simulation_(case_, backend.name(), comm) {}

  [[nodiscard]] Facts facts() const override {
    const Summary summary = simulation_.summary();
    Index cells = 0;
    Index updates = 0;
    for (int level = 0; const LevelSize& size : summary.levels) {
      cells += size.updated_cells;
      updates += size.updated_cells << level++;
    }
    const double finest = summary.levels.back().cell_size;
    const Index solid = std::llround(summary.bodies.front().volume / std::pow(finest, 4));
    return {.cells = updates,
            .fluid_cells = updates - solid,
            .memory_bytes = std::llround(summary.bytes_per_cell * cells_of_all_levels(summary)),
            .least_steps = period(),
            .held_cells = cells};
  }

  /// The time loop watches the first steps more closely than the rest.
  void start() override { advance(period()); }

  void advance(Index steps) override {
    if (simulation_.step(steps) != Status::running) throw CheckFailed(simulation_.summary().divergence);
  }

  /// The mean, since the sound of the sudden start shakes the drag of any one step.
  std::string finish() override {
    const BodyLoad mean = simulation_.summary().bodies.front().mean.value_or(BodyLoad{});
    const bool turns = case_.plan().has_motion();
    const double figure = turns ? 2 * mean.power / case_.plan().reference.areas.front() : mean.cd;
    const std::string finding =
        fmt::format("mean {} {:.3g} from a sudden start", turns ? "power coefficient" : "Cd", figure);
    if (!std::isfinite(figure) || figure <= 0) throw CheckFailed("it is not positive: " + finding);
    return finding;
  }

 private:
  [[nodiscard]] Index period() const { return case_.plan().schedule.history_every; }

  Case case_;
  Simulation simulation_;
};

}  // namespace

std::unique_ptr<Workload> make_tunnel(const Backend& backend, const Flow& base, Communicator& comm) {
  const Vec3 size = to_point(base.grid.cells);
  return std::make_unique<TunnelScene>(backend,
                                       tunnel_plan(base, std::min({0.27 * size[0], size[1], size[2]})), comm);
}

std::unique_ptr<Workload> make_car(const Backend& backend, const Flow& base, Communicator& comm) {
  return std::make_unique<TunnelScene>(backend, car_plan(base), comm);
}

std::unique_ptr<Workload> make_rotor(const Backend& backend, const Flow& base, Communicator& comm) {
  return std::make_unique<TunnelScene>(backend, rotor_plan(base, true), comm);
}

std::unique_ptr<Workload> make_still_rotor(const Backend& backend, const Flow& base, Communicator& comm) {
  return std::make_unique<TunnelScene>(backend, rotor_plan(base, false), comm);
}

}  // namespace eddyline::perf
