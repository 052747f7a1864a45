#include "monitors/steady_test.hpp"

#include <algorithm>
#include <cmath>

#include "grid/slabs.hpp"

namespace eddyline {
namespace {

struct Squares {
  double of_change = 0;
  double of_velocity = 0;
  std::array<double, FieldChange::kSketchSize> sketch{};

  /// `number` is its place among the whole grid's, from which a hash picks its bin and its sign.
  void add(std::uint64_t number, double before, double now) {
    of_change += (now - before) * (now - before);
    of_velocity += now * now;
    std::uint64_t hash = number * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32U) * 0xd6e8feb86659fd93U >> 32U;
    sketch[hash / 2 % sketch.size()] += (static_cast<double>(hash % 2) * 2 - 1) * (now - before);
  }

  void scale(double volume) {
    of_change *= volume;
    of_velocity *= volume;
    for (double& bin : sketch) bin *= std::sqrt(volume);
  }

  void add(const Squares& other) {
    of_change += other.of_change;
    of_velocity += other.of_velocity;
    std::ranges::transform(sketch, other.sketch, sketch.begin(), std::plus());
  }
};

template <class Real>
void compare_and_keep(std::span<const CellFlow> cells, int dimensions, std::uint64_t number, Real* previous,
                      Squares& sums) {
  for (const CellFlow& cell : cells) {
    for (int axis = 0; axis < dimensions; ++axis, ++previous) {
      const double before = *previous;
      *previous = static_cast<Real>(cell.velocity[axis]);
      sums.add(number++, before, *previous);
    }
  }
}

}  // namespace

SteadyTest::SteadyTest(std::span<const PlacedGrid> grids)
    : grids_(grids), dimensions_(grids[0].flow.grid.dimensions) {
  if (is_sparse(grids[0].flow))
    fluid_.emplace(grids[0].flow.grid, grids[0].geometry.solid, grids[0].partition.owned());
  for (const PlacedGrid& grid : grids)
    first_cells_.push_back(first_cells_.back() +
                           (fluid_ ? fluid_->on_host().end : grid.partition.owned().size()));
  if (grids[0].flow.scheme.precision == Precision::fp64) previous_.emplace<std::vector<double>>();
  std::visit([&](auto& numbers) { numbers.resize(dimensions_ * first_cells_.back()); }, previous_);
}

template <class Visit>
void SteadyTest::for_each_run(std::size_t grid, const Box& box, Index row, const Visit& visit) const {
  const Index3 start = row_start(box, row);
  if (!fluid_)
    return visit(start, dimensions_ * (first_cells_[grid] + index_in(grids_[grid].partition.owned(), start)),
                 box.extent(0));
  fluid_->on_host().for_each_run(start[1] + grids_[0].flow.grid.cells[1] * start[2], start[0], box.end[0],
                                 [&](Index x, Index place, Index count) {
                                   visit(Index3{x, start[1], start[2]}, dimensions_ * place, count);
                                 });
}

void SteadyTest::read(std::size_t grid, const Box& box, std::span<double> velocities) const {
  std::ranges::fill(velocities, 0);
  for (Index row = 0; row < row_count(box); ++row) {
    for_each_run(grid, box, row, [&](const Index3& cell, Index first, Index count) {
      double* const to = &velocities[dimensions_ * index_in(box, cell)];
      std::visit([&](const auto& kept) { std::copy_n(&kept[first], dimensions_ * count, to); }, previous_);
    });
  }
}

void SteadyTest::write(std::size_t grid, const Box& box, std::span<const double> velocities) {
  for (Index row = 0; row < row_count(box); ++row) {
    for_each_run(grid, box, row, [&](const Index3& cell, Index first, Index count) {
      const double* const from = &velocities[dimensions_ * index_in(box, cell)];
      std::visit([&](auto& kept) { std::copy_n(from, dimensions_ * count, &kept[first]); }, previous_);
    });
  }
}

FieldChange SteadyTest::compare(Solver& solver, Index step) {
  Squares total;
  std::vector<CellFlow> cells;
  for (std::size_t grid = 0; grid < grids_.size(); ++grid) {
    const Flow& flow = grids_[grid].flow;
    for (const Box& slab : stored_slabs(grids_[grid])) {
      cells.resize(slab.size());
      solver.grid(grid).read(slab, cells);
      // Rows are summed in order, so that the step at which a run stops does not depend on the threads.
      std::vector<Squares> rows(row_count(slab));
#pragma omp parallel for
      for (Index row = 0; row < row_count(slab); ++row) {
        for_each_run(grid, slab, row, [&](const Index3& cell, Index first, Index count) {
          const auto now = std::span(cells).subspan(index_in(slab, cell), count);
          const std::uint64_t number = (grid << 48U) + dimensions_ * flow.grid.index(cell);
          std::visit([&](auto& kept) { compare_and_keep(now, dimensions_, number, &kept[first], rows[row]); },
                     previous_);
        });
        rows[row].scale(weight_of_level(flow, dimensions_));
      }
      for (const Squares& row : rows) total.add(row);
    }
  }
  total = grids_[0].partition.comm().sum(total);
  return {static_cast<double>(step), std::sqrt(total.of_change), std::sqrt(total.of_velocity), total.sketch};
}

}  // namespace eddyline
