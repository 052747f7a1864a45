// Keeps what comes in through a pressure opening from breaking up into jets (method.md, equations 13 to 15).
// The opening resists departures from developed flow, by a pressure
//
//     -R (u.n - u_developed),    R = 2 max(U - U_safe, 0),
//
// where U is its mean speed inwards. The same measurement of the openings steers the PressureTrim and the
// LumpedOutlets, and the same developed flow gives an inlet Womersley's profile.

#include <cmath>

#include "physics/ramp.hpp"
#include "solver/level.hpp"
#include "stages/imposed_flow.hpp"
#include "stages/lumped_outlets.hpp"
#include "stages/pressure_trim.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

constexpr Index kBackflowPeriod = 32;

/// Below this Reynolds number of an opening, viscosity keeps its profile in shape.
constexpr double kSafeReynolds = 100;

/// The steps in which an inlet's developed flow takes each period.
constexpr int kSubsteps = 4;

std::vector<double> areas_of(Level& level) {
  std::vector<double> areas(level.flow().openings.size());
  for (int i = 0; double& area : areas) area = level.forcing().section(i++).area();
  return areas;
}

class BackflowGuard final : public Stage {
 public:
  explicit BackflowGuard(Level& level)
      : level_(level),
        flow_(whole_of(level.flow())),
        trim_(flow_, whole_of(level.geometry())),
        outlets_(flow_, areas_of(level), kBackflowPeriod) {
    // Suction at an imposed rate amplifies sound. A mean that is too slow to follow the sound resists that
    // too.
    if (imposes_a_flow(flow_))
      uptake_ = kBackflowPeriod /
                (kBackflowPeriod + 2 * static_cast<double>(std::ranges::max(domain_of(flow_).grid.cells)));
    for (int i = 0; const Opening& opening : flow_.openings) {
      const double area = level.forcing().section(i).area();
      const double width = flow_.grid.dimensions == 3 ? std::sqrt(area) : area;
      openings_.push_back({opening.kind == OpeningKind::pressure, opening.normal, area,
                           kSafeReynolds * flow_.viscosity / width, level.forcing().developed_flow(i++)});
      if (opening.kind == OpeningKind::pressure) pressure_area_ += area;
    }
  }

  void before_step() override {
    develop_inlets();
    std::vector<OpeningFlow> flows = level_.openings();
    follow(flows);
    for (std::size_t i = 0; i < flows.size(); ++i) flows[i].excess_density -= outlets_.pressure_on(i);
    outlets_.follow(flows, level_.time());
    // No faster than the guard's mean, and slower still while the guard resists, or it would undo its damping
    // of sound.
    for (std::size_t i = 0; i < flows.size(); ++i) {
      const bool resists = openings_[i].speed > openings_[i].safe_speed;
      trim_.follow(i, flows[i], level_.time(), std::min(uptake_, 0.5) / (resists ? 4 : 1));
    }
    steer();
  }

  [[nodiscard]] double pressure_level() const override { return outlets_.level_at(level_.time()); }

  /// Each opening's developed speeds, and then each one's mean speed.
  void save(Memories& memories) const override {
    std::vector<double>& numbers = memories["back flow"];
    for (const Watched& opening : openings_)
      numbers.insert(numbers.end(), opening.developed.speeds.begin(), opening.developed.speeds.end());
    for (const Watched& opening : openings_) numbers.push_back(opening.speed);
    memories["pressure trim"] = trim_.trims();
    if (has_lumped_outlets(flow_)) memories["lumped outlets"] = outlets_.memory();
  }

  /// With the mean speeds alone the profiles start as steady ones, and with neither at rest.
  void restore(const Memories& memories) override {
    constexpr int kContours = DevelopedFlow::kContours;
    const auto memory = memories.of("back flow");
    for (std::size_t i = 0; i < openings_.size(); ++i) {
      Watched& opening = openings_[i];
      opening.speed = memory.size() < openings_.size() ? 0 : memory.last(openings_.size())[i];
      if (memory.size() == (1 + kContours) * openings_.size()) {
        std::ranges::copy(memory.subspan(i * kContours, kContours), opening.developed.speeds.begin());
      } else {
        opening.developed.set_steady(opening.area * opening.speed);
      }
    }
    trim_.restore(memories.of("pressure trim"));
    outlets_.restore(memories.of("lumped outlets"));
    steer();
  }

 private:
  struct Watched {
    bool holds_pressure;
    Vec3 normal;
    double area;
    double safe_speed;
    DevelopedFlow developed;
    double speed = 0;  ///< The mean at the latest sample.
  };

  /// To the middle of the period that begins, for which their profiles will be held.
  void develop_inlets() {
    constexpr double kSubstep = static_cast<double>(kBackflowPeriod) / kSubsteps;
    const double end = static_cast<double>(level_.time()) + kBackflowPeriod / 2.0;
    for (std::size_t i = 0; i < openings_.size(); ++i) {
      const Opening& inlet = flow_.openings[i];
      if (inlet.profile != Profile::womersley) continue;
      for (int left = kSubsteps - 1; left >= 0; --left) {
        const double time = std::max(end - left * kSubstep, 0.0);
        const double rate =
            (inlet.is_ramped ? physics::ramp(time, flow_.ramp_steps) : 1) * inlet.flow_rate({}, time);
        time > 0 ? openings_[i].developed.advance(kSubstep * flow_.viscosity, rate)
                 : openings_[i].developed.set_steady(rate);
      }
    }
  }

  void follow(std::span<const OpeningFlow> flows) {
    // A change in what the other openings impose is no sound, so the means take it at once.
    double imposed_gain = 0;
    for (std::size_t i = 0; i < openings_.size(); ++i) {
      Watched& opening = openings_[i];
      if (opening.holds_pressure) continue;
      imposed_gain += flows[i].flow_rate - opening.area * opening.speed;
      opening.speed = flows[i].flow_rate / opening.area;
    }
    for (std::size_t i = 0; i < openings_.size(); ++i) {
      Watched& opening = openings_[i];
      if (!opening.holds_pressure) continue;
      const double sampled = flows[i].flow_rate / (opening.area * (1 + flows[i].excess_density));
      opening.speed -= imposed_gain / pressure_area_;
      opening.speed += uptake_ * (sampled - opening.speed);
      opening.developed.advance(kBackflowPeriod * flow_.viscosity, opening.area * opening.speed);
    }
  }

  void steer() {
    for (int i = 0; const Watched& opening : openings_) {
      if (flow_.openings[i].profile == Profile::womersley)
        level_.forcing().set_departures(i, opening.developed.departures());
      // Twice the mean is the top speed in a pipe.
      const double resistance = 2 * std::max(opening.speed - opening.safe_speed, 0.0);
      const auto sensors = level_.forcing().backflow_sensors(i);
      for (int axis = 0; axis < 3; ++axis) sensors[0].of_velocity[axis] = resistance * opening.normal[axis];
      for (int k = 0; k < DevelopedFlow::kContours; ++k)
        sensors[1 + k].start = -resistance * opening.developed.speeds[k];
      level_.forcing().set_trim(i, trim_.trims()[i] + outlets_.pressure_on(i));
      ++i;
    }
  }

  Level& level_;
  const Flow& flow_;
  PressureTrim trim_;
  LumpedOutlets outlets_;
  double uptake_ = 1;         ///< The share of a new sample in a pressure opening's mean speed.
  double pressure_area_ = 0;  ///< Of all pressure openings.
  std::vector<Watched> openings_;
};

}  // namespace

std::optional<StageSpec> backflow_stage(const Flow& flow) {
  const auto is_steered = [](const Opening& opening) {
    return opening.kind == OpeningKind::pressure || opening.profile == Profile::womersley;
  };
  if (std::ranges::none_of(flow.openings, is_steered)) return std::nullopt;
  return StageSpec{.name = "back flow",
                   .period = kBackflowPeriod,
                   .reads = {{kStateField}},
                   .is_implied = true,
                   .make = make_stage<BackflowGuard>};
}

}  // namespace eddyline
