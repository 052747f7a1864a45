#pragma once

#include "case/tunnel/layout.hpp"
#include "case/tunnel/wind_tunnel.hpp"

// What a layout costs, in cells or in this machine's time.

namespace eddyline::tunnel {

/// Of the cells or the minutes that the options allow.
double share_of_budget(const Subject& subject, const Layout& layout, const TunnelOptions& options);

/// A sentence for the console.
std::string describe_cost(const Subject& subject, const Layout& layout, const TunnelOptions& options);

}  // namespace eddyline::tunnel
