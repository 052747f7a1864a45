#include <cmath>

#include "case/arrays.hpp"
#include "case/plan.hpp"
#include "grid/slabs.hpp"

namespace eddyline {
namespace {

/// Linearly, and past the outermost centres too. A value from inside a body may be no number, and is left
/// out.
double interpolated(const Array& values, const Grid& grid, const Vec3& position) {
  Index3 first{};
  Vec3 along;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    first[axis] = static_cast<Index>(std::floor(position[axis] - 0.5));
    if (!grid.wraps(axis))
      first[axis] = std::clamp<Index>(first[axis], 0, std::max<Index>(grid.cells[axis] - 2, 0));
    along[axis] = position[axis] - 0.5 - static_cast<double>(first[axis]);
  }
  double sum = 0;
  double total = 0;
  for (int corner = 0; corner < 1 << grid.dimensions; ++corner) {
    Index3 cell{};
    double weight = 1;
    for (int axis = 0; axis < grid.dimensions; ++axis) {
      cell[axis] = wrapped(first[axis] + (corner >> axis & 1), grid.cells[axis]);
      weight *= (corner >> axis & 1) != 0 ? along[axis] : 1 - along[axis];
    }
    if (!std::isfinite(values[grid.index(cell)])) continue;
    sum += weight * values[grid.index(cell)];
    total += weight;
  }
  return total > 0.01 ? sum / total : 0;
}

}  // namespace

InitialFlow rescaled(InitialFlow initial, const Rescaling& map, const Grid& old, const Index3& cells) {
  map.apply_to_formulas(initial);
  if (!initial.arrays) return initial;
  const auto move = [&](std::optional<Array>& array) {
    if (!array) return;
    const Box box{{}, cells};
    auto values = std::make_shared<std::vector<double>>(box.size());
    for (Index i = 0; i < box.size(); ++i)
      (*values)[i] = interpolated(*array, old, map.old_point(Grid::center(cell_in(box, i))));
    array = Array{{cells.begin(), cells.begin() + old.dimensions}, *values, {}, values};
  };
  auto arrays = std::make_shared<FlowArrays>(*initial.arrays);
  std::ranges::for_each(arrays->velocity, move);
  move(arrays->pressure);
  initial.arrays = arrays;
  return initial;
}

}  // namespace eddyline
