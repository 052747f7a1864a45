// The D2Q9 sweep. Each warp marches a chunk along y by itself; a collision is so cheap that a lane repeats
// its neighbours' rather than ask for them.

#include "sweeps/moments/cuda/block.cuh"
#include "sweeps/moments/cuda/finisher.cuh"
#include "sweeps/moments/cuda/sweep_kernels.hpp"

namespace eddyline::cuda {
namespace {

constexpr int kTilesABlock = 4;

template <class F, ViscosityLaw Law>
__global__ void __launch_bounds__(kWarp* kTilesABlock) sweep_2d(const __grid_constant__ SweepArguments<F> a) {
  using Real = typename F::Real;
  using Own = Cells<F, 2, Law>;
  constexpr int kCount = Own::kCount;
  const int lane = threadIdx.x;
  int number = blockIdx.x * kTilesABlock + threadIdx.y;
  if (number >= a.tile_count) return;
  if (a.dependency.tiles_done != nullptr)
    number = __shfl_sync(~0U, lane == 0 ? enter(a.dependency, a.tiles, a.tile_count) : 0, 0);
  const BlockTile tile = a.tiles[number];

  const int x = a.first_x + tile.column * Own::Shape::kCells + lane * kCount;
  if (x < a.layout.nx) {
    const bool is_single = x + 1 == a.layout.nx;
    const Ghost sides[2] = {layer_at(x - 1, a.layout.nx, a.ghosts[0]),
                            layer_at(x + kCount, a.layout.nx, a.ghosts[0])};
    typename Own::RowReader own(a, 0, x);
    typename Own::CellReader left(a, sides[0].from, 0);
    typename Own::CellReader right(a, sides[1].from, 0);
    Finisher<F, 2, true> finisher(a, tile, 0, lane);
    Planes<F> planes(a, tile);
    const auto fetch = [&] {
      own.fetch(planes.ahead());
      left.fetch_or_zero(a, planes.ahead());
      right.fetch_or_zero(a, planes.ahead());
    };

    fetch();
    planes.template for_each<false>(a, [&](int /*parity*/) {
      finisher.look_ahead(a, planes);
      const auto before = Own::collide(a, left.state(a));
      const auto after = Own::collide(a, right.state(a));
      physics::Moments<Real, 2> m[kCount];
#pragma unroll
      for (int cell = 0; cell < kCount; ++cell) m[cell] = Own::collide(a, own.state(a, cell));
      fetch();
#pragma unroll
      for (int line = 0; line < physics::kLines<2>; ++line) {
        const Real up = physics::split<0>(before, line, Real(sides[0].sign)).up;
        const Real down = physics::split<0>(after, line, Real(sides[1].sign)).down;
        auto parts = split_along_x(m, line);
        if (is_single) parts[kCount - 1].down = down;
        merge_along_x(m, line, parts, up, down);
      }
      finisher.take(planes, m);
      finisher.finish(a, planes, m, own.at);
    });
  }
  __syncwarp();
  if (lane == 0) leave(a.dependency, tile);
}

}  // namespace

template <class F>
void launch_sweep_2d(const SweepArguments<F>& arguments, ViscosityLaw law, cudaStream_t stream) {
  const auto kernel = law == ViscosityLaw::constant      ? sweep_2d<F, ViscosityLaw::constant>
                      : law == ViscosityLaw::smagorinsky ? sweep_2d<F, ViscosityLaw::smagorinsky>
                                                         : sweep_2d<F, ViscosityLaw::flow_curve>;
  kernel<<<(arguments.tile_count + kTilesABlock - 1) / kTilesABlock, dim3(kWarp, kTilesABlock), 0, stream>>>(
      arguments);
}

const void* sweep_2d_kernel(const Scheme& scheme) {
  return with_format(scheme, [&]<class F, int D>() {
    return reinterpret_cast<const void*>(&sweep_2d<F, ViscosityLaw::constant>);
  });
}

template void launch_sweep_2d(const SweepArguments<Fp32<2>>&, ViscosityLaw, cudaStream_t);
template void launch_sweep_2d(const SweepArguments<Fp64<2>>&, ViscosityLaw, cudaStream_t);
template void launch_sweep_2d(const SweepArguments<Fixed16<2>>&, ViscosityLaw, cudaStream_t);
template void launch_sweep_2d(const SweepArguments<Fp32<3>>&, ViscosityLaw, cudaStream_t);
template void launch_sweep_2d(const SweepArguments<Fp64<3>>&, ViscosityLaw, cudaStream_t);
template void launch_sweep_2d(const SweepArguments<Fixed16<3>>&, ViscosityLaw, cudaStream_t);

}  // namespace eddyline::cuda
