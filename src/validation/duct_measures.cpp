#include <fmt/format.h>

#include "validation/measures.hpp"

// Flows in ducts: their pulses, and their friction at any angle to the grid. For that a body force must drive
// them, and the case's reference length be the hydraulic diameter.

namespace eddyline::validation {
namespace {

/// Means over the settled part of the run.
struct DuctFlow {
  explicit DuctFlow(const Ended& ended) : bulk(ended.history["mean_velocity_x"]) {
    const Plan& plan = ended.plan();
    const Vec3 force = plan.units.acceleration() * plan.flow.acceleration;
    const double porosity = ended.summary.porosity.value_or(1);
    for (double& value : bulk.values) value *= norm(force) / force[0] / porosity;
    const Signal late = settled(bulk, ended);
    // The walls take what the force gives and the fluid does not keep, so a slow drift biases nothing.
    const double gain = (late.values.back() - late.values.front()) / (late.times.back() - late.times.front());
    const double diameter = plan.reference.length;
    darcy = 2 * diameter * (norm(force) - gain) / (late.mean() * late.mean());
    reynolds = late.mean() * diameter / (plan.flow.viscosity * plan.units.viscosity());
  }

  [[nodiscard]] Comparison against(double measured, double reference, double its_reynolds) const {
    return {{measured, reference, fmt::format("Re {:.0f}", its_reynolds)},
            Chart{"Bulk velocity", {"time (s)"}, {"m/s"}, {{"Eddyline", bulk.times, bulk.values}}}};
  }

  Signal bulk;
  double darcy;  ///< The friction factor.
  double reynolds;
};

/// Colebrook's equation, by fixed-point iteration.
double colebrook(double reynolds, double relative_roughness) {
  double over_root = 7;
  for (int i = 0; i < 30; ++i)
    over_root = -2 * std::log10(relative_roughness / 3.7 + 2.51 * over_root / reynolds);
  return 1 / (over_root * over_root);
}

}  // namespace

Comparison compare_waveform(const Check& check, std::span<const Ended> sweep) {
  const Signal signal = settled(sweep.front().history[check.column], sweep.front());
  std::vector<double> exact;
  double peak = 0;
  double farthest = 0;
  for (std::size_t i = 0; i < signal.times.size(); ++i) {
    peak = std::max(peak, std::abs(exact.emplace_back(check.exact.at(0)({}, signal.times[i]))));
    farthest = std::max(farthest, std::abs(signal.values[i] - exact.back()));
  }
  return {
      {farthest / peak, 0, "of the peak"},
      Chart{check.quantity,
            {"time (s)"},
            {check.column},
            {{"Eddyline", signal.times, signal.values}, {"exact", signal.times, exact, Mark::dashes, true}}}};
}

double dean_friction(double reynolds) { return 0.073 * std::pow(reynolds, -0.25); }

Comparison compare_pipe_friction(const Check& /*check*/, std::span<const Ended> sweep) {
  const Plan& plan = sweep.front().plan();
  const DuctFlow pipe(sweep.front());
  const double roughness = plan.bodies.at(0).roughness * plan.units.length / plan.reference.length;
  return pipe.against(pipe.darcy, colebrook(pipe.reynolds, roughness), pipe.reynolds);
}

/// A channel's hydraulic diameter is twice its height.
Comparison compare_slot_friction(const Check& /*check*/, std::span<const Ended> sweep) {
  const DuctFlow slot(sweep.front());
  return slot.against(slot.darcy / 4, dean_friction(slot.reynolds / 2), slot.reynolds / 2);
}

}  // namespace eddyline::validation
