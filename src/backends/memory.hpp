#pragma once

#include "backends/backend.hpp"
#include "parallel/budget.hpp"

// Whether a flow fits on a device.

namespace eddyline {

// All ranks must call each of these. Those that share a memory, or a limit on it, are counted together.

/// For `bytes` of the host's memory on this rank.
Budget host_budget(Communicator& comm, double bytes);

/// For `bytes` of a device's memory.
Budget device_budget(const DeviceInfo& device, Communicator& comm, double bytes);

/// For what the flow needs of the back end's device, with its halo.
Budget flow_budget(const Backend& backend, const Flow& flow);

/// Likewise for all the grids of a refined flow.
Budget flow_budget(const Backend& backend, std::span<const Flow> blocks);

/// Throws MachineError, with needed against available, if the flow does not fit. Call it before voxelizing.
void require_memory(const Backend& backend, const Flow& flow);
void require_memory(const Backend& backend, std::span<const Flow> blocks);

}  // namespace eddyline
