#pragma once

#include "case/tunnel/wind_tunnel.hpp"

namespace eddyline::perf {

/// Estimates for the back end that `auto` would choose here. It runs nothing. The coarsest flow's
/// `fluid_share` may hold a guess, from which it foresees a sparse grid.
MachineCosts machine_costs(std::span<const Flow> planned);

}  // namespace eddyline::perf
