#pragma once

#include <span>
#include <vector>

#include "flow/flow.hpp"
#include "state/quantities.hpp"

namespace eddyline {

/// Sets the pressures of Windkessels, resistances and flow splits (method.md, "Lumped outlets"). With F the
/// flow that one of them takes,
///
///     level + q = back pressure + y + proximal F,    compliance dy/dt = F - y / distal.
///
/// Only q is imposed on the lattice. The level that all share may be a hundred times as large, and would
/// compress the fluid.
class LumpedOutlets {
 public:
  /// Of the whole grid, with each opening's area. follow() is called every `period` steps.
  LumpedOutlets(const Flow& flow, std::span<const double> areas, Index period);

  /// Takes what was measured before step `time`.
  void follow(std::span<const OpeningFlow> flows, Index time);

  /// Zero for an opening of any other kind.
  [[nodiscard]] double pressure_on(std::size_t opening) const;
  /// It goes on in a straight line from the last two calls of follow().
  [[nodiscard]] double level_at(Index time) const;

  [[nodiscard]] std::vector<double> memory() const;
  /// With a list of any other length it starts afresh.
  void restore(std::span<const double> memory);

 private:
  struct Outlet {
    std::size_t opening;
    LumpedOutlet model;
    double impedance;  ///< Of sound in a duct of its area.

    double imposed = 0;  ///< q
    double slow = 0;     ///< Its slow part. The rest lets sound out.
    double charge = 0;   ///< y
    double flow = 0;     ///< F
  };

  const Flow& flow_;
  double period_;
  std::vector<Outlet> outlets_;
  bool is_floating_;  ///< No other opening or face holds a pressure.
  double first_level_ = 0;
  double level_ = 0;
  double rise_ = 0;  ///< Of the level, in a step.
};

}  // namespace eddyline
