#include <fmt/core.h>

#include <numbers>

#include "case/stages.hpp"

// When a run is observed.

namespace eddyline::casefile {
namespace {

/// How often the reference velocity crosses the domain before a run with only `steady` gives up.
constexpr double kMostCrossings = 1000;

Index whole_steps(double steps) { return std::llround(std::min(steps, static_cast<double>(kMostSteps))); }

bool is_zero(const Expression& formula) { return formula.constant() == 0; }

bool imposes_something(const Flow& flow) {
  const auto is_idle = [](const auto& boundary) {
    return std::ranges::all_of(boundary.velocity, is_zero) && is_zero(boundary.density);
  };
  return !std::ranges::all_of(flow.faces, is_idle) || !std::ranges::all_of(flow.openings, is_idle) ||
         !std::ranges::all_of(flow.openings, is_zero, &Opening::flow_rate);
}

Index default_ramp(const Plan& plan) {
  if (plan.initial || !imposes_something(plan.flow)) return 0;
  return default_ramp_steps(plan.flow.grid);
}

void read_output(const Value& output, const Units& units, Schedule& schedule) {
  schedule.history_every = schedule.sample_every;
  if (const Value* every = output.find("history_every")) {
    schedule.history_every = steps_in(*every, units);
    if (schedule.history_every == 0) every->fail("must be positive; remove it for the default");
  }
  if (const Value* every = output.find("fields_every")) schedule.fields_every = steps_in(*every, units);
  if (const Value* every = output.find("images_every")) schedule.images_every = steps_in(*every, units);
  if (const Value* every = output.find("checkpoint_every"))
    schedule.checkpoint_every = steps_in(*every, units);
  if (const Value* flag = output.find("fields")) schedule.final_fields = flag->as_flag();
  if (const Value* flag = output.find("images")) schedule.final_images = flag->as_flag();
  if (const Value* flag = output.find("vorticity")) schedule.vorticity = flag->as_flag();
  if (const Value* flag = output.find("q_criterion")) schedule.q_criterion = flag->as_flag();
}

ViewOptions read_view(const Value& output, int dimensions) {
  const Value* from = output.find("view_from");
  const Value* threshold = output.find("vortex_threshold");
  for (const Value* key : {from, threshold}) {
    if (key != nullptr && dimensions == 2) key->fail("is for the 3D view, and this case is 2D; remove it");
  }
  return {from != nullptr ? std::optional(from->as_direction(3)) : std::nullopt,
          threshold != nullptr ? std::optional(threshold->as_positive(kPure)) : std::nullopt};
}

}  // namespace

Index steps_in(const Value& time, const Units& units) {
  const double steps = time.as_non_negative(kTime) / units.time;
  if (steps > static_cast<double>(kMostSteps)) {
    time.fail(
        fmt::format("is {:.3g} steps of {:.3g} s, and the most is 1e15; shorten it, or check the units of "
                    "the viscosity, the cell size and the velocity",
                    steps, units.time));
  }
  return steps > 0 ? std::max<Index>(whole_steps(steps), 1) : 0;
}

Index default_ramp_steps(const Grid& grid) {
  // One and a half periods of the lowest acoustic mode, which a raised cosine of this length does not excite.
  return std::llround(6 * std::numbers::sqrt3 * longest_side(grid));
}

void read_run_length(const Value& run, Plan& plan) {
  const Value* time = run.find("time");
  const Value* steps = run.find("steps");
  Index& total = plan.schedule.steps;
  if (time == nullptr && steps == nullptr && run.find("steady") != nullptr) {
    plan.schedule.is_open_ended = true;
    total = whole_steps(kMostCrossings * longest_side(plan.flow.grid) / plan.flow.velocity_scale);
  } else if (time == nullptr && steps == nullptr) {
    run.fail("the run's length is missing; add time = \"2 s\" or steps = 1000 under [run]");
  }
  if (time != nullptr) total = steps_in(*time, plan.units);
  if (steps != nullptr) total = steps->as_count(0, kMostSteps);
  if (time != nullptr && steps != nullptr && time->is_override && !steps->is_override) {
    plan.warnings.emplace_back(
        "run.time has no effect, as the case gives run.steps, which wins; set run.steps instead");
  }
}

void read_schedule(const Value& run, const Value& output, Plan& plan) {
  Schedule& schedule = plan.schedule;
  const double convective_time = plan.reference.length / plan.reference.velocity;
  schedule.convective_steps = std::max<Index>(whole_steps(convective_time / plan.units.time), 1);
  const Value* ramp = run.find("ramp_time");
  plan.flow.ramp_steps = ramp != nullptr ? steps_in(*ramp, plan.units) : default_ramp(plan);
  if (const Value* steady = run.find("steady")) schedule.steady = steady->as_positive(kPure);
  if (const Value* from = run.find("average_from")) schedule.average_from = steps_in(*from, plan.units);
  if (const Value* flag = run.find("grid_error")) plan.estimates_grid_error = flag->as_flag();
  schedule.sample_every = std::clamp<Index>(schedule.convective_steps / 32, 20, 200);
  read_output(output, plan.units, schedule);
  plan.view = read_view(output, plan.units.dimensions);
  const Value* surfaces = output.find("surfaces");
  // A porous solid has about as many faces as cells.
  schedule.final_surfaces =
      surfaces != nullptr ? surfaces->as_flag()
                          : schedule.final_fields && std::ranges::none_of(plan.bodies, &Body::is_voxels);
  if (const Value* flag = output.find("mean_fields"); flag != nullptr && flag->as_flag()) {
    if (!schedule.average_from)
      flag->fail("needs a time to average from; add one under [run], as in average_from = \"2 s\"");
    plan.flow.average_fields = *schedule.average_from < schedule.steps;
  }
}

}  // namespace eddyline::casefile
