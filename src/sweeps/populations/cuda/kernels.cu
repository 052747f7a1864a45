#include "device/cuda/loops.cuh"
#include "loops/unified_loops.hpp"
#include "sweeps/populations/cuda/kernels.hpp"
#include "sweeps/populations/cuda/links.cuh"

namespace eddyline::cuda {
namespace {

constexpr int kSweepThreads = 256;
constexpr int kRunsABlock = kSweepThreads / CellRun::kCells;

/// One cell a thread. Odd steps run backwards, and so begin with what the last step left in the cache.
template <class Real, class L, class Operator, physics::Extras E>
__global__ void __launch_bounds__(kSweepThreads)
    collide_kernel(const SlotLayout layout, const Slots<Real> slots, const CellRuns runs,
                   const physics::Fluid<Real> fluid, const Real* time_coefficients) {
  const Index block = slots.link_stride > 0 ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
  const Index warp = block * kRunsABlock + threadIdx.x / CellRun::kCells;
  const unsigned lane = threadIdx.x % CellRun::kCells;
  if (warp >= runs.count) return;
  const CellRun run = runs.list != nullptr ? runs.list[warp] : CellRun{static_cast<std::uint32_t>(warp), 0};
  const Index padded = Index{run.number} * CellRun::kCells + lane;
  const Index row = padded / layout.pitch;
  const Index x = padded - row * layout.pitch;
  if (x >= layout.nx || (run.solid >> lane & 1U) != 0) return;

  const CellLocations cell = layout.locate(x, row);
  const auto arrived = slots.template arrived<L>(cell);
  Operator::template collide<L, E>(
      arrived, fluid, {time_coefficients[0], time_coefficients[1], time_coefficients[2]},
      [&](int link, Real population) { slots.at(cell(L::direction(link)), link) = population; });
}

}  // namespace

template <class Real, class L>
CollideKernel<Real> PopulationKernels<Real, L>::collide_for(const Flow& flow) {
  return with_collision(flow, [&]<class Operator, physics::Extras E>() -> CollideKernel<Real> {
    return collide_kernel<Real, L, Operator, E>;
  });
}

template <class Real, class L>
void PopulationKernels<Real, L>::collide(const Arguments& sweep, const CellRuns& runs, Index time,
                                         const Real* time_coefficients, cudaStream_t stream) {
  const SlotLayout& layout = sweep.layout;
  const auto blocks = static_cast<unsigned>(runs.count / kRunsABlock + 1);
  sweep.collide<<<blocks, kSweepThreads, 0, stream>>>(layout, layout.slots(sweep.data, time), runs,
                                                      sweep.fluid, time_coefficients);
}

template <class Real, class L>
void PopulationKernels<Real, L>::copy_halo(const Arguments& sweep, Index time, const HaloCopy& copy,
                                           cudaStream_t stream) {
  const SlotLayout layout = sweep.layout;
  const Slots<Real> slots = layout.slots(sweep.data, time);
  const auto body = [=] __device__(Index i) {
    const int link = L::opposite(static_cast<int>(i % L::kSize));
    Real& stored = slots.at(layout.locate(copy.padded_indices[i / L::kSize])(L::direction(link)), link);
    Real& packed = static_cast<Real*>(copy.numbers)[i];
    copy.is_inward ? stored = packed : packed = stored;
  };
  for_each(copy.cells * L::kSize, body, stream);
}

template <class Real, class L>
void PopulationKernels<Real, L>::complete(const Arguments& sweep, Index time, const Real* time_coefficients,
                                          cudaStream_t stream) {
  complete_links<L>(sweep, time, time_coefficients, stream);
}

template <class Real, class L>
std::unique_ptr<CellLoops> PopulationKernels<Real, L>::make_loops(
    const LevelContext& level, CellSource<PopulationCells<Real, L>> source) {
  return std::make_unique<UnifiedLoops<CudaLoops, PopulationCells<Real, L>>>(level, std::move(source));
}

template struct PopulationKernels<float, physics::D2Q9>;
template struct PopulationKernels<float, physics::D3Q19>;
template struct PopulationKernels<float, physics::D3Q27>;
template struct PopulationKernels<double, physics::D2Q9>;
template struct PopulationKernels<double, physics::D3Q19>;
template struct PopulationKernels<double, physics::D3Q27>;

}  // namespace eddyline::cuda
