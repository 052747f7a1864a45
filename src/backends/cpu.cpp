#include "backends/cpu.hpp"

#include <fmt/format.h>
#include <omp.h>

#include "backends/level_backend.hpp"
#include "backends/speed_estimate.hpp"
#include "device/cpu/copy_rate.hpp"
#include "device/cpu/device.hpp"
#include "device/cpu/processor.hpp"
#include "parallel/host_memory.hpp"
#include "sweeps/moments/cpu/tiling.hpp"
#include "sweeps/sweeps.hpp"
#include "system/file_contents.hpp"

namespace eddyline {
namespace {

/// OpenMP counts each of a core's hardware threads as a processor, and most cores that have several have two.
int core_count() {
  static const bool has_two_each = contents_of("/sys/devices/system/cpu/smt/active").starts_with('1');
  return has_two_each ? (omp_get_num_procs() + 1) / 2 : omp_get_num_procs();
}

class CpuBackend final : public LevelBackend {
 public:
  CpuBackend()
      : LevelBackend({cpu::make_moment_sweep, cpu::make_population_sweep, cpu::moment_sweep_bytes,
                      cpu::population_sweep_bytes, cpu::make_sparse_moment_sweep,
                      cpu::make_sparse_population_sweep}) {}

  [[nodiscard]] std::string_view name() const override { return "cpu"; }

  [[nodiscard]] DeviceInfo device() const override {
    const HostMemory memory = host_memory();
    const int threads = omp_get_max_threads();
    return {cpu::processor_name(),
            fmt::format("{} thread{}, {}", threads, threads == 1 ? "" : "s", cpu::instruction_set().name),
            memory.total_bytes, memory.available_bytes};
  }

  [[nodiscard]] std::vector<std::string> features() const override {
    return features_with({"wall model", "moving bodies", "rheology", "sparse grids"});
  }

  [[nodiscard]] double estimated_mlups(const Flow& flow) const override {
    return estimated_cpu_mlups(flow, {.threads = omp_get_max_threads(),
                                      .cores = core_count(),
                                      .hardware_threads = omp_get_num_procs(),
                                      .vector_bytes = cpu::instruction_set().vector_bytes});
  }

  /// A dense sweep passes over most solid cells, and does not have to gather the others.
  [[nodiscard]] double most_fluid_for_sparse(const Scheme& scheme) const override {
    return scheme.stores_populations() ? 0.03 : 0.07;
  }

  [[nodiscard]] int steps_a_sweep(const Flow& flow) const override {
    return flow.scheme.stores_populations()
               ? cpu::population_steps_a_sweep(flow)
               : cpu::plan_sweep(flow, Layout(flow.grid, Segment::kCells), false).steps_a_sweep;
  }

  [[nodiscard]] double measure_copy_gbs() const override {
    return cpu::measure_copy_gbs(omp_get_max_threads());
  }

  [[nodiscard]] std::unique_ptr<Device> make_device(const Flow& /*flow*/) const override {
    return std::make_unique<cpu::CpuDevice>();
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace eddyline
