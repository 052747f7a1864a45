#include "device/cuda/loops.cuh"
#include "loops/moving_walls.hpp"
#include "sweeps/moments/cuda/chunk_storage.cuh"

namespace eddyline {

#define EDDYLINE_INSTANTIATE(F, D)                                                                  \
  template void run_moving_pass(const cuda::CudaLoops&, MovingPass, const MovingWallView<F::Real>&, \
                                const cuda::CellKernels<F, D>::Cells&);
EDDYLINE_FOR_EACH_FORMAT(EDDYLINE_INSTANTIATE)
#undef EDDYLINE_INSTANTIATE

}  // namespace eddyline
