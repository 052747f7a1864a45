#pragma once

#include "device/device.hpp"
#include "solver/cell_loops.hpp"

namespace eddyline {

class BoundaryForcing;
struct Geometry;

/// Where a level is in time. Its steps come in batches, whose time coefficients go to the device together.
struct Clock {
  Index time = 0;  ///< The steps taken.
  Index batch_start = 0;
  /// Kernels that are replayed cannot have the time as an argument. It is kept up only for 16-bit storage.
  Index* batch_start_on_device = nullptr;

  Index coefficients_a_step = 0;
  std::vector<double> coefficients_on_host;  ///< The batch's, one step after another.
  void* coefficient_table = nullptr;         ///< The same on the device, in the scheme's reals.

  [[nodiscard]] Index steps_into_batch() const { return time - batch_start; }

  /// Those of the step that is so far ahead.
  template <class Real>
  [[nodiscard]] const Real* coefficients(Index ahead = 0) const {
    return static_cast<const Real*>(coefficient_table) + (steps_into_batch() + ahead) * coefficients_a_step;
  }
};

/// What a level shares with its sweep and its stages, which it outlives.
struct LevelContext {
  const Flow& flow;
  const Geometry& geometry;
  Device& device;
  BoundaryForcing& forcing;  ///< Tables of boundary links add time coefficients to it as they are made.
  const Clock& clock;
  void* sensors;   ///< The forcing's, on the device, in the scheme's reals.
  int* saturated;  ///< A flag on the device, for a 16-bit number that was held at the end of its range.
};

/// When a sweep can hide a halo exchange behind the cells that need none.
enum class Overlap : std::uint8_t {
  none,
  at_start,  ///< It fetches the ghosts that it needs itself.
  at_end     ///< It leaves the ghosts of its result valid.
};

/// The tuned streaming and collision of one engine on one device, with its boundary links. It owns the
/// state, which starts at rest.
class Sweep {
 public:
  virtual ~Sweep() = default;

  /// For the host.
  [[nodiscard]] virtual const Layout& layout() const = 0;
  virtual CellLoops& cells() = 0;

  /// Lets the walls slip from now on, if it can do that itself.
  virtual void use_slips(const SlipArrays& /*slips*/) {}

  /// It is fastest with a multiple of this many steps.
  [[nodiscard]] virtual int steps_at_once() const { return 1; }
  [[nodiscard]] virtual Overlap overlap() const = 0;

  /// Takes steps from the clock's time on, and may return before they are done. If it `exchanges`, it does so
  /// as overlap() says. The caller then moves the clock.
  virtual void advance(Index steps, bool exchanges) = 0;

  /// Exchanges the state's halo, with nothing to hide it.
  virtual void exchange_halo() = 0;

  /// For a device that replays: which of two places the state is in, and a note of steps taken that way.
  [[nodiscard]] virtual int phase() const { return 0; }
  virtual void note_replay(Index /*steps*/) {}
};

}  // namespace eddyline
