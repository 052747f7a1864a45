#include "perf/roofline/model.hpp"

#include <limits>

#include "perf/roofline/operations.hpp"
#include "perf/trial.hpp"

namespace eddyline::perf {
namespace {

// The shares that kernels reach, fitted to the speeds that docs/roofline.md lists.
constexpr double kCopyShareOfRated = 0.87;
constexpr double kMomentsShareOfCopy = 0.85;
constexpr double kPopulationsShareOfCopy = 0.97;
// Of the rate at which multiply-adds issue. The rest is loads, stores, shuffles, addresses and stalls, which
// a processor can in part issue beside them.
constexpr double kGpuShareOfIssue = 0.53;
constexpr double kCpuShareOfIssue = 0.65;
constexpr double kShareOfFp64Units = 0.9;  ///< On a GPU, which issues all else beside them.

constexpr double kWholeAxis = std::numeric_limits<double>::infinity();

bool stores_moments(const Scheme& scheme) { return !scheme.stores_populations(); }

/// The cells that a block or a thread of the moment engine takes, along x, rows and planes.
using TileSize = std::array<double, 3>;

TileSize tile_of(std::string_view backend, const Scheme& scheme, const Sweep& sweep) {
  const bool is_fp64 = scheme.precision == Precision::fp64;
  const auto rows = [&](int usual) { return 1.0 * (sweep.tile_rows > 0 ? sweep.tile_rows : usual); };
  const auto planes = [&](int usual) { return 1.0 * (sweep.tile_planes > 0 ? sweep.tile_planes : usual); };
  if (scheme.lattice == Lattice::d2q9) {
    if (backend == "cpu") return {kWholeAxis, kWholeAxis, planes(512)};
    return {backend == "cuda" && is_fp64 ? 1.0 : 2.0, kWholeAxis, 32};
  }
  if (backend == "cpu") return {kWholeAxis, rows(32), planes(128)};
  if (backend == "opencl") return {32, rows(14), 64};
  if (sweep.steps > 1) return {kDoubleSweepWidth, rows(kDoubleSweepRows), 128};
  if (scheme.order() == 3 && scheme.precision != Precision::fixed16)
    return {is_fp64 ? 32.0 : 64.0, rows(11), 32};
  return is_fp64 ? TileSize{32, rows(14), 128} : TileSize{64, rows(15), 128};
}

double widened(double length, int margin) { return 1 + 2 * margin / length; }

/// Each step of a sweep covers a margin one cell narrower than the step before. Tiles read the widest once:
/// on a GPU those side by side run together and share it through the cache, so that only the planes count.
void add_moment_work(std::string_view backend, const UpdateOperations& update, Placement& kernel) {
  const TileSize tile = tile_of(backend, kernel.scheme, kernel.sweep);
  const int steps = kernel.sweep.steps;
  const auto add = [&](const Operations& part, int margin) {
    const double times =
        widened(tile[0], margin) * widened(tile[1], margin) * widened(tile[2], margin) / steps;
    kernel.flops += times * part.flops;
    kernel.instructions += times * part.instructions;
  };
  for (int margin = 0; margin < steps; ++margin) {
    add(update.collision, margin + 1);
    add(update.streaming, margin);
  }
  const double reads = widened(tile[2], steps) * (backend == "cpu" ? widened(tile[1], steps) : 1);
  kernel.bytes = bytes_per_update(kernel.scheme) * (reads + 1) / 2 / steps;
}

/// No cell is computed twice. A tile leans by a row at each step, and so meets one more row at each.
void add_population_work(const UpdateOperations& update, Placement& kernel) {
  const int steps = kernel.sweep.steps;
  const int rows = kernel.sweep.tile_rows;
  const bool leans = rows > 0 && kernel.scheme.lattice != Lattice::d2q9;
  kernel.flops = update.collision.flops;
  kernel.instructions = update.collision.instructions;
  kernel.bytes = bytes_per_update(kernel.scheme) * (1 + (leans ? (steps - 1.0) / rows : 0)) / steps;
}

/// The smallest level that holds the state, if the machine lists one.
const Machine::Level* level_for(const Machine& machine, const Scheme& scheme, std::optional<double> cells) {
  const double bytes =
      cells.value_or(kWholeAxis) * bytes_per_update(scheme) / (stores_moments(scheme) ? 1 : 2);
  const auto found = std::ranges::find_if(
      machine.levels, [&](const auto& level) { return level.bytes == 0 || level.bytes >= bytes; });
  return found == machine.levels.end() ? nullptr : &*found;
}

double sustained_gbs(const Machine& machine, const Machine::Level* level, const Scheme& scheme) {
  if (level != nullptr) return stores_moments(scheme) ? level->copy_gbs : level->in_place_gbs;
  const double measured = machine.measured.bandwidth_gbs;
  return measured > 0 ? measured : kCopyShareOfRated * machine.data_sheet.bandwidth_gbs;
}

/// Billions of the physics' instructions a second, counting each lane. A peak counts each as two operations.
double sustained_instructions(const Machine& machine, Precision precision) {
  const auto slots = [&](Precision of) {
    const double measured = machine.measured.gflops(of);
    return (measured > 0 ? measured : machine.data_sheet.gflops(of)) / 2;
  };
  if (machine.backend == "cpu") return kCpuShareOfIssue * slots(precision);
  return std::min(kGpuShareOfIssue * slots(Precision::fp32), kShareOfFp64Units * slots(precision));
}

}  // namespace

double roof_gbs(const Machine& machine) {
  const Machine::Level* memory = level_for(machine, {}, {});
  return std::max({machine.data_sheet.bandwidth_gbs, machine.measured.bandwidth_gbs,
                   memory != nullptr ? memory->best_gbs() : 0});
}

double roof_gflops(const Machine& machine, Precision precision) {
  return std::max(machine.data_sheet.gflops(precision), machine.measured.gflops(precision));
}

Placement place(const Machine& machine, const Scheme& scheme, const Sweep& sweep,
                std::optional<double> cells) {
  Placement kernel{.scheme = scheme, .sweep = sweep, .bound{}};
  const UpdateOperations update = count_update(scheme);
  stores_moments(scheme) ? add_moment_work(machine.backend, update, kernel)
                         : add_population_work(update, kernel);

  const Machine::Level* level = level_for(machine, scheme, cells);
  const bool is_cached = level != nullptr && level->bytes > 0;
  kernel.memory_roof_mlups = 1e3 * (is_cached ? level->best_gbs() : roof_gbs(machine)) / kernel.bytes;
  kernel.compute_roof_mlups = 1e3 * roof_gflops(machine, scheme.precision) / kernel.flops;

  const double share = stores_moments(scheme) ? kMomentsShareOfCopy : kPopulationsShareOfCopy;
  const double by_traffic = 1e3 * share * sustained_gbs(machine, level, scheme) / kernel.bytes;
  const double by_instructions =
      1e3 * sustained_instructions(machine, scheme.precision) / kernel.instructions;
  kernel.predicted_mlups = std::min(by_traffic, by_instructions);
  kernel.bound = by_instructions < by_traffic ? "instructions" : is_cached ? level->name : "memory";
  return kernel;
}

Sweep usual_sweep(const Machine& machine, const Scheme& scheme) {
  const bool is_flat = scheme.lattice == Lattice::d2q9;
  if (machine.backend == "cpu")
    return !stores_moments(scheme) ? Sweep{8, 8} : is_flat ? Sweep{4} : Sweep{3, 16, 64};
  const bool has_kernel = machine.backend == "cuda" && scheme.collision == Collision::cumulant && !is_flat &&
                          scheme.precision != Precision::fp64;
  const double room = std::max(machine.data_sheet.shared_bytes, machine.measured.shared_bytes);
  const double rows = (room - kDoubleSweepBytesBesides) / kDoubleSweepBytesARow;
  if (!has_kernel || rows < 1) return {1};
  const Sweep twice{2, rows < kDoubleSweepRows ? static_cast<int>(rows) : 0};
  const bool is_faster =
      place(machine, scheme, twice).predicted_mlups > place(machine, scheme, {1}).predicted_mlups;
  return is_faster ? twice : Sweep{1};
}

}  // namespace eddyline::perf
