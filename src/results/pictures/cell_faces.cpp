#include "results/pictures/cell_faces.hpp"

#include <algorithm>
#include <utility>

#include "grid/boxes.hpp"
#include "results/pictures/stage.hpp"
#include "sampling/flow_block.hpp"

namespace eddyline {
namespace {

void for_each_wall(const PlacedGrid& grid, const auto& visit) {
  const Box owned = grid.partition.owned();
  const std::vector<Box> counted = counted_boxes(grid.flow);
  for (const CutLink& link : grid.geometry.links) {
    const auto face = face_crossed(link.direction);
    const Index3 cell = face ? grid.flow.grid.cell(link.cell) : Index3{};
    if (face && owned.contains(cell) && any_contains(counted, cell))
      visit(CellFace{cell, static_cast<std::uint8_t>(*face), link.opening});
  }
}

std::vector<int> capped_faces(const Plan& plan) {
  if (plan.units.dimensions == 2) return {face_number(2, true)};
  return plan.has_duct() ? std::vector<int>() : std::vector{0, 1, 2, 3, 4, 5};
}

void add_caps(const PlacedGrid& grid, int face, CellFaces& found) {
  Box layer = overlap(beside(grid.flow.grid.cells, face, 1), grid.partition.owned());
  for (const int axis : {(face / 2 + 1) % 3, (face / 2 + 2) % 3})
    layer.begin[axis] = std::min(padded_to(layer.begin[axis], found.stride), layer.end[axis]);
  const std::vector<Box> counted = counted_boxes(grid.flow);
  const StridedBox cells{layer, found.stride};
  const Box points{{}, cells.points()};
  for (Index i = 0; i < points.size(); ++i) {
    const Index3 cell = cells.cell(cell_in(points, i));
    if (grid.geometry.solid(cell) && any_contains(counted, cell))
      found.faces.push_back({cell, static_cast<std::uint8_t>(face), 0, true});
  }
}

}  // namespace

CellFaces cell_faces(const Plan& plan, const PlacedGrid& grid, Index most) {
  Index count = 0;
  for_each_wall(grid, [&](const CellFace& /*wall*/) { ++count; });
  count = grid.partition.comm().sum(count);
  for (const int face : capped_faces(plan))
    count += std::min(grid.geometry.solid_cells(), beside(grid.flow.grid.cells, face, 1).size());

  CellFaces found{{}, rescaling_to(grid.flow)};
  while (count > most * found.stride * found.stride) ++found.stride;
  for_each_wall(grid, [&](const CellFace& wall) {
    const int axis = wall.face / 2;
    if (wall.cell[(axis + 1) % 3] % found.stride == 0 && wall.cell[(axis + 2) % 3] % found.stride == 0)
      found.faces.push_back(wall);
  });
  for (const int face : capped_faces(plan)) add_caps(grid, face, found);
  found.faces = grid.partition.comm().collect(std::move(found.faces));
  // So that the picture does not depend on the ranks.
  std::ranges::sort(found.faces, {}, [](const CellFace& one) { return std::pair(one.cell, one.face); });
  return found;
}

}  // namespace eddyline
