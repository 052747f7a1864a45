#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "geometry/nests.hpp"
#include "monitors/settling.hpp"
#include "solver/solver.hpp"
#include "state/cell_list.hpp"

namespace eddyline {

/// Measures how much the velocity field changes, against a copy on the host in the run's own precision.
class SteadyTest {
 public:
  /// The grids must outlive it.
  explicit SteadyTest(std::span<const PlacedGrid> grids);

  /// Since the last call, or since rest. Each cell counts by its volume.
  FieldChange compare(Solver& solver, Index step);

  /// The velocities that the next call will compare with, for a slab of the rank's cells of a grid.
  void read(std::size_t grid, const Box& box, std::span<double> velocities) const;
  void write(std::size_t grid, const Box& box, std::span<const double> velocities);

 private:
  /// Calls visit(first cell, where its first number is kept, count) for the runs that are kept of a box's
  /// row.
  template <class Visit>
  void for_each_run(std::size_t grid, const Box& box, Index row, const Visit& visit) const;

  std::span<const PlacedGrid> grids_;
  int dimensions_;
  std::optional<FluidCells> fluid_;    ///< Of a sparse grid, of which only those are kept.
  std::vector<Index> first_cells_{0};  ///< Of each grid, among those kept.
  std::variant<std::vector<float>, std::vector<double>> previous_;  ///< One number a cell for each dimension.
};

}  // namespace eddyline
