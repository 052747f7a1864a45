#pragma once

#include "flow/flow.hpp"

// The moment engine's sweeps without a turbulence model, as the runtime's queries take them.

namespace eddyline::cuda {

const void* sweep_2d_kernel(const Scheme& scheme);
const void* sweep_3d_kernel(const Scheme& scheme);
const void* double_sweep_kernel(Precision precision);

}  // namespace eddyline::cuda
