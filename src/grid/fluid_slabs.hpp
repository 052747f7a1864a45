#pragma once

#include <vector>

#include "grid/slabs.hpp"
#include "grid/solid_mask.hpp"

namespace eddyline {

/// The fluid cells of a box.
Index count_fluid(const SolidMask& solid, const Box& box);

/// As slabs(), but they leave out most of what is solid. They hold all of the box's fluid, and keep it in
/// order.
std::vector<Box> fluid_slabs(const SolidMask& solid, const Box& box, Index max_cells = kSlabCells);

}  // namespace eddyline
