#pragma once

#include "case/tunnel/wind_tunnel.hpp"

namespace eddyline::perf {

/// Estimates for the back end that `auto` would choose here. It runs nothing.
MachineCosts machine_costs(std::span<const Flow> flows);

}  // namespace eddyline::perf
