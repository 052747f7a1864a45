#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <memory>

#include "device/device.hpp"

namespace eddyline::cuda {

inline constexpr int kWarp = 32;

/// Throws MachineError unless the call succeeded.
void check(cudaError_t status);

int device_attribute(cudaDeviceAttr attribute);

/// What a sweep that is bound by memory can be expected to move: a little over four fifths of the rated
/// speed.
double sweep_bytes_a_second();

template <class Handle>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

/// One that orders streams, and keeps no time.
Owner<cudaEvent_t> make_event();

/// A stream, and the GPU's memory that is used on it.
class CudaDevice final : public Device {
 public:
  CudaDevice();

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// An array of zero bytes that may have to outlive the device. It is not counted.
  std::shared_ptr<void> allocate_shared(Index bytes);

  void clear(void* array, Index bytes) override { check(cudaMemsetAsync(array, 0, bytes, stream())); }
  void wait() override;
  void follow(Device& other) override;

  /// From a key's second call on, its work is a graph: on a small grid, launching kernels one by one takes
  /// longer than running them.
  bool replay(Index key, const std::function<void()>& launch) override;

 private:
  void* allocate_bytes(Index bytes) override { return allocate_shared(bytes).get(); }
  void copy_in(const void* from, const Rows& bytes, void* to) override;
  void copy_out(const void* from, const Rows& bytes, void* to) override;

  Owner<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
  Owner<cudaEvent_t> mark_ = make_event();  ///< In the stream that it follows.
  std::vector<std::shared_ptr<void>> arrays_;
  std::map<Index, Owner<cudaGraphExec_t>> graphs_;
};

}  // namespace eddyline::cuda
