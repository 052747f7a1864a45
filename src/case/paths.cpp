#include <fmt/format.h>

#include <numbers>

#include "case/motion.hpp"
#include "case/stages.hpp"
#include "case/text.hpp"
#include "motion/room.hpp"

// Where moving bodies will go, and how fast.

namespace eddyline::casefile {
namespace {

/// A prime, which falls in with no period that a formula may have.
constexpr Index kSurveyedTimes = 4099;
constexpr Index kMostCheckedSteps = 200'003;
/// In radians. If it turns further between two samples, a body may take any angle there.
constexpr double kSmallTurn = 0.05;

struct PathPoint {
  double time = 0;
  Vec3 displacement;
  Cuboid box;
  double speed = 0;  ///< Of the fastest point, since the sample before.
};

/// Calls visit(a PathPoint) at the start and at so many later times. What is free stays put.
template <class Visit>
void follow_path(const Body& body, double duration, Index times, const Visit& visit) {
  const BodyMotion& motion = *body.motion;
  const Envelope envelope(body);
  const double interval = duration / static_cast<double>(std::max<Index>(times, 1));
  Pose pose = first_pose(motion);
  visit(PathPoint{0, pose.displacement, envelope.at(pose)});
  for (Index i = 0; i < times && duration > 0; ++i) {
    const double time = static_cast<double>(i) * interval;
    const auto travel = [&](int number) {
      const Freedom& freedom = motion.freedoms[number];
      return freedom.is_free ? 0 : freedom.travel(time, time + interval);
    };
    const Vec3 shift(travel(0), travel(1), travel(2));
    const double turn = travel(BodyMotion::kTurn);
    pose = pose_of(motion, pose.displacement + shift, pose.angle + turn);
    visit(PathPoint{time + interval, pose.displacement,
                    std::abs(turn) > kSmallTurn ? envelope.turning_at(pose.displacement) : envelope.at(pose),
                    (norm(shift) + envelope.arm() * std::abs(turn)) / interval});
  }
}

/// In cells. A mesh's section counts as the same all along its z.
double volume_of(const Body& body, const Grid& grid) {
  const Cuboid box = bounds(body.shape);
  const Vec3 sides = box.max - box.min;
  if (const auto* mesh = std::get_if<std::shared_ptr<const Mesh>>(&body.shape))
    return std::max(std::abs(signed_volume(**mesh)) / (grid.dimensions == 2 ? sides[2] : 1), 1.0);
  if (const auto* ball = std::get_if<Sphere>(&body.shape))
    return 4 * std::numbers::pi / 3 * std::pow(ball->radius, 3);
  const auto rod = as_cylinder(body.shape);
  if (!rod) return sides[0] * sides[1] * (grid.dimensions == 2 ? 1 : sides[2]);
  const auto across_domain = static_cast<double>(grid.cells[dominant_axis(rod->direction)]);
  return std::numbers::pi * rod->radius * rod->radius *
         (std::isinf(rod->length) ? across_domain : rod->length);
}

/// In cells and seconds.
class MotionSurveyor {
 public:
  MotionSurveyor(const Value& table, const Body& body, const Plan& plan)
      : table_(table), body_(body), motion_(*body.motion), plan_(plan), arm_(Envelope(body).arm()) {}

  MotionSurvey run(const Fluid& fluid, double duration) {
    const Cuboid box = intersection(bounds(body_.shape), domain_box(plan_.flow.grid));
    survey_.size = std::max(std::ranges::max(box.max - box.min), 1.0);
    follow_formulas(duration);
    if (motion_.is_free()) estimate_free_motion(fluid);
    survey_.top_speed *= plan_.units.length;
    survey_.size *= plan_.units.length;
    return survey_;
  }

 private:
  /// The speed that a freedom gives the fastest point.
  [[nodiscard]] double speed_of(int number, double time, double moment) const {
    const double speed = motion_.freedoms[number].travel(time, time + moment) / moment;
    if (std::abs(speed) <= kLargestNumber) return number == BodyMotion::kTurn ? arm_ * speed : speed;
    table_.fail(
        fmt::format("a formula is not finite at t = {:g}; look for a division by zero, or a root, power or "
                    "logarithm of a "
                    "negative number, and guard it with max(0, ...)",
                    time));
  }

  void follow_formulas(double duration) {
    const double moment = duration > 0 ? 1e-7 * duration : 1e-9;
    const auto speed_at = [&](double time) {
      return norm({speed_of(0, time, moment), speed_of(1, time, moment), speed_of(2, time, moment)}) +
             std::abs(speed_of(BodyMotion::kTurn, time, moment));
    };
    for (Index i = 0; i < kSurveyedTimes; ++i)
      survey_.top_speed =
          std::max(survey_.top_speed, speed_at(duration * static_cast<double>(i) / kSurveyedTimes));
    // Samples miss a formula's peak by a little that depends on the run's length.
    const auto varies = [](const Freedom& way) {
      return way.position.depends_on_time() || way.rate.depends_on_time();
    };
    if (survey_.top_speed > 0 && std::ranges::any_of(motion_.freedoms, varies))
      survey_.top_speed = to_three_digits(survey_.top_speed * plan_.units.length) / plan_.units.length;
    for (int number = 0; const Freedom& freedom : motion_.freedoms) {
      const Signal speed{[&, own = number++](double time) { return speed_of(own, time, moment); },
                         varies(freedom)};
      survey_.jumps = survey_.jumps || (!freedom.is_free && std::abs(speed.at(0)) > 0.01 * survey_.top_speed);
      if (!speed.varies || duration == 0) continue;
      // The slopes of a Waveform need a smoother signal than so short a difference gives.
      const Signal smooth{[&, own = number - 1](double time) { return speed_of(own, time, 1e3 * moment); },
                          true};
      const Waveform wave = sample(smooth, 0, duration * (1 - 1e-3));
      if (wave.swing() > 1e-3 * survey_.top_speed)
        survey_.frequency = std::max(survey_.frequency, wave.frequency(0.02 * survey_.top_speed));
    }
  }

  /// The speed at which the drag of a ball or a rod of that volume bears a weight, with Cd = (sqrt(a / Re) +
  /// b)^2.
  [[nodiscard]] double terminal_speed(double weight, double volume, double viscosity) const {
    const bool is_flat = motion_.dimensions == 2;
    const double diameter =
        is_flat ? std::sqrt(4 * volume / std::numbers::pi) : std::cbrt(6 * volume / std::numbers::pi);
    const double area = is_flat ? diameter : std::numbers::pi / 4 * diameter * diameter;
    const double viscous = std::sqrt((is_flat ? 8 : 24) * viscosity / diameter);
    const double inertial = is_flat ? 0.9 : 0.54;
    const double root = std::sqrt(viscous * viscous + 4 * inertial * std::sqrt(2 * weight / area)) - viscous;
    return std::pow(root / (2 * inertial), 2);
  }

  void estimate_free_motion(const Fluid& fluid) {
    const double cell = plan_.units.length;
    const double volume = volume_of(body_, plan_.flow.grid);
    const double mass = motion_.mass.value_or(motion_.density * volume);
    const double inertia = mass + volume / 2;
    const Vec3 gravity = (fluid.gravity + plan_.units.hydrostatic_acceleration) / cell;
    Vec3 pull;
    double fall = longest_side(plan_.flow.grid);
    for (int axis = 0; axis < 3; ++axis) pull[axis] = motion_.freedoms[axis].is_free ? gravity[axis] : 0;
    if (norm(pull) == 0 && motion_.freedoms[BodyMotion::kTurn].is_free) {  // A pendulum.
      const Cuboid box = Envelope(body_).at({});
      const Vec3 arm = (box.min + box.max) / 2 - motion_.pivot;
      pull = motion_.axis ? cross(gravity, *motion_.axis) : gravity;
      fall = 4 * norm(motion_.axis ? cross(arm, *motion_.axis) : arm);
    }
    const double weight = std::abs(mass - volume) * norm(pull);
    double speed = std::min(terminal_speed(weight, volume, fluid.viscosity / (cell * cell)),
                            std::sqrt(2 * weight / inertia * fall));
    survey_.falling_speed = speed * cell;
    survey_.density_ratio = mass / volume;
    for (int number = 0; const Freedom& freedom : motion_.freedoms) {
      const bool turns = number++ == BodyMotion::kTurn;
      if (!freedom.is_free) continue;
      const double frequency =
          std::sqrt(freedom.stiffness /
                    (turns ? motion_.moment_of_inertia.value_or(inertia * arm_ * arm_ / 3) : inertia));
      survey_.frequency = std::max(survey_.frequency, frequency);
      speed = std::max(speed, frequency * std::abs(freedom.position({}, 0)) * (turns ? arm_ : 1));
    }
    if (speed > 0) survey_.top_speed = to_three_digits(std::hypot(survey_.top_speed, speed) * cell) / cell;
  }

  const Value& table_;
  const Body& body_;
  const BodyMotion& motion_;
  const Plan& plan_;
  double arm_;
  MotionSurvey survey_;
};

[[noreturn]] void refuse_exit(const Value& table, const Body& body, const Room& room, const Room::Exit& exit,
                              double time) {
  const std::string when = time > 0 ? fmt::format("at t = {:.4g} s", time) : "at its start";
  if (exit.face) {
    table.fail(
        fmt::format("the body leaves the domain through {} {}; {}enlarge the domain, or check the units",
                    kFaceNames[*exit.face], when, time > 0 ? "shorten the run, " : ""));
  }
  table.fail(
      fmt::format("the body comes within {} cells of a border between levels {}, and must stay on one; lay a "
                  "level round its whole path, with "
                  "[[refine]] body = {}, distance = 0 and level = {}",
                  kRoomAtInterface, when, in_quotes(body.name), std::max(room.level(), 1)));
}

}  // namespace

std::vector<MotionSurvey> survey_motions(const Value& document, const Fluid& fluid, double duration,
                                         const Plan& plan) {
  std::vector<MotionSurvey> all(plan.bodies.size());
  for (std::size_t i = 0; const Value& table : document.sections("body")) {
    if (plan.bodies[i].motion)
      all[i] = MotionSurveyor(*table.find("motion"), plan.bodies[i], plan).run(fluid, duration);
    ++i;
  }
  return all;
}

Cuboid swept_box(const Body& body, double duration) {
  const Freedom& turn = body.motion->freedoms[BodyMotion::kTurn];
  // A body that turns at a rate gets room for whole turns, so that a longer run has the same grid.
  const bool goes_round = turn.is_free || turn.rate.constant() != 0;
  const Envelope envelope(body);
  Cuboid swept = Cuboid::nothing();
  follow_path(body, duration, kSurveyedTimes, [&](const PathPoint& point) {
    const Cuboid box = goes_round ? envelope.turning_at(point.displacement) : point.box;
    swept.include(box.min);
    swept.include(box.max);
  });
  return swept;
}

void check_paths(const Value& document, const Plan& plan) {
  const auto tables = document.sections("body");
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const Body& body = plan.bodies[i];
    if (!body.motion) continue;
    const Value& table = *tables[i].find("motion");
    const Room room(body, plan.flow, plan.nests(), false);
    const Index steps = plan.schedule.steps;
    follow_path(body, static_cast<double>(steps), std::min(steps, kMostCheckedSteps),
                [&](const PathPoint& point) {
                  const double time = point.time * plan.units.time;
                  if (!(point.speed <= kFastestSurface)) {
                    table.fail(
                        fmt::format("the surface moves {:.2g} cells in a step at t = {:.4g} s, and the most "
                                    "is {}; remove any jump from its "
                                    "formulas, or shorten the time step with run.lattice_velocity",
                                    point.speed, time, kFastestSurface));
                  }
                  if (const Room::Exit exit = room.nearest_exit(point.box); !(exit.clearance >= 0))
                    refuse_exit(table, body, room, exit, time);
                });
  }
}

}  // namespace eddyline::casefile
