#pragma once

#include <span>
#include <vector>

#include "flow/flow.hpp"
#include "state/quantities.hpp"

// What the section "Lumped outlets" of docs/method.md says, solved as one linear system.

namespace eddyline::reference {

class Circuits {
 public:
  explicit Circuits(const Flow& flow);

  /// Call it before every 32nd step.
  void update(Index step, std::span<const OpeningFlow> flows, std::span<const double> areas);

  [[nodiscard]] double pressure_on(std::size_t opening) const { return states_[opening].q; }
  [[nodiscard]] double level_at(Index step) const;

  [[nodiscard]] std::vector<double> memory() const;
  void restore(std::span<const double> memory);

 private:
  struct Circuit {
    double q = 0;
    double c = 0;
    double y = 0;
    double f = 0;
  };

  const Flow& flow_;
  std::vector<std::size_t> lumped_;  ///< Openings.
  bool floats_ = true;
  double start_ = 0;             ///< The level at step 0.
  std::vector<Circuit> states_;  ///< Of every opening.
  double level_ = 0;
  double rise_ = 0;
};

}  // namespace eddyline::reference
