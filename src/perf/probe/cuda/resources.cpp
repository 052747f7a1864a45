#include "device/cuda/device.hpp"
#include "perf/probe/prober.hpp"
#include "perf/roofline/roofline.hpp"
#include "state/population_scheme.hpp"
#include "sweeps/moments/cuda/kernels.hpp"
#include "sweeps/moments/cuda/sweep_kernels.hpp"
#include "sweeps/populations/cuda/kernels.hpp"

namespace eddyline::perf {
namespace {

using cuda::device_attribute;
using cuda::DoubleSweep;

static_assert(kDoubleSweepWidth == DoubleSweep::kWidth &&
              kDoubleSweepRows == cuda::kWarpsABlock - DoubleSweep::kExtraWarps &&
              kDoubleSweepBytesARow == DoubleSweep::kShared.a_warp &&
              kDoubleSweepBytesBesides == DoubleSweep::kShared.bytes(DoubleSweep::kExtraWarps));

/// Without `threads`, a block has as many as the kernel's launch bounds say.
KernelResources resources_of(const std::string& name, const void* kernel, int threads = 0,
                             int shared_bytes = 0) {
  cudaFuncAttributes attributes{};
  cuda::check(cudaFuncGetAttributes(&attributes, kernel));
  return with_occupancy({name, threads > 0 ? threads : attributes.maxThreadsPerBlock, attributes.numRegs,
                         shared_bytes + static_cast<int>(attributes.sharedSizeBytes),
                         static_cast<int>(attributes.localSizeBytes)},
                        {device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
                         device_attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
                         device_attribute(cudaDevAttrMaxRegistersPerMultiprocessor),
                         device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
                         device_attribute(cudaDevAttrReservedSharedMemoryPerBlock)});
}

/// With the tallest tiles that the card has room for.
void add_moment_sweeps(Collision collision, std::vector<KernelResources>& all) {
  const int room = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  for (const Precision precision : {Precision::fixed16, Precision::fp32, Precision::fp64}) {
    const Scheme scheme{Lattice::d3q27, collision, precision};
    const auto add = [&](int steps, const void* kernel, int most_warps, const cuda::SharedBytes& shared) {
      const int warps = std::min(most_warps, shared.warps_within(room));
      all.push_back(
          resources_of(describe(scheme, {steps}), kernel, warps * cuda::kWarp, shared.bytes(warps)));
    };
    add(1, cuda::sweep_3d_kernel(scheme), cuda::most_rows(stored_bytes(precision), scheme.order()) + 1,
        cuda::sweep_shared(stored_bytes(precision), scheme.order()));
    if (precision != Precision::fp64 && scheme.order() == 2)
      add(2, cuda::double_sweep_kernel(precision), cuda::kWarpsABlock, DoubleSweep::kShared);
  }
  for (const Precision precision : {Precision::fixed16, Precision::fp32, Precision::fp64})
    all.push_back(resources_of(describe({Lattice::d2q9, collision, precision}, {}),
                               cuda::sweep_2d_kernel({Lattice::d2q9, collision, precision})));
}

KernelResources population_sweep(const Scheme& scheme) {
  Flow flow;
  flow.scheme = scheme;
  return resources_of(
      describe(scheme, {}), with_cell_type(scheme, [&]<class Real, class L>() {
        return reinterpret_cast<const void*>(cuda::PopulationKernels<Real, L>::collide_for(flow));
      }));
}

}  // namespace

std::vector<KernelResources> cuda_kernel_resources() {
  std::vector<KernelResources> all;
  add_moment_sweeps(Collision::cumulant, all);
  add_moment_sweeps(Collision::parametrized_cumulant, all);
  for (const Lattice lattice : {Lattice::d3q27, Lattice::d3q19, Lattice::d2q9}) {
    for (const Collision collision : {Collision::bgk, Collision::trt}) {
      for (const Precision precision : {Precision::fp32, Precision::fp64})
        all.push_back(population_sweep({lattice, collision, precision}));
    }
  }
  return all;
}

}  // namespace eddyline::perf
