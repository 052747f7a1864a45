#pragma once

#include <optional>

#include "eddyline/simulation.hpp"
#include "motion/room.hpp"
#include "setup/setup.hpp"

// Reads and steers the bodies that move, on whichever grid each is. All ranks must make the same calls.

namespace eddyline {

/// For each body, in the coarsest lattice. One that does not move has none.
using BodyStates = std::vector<std::optional<BodyState>>;
BodyStates body_states(const Setup& setup, Solver& solver);

std::vector<std::optional<BodyMovement>> si_movements(const Plan& plan, const BodyStates& states);

/// Throws InputError if there is no such body, or if it cannot move like that.
void steer(const Setup& setup, Solver& solver, std::string_view name, const MotionRates& rates);
bool was_steered(const Setup& setup, Solver& solver);

/// Watches for a body to leave its grid or the domain, where the case could not foresee that: it is free, or
/// has been steered.
class PathWatch {
 public:
  explicit PathWatch(const Setup& setup);

  void inspect(Solver& solver, Index step);

  /// No body can leave in fewer steps from the last inspection.
  [[nodiscard]] Index safe_steps() const { return safe_steps_; }
  /// Set once a body has left.
  [[nodiscard]] const std::optional<std::string>& warning() const { return warning_; }

 private:
  struct Watched {
    std::size_t body;
    Envelope envelope;
    Room room;
  };

  const Setup& setup_;
  std::vector<Watched> watched_;
  Index safe_steps_ = 1;
  std::optional<std::string> warning_;
};

}  // namespace eddyline
