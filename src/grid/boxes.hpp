#pragma once

#include <algorithm>
#include <vector>

#include "grid/grid.hpp"

// Arithmetic on boxes of cells.

namespace eddyline {

constexpr Index3 shifted(const Index3& cell, const Index3& by) {
  return {cell[0] + by[0], cell[1] + by[1], cell[2] + by[2]};
}
constexpr Box shifted(const Box& box, const Index3& by) {
  return {shifted(box.begin, by), shifted(box.end, by)};
}
constexpr Index3 negated(const Index3& shift) { return {-shift[0], -shift[1], -shift[2]}; }

/// Its size is zero if they have no cell in common.
constexpr Box overlap(Box a, const Box& b) {
  for (int axis = 0; axis < 3; ++axis) {
    a.begin[axis] = std::max(a.begin[axis], b.begin[axis]);
    a.end[axis] = std::max(std::min(a.end[axis], b.end[axis]), a.begin[axis]);
  }
  return a;
}

/// The cells of a grid within that many of a face.
constexpr Box beside(const Index3& cells, int face, Index thickness) {
  Box box{{}, cells};
  if (face % 2 == 0) box.end[face / 2] = thickness;
  if (face % 2 == 1) box.begin[face / 2] = box.end[face / 2] - thickness;
  return box;
}

/// The least box round two.
constexpr Box hull(Box a, const Box& b) {
  for (int axis = 0; axis < 3; ++axis) {
    a.begin[axis] = std::min(a.begin[axis], b.begin[axis]);
    a.end[axis] = std::max(a.end[axis], b.end[axis]);
  }
  return a;
}

/// With that many more cells on every side, whether or not the grid has them.
constexpr Box grown(Box box, Index margin, int dimensions) {
  for (int axis = 0; axis < dimensions; ++axis) {
    box.begin[axis] -= margin;
    box.end[axis] += margin;
  }
  return box;
}

/// The same space in cells that are so many levels finer.
constexpr Box refined(Box box, int levels, int dimensions) {
  for (int axis = 0; axis < dimensions; ++axis) {
    box.begin[axis] *= Index{1} << levels;
    box.end[axis] *= Index{1} << levels;
  }
  return box;
}

/// The cells so many levels coarser that hold any of it.
constexpr Box coarsened(Box box, int levels, int dimensions) {
  for (int axis = 0; axis < dimensions; ++axis) {
    box.begin[axis] >>= levels;
    box.end[axis] = ((box.end[axis] - 1) >> levels) + 1;
  }
  return box;
}

inline bool any_contains(const std::vector<Box>& boxes, const Index3& cell) {
  return std::ranges::any_of(boxes, [&](const Box& box) { return box.contains(cell); });
}

/// Boxes that cover what `whole` has outside all the others.
std::vector<Box> without(const Box& whole, const std::vector<Box>& others);

/// Appends boxes that cover what `whole` has beyond `part`, which lies within it.
void add_remainder(Box whole, const Box& part, std::vector<Box>& boxes);

/// A box and the cells round it. They go on through periodic faces, where they have numbers outside the grid,
/// and end at other faces.
Box with_halo(const Grid& grid, Box box, const Index3& halo);
inline Box with_halo(const Grid& grid, const Box& box, Index halo) {
  return with_halo(grid, box, Index3{halo, halo, halo});
}

/// Cells of the grid, and how far a periodic copy of them is shifted.
struct Image {
  Box cells;
  Index3 shift{};
};

/// The parts of a box that reaches through periodic faces.
std::vector<Image> images_in(const Grid& grid, const Box& box);

}  // namespace eddyline
