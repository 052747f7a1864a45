#pragma once

#include <functional>
#include <vector>

#include "grid/grid.hpp"

namespace eddyline {

/// Gives the part of a row that is wanted, which may be empty.
using RowTrimmer = std::function<Box(const Box& row)>;

/// Boxes of at most `max_cells`, or one row, that hold what is wanted of a box's rows in order, and little
/// else.
std::vector<Box> trimmed_slabs(const Box& box, const RowTrimmer& trim, Index max_cells);

}  // namespace eddyline
