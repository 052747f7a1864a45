#include <fmt/format.h>

#include <chrono>
#include <optional>

#include "backends/cpu.hpp"
#include "backends/cuda.hpp"
#include "backends/level_backend.hpp"
#include "backends/opencl.hpp"
#include "backends/speed_estimate.hpp"
#include "device/opencl/compiler.hpp"
#include "device/opencl/device.hpp"
#include "device/opencl/typical_rates.hpp"
#include "eddyline/error.hpp"
#include "parallel/host_memory.hpp"
#include "sweeps/sweeps.hpp"

namespace eddyline {
namespace opencl {
namespace {

// Zeros would cost less power than a flow's numbers do.
constexpr const char* kCopySource = R"(
kernel void fill(global uint4* words) {
  words[get_global_id(0)] = (uint)get_global_id(0) * (uint4)(0x9E3779B1u, 0x85EBCA6Bu, 0xC2B2AE35u, 0x27D4EB2Fu);
}
kernel void copy(global const uint4* restrict from, global uint4* restrict to) {
  to[get_global_id(0)] = from[get_global_id(0)];
})";

/// The chosen device, or else why there is none.
struct Choice {
  std::optional<Hardware> hardware;
  std::string detail;
  int alike = 0;  ///< The devices of its model, itself included.
};

Choice make_choice() {
  try {
    const std::vector<Hardware> all = find_hardware();
    const Hardware chosen = choose_hardware(all);
    std::string detail = fmt::format("{} compute units, {}, {}", chosen.compute_units,
                                     chosen.limits.fp64 ? "FP64" : "no FP64", chosen.driver);
    if (all.size() > 1) detail += fmt::format("; {} chooses among {}", kDeviceVariable, list_hardware(all));
    return {chosen, detail, static_cast<int>(best_hardware(all).size())};
  } catch (const MachineError& error) {
    return {std::nullopt, error.what()};
  }
}

const Choice& choice() {
  static const Choice made = make_choice();
  return made;
}

class OpenClBackend final : public LevelBackend {
 public:
  explicit OpenClBackend(const Limits& limits)
      : LevelBackend({make_moment_sweep, make_population_sweep, moment_sweep_bytes, population_sweep_bytes}),
        limits_(limits) {}

  [[nodiscard]] std::string_view name() const override { return "opencl"; }

  /// OpenCL does not tell how much of a device's memory is in use.
  [[nodiscard]] DeviceInfo device() const override {
    const auto& [found, detail, alike] = choice();
    if (!found) return {"", detail};
    const Index total = found->memory_bytes;
    return {found->name,
            detail,
            total,
            found->shares_host_memory ? std::min(total, host_memory().available_bytes) : total,
            found->pci_bus_id,
            found->uuid};
  }

  [[nodiscard]] int device_count() const override { return choice().alike; }

  [[nodiscard]] std::vector<std::string> features() const override { return features_with({"wall model"}); }

  /// A back end that was written for the same hardware is always faster.
  [[nodiscard]] double estimated_mlups(const Flow& flow) const override {
    if (!choice().hardware) return 0;
    const Hardware found = hardware();
    if (flow.scheme.precision == Precision::fp64 && !found.limits.fp64) return 0;
    if (found.is_processor) return cpu_backend().estimated_mlups(flow) / 8;
    if (found.is_nvidia && cuda_backend().device().present())
      return 0.7 * cuda_backend().estimated_mlups(flow);
    // On an H100 its sweeps move three fifths of the data sheet's rate.
    const TypicalRates rated = typical_rates(found);
    return estimated_gpu_mlups(flow, {.bytes_a_second = 0.6 * rated.bytes_a_second,
                                      .fp64_instructions_a_second = 0.8 * rated.fp64_instructions_a_second,
                                      .launch_seconds = 30e-6,
                                      .least_bytes_a_number = 3});
  }

  [[nodiscard]] bool must_stage_halo(const Communicator& /*comm*/) const override { return true; }

  [[nodiscard]] double measure_copy_gbs() const override {
    constexpr int kRuns = 5;
    const Hardware found = hardware();
    const int copies =
        found.is_processor ? 1 : 16;  // Enough to hide the time that it takes to start and to wait.
    cl_program program = program_for(found, "copy", "-cl-std=CL1.2", [] { return kCopySource; });
    const Kernel fill(program, "fill", found);
    const Kernel copy(program, "copy", found);
    const Index items = std::min({fill.most_items(), copy.most_items(), Index{256}});
    const Index groups =
        std::min({Index{1} << 30, device().free_bytes / 8, found.limits.allocation_bytes}) / (16 * items);
    const Index bytes = 16 * items * groups;

    OpenClDevice queue(found, sizeof(float));
    void* from = queue.allocate(bytes);
    void* to = queue.allocate(bytes);
    queue.launch(fill, groups, items, from);
    std::chrono::duration<double> least = std::chrono::hours(1);
    // Whether the kernel or the driver copies faster depends on the device, so they take turns.
    for (int run = 0; run < 2 * kRuns; ++run) {
      queue.wait();
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < copies; ++i)
        run % 2 == 0 ? queue.launch(copy, groups, items, from, to) : queue.copy(from, to, bytes);
      queue.wait();
      least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    return 2e-9 * copies * static_cast<double>(bytes) / least.count();
  }

  [[nodiscard]] std::unique_ptr<Device> make_device(const Flow& flow) const override {
    const Hardware found = hardware();
    if (flow.scheme.precision == Precision::fp64 && !found.limits.fp64)
      throw MachineError(
          fmt::format("{} has no FP64; use the precision fp32, or the cpu back end", found.name));
    return std::make_unique<OpenClDevice>(found, real_bytes(flow.scheme.precision));
  }

 private:
  [[nodiscard]] Hardware hardware() const {
    if (!choice().hardware) throw MachineError("the opencl back end cannot run: " + choice().detail);
    Hardware found = *choice().hardware;
    const Limits own = found.limits;
    found.limits = {std::min(own.allocation_bytes, limits_.allocation_bytes),
                    std::min(own.local_bytes, limits_.local_bytes),
                    std::min(own.group_items, limits_.group_items), own.fp64 && limits_.fp64};
    return found;
  }

  Limits limits_;
};

}  // namespace

std::unique_ptr<Backend> make_limited_backend(const Limits& limits) {
  return std::make_unique<OpenClBackend>(limits);
}

}  // namespace opencl

}  // namespace eddyline
