#pragma once

#include "geometry/wall_layer.hpp"

// Sharp convex edges under the wall model, such as those round a car's base. The flow must leave them along
// the wall that it came by, wherever they lie among the cells (method.md, "Edges").

namespace eddyline {

/// Gives each cell off an edge the largest limit s0 of the patches round it, as its own window is only a
/// line.
void share_limits_with_edges(const WallHits& hits, WallLayer& layer);

/// Adds the spills, with which the windows on the two sides of an edge trade mass.
void add_spills(const WallHits& hits, WallLayer& layer);

/// Takes the normals from the cells off edges and from their nodes, so that those walls slide every way.
void free_edges(WallLayer& layer);

}  // namespace eddyline
