#pragma once

#include "loops/cell_source.hpp"
#include "sweeps/populations/cpu/jobs.hpp"

namespace eddyline::cpu {

/// That of the instruction set in use.
template <class Real>
PopulationKernel<Real> chosen_population_kernel(const Flow& flow);

template <class Real, class L>
std::unique_ptr<CellLoops> make_population_loops(const LevelContext& level,
                                                 CellSource<PopulationCells<Real, L>> source);

}  // namespace eddyline::cpu
