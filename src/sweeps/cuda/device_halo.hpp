#pragma once

#include "device/cuda/device.hpp"
#include "solver/halo.hpp"
#include "state/layout.hpp"
#include "sweeps/cuda/halo_copy.hpp"

namespace eddyline::cuda {

/// A subdomain's halo on its way between GPUs. It has a stream of its own, which goes ahead of the device's,
/// so that what is launched on the device between pack() and deliver() runs during the exchange.
class DeviceHalo {
 public:
  using Copy = std::function<void(const HaloCopy&, cudaStream_t)>;

  DeviceHalo(const Flow& flow, const Layout& layout, Index cell_bytes, CudaDevice& device);

  /// Gives its stream, which waits for what the device has been given so far.
  cudaStream_t fork();
  /// Makes the device wait for what its stream has been given so far.
  void join();

  /// Copies out the send layer.
  void pack(const Copy& copy);
  /// Waits for the other ranks, copies in the ghosts, and joins.
  void deliver(const Copy& copy);

  /// All of that, with nothing between.
  void exchange(const Copy& copy);

 private:
  void pass_on_device();
  void pass_through_host();
  void post(const ExchangePattern& round, const std::shared_ptr<void>& buffer);
  void make_wait(cudaStream_t later, cudaStream_t earlier);

  Halo halo_;
  Communicator& comm_;
  CudaDevice& device_;
  Index cell_bytes_;
  Index sent_bytes_ = cell_bytes_ * ExchangePattern::items(halo_.pattern.out);
  Index received_bytes_ = cell_bytes_ * ExchangePattern::items(halo_.pattern.in);
  std::vector<ExchangePattern> rounds_;
  Message own_out_;  ///< Copied on the device, and not posted.
  Message own_in_;
  HaloCopy send_layer_{};
  HaloCopy ghosts_{};
  std::shared_ptr<void> on_device_;  ///< What is sent, and then what is received.
  std::shared_ptr<void>
      on_host_;  ///< The same in pinned memory, if the communicator cannot reach the device's.
  Owner<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
  Owner<cudaStream_t> inward_stream_{nullptr,
                                     cudaStreamDestroy};  ///< From the host, as PCIe goes both ways at once.
  Owner<cudaEvent_t> event_{nullptr, cudaEventDestroy};
  std::vector<Owner<cudaEvent_t>> staged_;  ///< For each round: its outgoing pieces have reached the host.
};

}  // namespace eddyline::cuda
