#include "perf/machine_costs.hpp"

#include <omp.h>

#include <map>
#include <numeric>

#include "backends/memory.hpp"
#include "backends/sparse_choice.hpp"
#include "geometry/nests.hpp"
#include "perf/roofline/local.hpp"
#include "perf/scenes.hpp"
#include "perf/timing.hpp"
#include "results/overview.hpp"

namespace eddyline::perf {
namespace {

/// What the host spends on each cell before and after a run: on one thread, and shared among all.
constexpr double kSerialSecondsACell = 1.1e-6;
constexpr double kSharedSecondsACell = 4e-6;

/// On a sparse grid, with the walls that come with it.
constexpr double kCellsOfFilesAFluidCell = 4;

/// The rest is for the bodies' tables, and for the twin.
constexpr double kMostShareOfMemory = 0.75;

/// Small grids, readings and mean fields add so much to the time of the sweeps.
constexpr double kOverhead = 1.25;

/// How much longer a sweep takes here than the roofline's model says, by a short trial.
double lag_behind_model(const Backend& backend, const Flow& like) {
  static std::map<const Backend*, double> known;
  if (known.contains(&backend)) return known[&backend];
  const bool is_cpu = backend.name() == "cpu";
  Flow box;
  box.scheme = like.scheme;
  box.scheme.memory = Memory::automatic;
  box.tuning.steps_a_sweep = 1;  // As with the wall model.
  box.grid.dimensions = like.grid.dimensions;
  for (int axis = 0; axis < box.grid.dimensions; ++axis)
    box.grid.cells[axis] = box.grid.dimensions == 2 ? (is_cpu ? 512 : 2048) : (is_cpu ? 96 : 192);
  const double seconds = box.grid.volume() / (1e6 * measure(*make_box(backend, box), 0.3, nullptr).mlups);
  return known[&backend] = seconds / estimate_step(backend, box).seconds;
}

}  // namespace

MachineCosts machine_costs(std::span<const Flow> planned) {
  const Backend& backend = choose_backend("auto", planned.back());
  std::vector<Flow> flows(planned.begin(), planned.end());
  flows[0].fluid_share = 1;
  flows[0] = as_likely_stored(backend, flows[0], planned[0].fluid_share);
  const auto [needed, available] = flow_budget(backend, flows);
  if (needed > kMostShareOfMemory * available) return {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  const auto step_seconds = [](const Backend& chosen, const Flow& flow) {
    return kOverhead * lag_behind_model(chosen, flow) * estimate_step(chosen, flow).seconds;
  };
  const std::vector<double> seconds = seconds_of_levels(backend, flows, step_seconds);
  return {std::accumulate(seconds.begin(), seconds.end(), 0.0),
          step_seconds(backend, flows.back()) / flows.back().grid.volume(),
          (kSerialSecondsACell + kSharedSecondsACell / omp_get_max_threads()) *
              std::min(1.0, kCellsOfFilesAFluidCell * flows[0].fluid_share)};
}

}  // namespace eddyline::perf
