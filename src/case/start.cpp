#include <fmt/format.h>

#include <numbers>

#include "case/stages.hpp"
#include "case/twin.hpp"

// How a flow is started without making sound.

namespace eddyline::casefile {
namespace {

/// A waveform is followed for this many default ramps to find its size.
constexpr double kRampsWatched = 8;

struct Onset {
  bool is_idle = false;  ///< It imposes nothing at any time.
  bool jumps = false;    ///< It is at once far from rest.
};

Onset onset_of(const Port& port, const Problem& problem, const Plan& plan) {
  const Signal strength = strength_of(port, plan.units.pressure_zero);
  const auto is_zero = [&](const Expression& formula) { return formula.constant() == 0; };
  const Condition& condition = *port.condition;
  if (std::ranges::all_of(condition.velocity, is_zero) &&
      (!condition.pressure || condition.pressure->constant() == plan.units.pressure_zero)) {
    return {.is_idle = true};
  }
  if (!strength.varies) return {.jumps = true};
  const double step = plan.units.time;
  const double watched = kRampsWatched * static_cast<double>(default_ramp_steps(plan.flow.grid)) * step;
  const double peak = sample(strength, 0, std::max(problem.horizon.end, watched)).peak();
  return {.jumps = strength.at(0) > 0.01 * peak || strength.at(step) > 0.25 * peak};
}

/// Pressures drive by their differences, and flow rates with no outlet must balance. Each such group is
/// ramped whole or not at all.
std::vector<Onset> onsets(const Problem& problem, const Plan& plan) {
  const std::vector<Port>& ports = problem.passage.ports();
  const bool has_outlet = std::ranges::any_of(ports, &Port::holds_pressure);
  const auto is_grouped = [&](std::size_t i) {
    return has_outlet ? ports[i].holds_pressure() : ports[i].condition->kind != FaceKind::wall;
  };
  std::vector<Onset> all;
  bool group_jumps = false;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    all.push_back(onset_of(ports[i], problem, plan));
    group_jumps = group_jumps || (all[i].jumps && is_grouped(i));
  }
  for (std::size_t i = 0; i < ports.size(); ++i)
    all[i].jumps = all[i].jumps || (group_jumps && is_grouped(i) && !all[i].is_idle);
  return all;
}

bool& is_ramped(Flow& flow, std::size_t port) {
  return port < kFaces ? flow.faces[port].is_ramped : flow.openings[port - kFaces].is_ramped;
}

/// A flow rate such as sin(t) accelerates the fluid from the first instant. An incompressible fluid has the
/// pressure for that at once; left to build up, it would ring for the whole run. In a straight passage it
/// falls evenly from the inlet to the outlet.
void start_with_pressure(const Problem& problem, Plan& plan) {
  const auto& stream = problem.estimate.stream;
  if (plan.initial || !stream || stream->is_driven || stream->outlets.empty()) return;
  const std::vector<Port>& ports = problem.passage.ports();
  const Units& units = plan.units;
  if (plan.flow.ramp_steps > 0 && is_ramped(plan.flow, stream->inlets.front())) return;
  const Signal rate = flow_rate_of(ports, stream->inlets);
  const double moment = 1e-3 * units.time;
  const double slope = (rate.at(moment) - rate.at(0)) / moment;
  const bool has_kink =
      std::abs(rate.at(2 * moment) - rate.at(moment) - slope * moment) < 0.01 * std::abs(slope) * moment;
  if (!has_kink || std::abs(rate.at(0)) > std::abs(slope) * units.time) return;

  const Port& inlet = ports[stream->inlets.front()];
  double length = 0;
  for (const Section& section : stream->route.sections) length += section.length;
  const auto is_ahead = [&](std::size_t outlet) {
    return std::abs(dot(ports[outlet].center - inlet.center, inlet.normal) - length) < 0.2 * length;
  };
  if (!std::ranges::all_of(stream->outlets, is_ahead)) return;
  const Port& outlet = ports[stream->outlets.front()];
  const double distance = dot(outlet.center - inlet.center, inlet.normal) / units.length;
  const Vec3 gradient =
      -units.density_change(units.density * stream->inertance() * slope) / distance * inlet.normal;
  const Vec3 zero =
      units.lattice_position(outlet.holds_pressure() ? outlet.center : 0.5 * (inlet.center + outlet.center));
  plan.initial =
      InitialFlow{{},
                  Expression::parse(fmt::format("({}) * x + ({}) * y + ({}) * z - ({})", gradient[0],
                                                gradient[1], gradient[2], dot(gradient, zero)))};
}

/// Gives the steps that they need. A body makes little sound whose waves are much longer than itself.
Index ramp_motions(const Problem& problem, bool ramps_all, Plan& plan) {
  Index steps = 0;
  for (std::size_t i = 0; const MotionSurvey& survey : problem.motions) {
    auto& motion = plan.bodies[i++].motion;
    if (!motion) continue;
    motion->is_ramped = ramps_all || survey.jumps;
    const double share = std::min(2 * survey.size / plan.units.length / longest_side(plan.flow.grid), 1.0);
    if (motion->is_ramped)
      steps = std::max<Index>(steps,
                              std::llround(share * static_cast<double>(default_ramp_steps(plan.flow.grid))));
  }
  return steps;
}

/// The twin has a time of its own, so nothing that is imposed may depend on it.
bool starts_from_twin(const Value& run, const Problem& problem, const Plan& plan) {
  const Value* start = run.find("start");
  if (start == nullptr || start->as_choice({"rest", "twin"}) == "rest") return false;
  if (plan.initial) start->fail("and [initial] both give the first flow; remove one of them");
  if (const Value* ramp = run.find("ramp_time"))
    ramp->fail("does not apply to a run that starts from its twin's flow; remove it, or run.start");
  const auto varies = [&](const Port& port) { return strength_of(port, plan.units.pressure_zero).varies; };
  if (std::ranges::any_of(problem.passage.ports(), varies))
    start->fail("needs faces and openings that do not change with time; remove it");
  if (plan.has_motion())
    start->fail("does not apply where bodies move, as the twin's would be elsewhere; remove it");
  if (twin_grids(plan).empty()) start->fail("the grid has too few cells for a coarser twin; remove it");
  return true;
}

}  // namespace

Index default_ramp_steps(const Grid& grid) {
  // One and a half periods of the lowest acoustic mode, which a raised cosine of this length does not excite.
  return std::llround(6 * std::numbers::sqrt3 * longest_side(grid));
}

void choose_start(const Value& run, const Problem& problem, Plan& plan) {
  const Value* time = run.find("ramp_time");
  const Value* ramped = run.find("ramped");
  const bool ramps_all = ramped != nullptr ? ramped->as_choice({"jumps", "all"}) == "all" : time != nullptr;
  const std::vector<Onset> all = onsets(problem, plan);
  plan.starts_from_twin = starts_from_twin(run, problem, plan);
  bool any_ramped = plan.has_spin();
  bool any_spared = false;
  for (std::size_t port = 0; port < all.size(); ++port) {
    if (all[port].is_idle) continue;
    is_ramped(plan.flow, port) = ramps_all || all[port].jumps;
    (is_ramped(plan.flow, port) ? any_ramped : any_spared) = true;
  }
  const Index for_bodies = ramp_motions(problem, ramps_all, plan);
  if (time != nullptr) {
    plan.flow.ramp_steps = steps_in(*time, plan.units);
  } else {
    plan.flow.ramp_steps = plan.initial || plan.starts_from_twin ? 0
                           : any_ramped                          ? default_ramp_steps(plan.flow.grid)
                                                                 : for_bodies;
    const char* reason = plan.flow.ramp_steps > 0 ? "a sudden start would make sound"
                         : plan.starts_from_twin  ? "the twin's flow has developed"
                         : plan.initial           ? "the case gives its initial flow"
                         : any_spared             ? "what is imposed starts from rest"
                                                  : "nothing is imposed";
    plan.choices.push_back(
        {"run.ramp_time", fmt::format("{:.10g}", static_cast<double>(plan.flow.ramp_steps) * plan.units.time),
         reason});
  }
  if (ramped == nullptr && any_spared) {
    plan.choices.push_back({"run.ramped", "jumps", "a waveform that starts from rest is left as it is"});
    plan.version_1_settings.emplace_back("run.ramped=all");
  }
  start_with_pressure(problem, plan);
}

}  // namespace eddyline::casefile
