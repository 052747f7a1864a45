#include "monitors/body_motions.hpp"

#include <fmt/format.h>

#include <numbers>

#include "case/text.hpp"
#include "motion/rigid_bodies.hpp"

namespace eddyline {
namespace {

constexpr double kMostSafeSteps = 1e9;

/// Calls visit(the bodies of a grid, one's place among them, the grid's level) for each body that moves.
template <class Visit>
void for_each_moving(const Setup& setup, Solver& solver, const Visit& visit) {
  for (std::size_t grid = 0; grid < setup.grids.size() && setup.plan.has_motion(); ++grid) {
    RigidBodies* bodies = solver.grid(grid).rigid_bodies();
    for (std::size_t i = 0; bodies != nullptr && i < bodies->size(); ++i)
      visit(*bodies, i, level_of(setup.grids[grid].flow));
  }
}

BodyMovement si_movement(const Plan& plan, std::size_t body, const BodyState& state) {
  const Units& units = plan.units;
  const auto& [displacement, orientation, angle] = state.pose;
  const Vec3 turn = state.twist.angular_velocity / units.time;
  const std::optional<Vec3>& axis = plan.bodies[body].motion->axis;
  return {.displacement = units.length * displacement,
          .velocity = units.velocity() * state.twist.velocity,
          .angle = angle * 180 / std::numbers::pi,
          .rate = axis ? dot(turn, *axis) : norm(turn),
          .angular_velocity = turn,
          .orientation = {orientation.scalar, orientation.vector[0], orientation.vector[1],
                          orientation.vector[2]}};
}

}  // namespace

BodyStates body_states(const Setup& setup, Solver& solver) {
  BodyStates states(setup.plan.bodies.size());
  for_each_moving(setup, solver, [&](const RigidBodies& bodies, std::size_t i, int level) {
    BodyState state = bodies.state(i);
    state.pose.displacement = std::ldexp(1.0, -level) * state.pose.displacement;
    state.twist.angular_velocity = std::ldexp(1.0, level) * state.twist.angular_velocity;
    states[bodies.body(i).number] = state;
  });
  return states;
}

std::vector<std::optional<BodyMovement>> si_movements(const Plan& plan, const BodyStates& states) {
  std::vector<std::optional<BodyMovement>> all(states.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (states[i]) all[i] = si_movement(plan, i, *states[i]);
  }
  return all;
}

void steer(const Setup& setup, Solver& solver, std::string_view name, const MotionRates& rates) {
  const Plan& plan = setup.plan;
  const auto body = std::ranges::find(plan.bodies, name, &Body::name);
  const std::string subject = "body " + casefile::in_quotes(name);
  if (body == plan.bodies.end())
    throw InputError(fmt::format("there is no {}; give the name of a [[body]]", subject));
  if (!body->motion)
    throw InputError(
        fmt::format("{} is fixed; give it a motion in the case, if only one with a velocity of 0", subject));
  if (rates.rate && !body->motion->axis)
    throw InputError(fmt::format("{} has no axis to turn about; give its motion one in the case", subject));
  if (rates.velocity && plan.units.dimensions == 2 && (*rates.velocity)[2] != 0)
    throw InputError(fmt::format("{} is in a 2D case, and cannot move along z", subject));
  for_each_moving(setup, solver, [&](RigidBodies& bodies, std::size_t i, int level) {
    if (bodies.body(i).body.name != name) return;
    const Twist now = bodies.state(i).twist;
    const Vec3 velocity =
        rates.velocity
            ? Vec3((*rates.velocity)[0], (*rates.velocity)[1], (*rates.velocity)[2]) / plan.units.velocity()
            : now.velocity;
    const double rate =
        rates.rate ? std::ldexp(*rates.rate * plan.units.time, -level) : norm(now.angular_velocity);
    if (const double speed = norm(velocity) + std::abs(rate) * bodies.body(i).envelope.arm();
        !(speed <= kFastestSurface)) {
      throw InputError(
          fmt::format("the surface of {} would move at {:.3g} m/s, and this time step allows {:.3g} m/s; set "
                      "reference.velocity to the "
                      "highest speed that it will have",
                      subject, speed * plan.units.velocity(), kFastestSurface * plan.units.velocity()));
    }
    if (rates.velocity) bodies.set_velocity(i, velocity);
    if (rates.rate) bodies.set_rate(i, rate);
  });
}

bool was_steered(const Setup& setup, Solver& solver) {
  bool any = false;
  for_each_moving(setup, solver,
                  [&](const RigidBodies& bodies, std::size_t, int) { any = any || bodies.was_steered(); });
  return any;
}

PathWatch::PathWatch(const Setup& setup) : setup_(setup) {
  for (std::size_t i = 0; const Body& body : setup.plan.bodies) {
    if (body.motion)
      watched_.push_back(
          {i, Envelope(body), Room(body, setup.plan.flow, setup.nests, body.motion->is_free())});
    ++i;
  }
}

void PathWatch::inspect(Solver& solver, Index step) {
  const Plan& plan = setup_.plan;
  const BodyStates states = watched_.empty() ? BodyStates() : body_states(setup_, solver);
  const bool is_steered = was_steered(setup_, solver);
  double steps = kMostSafeSteps;
  warning_.reset();
  for (const auto& [body, envelope, room] : watched_) {
    if (!plan.bodies[body].motion->is_free() && !is_steered) continue;
    const auto [clearance, face] = room.nearest_exit(envelope.at(states[body]->pose));
    // A pose that is not finite is the watchdog's to report.
    steps = std::min(steps, std::isnan(clearance) ? 1 : clearance / kFastestSurface);
    if (!(clearance < 0) || warning_) continue;
    warning_ =
        fmt::format("the run ended at t = {:g} s, when body {} reached {}. To follow it further, {}.",
                    static_cast<double>(step) * plan.units.time, casefile::in_quotes(plan.bodies[body].name),
                    face ? fmt::format("the face {}", kFaceNames[*face]) : "a border between levels",
                    face ? "enlarge the domain" : "lay its [[refine]] round more of its way");
  }
  safe_steps_ = static_cast<Index>(std::max(steps, 1.0));
}

}  // namespace eddyline
