#include "sampling/probe_set.hpp"

#include "geometry/nests.hpp"
#include "sampling/cells.hpp"

namespace eddyline {

ProbeSet::ProbeSet(std::span<const PlacedGrid> grids, std::span<const Vec3> points)
    : points_(points.begin(), points.end()), has_fluid_(points.size()) {
  for (std::size_t number = 0; const PlacedGrid& grid : grids) {
    Group group{number++, grid.partition};
    const std::vector<Box> counted = counted_boxes(grid.flow);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Vec3 point = rescaling_to(grid.flow).point(points[i]);
      const Index3 cell = cell_nearest(grid.flow.grid, point);
      if (!grid.partition.owned().contains(cell) || !any_contains(counted, cell)) continue;
      auto stencil = ProbeStencil::at(grid.flow.grid, grid.geometry, point);
      if (!stencil) continue;
      stencil->list_boxes(group.boxes);
      group.stencils.push_back(std::move(*stencil));
      group.order.push_back(i);
    }
    group.order = grid.partition.comm().join(group.order);
    for (const std::size_t point : group.order) has_fluid_[point] = true;
    if (!group.order.empty()) groups_.push_back(std::move(group));
  }
}

std::vector<double> ProbeSet::read(const std::function<Reader<double>(std::size_t)>& own, int width) const {
  std::vector<double> all(width * points_.size(), NAN);
  for (const auto& [grid, partition, stencils, boxes, order] : groups_) {
    const Reader<double> reader = with_borrowed(partition, own(grid), boxes, width);
    std::vector<double> values(width * stencils.size());
    for (std::size_t i = 0; i < stencils.size(); ++i)
      stencils[i].add_to(std::span(values).subspan(width * i, width), reader);
    values = partition.comm().join(values);
    for (std::size_t i = 0; i < order.size(); ++i)
      std::copy_n(&values[width * i], width, &all[width * order[i]]);
  }
  return all;
}

}  // namespace eddyline
