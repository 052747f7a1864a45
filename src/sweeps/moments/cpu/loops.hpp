#pragma once

#include "loops/cell_source.hpp"
#include "sweeps/moments/cpu/jobs.hpp"
#include "sweeps/moments/cpu/plane_cells.hpp"

namespace eddyline::cpu {

/// Those of the instruction set in use.
MomentKernelSet chosen_moment_kernels();

template <class F, int D>
std::unique_ptr<CellLoops> make_moment_loops(const LevelContext& level, CellSource<PlaneCells<F, D>> source);

}  // namespace eddyline::cpu
