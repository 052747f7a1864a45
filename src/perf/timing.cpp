#include "perf/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

namespace eddyline::perf {
namespace {

constexpr int kLeastRuns = 3;
constexpr int kUsualRuns = 7;
/// A GPU updates its energy counter about ten times a second.
constexpr double kLeastMeteredSeconds = 1;

struct Cost {
  double seconds = 0;
  double joules = 0;
};

/// It lasts as long as the slowest rank's.
Cost run(Workload& workload, Communicator& comm, Index steps, EnergyMeter* meter = nullptr) {
  const auto joules = [&] { return meter != nullptr ? meter->joules() : 0; };
  workload.prepare(steps);
  comm.meet();
  const double first_joules = joules();
  const auto start = std::chrono::steady_clock::now();
  workload.advance(steps);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return {std::ranges::max(comm.gather(taken.count())), joules() - first_joules};
}

/// Runs ever longer, and gives the number of steps that takes about that many seconds.
Index warm_up(Workload& workload, Communicator& comm, const Workload::Facts& facts, double seconds) {
  const Index most = facts.most_steps / facts.least_steps;
  for (Index multiple = 1;;) {
    const double shortfall = seconds / run(workload, comm, multiple * facts.least_steps).seconds;
    if (shortfall < 1.5 || multiple >= most) return multiple * facts.least_steps;
    multiple = std::min<Index>(most, std::llround(static_cast<double>(multiple) * std::min(shortfall, 16.0)));
  }
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace

Timing measure(Workload& workload, double seconds, EnergyMeter* meter, Communicator& comm) {
  workload.start();
  const Workload::Facts facts = workload.facts();
  const auto cells = static_cast<double>(facts.cells);
  const Index steps = warm_up(workload, comm, facts, seconds / kUsualRuns);

  std::vector<double> rates;
  Cost total;
  while (rates.size() < kLeastRuns || total.seconds < seconds) {
    const Cost cost = run(workload, comm, steps, meter);
    rates.push_back(1e-6 * cells * static_cast<double>(steps) / cost.seconds);
    total = {total.seconds + cost.seconds, total.joules + cost.joules};
  }

  const bool metered = total.joules > 0 && total.seconds >= kLeastMeteredSeconds;
  return {.mlups = median(rates),
          .min_mlups = std::ranges::min(rates),
          .max_mlups = std::ranges::max(rates),
          .fluid_mlups = median(rates) * (static_cast<double>(facts.fluid_cells) / cells),
          .bytes_per_cell = static_cast<double>(facts.memory_bytes) / static_cast<double>(facts.held_cells),
          .runs = std::ssize(rates),
          .steps_a_run = steps,
          .watts = metered ? std::optional(total.joules / total.seconds) : std::nullopt,
          .check = workload.finish()};
}

}  // namespace eddyline::perf
