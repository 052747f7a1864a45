#pragma once

#include <functional>

#include "geometry/level_stencils.hpp"
#include "solver/level.hpp"

namespace eddyline {

/// Sets the cells of one grid that take their state from another. All ranks must run it together.
using Transfer = std::function<void()>;

/// For two levels on one device, which must outlive it.
Transfer make_transfer(Level& donors, Level& receivers, const LevelStencils& stencils);

/// An estimate of what the transfers between a grid and its parent hold on this rank.
double transfer_bytes(const Flow& flow);

}  // namespace eddyline
