#pragma once

#include "geometry/mesh.hpp"

// Closed, outward-facing meshes of things that turn about z, for examples, benchmarks and tests. Their parts
// overlap.

namespace eddyline {

/// An axial fan of diameter 1 about the origin. Its blades are helical, 0.02 thick and `depth` long along z.
/// Turning anticlockwise about z, they would screw the fluid along z by `pitch` in a turn.
Mesh fan_mesh(int blades, double pitch, double depth);

// The standard stirred tank, whose diameter and height are 1 and whose floor is at z = 0.

/// Six blades on a disc, a third of the way up and a third of the tank across, with a shaft through the lid.
Mesh rushton_turbine_mesh();
/// The room for the fluid, with four baffles that are a tenth wide.
Mesh baffled_tank_mesh();

}  // namespace eddyline
