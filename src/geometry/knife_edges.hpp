#pragma once

#include <span>
#include <vector>

#include "geometry/wall_patches.hpp"

namespace eddyline {

/// How far each patch is, along the wall, from an edge where the two sides of a thin body meet, such as a
/// wing's trailing edge. No distance is given as more than `limit`. An edge of a few cells counts as farther
/// away.
std::vector<double> distances_to_knife_edges(const WallHits& hits, std::span<const WallPatch> patches,
                                             double limit);

}  // namespace eddyline
