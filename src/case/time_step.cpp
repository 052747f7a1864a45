#include <fmt/format.h>

#include <numbers>

#include "case/stages.hpp"

// The time step. The lattice's speed of sound is a fixed number of cells a step, so a shorter step makes the
// fluid less compressible. The step must keep it so against the speed, the pressure and the pace of the
// forcing.

namespace eddyline::casefile {
namespace {

constexpr double kDefaultLatticeVelocity = 0.05;
constexpr double kDefaultRelaxationTime = 1;

/// A default step is left alone up to `tolerated`, and is otherwise shortened to `aim`. A step that the case
/// sets gets a warning above `warned`.
struct Thresholds {
  double aim;
  double tolerated;
  double warned;
};
constexpr Thresholds kSpeed{0.1, 0.125, 0.3 * physics::kSoundSpeed};  // In cells a step.
/// Without reference.velocity, the plain step gives the top speed this many cells a step.
constexpr Thresholds kPlainSpeed{kDefaultLatticeVelocity, kDefaultLatticeVelocity, kSpeed.warned};
constexpr Thresholds kDensityChange{0.01, 0.025, 0.03};
// The phase by which the forcing moves on while sound crosses the flow. A smooth wave errs by about half its
// square. A pulse leaves the pressure ringing by about 1.3 times the phase itself. An outflow face lets the
// sound of a start leave.
constexpr Thresholds kSmoothPhase{0.15, 0.15, 0.3};
constexpr Thresholds kPulsePhase{0.04, 0.04, 0.1};
constexpr Thresholds kStartPhase{0.5, 0.5, 1};
constexpr Thresholds kPhaseOfAStep{0.1, 0.1, 0.3};
/// An outflow face answers slow changes as a further 3.6 lengths of duct would: sqrt(1 + 2 * 3.6).
constexpr double kOutflowStretch = 2.9;
/// Forcing that matters shows itself within this many crossings of sound.
constexpr double kCrossingsWatched = 64;
/// A reference velocity this many times off the estimated speed is a poor guess.
constexpr double kFarOff = 10;
constexpr double kSamplesAPeriod = 16;

/// A measure of compressibility that goes with a power of the time step.
struct Limit {
  enum class Kind : std::uint8_t { speed, pressure, forcing, light_body };
  Kind kind;
  Thresholds thresholds;
  double unit_step;  ///< The step, in seconds, at which the measure is 1.
  std::string cause;
  bool shortens = true;  ///< If not, a default step that exceeds it only gets the warning.

  [[nodiscard]] int power() const { return kind == Kind::pressure ? 2 : 1; }
  [[nodiscard]] double at(double step) const { return std::pow(step / unit_step, power()); }
  [[nodiscard]] double aimed_step() const { return unit_step * std::pow(thresholds.aim, 1.0 / power()); }
};

double lattice_viscosity(double relaxation_time) { return (relaxation_time - 0.5) / 3; }

/// Down to one of ten values a decade, so that small changes to a case leave its step alone.
std::string preferred_below(double value) {
  constexpr std::array kSeries{1.0, 1.25, 1.6, 2.0, 2.5, 3.2, 4.0, 5.0, 6.3, 8.0};
  const double decade = std::pow(10.0, std::floor(std::log10(value * 1.001)));
  const auto* above = std::ranges::upper_bound(kSeries, value * 1.001 / decade);
  return fmt::format("{:.3g}", decade * (above == kSeries.begin() ? 1 : *(above - 1)));
}

/// Turns the keys of [run] into seconds.
struct Scales {
  double crossing;   ///< Of a cell, at the reference velocity.
  double diffusion;  ///< Likewise by viscosity.
  double fineness;   ///< The finest cells along one of those. They have the longest relaxation time.

  Scales(const Plan& plan, double velocity, double viscosity)
      : crossing(plan.units.length / velocity),
        diffusion(plan.units.length * plan.units.length / viscosity),
        fineness(std::ldexp(1.0, plan.depth())) {}

  [[nodiscard]] double step_for(double relaxation_time) const {
    return lattice_viscosity(relaxation_time) * diffusion / fineness;
  }
  [[nodiscard]] double viscous_step() const { return step_for(kDefaultRelaxationTime); }
  [[nodiscard]] double plain_step() const {
    return std::min(kDefaultLatticeVelocity * crossing, viscous_step());
  }

  [[nodiscard]] std::optional<double> given_step(const Value& run) const {
    const Value* velocity = run.find("lattice_velocity");
    const Value* relaxation_time = run.find("relaxation_time");
    if (velocity != nullptr && relaxation_time != nullptr)
      relaxation_time->fail("sets the time step, and so does lattice_velocity; remove one of them");
    if (velocity != nullptr) return velocity->as_positive(kPure) * crossing;
    if (relaxation_time == nullptr) return std::nullopt;
    const double tau = relaxation_time->as_quantity(kPure);
    if (tau <= 0.5) relaxation_time->fail(fmt::format("must be greater than 0.5, not {}; try 0.8", tau));
    return step_for(tau);
  }
};

class StepChooser {
 public:
  StepChooser(const Value& run, const Problem& problem, Plan& plan)
      : run_(run),
        problem_(problem),
        estimate_(problem.estimate),
        plan_(plan),
        cell_(plan.units.length),
        scales_(plan, plan.reference.velocity, problem.fluid.viscosity) {}

  void run() {
    add_speed_limit();
    add_pressure_limit();
    add_forcing_limits();
    add_motion_limits();
    add_light_body_limits();
    const auto given = scales_.given_step(run_);
    const double step = given ? *given : choose();
    plan_.units.time = step;
    plan_.flow.viscosity = step / scales_.diffusion;
    plan_.flow.velocity_scale = step / scales_.crossing;
    // A wild guess must not size the number formats, or set the pace at which the run is watched.
    const double scale = plan_.flow.velocity_scale;
    if ((is_far_above() && scale > 0.2) || (is_far_below() && scale < 1e-3))
      plan_.flow.velocity_scale = estimate_.top_speed * step / cell_;
    warn(step);
  }

  [[nodiscard]] double shortest_period() const { return shortest_period_; }

 private:
  [[nodiscard]] bool is_estimated() const { return estimate_.stream && !estimate_.is_unbounded; }
  /// Only of a creeping flow, which is far from any limit on the speed.
  [[nodiscard]] bool is_far_above() const {
    return is_estimated() && plan_.reference.velocity > kFarOff * estimate_.top_speed &&
           estimate_.top_speed * scales_.viscous_step() < kDefaultLatticeVelocity * cell_;
  }
  [[nodiscard]] bool is_far_below() const {
    return is_estimated() && kFarOff * plan_.reference.velocity < estimate_.top_speed;
  }

  /// A shorter step ends such a run earlier. So it is shortened only for what its faces and openings impose:
  /// it may never come near a driven flow's final speed, and its initial flow is the user's own.
  [[nodiscard]] bool counts_steps() const {
    return run_.find("time") == nullptr && run_.find("steady") == nullptr;
  }

  void add_pressure_limit() {
    if (estimate_.pressure == 0) return;
    const auto& stream = estimate_.stream;
    const bool is_a_drop =
        stream && (stream->is_driven ? !stream->inlets.empty() : stream->pressure == estimate_.pressure);
    limits_.push_back({Limit::Kind::pressure, kDensityChange, cell_ / std::sqrt(3 * estimate_.pressure),
                       "pressures that differ by about " + describe_pressure(estimate_.pressure, plan_.units),
                       is_a_drop || !counts_steps()});
  }

  void add_speed_limit() {
    const bool heeds_reference = (estimate_.is_driven() || estimate_.top_speed == 0) && !is_far_above();
    const double speed = std::max(estimate_.top_speed, heeds_reference ? plan_.reference.velocity : 0);
    limits_.push_back({Limit::Kind::speed, kSpeed, cell_ / speed,
                       fmt::format("the top speed of {:.3g} m/s", speed),
                       !(estimate_.is_driven() && counts_steps())});
  }

  void add_forcing_limits() {
    const std::vector<Port>& ports = problem_.passage.ports();
    const Horizon& horizon = problem_.horizon;
    if (std::isinf(horizon.watched_from)) return;
    const double length =
        estimate_.stream ? estimate_.stream->acoustic_length() : longest_side(plan_.flow.grid) * cell_;
    const double crossing_steps = length / cell_ / physics::kSoundSpeed;
    // Looking past the end of a short run gives it the step of a long one.
    const double end = std::max(
        horizon.end, horizon.watched_from + kCrossingsWatched * crossing_steps * scales_.plain_step());
    const bool has_outflow = std::ranges::any_of(
        ports, [](const Port& port) { return port.condition->kind == FaceKind::outflow; });
    const bool damps_sound =
        std::ranges::all_of(
            ports, [](const Port& port) { return !port.holds_pressure() || port.condition->outlet; }) &&
        std::ranges::any_of(ports, &Port::holds_pressure);
    for (std::size_t i = 0; i < ports.size(); ++i) {
      const Signal strength = strength_of(ports[i], problem_.imposed.pressure_zero);
      if (!strength.varies) continue;
      const Waveform size = sample(strength, horizon.watched_from, end);
      const double pace = size.frequency(0.02 * size.peak());
      add_forcing_limit(kPhaseOfAStep, pace, 1);
      if (pace > 0 && !size.is_monotonic())
        shortest_period_ = std::min(shortest_period_, 2 * std::numbers::pi / pace);

      // Only what moves fluid in or out makes sound.
      const bool is_pressure = ports[i].holds_pressure();
      const Signal signal = is_pressure ? pressure_of(ports[i]) : flow_rate_of(ports, std::array{i});
      const Waveform wave = sample(signal, horizon.watched_from, end);
      const double scale =
          is_pressure ? estimate_.pressure * plan_.units.density : estimate_.speed * ports[i].area;
      const double frequency = wave.frequency(0.02 * scale);
      if (frequency == 0) continue;
      if (wave.is_monotonic()) {
        add_forcing_limit(has_outflow ? kStartPhase : kSmoothPhase, frequency, crossing_steps);
        continue;
      }
      // A pressure sets the fluid's acceleration, so it shakes it less than a flow rate of the same shape.
      const bool eases_in =
          horizon.watched_from == 0 && std::abs(signal.at(0.01 / frequency)) < 1e-3 * wave.swing();
      const bool rings = !is_pressure && !has_outflow && !damps_sound && (wave.pauses() || eases_in);
      add_forcing_limit(rings ? kPulsePhase : kSmoothPhase, frequency,
                        crossing_steps * (has_outflow ? kOutflowStretch : 1));
    }
  }

  /// Sound must cross an oscillating body quickly, and the domain too if the body fills much of its width.
  void add_motion_limits() {
    for (const MotionSurvey& motion : problem_.motions) {
      const double frequency = motion.frequency;
      const double size = motion.size;
      if (frequency == 0) continue;
      const double filled = std::pow(std::min(size / estimate_.room, 1.0), plan_.units.dimensions / 2.0);
      const double cells = std::max(size / cell_, filled * longest_side(plan_.flow.grid));
      add_forcing_limit(kSmoothPhase, frequency, cells / physics::kSoundSpeed);
      shortest_period_ = std::min(shortest_period_, 2 * std::numbers::pi / frequency);
    }
  }

  /// Below half the fluid's density, a body bounces on the fluid that it squeezes against a wall, unless
  /// shorter steps stiffen that. So it gets the step of a body up to three times as fast.
  void add_light_body_limits() {
    for (const MotionSurvey& motion : problem_.motions) {
      if (motion.density_ratio >= 0.5 || motion.falling_speed == 0) continue;
      const double speed = motion.falling_speed * std::sqrt(std::min(0.5 / motion.density_ratio, 9.0));
      limits_.push_back({Limit::Kind::light_body, problem_.has_reference_velocity ? kSpeed : kPlainSpeed,
                         cell_ / speed,
                         fmt::format("a body of {:.2g} times the fluid's density", motion.density_ratio)});
    }
  }

  void add_forcing_limit(const Thresholds& thresholds, double frequency, double steps) {
    if (frequency == 0) return;
    limits_.push_back({Limit::Kind::forcing, thresholds, 1 / (frequency * steps),
                       fmt::format("forcing that changes in {:.2g} s", 1 / frequency)});
  }

  /// Among the limits of which a step exceeds that threshold, the one that asks for the shortest. With no
  /// kind given, it takes all that shorten a default step.
  [[nodiscard]] const Limit* tightest(double step, double Thresholds::* threshold,
                                      std::optional<Limit::Kind> kind = {}) const {
    const Limit* found = nullptr;
    for (const Limit& limit : limits_) {
      if (limit.at(step) <= limit.thresholds.*threshold * (1 + 1e-9) ||
          (kind ? limit.kind != kind : !limit.shortens))
        continue;
      if (found == nullptr || limit.aimed_step() < found->aimed_step()) found = &limit;
    }
    return found;
  }

  /// TRT's creeping flow is the same at any viscosity nu. A pore of the diameter d settles in about d^2 / (20
  /// nu) steps. The pressure diffuses through the sample in 320 nu / (d w)^2, where w is the angular
  /// frequency of its longest sound wave, if the permeability is a quarter of Kozeny's, as in a sandstone.
  /// This makes the two equal.
  [[nodiscard]] double quickest_relaxation_time() const {
    if (estimate_.pore_diameter == 0) return HUGE_VAL;
    const double frequency = 2 * std::numbers::pi / sound_period_of_sample(problem_, plan_);
    const double viscosity = std::pow(estimate_.pore_diameter / cell_, 2) * frequency / 80;
    return viscosity < lattice_viscosity(kDefaultRelaxationTime)
               ? to_three_digits(std::max(physics::relaxation_time(viscosity), kLowRelaxationTime + 0.001))
               : HUGE_VAL;
  }

  double choose() {
    // The ramp lasts a number of steps, so a longer step must leave the run time to get past it.
    const double ramp = static_cast<double>(default_ramp_steps(plan_.flow.grid)) * scales_.viscous_step();
    const bool has_time = !problem_.horizon.is_exact || 2 * ramp < problem_.horizon.end;
    const bool is_lengthened = is_far_above() && (has_time || estimate_.stream->inlets.empty());
    const double plain = is_lengthened ? scales_.viscous_step() : scales_.plain_step();
    refuse_mixed_pressures(plain);
    if (const double tau = quickest_relaxation_time();
        scales_.step_for(tau) < plain && tightest(scales_.step_for(tau), &Thresholds::tolerated) == nullptr) {
      plan_.choices.push_back(
          {"run.relaxation_time", fmt::to_string(tau), "the flow through the pores settles soonest with it"});
      return scales_.step_for(tau);
    }
    if (const Limit* limit = tightest(plain, &Thresholds::tolerated)) {
      const std::string value = preferred_below(limit->aimed_step() / scales_.crossing);
      plan_.choices.push_back({"run.lattice_velocity", value, "the step is shortened for " + limit->cause});
      return parse_quantity(value, kPure).constant().value() * scales_.crossing;
    }
    if (plain == scales_.viscous_step()) {
      plan_.choices.push_back(
          {"run.relaxation_time", fmt::to_string(kDefaultRelaxationTime), "viscosity limits the step"});
    } else {
      plan_.choices.push_back(
          {"run.lattice_velocity", fmt::to_string(kDefaultLatticeVelocity), "the speed limits the step"});
    }
    return plain;
  }

  /// An absolute pressure beside a relative one would drive a flow far faster than the user expects.
  void refuse_mixed_pressures(double step) const {
    const double pressure = problem_.imposed.pressure_spread / plan_.units.density;
    const bool creeps = estimate_.stream && estimate_.stream->is_driven && estimate_.stream->reynolds < 100;
    if (creeps || 3 * pressure * step * step < cell_ * cell_ ||
        std::sqrt(2 * pressure) < 3 * kFarOff * plan_.reference.velocity)
      return;
    run_.fail(fmt::format(
        "pressures that differ by {} could drive {:.3g} m/s, and reference.velocity is {:.3g} m/s; check "
        "that, "
        "fluid.density, and that all pressures are absolute or all relative",
        describe_pressure(pressure, plan_.units), std::sqrt(2 * pressure), plan_.reference.velocity));
  }

  [[nodiscard]] std::string fix_for(const Limit& limit) const {
    return fmt::format("shorten the time step with run.lattice_velocity = {:.2g}",
                       limit.aimed_step() / scales_.crossing);
  }

  void warn(double step) {
    const Survey& imposed = problem_.imposed;
    if (const Limit* limit = tightest(step, &Thresholds::warned, Limit::Kind::speed)) {
      const std::string finding = fmt::format("the lattice Mach number is {:.2g} at {}",
                                              limit->at(step) / physics::kSoundSpeed, limit->cause);
      if (imposed.max_speed * step >= cell_) {
        run_.fail(fmt::format("{}, and no flow can cross a cell in one step; check reference.velocity, or {}",
                              finding, fix_for(*limit)));
      }
      plan_.warnings.push_back(fmt::format("{}, and above 0.3 the run is inaccurate and may diverge; {}",
                                           finding, fix_for(*limit)));
    }
    if (const Limit* limit = tightest(step, &Thresholds::warned, Limit::Kind::pressure)) {
      const std::string finding =
          fmt::format("{} vary the density by {:.3g}%", limit->cause, 100 * limit->at(step));
      if (plan_.units.density_change(imposed.pressure_spread) >= 1) {
        run_.fail(
            fmt::format("{}; check fluid.density and that all pressures are absolute or all relative, or {}",
                        finding, fix_for(*limit)));
      }
      plan_.warnings.push_back(
          fmt::format("{}, so the flow is not incompressible; {}", finding, fix_for(*limit)));
    }
    if (const Limit* limit = tightest(step, &Thresholds::warned, Limit::Kind::forcing)) {
      plan_.warnings.push_back(fmt::format(
          "the lattice's sound is too slow for {}, so the flow is not incompressible and may ring; {}",
          limit->cause, fix_for(*limit)));
    }
  }

  const Value& run_;
  const Problem& problem_;
  const Estimate& estimate_;
  Plan& plan_;
  double cell_;
  Scales scales_;
  std::vector<Limit> limits_;
  double shortest_period_ = HUGE_VAL;
};

}  // namespace

std::string describe_pressure(double per_unit_density, const Units& units) {
  return fmt::format("{:.3g} {}", per_unit_density * units.density,
                     units.has_density ? "Pa" : "m^2/s^2 (per unit density)");
}

Horizon read_horizon(const Value& document, const Fluid& fluid, const Plan& plan) {
  const Value run = document.section("run");
  const Value reference = document.section("reference");
  const Value* velocity = reference.find("velocity");
  const Value* steps = run.find("steps");
  const Value* time = run.find("time");
  Horizon horizon;
  if (steps == nullptr && time != nullptr) {
    horizon.end = time->as_non_negative(kTime);
    horizon.is_exact = true;
  } else if (velocity != nullptr) {
    const Scales scales(plan, velocity->as_positive(kVelocity), fluid.viscosity);
    const double step = scales.given_step(run).value_or(scales.plain_step());
    horizon.end = steps != nullptr ? static_cast<double>(steps->as_count(0, kMostSteps)) * step
                                   : kMostCrossings * longest_side(plan.flow.grid) * scales.crossing;
  }
  if (const Value* from = run.find("average_from")) horizon.watched_from = from->as_non_negative(kTime);
  if (run.find("steady") != nullptr) horizon.watched_from = HUGE_VAL;
  return horizon;
}

void choose_time_step(const Value& run, const Problem& problem, Plan& plan) {
  StepChooser chooser(run, problem, plan);
  chooser.run();
  // A power of two, so that the run's length hardly ever changes it.
  const double steps = std::clamp(chooser.shortest_period() / plan.units.time / kSamplesAPeriod, 1.0, 1e9);
  plan.schedule.sample_every = Index{1} << std::ilogb(steps);
}

}  // namespace eddyline::casefile
