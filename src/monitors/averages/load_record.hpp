#pragma once

#include <complex>
#include <vector>

#include "case/plan.hpp"
#include "monitors/averages/mean_record.hpp"
#include "monitors/readings.hpp"

namespace eddyline {

/// All that is remembered of the bodies' loads since run.average_from, in lattice units.
struct LoadRecord {
  /// The latest samples of the force across the drag: along the lift, and at right angles to both.
  using SideForces = std::vector<std::complex<double>>;

  /// Takes the loads at any step. Those at multiples of Schedule::sample_every are the samples.
  void add(const Plan& plan, Index step, const Readings& readings);

  MeanRecord<Load> means;               ///< A signal for each body.
  std::vector<SideForces> side_forces;  ///< Likewise.
  MeanRecord<MotionLoad> of_motion{};   ///< Likewise, if any body moves.
};

}  // namespace eddyline
