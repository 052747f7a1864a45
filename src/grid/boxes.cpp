#include "grid/boxes.hpp"

namespace eddyline {

void add_remainder(Box whole, const Box& part, std::vector<Box>& boxes) {
  if (part.size() == 0) return boxes.push_back(whole);
  for (int axis = 2; axis >= 0; --axis) {
    Box below = whole;
    Box above = whole;
    below.end[axis] = whole.begin[axis] = part.begin[axis];
    above.begin[axis] = whole.end[axis] = part.end[axis];
    if (below.size() > 0) boxes.push_back(below);
    if (above.size() > 0) boxes.push_back(above);
  }
}

std::vector<Box> without(const Box& whole, const std::vector<Box>& others) {
  std::vector<Box> left(whole.size() > 0 ? 1 : 0, whole);
  for (const Box& other : others) {
    std::vector<Box> parts;
    for (const Box& box : left) add_remainder(box, overlap(box, other), parts);
    left = std::move(parts);
  }
  return left;
}

Box with_halo(const Grid& grid, Box box, const Index3& halo) {
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    box.begin[axis] -= halo[axis];
    box.end[axis] += halo[axis];
    if (grid.wraps(axis)) continue;
    box.begin[axis] = std::max<Index>(box.begin[axis], 0);
    box.end[axis] = std::min(box.end[axis], grid.cells[axis]);
  }
  return box;
}

std::vector<Image> images_in(const Grid& grid, const Box& box) {
  std::vector<Image> images{{box}};
  for (int axis = 0; axis < 3; ++axis) {
    const Index count = grid.cells[axis];
    std::vector<Image> cut;
    for (Image image : images) {
      for (Index start = box.begin[axis]; start < box.end[axis]; start += image.cells.extent(axis)) {
        image.cells.begin[axis] = wrapped(start, count);
        image.shift[axis] = start - image.cells.begin[axis];
        image.cells.end[axis] = std::min(count, box.end[axis] - image.shift[axis]);
        cut.push_back(image);
      }
    }
    images = std::move(cut);
  }
  return images;
}

}  // namespace eddyline
