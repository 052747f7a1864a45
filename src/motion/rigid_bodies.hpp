#pragma once

#include "motion/contacts.hpp"

namespace eddyline {

/// The name of their stage, and of their states among a solver's memories.
inline constexpr std::string_view kMovingBodies = "moving bodies";

/// Takes the bodies that move on one grid through time (method.md, "Moving bodies"). It runs on the host, and
/// gives the same bits on all ranks. A pose belongs to the start of a step, and a twist to its middle.
class RigidBodies {
 public:
  /// Both must outlive it. The flow is that of the whole grid.
  RigidBodies(const Flow& flow, const MovingBodies& bodies);

  [[nodiscard]] std::size_t size() const { return states_.size(); }
  [[nodiscard]] const MovingBody& body(std::size_t i) const { return bodies_.all[i]; }
  [[nodiscard]] bool has_free_body() const { return contacts_.has_value(); }

  [[nodiscard]] const Pose& pose(std::size_t i) const { return states_[i].pose; }
  [[nodiscard]] Pose next_pose(std::size_t i) const;
  /// With the mean of the last step's twist and the next one's.
  [[nodiscard]] BodyState state(std::size_t i) const;
  /// What the fluid meets in the next step, which the ramp may make slower than the body.
  [[nodiscard]] Twist wall_twist(std::size_t i) const;

  /// Takes a step in which the fluid gave each body so much momentum. Only free bodies heed that.
  void step(std::span<const Wrench> loads);

  /// From the next step on, these replace the body's formulas. Where it is free, it only starts with them.
  void set_velocity(std::size_t i, const Vec3& velocity);
  void set_rate(std::size_t i, double rate);
  /// Whether either has been called, in this run or before its checkpoint.
  [[nodiscard]] bool was_steered() const;

  [[nodiscard]] std::vector<double> memory() const;
  /// Throws InputError, and changes nothing, if the memory is not that of so many bodies.
  void restore(Index time, std::span<const double> memory);

 private:
  /// All of doubles, as a checkpoint holds it.
  struct State {
    Pose pose;
    Twist twist;
    Twist earlier_twist;
    Twist free_change;  ///< What the last step added to the twist along its freedoms, contacts apart.
    double holds_velocity = 0;
    double holds_rate = 0;
  };

  class Mobility;

  [[nodiscard]] static State first_state(const BodyMotion& motion);
  [[nodiscard]] Twist prescribed(std::size_t i) const;
  Mobility accelerate(std::size_t i, const Wrench& load);
  void stop_at_contacts(std::span<const Mobility> mobilities);

  const Flow& flow_;
  const MovingBodies& bodies_;
  std::optional<ContactFinder> contacts_;  ///< Only if some body is free, as nothing stops the others.
  Index time_ = 0;
  std::vector<State> states_;
};

}  // namespace eddyline
