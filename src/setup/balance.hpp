#pragma once

#include <optional>
#include <span>
#include <vector>

#include "geometry/geometry.hpp"

// Static load balancing: the ranks' blocks are sized by their work, once the bodies are placed.

namespace eddyline {

/// The same grids, cut by their work and with no bodies as yet. Nothing if that would gain too little to
/// repay placing the bodies again. All ranks must call it, and all agree.
std::optional<std::vector<PlacedGrid>> balanced_grids(std::span<const PlacedGrid> grids);

}  // namespace eddyline
