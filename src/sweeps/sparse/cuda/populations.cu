#include "sweeps/populations/cuda/links.cuh"
#include "sweeps/sparse/cuda/kernels.hpp"

namespace eddyline::cuda {
namespace {

constexpr int kListedThreads = 128;

/// All loads are on their way before any is waited for. They are read once, so they need not stay in the
/// cache.
template <class L>
__device__ __forceinline__ void find_partners(const Partners& table, std::uint32_t place,
                                              std::uint32_t (&partners)[L::kSize]) {
  const std::uint32_t lane = place % kListedBlock;
  std::uint32_t bases[L::kSize];
#pragma unroll
  for (int link = 0; link < L::kSize; ++link) {
    if (link == L::kRest) continue;
    const Index row = Partners::row_of(place, link, L::kSize);
    partners[link] = __ldcs(table.steps + row * kListedBlock + lane);
    bases[link] = __ldg(table.bases + row);
  }
#pragma unroll
  for (int link = 0; link < L::kSize; ++link) {
    if (link != L::kRest) partners[link] = table.from(partners[link], bases[link], lane);
  }
}

/// One cell a thread. Odd steps run backwards, and so begin with what the last step left in the cache.
template <class Real, class L, class Operator, physics::Extras E>
__global__ void __launch_bounds__(kListedThreads)
    collide_listed(const ListedSlots<Real> any, const std::uint32_t end, const physics::Fluid<Real> fluid,
                   const Real* time_coefficients) {
  const ListedSlots<Real> slots = any.template of<L>();
  const unsigned block = slots.partners.steps == nullptr ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
  const std::uint32_t place = block * kListedThreads + threadIdx.x;
  if (place == 0 || place >= end) return;

  std::uint32_t partners[L::kSize] = {};
  if (slots.partners.steps != nullptr) find_partners<L>(slots.partners, place, partners);
  physics::Cell<Real, L> arrived;
#pragma unroll
  for (int link = 0; link < L::kSize; ++link)
    arrived[L::opposite(link)] = slots.at(place, link, partners[link]);
  Operator::template collide<L, E>(
      arrived, fluid, {time_coefficients[0], time_coefficients[1], time_coefficients[2]},
      [&](int link, Real population) { slots.at(place, link, partners[link]) = population; });
}

}  // namespace

template <class Real, class L>
void ListedKernels<Real, L>::step(const Flow& flow, const ListedPopulations<Real>& sweep, Index time,
                                  const Real* time_coefficients, cudaStream_t stream) {
  const auto kernel = with_collision(
      flow, [&]<class Operator, physics::Extras E>() { return &collide_listed<Real, L, Operator, E>; });
  const auto blocks = static_cast<unsigned>(divide_up(sweep.end, kListedThreads));
  kernel<<<blocks, kListedThreads, 0, stream>>>(sweep.layout.slots(sweep.data, time), sweep.end, sweep.fluid,
                                                time_coefficients);
  complete_links<L>(sweep, time, time_coefficients, stream);
}

template <class Real, class L>
void ListedKernels<Real, L>::copy_halo(const ListedPopulations<Real>& sweep, Index time, const HaloCopy& copy,
                                       cudaStream_t stream) {
  const ListedSlots<Real> slots = sweep.layout.slots(sweep.data, time);
  const auto body = [=] __device__(Index i) {
    Real& stored = slots.at(copy.padded_indices[i / L::kSize], L::opposite(static_cast<int>(i % L::kSize)));
    Real& packed = static_cast<Real*>(copy.numbers)[i];
    copy.is_inward ? stored = packed : packed = stored;
  };
  for_each(copy.cells * L::kSize, body, stream);
}

template struct ListedKernels<float, physics::D2Q9>;
template struct ListedKernels<float, physics::D3Q19>;
template struct ListedKernels<float, physics::D3Q27>;
template struct ListedKernels<double, physics::D2Q9>;
template struct ListedKernels<double, physics::D3Q19>;
template struct ListedKernels<double, physics::D3Q27>;

}  // namespace eddyline::cuda
