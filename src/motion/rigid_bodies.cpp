#include "motion/rigid_bodies.hpp"

#include <fmt/format.h>

#include <cstring>

#include "eddyline/error.hpp"
#include "numerics/dense_solve.hpp"
#include "physics/ramp.hpp"

namespace eddyline {
namespace {

constexpr int kTurn = BodyMotion::kTurn;
constexpr int kContactSweeps = 20;
/// The share of an overlap that a step takes back.
constexpr double kPushOut = 0.05;

/// One direction in which the loads move a body.
struct Mode {
  Twist unit;
  int freedom;
};

std::vector<Mode> free_modes(const BodyMotion& motion) {
  std::vector<Mode> modes;
  for (int axis = 0; axis < 3; ++axis) {
    Vec3 unit;
    unit[axis] = 1;
    if (motion.freedoms[axis].is_free) modes.push_back({{unit, {}}, axis});
    if (motion.tumbles()) modes.push_back({{{}, unit}, kTurn});
  }
  if (motion.axis && motion.freedoms[kTurn].is_free) modes.push_back({{{}, *motion.axis}, kTurn});
  return modes;
}

double along(const Twist& unit, const Twist& twist) {
  return dot(unit.velocity, twist.velocity) + dot(unit.angular_velocity, twist.angular_velocity);
}

Wrench unit_push(const Vec3& arm, const Vec3& normal) { return {normal, cross(arm, normal)}; }

}  // namespace

/// How a body's twist changes for an impulse: the inverse of its inertia along its modes.
class RigidBodies::Mobility {
 public:
  Mobility() = default;

  /// `matrix` has the impulse along each mode for a unit change along each.
  Mobility(std::vector<Mode> modes, std::vector<std::vector<double>> matrix) : modes_(std::move(modes)) {
    for (const std::vector<double>& column : inverse_columns(std::move(matrix))) {
      Twist& response = responses_.emplace_back();
      for (std::size_t k = 0; const double part : column) response = response + part * modes_[k++].unit;
    }
  }

  [[nodiscard]] Twist operator()(const Wrench& impulse) const {
    Twist change;
    for (std::size_t k = 0; k < modes_.size(); ++k)
      change = change + impulse.power(modes_[k].unit) * responses_[k];
    return change;
  }

 private:
  std::vector<Mode> modes_;
  std::vector<Twist> responses_;
};

RigidBodies::RigidBodies(const Flow& flow, const MovingBodies& bodies) : flow_(flow), bodies_(bodies) {
  for (const MovingBody& moving : bodies.all) states_.push_back(first_state(moving.motion()));
  if (bodies.has_free_body()) contacts_.emplace(flow, bodies);
}

RigidBodies::State RigidBodies::first_state(const BodyMotion& motion) {
  const auto rate = [&](int freedom) { return motion.freedoms[freedom].travel(0, 1); };
  const Twist twist{{rate(0), rate(1), rate(2)}, rate(kTurn) * motion.axis.value_or(Vec3())};
  return {first_pose(motion), twist, twist, {}};
}

Pose RigidBodies::next_pose(std::size_t i) const {
  const BodyMotion& motion = body(i).motion();
  const Pose& pose = states_[i].pose;
  const auto& [velocity, turn] = states_[i].twist;
  if (motion.axis) return pose_of(motion, pose.displacement + velocity, pose.angle + dot(turn, *motion.axis));
  const Quaternion orientation = pose.orientation.then(Quaternion::of_turn(turn));
  return {pose.displacement + velocity, orientation, orientation.angle()};
}

BodyState RigidBodies::state(std::size_t i) const {
  return {states_[i].pose, 0.5 * (states_[i].earlier_twist + states_[i].twist)};
}

Twist RigidBodies::wall_twist(std::size_t i) const {
  const BodyMotion& motion = body(i).motion();
  const double ramp =
      motion.is_ramped ? physics::ramp(static_cast<double>(time_) + 0.5, flow_.ramp_steps) : 1;
  Twist twist = states_[i].twist;
  for (int axis = 0; axis < 3; ++axis) {
    if (!motion.freedoms[axis].is_free) twist.velocity[axis] *= ramp;
    if (!motion.freedoms[kTurn].is_free) twist.angular_velocity[axis] *= ramp;
  }
  return twist;
}

/// The twist of the next step, with what is free or held as it was.
Twist RigidBodies::prescribed(std::size_t i) const {
  const BodyMotion& motion = body(i).motion();
  const State& state = states_[i];
  const auto time = static_cast<double>(time_);
  Twist twist = state.twist;
  for (int axis = 0; axis < 3 && state.holds_velocity == 0; ++axis) {
    if (!motion.freedoms[axis].is_free) twist.velocity[axis] = motion.freedoms[axis].travel(time, time + 1);
  }
  if (!motion.freedoms[kTurn].is_free && state.holds_rate == 0)
    twist.angular_velocity = motion.freedoms[kTurn].travel(time, time + 1) * motion.axis.value_or(Vec3());
  return twist;
}

void RigidBodies::step(std::span<const Wrench> loads) {
  ++time_;
  std::vector<Mobility> mobilities(size());
  double travel = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    State& state = states_[i];
    state.pose = next_pose(i);
    state.earlier_twist = state.twist;
    travel = std::max(
        travel, norm(state.twist.velocity) + body(i).envelope.arm() * norm(state.twist.angular_velocity));
    state.twist = prescribed(i);
    if (body(i).motion().is_free()) mobilities[i] = accelerate(i, loads[i]);
  }
  if (!contacts_) return;
  contacts_->note_travel(travel);
  stop_at_contacts(mobilities);
}

/// Newton's and Euler's equations about the pivot. A light body would overshoot, as the links answer its
/// speed at once with a force of about its area. So that area is added to its inertia, and given back a step
/// later.
RigidBodies::Mobility RigidBodies::accelerate(std::size_t i, const Wrench& load) {
  const BodyMotion& motion = body(i).motion();
  State& state = states_[i];
  const Inertia volume = body(i).field.volume().turned(state.pose.orientation);
  const Inertia area = body(i).field.area().turned(state.pose.orientation);
  const double density = motion.mass ? *motion.mass / volume.mass : motion.density;

  const Vec3& turn = state.earlier_twist.angular_velocity;
  const Wrench centripetal{cross(turn, cross(turn, volume.first)),
                           cross(turn, volume.times({{}, turn}).torque)};
  const Twist imposed = state.twist + -1 * state.earlier_twist;
  Wrench impulse = load + volume.times({(density - 1) * motion.gravity + density * flow_.acceleration, {}}) +
                   -density * (centripetal + volume.times(imposed)) + area.times(state.free_change);

  const std::vector<Mode> modes = free_modes(motion);
  std::vector<std::vector<double>> matrix;
  for (const auto& [unit, number] : modes) {
    const Freedom& freedom = motion.freedoms[number];
    std::vector<double>& row = matrix.emplace_back();
    for (const Mode& other : modes)
      row.push_back((density * volume.times(unit) + area.times(unit)).power(other.unit));
    double& diagonal = row[matrix.size() - 1];
    diagonal += freedom.damping / 2;
    if (number == kTurn && motion.moment_of_inertia)
      diagonal += *motion.moment_of_inertia - density * volume.times(unit).power(unit);
    const double position = number == kTurn ? state.pose.angle : state.pose.displacement[number];
    const double pull = -freedom.stiffness * position - freedom.damping * along(unit, state.twist);
    impulse = impulse + pull * Wrench{unit.velocity, unit.angular_velocity};
  }
  Mobility mobility(modes, std::move(matrix));
  state.free_change = mobility(impulse);
  state.twist = state.twist + state.free_change;
  return mobility;
}

/// Impulses along the normals, with no friction and no bounce, by projected Gauss-Seidel sweeps.
void RigidBodies::stop_at_contacts(std::span<const Mobility> mobilities) {
  std::vector<Pose> poses(size());
  std::ranges::transform(states_, poses.begin(), &State::pose);
  const std::vector<Contact> contacts = contacts_->find(poses);
  std::vector<double> impulses(contacts.size());
  bool has_changed = true;
  for (int sweep = 0; sweep < kContactSweeps && std::exchange(has_changed, false); ++sweep) {
    for (std::size_t k = 0; k < contacts.size(); ++k) {
      const auto& [body, other, arm, other_arm, normal, gap] = contacts[k];
      const Wrench push = unit_push(arm, normal);
      const Wrench reaction = unit_push(other_arm, -1 * normal);
      const double parting =
          push.power(states_[body].twist) + (other ? reaction.power(states_[*other].twist) : 0);
      const double lacking = (gap < kRestingGap ? kPushOut : 1) * (kRestingGap - gap) - parting;
      if (lacking <= 0 && impulses[k] == 0) continue;
      const Twist own = mobilities[body](push);
      const Twist others = other ? mobilities[*other](reaction) : Twist{};
      const double give = push.power(own) + reaction.power(others);
      // A body that can hardly move along the normal would be flung aside.
      if (!(give > 0) || std::abs(push.power(own)) < 0.05 * norm(own.at(arm))) continue;
      const double change = std::max(lacking / give, -impulses[k]);
      impulses[k] += change;
      states_[body].twist = states_[body].twist + change * own;
      if (other) states_[*other].twist = states_[*other].twist + change * others;
      has_changed = has_changed || std::abs(change * give) > 1e-9;
    }
  }
}

void RigidBodies::set_velocity(std::size_t i, const Vec3& velocity) {
  states_[i].twist.velocity = states_[i].earlier_twist.velocity = velocity;
  states_[i].holds_velocity = 1;
}

void RigidBodies::set_rate(std::size_t i, double rate) {
  const Vec3 turn = rate * body(i).motion().axis.value_or(Vec3());
  states_[i].twist.angular_velocity = states_[i].earlier_twist.angular_velocity = turn;
  states_[i].holds_rate = 1;
}

bool RigidBodies::was_steered() const {
  return std::ranges::any_of(states_,
                             [](const State& state) { return state.holds_velocity + state.holds_rate > 0; });
}

std::vector<double> RigidBodies::memory() const {
  std::vector<double> numbers(size() * sizeof(State) / sizeof(double));
  std::memcpy(numbers.data(), states_.data(), size() * sizeof(State));
  return numbers;
}

void RigidBodies::restore(Index time, std::span<const double> memory) {
  if (memory.size_bytes() != size() * sizeof(State)) {
    throw InputError(
        fmt::format("the checkpoint has {} numbers for the moving bodies of a grid, and this case's need {}. "
                    "Resume with the case and the release that wrote it, or start afresh with --overwrite.",
                    memory.size(), size() * sizeof(State) / sizeof(double)));
  }
  time_ = time;
  std::memcpy(static_cast<void*>(states_.data()), memory.data(), memory.size_bytes());
  if (contacts_) contacts_->note_travel(norm(to_point(flow_.grid.cells)));
}

}  // namespace eddyline
