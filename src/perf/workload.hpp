#pragma once

#include <limits>
#include <string>
#include <string_view>

#include "eddyline/error.hpp"
#include "solver/solver.hpp"

namespace eddyline::perf {

/// A benchmark's flow came out wrong, so its speed means nothing.
class CheckFailed : public Error {
 public:
  using Error::Error;
};

/// A flow to be timed, which can tell whether it was computed rightly.
class Workload {
 public:
  struct Facts {
    Index cells = 0;
    Index fluid_cells = 0;
    Index memory_bytes = 0;
    /// A timed run is a multiple of this, so that it holds whole sweeps of several steps, or whole periods of
    /// the monitors.
    Index least_steps = 8;
    Index most_steps = std::numeric_limits<int>::max();
    /// On several levels, `cells` counts each cell as often as a step updates it, and this counts it once.
    Index held_cells = cells;
  };

  virtual ~Workload() = default;

  [[nodiscard]] virtual Facts facts() const = 0;

  /// Takes the first steps. Throws CheckFailed.
  virtual void start() = 0;

  /// Does whatever must come before a run of that many steps, and is not to be timed.
  virtual void prepare(Index /*steps*/) {}

  virtual void advance(Index steps) = 0;

  /// Checks the last state, and says what was found. Throws CheckFailed.
  virtual std::string finish() = 0;
};

/// Says how far `found` is from `expected`. Throws CheckFailed if that is more than `tolerance`, as a share
/// of `scale`, or not a number.
std::string require_near(std::string_view what, double found, double expected, double scale,
                         double tolerance);

/// Throws CheckFailed if the flow is at rest, not finite, supersonic or beyond its number format.
void require_sound(const Totals& totals);

}  // namespace eddyline::perf
