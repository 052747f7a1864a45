#include "loops/moving_walls.hpp"

#include "device/cpu/device.hpp"
#include "sweeps/moments/cpu/plane_cells.hpp"

namespace eddyline {

#define EDDYLINE_INSTANTIATE(F, D)                                                                \
  template void run_moving_pass(const cpu::CpuLoops&, MovingPass, const MovingWallView<F::Real>&, \
                                const cpu::PlaneCells<F, D>&);
EDDYLINE_FOR_EACH_FORMAT(EDDYLINE_INSTANTIATE)
#undef EDDYLINE_INSTANTIATE

}  // namespace eddyline
