#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "eddyline/simulation.hpp"
#include "grid/grid.hpp"
#include "io/background.hpp"

namespace eddyline {

/// Sets up a simulation and steps it on another thread, until the caller has time to go on with it. It writes
/// no file, and calls nothing of the caller's but `make`. A simulation's results do not depend on where it is
/// interrupted, so neither do they on how far it gets.
class HeadStart {
 public:
  /// `most_steps` says how far the new simulation may go on its own.
  HeadStart(std::function<Simulation()> make, std::function<Index(const Simulation&)> most_steps) {
    thread_.start([this, make_it = std::move(make), steps_of = std::move(most_steps)] {
      simulation_ = make_it();
      simulation_->step(steps_of(*simulation_), [this](const Progress& /*progress*/) { return !is_wanted_; });
    });
  }
  HeadStart(const HeadStart&) = delete;
  HeadStart& operator=(const HeadStart&) = delete;
  ~HeadStart() { is_wanted_ = true; }

  /// Gives the simulation, which may be `interrupted`, or throws what it threw. Call it once.
  Simulation take() {
    is_wanted_ = true;
    thread_.wait();
    return std::move(*simulation_);
  }

 private:
  std::atomic<bool> is_wanted_ = false;
  std::optional<Simulation> simulation_;
  Background thread_;  ///< Last, so that its job ends first.
};

}  // namespace eddyline
