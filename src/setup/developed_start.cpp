#include "setup/developed_start.hpp"

#include "grid/boxes.hpp"
#include "numerics/exact_sum.hpp"
#include "sampling/cells.hpp"

namespace eddyline {
namespace {

/// One of the other run's grids, as a slab of this run's sees it.
class Source {
 public:
  /// It reads only the cells that lie round the slab, and none if the slab is empty.
  Source(const GridSampler& from, const Units& units, const Box& slab)
      : flow_(from.grid().flow),
        scale_(units.length / from.units().length),
        offset_(from.units().lattice_position(units.origin) - Vec3(0.5, 0.5, 0.5)) {
    const Box round{cell_holding(place_of(slab.begin)), shifted(cell_holding(place_of(slab.end)), {2, 2, 2})};
    box_ = slab.size() > 0 ? overlap(round, flow_.grid.box()) : Box{};
    const Reader<double> read = with_borrowed(from.grid().partition, from.flow_numbers(),
                                              std::vector(box_.size() > 0 ? 1 : 0, box_), kFlowWidth);
    numbers_.resize(kFlowWidth * box_.size());
    if (box_.size() > 0) read(box_, numbers_);
  }

  /// Linearly among the fluid cells. It gives nothing outside the grid, and past the domain what is nearest.
  [[nodiscard]] std::optional<CellFlow> at(const Index3& cell) const {
    if (box_.size() == 0) return std::nullopt;
    Vec3 place = place_of(cell);
    if (!interior_of(flow_).contains(cell_nearest(flow_.grid, place + Vec3(0.5, 0.5, 0.5))))
      return std::nullopt;
    for (int axis = 0; axis < 3; ++axis)
      place[axis] = std::clamp(place[axis], static_cast<double>(box_.begin[axis]),
                               static_cast<double>(box_.end[axis] - 1));
    const Index3 first = cell_holding(place);
    const Vec3 along = place - to_point(first);
    CellFlow sum;
    double total = 0;
    for (int corner = 0; corner < 8; ++corner) {
      const Index3 step{corner & 1, corner >> 1 & 1, corner >> 2};
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis) weight *= step[axis] == 0 ? 1 - along[axis] : along[axis];
      if (weight == 0) continue;
      const double* n = &numbers_[kFlowWidth * index_in(box_, shifted(first, step))];
      if (n[0] == 0 && n[1] == 0 && n[2] == 0 && n[3] == 0) continue;  // It is solid.
      sum = {sum.excess_density + weight * n[0], sum.velocity + weight * Vec3(n[1], n[2], n[3])};
      total += weight;
    }
    return total > 0 ? CellFlow{sum.excess_density / total, sum.velocity / total} : CellFlow{};
  }

 private:
  /// Counted in its cells, from the first one's centre.
  [[nodiscard]] Vec3 place_of(const Index3& cell) const { return offset_ + scale_ * Grid::center(cell); }

  const Flow& flow_;
  double scale_;
  Vec3 offset_;
  Box box_;
  std::vector<double> numbers_;
};

/// All ranks must call it, each for a box of its own.
std::vector<CellState> states_in(const Box& box, const PlacedGrid& grid, const Plan& plan,
                                 const Sampler& from) {
  // A finer grid of the other run may lie under a part of this one, and is then read first.
  std::vector<Source> sources;
  for (const GridSampler& other : from.grids()) {
    if (level_of(other.grid().flow) <= level_of(grid.flow) + 1)
      sources.emplace_back(other, rescaled(plan.units, rescaling_to(grid.flow)), box);
  }
  std::vector<CellState> cells(box.size());
  for_each_point({grid.flow.grid.box()}, box, box, [&](Index i, const Index3& cell) {
    std::optional<CellFlow> flow;
    for (auto source = sources.rbegin(); !flow && !grid.geometry.solid(cell) && source != sources.rend();
         ++source)
      flow = source->at(cell);
    cells[i].flow = flow.value_or(CellFlow{});
  });
  return cells;
}

/// An outflow face brings the pressure to its own only slowly. This is the mean density that the other run
/// still has in excess there.
double unsettled_density(const Sampler& from, const Setup& setup) {
  ExactSum sum;
  Index count = 0;
  for (const PlacedGrid& grid : setup.grids) {
    for (int face = 0; face < 2 * grid.flow.grid.dimensions; ++face) {
      if (grid.flow.faces[face].kind != FaceKind::outflow) continue;
      const Box layer = overlap(beside(grid.flow.grid.cells, face, 1), grid.partition.owned());
      for (Index i = 0; const CellState& state : states_in(layer, grid, setup.plan, from)) {
        const Index3 cell = cell_in(layer, i++);
        if (grid.geometry.solid(cell)) continue;
        sum.add(state.flow.excess_density - grid.flow.faces[face].density(Grid::center(cell), 0));
        ++count;
      }
    }
  }
  return setup.comm.sum(sum).value() / static_cast<double>(std::max<Index>(setup.comm.sum(count), 1));
}

}  // namespace

void copy_flow(const Sampler& from, const Setup& setup, Solver& solver) {
  const double unsettled = unsettled_density(from, setup);
  for (std::size_t number = 0; const PlacedGrid& grid : setup.grids) {
    std::vector<Box> own = stored_slabs(grid);
    own.resize(-setup.comm.least(-std::ssize(own)));  // All ranks borrow cells together.
    for (const Box& slab : own) {
      std::vector<CellState> cells = states_in(slab, grid, setup.plan, from);
      for (CellState& cell : cells) cell.flow.excess_density -= unsettled;
      if (slab.size() > 0) solver.grid(number).write(slab, cells);
    }
    ++number;
  }
  solver.join_levels();
}

}  // namespace eddyline
