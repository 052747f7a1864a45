#include "backends/cuda/cuda.hpp"

#include <fmt/format.h>

#include "backends/common/format.hpp"
#include "backends/common/population_scheme.hpp"
#include "backends/common/stored_state.hpp"
#include "backends/common/tiles.hpp"
#include "backends/cuda/copy_rate.hpp"
#include "backends/cuda/launch_shape.hpp"
#include "backends/cuda/moment_solver.hpp"
#include "backends/cuda/population_solver.hpp"
#include "backends/cuda/runtime.hpp"

namespace eddyline {
namespace {

class CudaBackend final : public Backend {
 public:
  [[nodiscard]] std::string_view name() const override { return "cuda"; }

  [[nodiscard]] Device device() const override {
    static const Device card = find_card();
    Device now = card;
    if (!now.present()) return now;
    std::size_t available = 0;
    std::size_t total = 0;
    if (const cudaError_t status = cudaMemGetInfo(&available, &total); status != cudaSuccess)
      return missing(status);
    now.total_bytes = static_cast<Index>(total);
    now.free_bytes = static_cast<Index>(available);
    return now;
  }

  [[nodiscard]] double memory_needed(const Flow& flow) const override {
    if (uses_populations(flow)) return cuda::population_solver_bytes(flow);
    return cuda::moment_solver_bytes(flow, is_compact(flow));
  }

  /// The time of the memory's traffic, and a few microseconds a step to launch.
  [[nodiscard]] double estimated_mlups(const Flow& flow) const override {
    const double cells = flow.grid.volume();
    const double bytes =
        2.0 * stored_numbers(flow) * std::max(2.5, 1.0 * stored_bytes(flow.scheme.precision));
    return cells / (8e-6 + cells * bytes / cuda::sweep_bytes_a_second()) / 1e6;
  }

  [[nodiscard]] int steps_a_sweep(const Flow& flow) const override {
    return !uses_populations(flow) && cuda::may_sweep_twice(flow) ? 2 : 1;
  }

  [[nodiscard]] bool must_stage_halo(const Team& team) const override { return !team.takes_device_memory(); }

  [[nodiscard]] double measure_copy_gbs() const override { return cuda::measure_copy_gbs(); }

  [[nodiscard]] std::unique_ptr<Solver> make_solver(const Flow& flow,
                                                    const Geometry& geometry) const override {
    if (uses_populations(flow)) return cuda::make_population_solver(flow, geometry);
    return cuda::make_moment_solver(flow, geometry, is_compact(flow));
  }

 private:
  static Device missing(cudaError_t status) {
    cudaGetLastError();
    if (status == cudaErrorInsufficientDriver) {
      return {"", fmt::format("no NVIDIA driver for CUDA {} or later is installed", CUDART_VERSION / 1000)};
    }
    return {"", fmt::format("{}; see what nvidia-smi says", cudaGetErrorString(status))};
  }

  static Device find_card() {
    cudaDeviceProp card{};
    int cards = 0;
    cudaError_t status = cudaGetDeviceCount(&cards);
    const int number = card_number() % std::max(cards, 1);
    if (status == cudaSuccess) status = cudaGetDeviceProperties(&card, number);
    if (status == cudaSuccess && number != 0) status = cudaSetDevice(number);
    if (status != cudaSuccess) return missing(status);
    if (10 * card.major + card.minor < 75) {
      return {"", fmt::format("{} has compute capability {}.{}, and 7.5 is needed", card.name, card.major,
                              card.minor)};
    }
    return {.name = card.name,
            .detail =
                fmt::format("{} multiprocessors, sm_{}{}", card.multiProcessorCount, card.major, card.minor),
            .pci_bus_id =
                fmt::format("{:08x}:{:02x}:{:02x}.0", card.pciDomainID, card.pciBusID, card.pciDeviceID)};
  }

  [[nodiscard]] bool is_compact(const Flow& flow) const {
    return wants_compact(flow.scheme.memory, cuda::moment_solver_bytes(flow, false), device().free_bytes);
  }
};

}  // namespace

const Backend& cuda_backend() {
  static const CudaBackend backend;
  return backend;
}

}  // namespace eddyline
