#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "backends/card_choice.hpp"
#include "backends/cuda.hpp"
#include "backends/level_backend.hpp"
#include "backends/speed_estimate.hpp"
#include "device/cuda/copy_rate.hpp"
#include "device/cuda/device.hpp"
#include "device/cuda/trial_kernel.hpp"
#include "sweeps/moments/cuda/launch_shape.hpp"
#include "sweeps/sweeps.hpp"

namespace eddyline {
namespace {

class CudaBackend final : public LevelBackend {
 public:
  CudaBackend()
      : LevelBackend({cuda::make_moment_sweep, cuda::make_population_sweep, cuda::moment_sweep_bytes,
                      cuda::population_sweep_bytes, cuda::make_sparse_moment_sweep,
                      cuda::make_sparse_population_sweep}) {}

  [[nodiscard]] std::string_view name() const override { return "cuda"; }

  [[nodiscard]] DeviceInfo device() const override {
    static const Found card = find_card();
    DeviceInfo now = card.device;
    if (!now.present()) return now;
    // CUDA keeps the choice for each thread.
    if (const cudaError_t status = cudaSetDevice(card.number); status != cudaSuccess) return missing(status);
    std::size_t available = 0;
    std::size_t total = 0;
    if (const cudaError_t status = cudaMemGetInfo(&available, &total); status != cudaSuccess)
      return missing(status);
    now.total_bytes = static_cast<Index>(total);
    now.free_bytes = static_cast<Index>(available);
    return now;
  }

  [[nodiscard]] int device_count() const override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess) count = 0;
    int usable = 0;
    for (int number = 0; number < count; ++number) {
      cudaDeviceProp card{};
      if (cudaGetDeviceProperties(&card, number) == cudaSuccess &&
          10 * card.major + card.minor >= kLeastCapability)
        ++usable;
    }
    cudaGetLastError();
    return usable;
  }

  [[nodiscard]] std::vector<std::string> features() const override {
    return features_with({"wall model", "moving bodies", "rheology", "sparse grids"});
  }

  [[nodiscard]] double estimated_mlups(const Flow& flow) const override {
    return estimated_gpu_mlups(flow, {.bytes_a_second = cuda::sweep_bytes_a_second(),
                                      .fp64_instructions_a_second = fp64_instructions_a_second(),
                                      .launch_seconds = 8e-6,
                                      .least_bytes_a_number = 2.5});
  }

  [[nodiscard]] double most_fluid_for_sparse(const Scheme& scheme) const override {
    return scheme.stores_populations() ? 0.5 : 0.25;
  }

  [[nodiscard]] int steps_a_sweep(const Flow& flow) const override {
    return flow.scheme.stores_populations() ? 1 : cuda::steps_a_sweep(flow, cuda::card_limits());
  }

  [[nodiscard]] bool must_stage_halo(const Communicator& comm) const override {
    return !comm.takes_device_memory();
  }

  [[nodiscard]] double measure_copy_gbs() const override { return cuda::measure_copy_gbs(); }

  [[nodiscard]] std::unique_ptr<Device> make_device(const Flow& /*flow*/) const override {
    return std::make_unique<cuda::CudaDevice>();
  }
  [[nodiscard]] bool has_queue_for_each_grid() const override { return true; }

 private:
  static DeviceInfo missing(cudaError_t status) {
    cudaGetLastError();
    if (status == cudaErrorInsufficientDriver) {
      return {"", fmt::format("no NVIDIA driver for CUDA {} or later is installed", CUDART_VERSION / 1000)};
    }
    return {"", fmt::format("{}; see what nvidia-smi says", cudaGetErrorString(status))};
  }

  struct Found {
    DeviceInfo device;
    int number = 0;
  };

  /// Other failures, such as a card that is taken, show when it is opened for use.
  static std::optional<std::string> try_kernels(const CudaCard& card, int number) {
    cudaError_t status = cudaSetDevice(number);
    if (status == cudaSuccess) status = cuda::load_trial_kernel();
    cudaGetLastError();
    constexpr std::array kNoCode{cudaErrorNoKernelImageForDevice, cudaErrorInvalidDeviceFunction,
                                 cudaErrorInvalidKernelImage,     cudaErrorInvalidPtx,
                                 cudaErrorUnsupportedPtxVersion,  cudaErrorJitCompilerNotFound,
                                 cudaErrorJitCompilationDisabled};
    if (std::ranges::count(kNoCode, status) == 0) return std::nullopt;
    int driver = 0;
    cudaDriverGetVersion(&driver);
    return fmt::format("{} (CUDA says: {})", explain_missing_code(card, driver, CUDART_VERSION),
                       cudaGetErrorString(status));
  }

  static Found find_card() {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess)
      return {missing(status)};
    std::vector<cudaDeviceProp> all(count);
    std::vector<CudaCard> cards;
    for (int number = 0; cudaDeviceProp & card : all) {
      if (const cudaError_t status = cudaGetDeviceProperties(&card, number++); status != cudaSuccess)
        return {missing(status)};
      cards.push_back({card.name, 10 * card.major + card.minor});
    }
    const auto [number, faults] =
        choose_card(cards, card_number(), [&](int tried) { return try_kernels(cards[tried], tried); });
    if (!number) return {faults.empty() ? missing(cudaErrorNoDevice) : DeviceInfo{"", faults}};
    const cudaDeviceProp& card = all[*number];
    return {{.name = card.name,
             .detail = fmt::format("{} multiprocessors, sm_{}{}{}", card.multiProcessorCount, card.major,
                                   card.minor, faults.empty() ? "" : "; passed over: " + faults),
             .pci_bus_id =
                 fmt::format("{:08x}:{:02x}:{:02x}.0", card.pciDomainID, card.pciBusID, card.pciDeviceID),
             .uuid = std::string(card.uuid.bytes, sizeof card.uuid.bytes)},
            *number};
  }

  /// Nine tenths of the peak, as in the roofline's model.
  static double fp64_instructions_a_second() {
    const cuda::CardLimits card = cuda::card_limits();
    const int ratio = std::max(cuda::device_attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio), 1);
    return 0.9 * card.fp32_lanes / ratio * card.processors * card.hertz;
  }
};

}  // namespace

const Backend& cuda_backend() {
  static const CudaBackend backend;
  return backend;
}

}  // namespace eddyline
