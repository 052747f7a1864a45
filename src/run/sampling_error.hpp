#pragma once

#include <fmt/format.h>

#include <cmath>

#include "case/plan.hpp"
#include "eddyline/summary.hpp"

namespace eddyline {

/// What run.sampling_error bounds: the mean error of a run's main figure, as a share of that. It is a
/// rotor's power, the permeability, the pressure drop or the total drag, whichever the run has first. Nothing
/// if it is not known.
inline std::optional<double> sampling_error_of(const Plan& plan, const Summary& summary) {
  const auto share = [](std::optional<double> error, double mean) {
    return error ? std::optional(*error == 0 ? 0 : *error / std::abs(mean)) : std::nullopt;
  };
  for (std::size_t i = 0; const BodyResult& body : summary.bodies) {
    const Body& planned = plan.bodies[i++];
    if (is_rotor(planned) && !planned.motion->is_free())
      return body.mean_error ? share(body.mean_error->power, body.mean->power) : std::nullopt;
  }
  if (summary.permeability) return share(summary.mean_error.permeability, *summary.permeability);
  if (summary.pressure_drop) return share(summary.mean_error.pressure_drop, *summary.pressure_drop);
  if (!summary.total || !summary.total->mean_error) return std::nullopt;
  return share(summary.total->mean_error->cd, summary.total->mean->cd);
}

inline void warn_of_sampling_error(const Plan& plan, Summary& summary) {
  const auto& bound = plan.schedule.sampling_error;
  const auto error = sampling_error_of(plan, summary);
  if (!bound || summary.status != Status::finished || error.value_or(HUGE_VAL) <= *bound) return;
  summary.warnings.push_back(
      error
          ? fmt::format("the run reached its end with a sampling error of {:.2g}, above run.sampling_error. "
                        "Raise run.time, and go on with --resume.",
                        *error)
          : "run.sampling_error could not end the run, which has no mean drag, pressure drop or permeability "
            "with "
            "a known error. Average for longer, or remove it.");
}

}  // namespace eddyline
