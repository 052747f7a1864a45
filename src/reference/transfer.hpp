#pragma once

#include "geometry/level_stencils.hpp"
#include "solver/solver.hpp"

namespace eddyline::reference {

/// Equations 44 and 45, for each of the stencils' receivers.
void transfer(Solver& donors, const Flow& from, Solver& receivers, const Flow& to,
              const LevelStencils& stencils);

}  // namespace eddyline::reference
