#include "device/cuda/device.hpp"

#include <fmt/format.h>

#include "device/cuda/limits.hpp"
#include "eddyline/error.hpp"

namespace eddyline::cuda {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // So that it is not reported again.
  throw MachineError(fmt::format("the GPU failed: {}", cudaGetErrorString(status)));
}

int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  int card = 0;
  check(cudaGetDevice(&card));
  check(cudaDeviceGetAttribute(&value, attribute, card));
  return value;
}

double sweep_bytes_a_second() {
  const double transfers = 2e3 * device_attribute(cudaDevAttrMemoryClockRate);
  return 0.82 * transfers * device_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
}

CardLimits card_limits() {
  const int capability = 10 * device_attribute(cudaDevAttrComputeCapabilityMajor) +
                         device_attribute(cudaDevAttrComputeCapabilityMinor);
  return {.processors = device_attribute(cudaDevAttrMultiProcessorCount),
          .fp32_lanes = capability <= 80 ? 64 : 128,
          .shared_bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
          .hertz = 1e3 * device_attribute(cudaDevAttrClockRate),
          .bytes_a_second = sweep_bytes_a_second()};
}

Owner<cudaEvent_t> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return {event, cudaEventDestroy};
}

CudaDevice::CudaDevice() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_.reset(stream);
}

std::shared_ptr<void> CudaDevice::allocate_shared(Index bytes) {
  if (bytes == 0) return nullptr;
  void* array = nullptr;
  const cudaError_t status = cudaMalloc(&array, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total));
    throw MachineError(
        fmt::format("{} MB more of GPU memory are needed, and {} MB are available; use larger cells",
                    bytes / 1000000, available / 1000000));
  }
  check(status);
  arrays_.emplace_back(array, cudaFree);
  clear(array, bytes);
  return arrays_.back();
}

void CudaDevice::copy_in(const void* from, const Rows& bytes, void* to) {
  check(bytes.count == 1 ? cudaMemcpyAsync(to, from, bytes.width, cudaMemcpyHostToDevice, stream())
                         : cudaMemcpy2DAsync(to, bytes.stride, from, bytes.width, bytes.width, bytes.count,
                                             cudaMemcpyHostToDevice, stream()));
}

void CudaDevice::copy_out(const void* from, const Rows& bytes, void* to) {
  check(bytes.count == 1 ? cudaMemcpyAsync(to, from, bytes.width, cudaMemcpyDeviceToHost, stream())
                         : cudaMemcpy2DAsync(to, bytes.width, from, bytes.stride, bytes.width, bytes.count,
                                             cudaMemcpyDeviceToHost, stream()));
  wait();
}

void CudaDevice::wait() {
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream()));
}

void CudaDevice::follow(Device& other) {
  check(cudaEventRecord(mark_.get(), static_cast<CudaDevice&>(other).stream()));
  check(cudaStreamWaitEvent(stream(), mark_.get()));
}

bool CudaDevice::replay(Index key, const std::function<void()>& launch) {
  constexpr std::size_t kMostGraphs = 64;
  if (graphs_.size() == kMostGraphs && !graphs_.contains(key)) graphs_.clear();
  const auto [entry, is_new] = graphs_.try_emplace(key, nullptr, cudaGraphExecDestroy);
  if (is_new) {
    launch();
    return false;
  }
  const bool is_recorded = entry->second != nullptr;
  if (!is_recorded) {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal));
    launch();
    check(cudaStreamEndCapture(stream(), &graph));
    const Owner<cudaGraph_t> owner(graph, cudaGraphDestroy);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph));
    entry->second.reset(executable);
  }
  check(cudaGraphLaunch(entry->second.get(), stream()));
  return is_recorded;
}

}  // namespace eddyline::cuda
