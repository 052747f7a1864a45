#include "perf/machine_costs.hpp"

#include <omp.h>

#include <numeric>

#include "backends/memory.hpp"
#include "geometry/nests.hpp"
#include "perf/roofline/local.hpp"
#include "results/overview.hpp"

namespace eddyline::perf {
namespace {

/// What the host spends on each cell before and after a run: on one thread, and shared among all.
constexpr double kSerialSecondsACell = 0.5e-6;
constexpr double kSharedSecondsACell = 3e-6;

/// The rest is for the bodies' tables, and for the twin.
constexpr double kMostShareOfMemory = 0.75;

}  // namespace

MachineCosts machine_costs(std::span<const Flow> flows) {
  const Backend& backend = choose_backend("auto", flows.back());
  const auto [needed, available] = flow_budget(backend, flows);
  if (needed > kMostShareOfMemory * available) return {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  const auto step_seconds = [](const Backend& chosen, const Flow& flow) {
    return estimate_step(chosen, flow).seconds;
  };
  const std::vector<double> seconds = seconds_of_levels(backend, flows, step_seconds);
  return {std::accumulate(seconds.begin(), seconds.end(), 0.0),
          step_seconds(backend, flows.back()) / flows.back().grid.volume(),
          kSerialSecondsACell + kSharedSecondsACell / omp_get_max_threads()};
}

}  // namespace eddyline::perf
