#include "state/cell_list.hpp"

#include <gtest/gtest.h>

#include <random>

#include "grid/fluid_slabs.hpp"
#include "state/layout.hpp"

namespace eddyline::test {
namespace {

struct Sample {
  Grid grid;
  SolidMask solid;
  std::vector<Index3> fluid;  ///< In the grid's order.
};

/// Runs of any length, from nearly all solid to nearly all fluid.
Sample random_sample(std::mt19937& random) {
  const auto below = [&](unsigned count) { return static_cast<Index>(random() % count); };
  Sample sample{{.cells = {1 + below(150), 1 + below(30), 1 + below(20)}}, {}, {}};
  sample.solid = SolidMask(sample.grid.cells);
  const std::array<unsigned, 2> mean_runs{1U << below(8), 1U << below(13)};
  bool is_solid = below(2) == 0;
  for (Index i = 0; i < sample.grid.size(); ++i) {
    if (below(mean_runs[is_solid ? 1 : 0]) == 0) is_solid = !is_solid;
    is_solid ? sample.solid.set(sample.grid.cell(i)) : sample.fluid.push_back(sample.grid.cell(i));
  }
  return sample;
}

TEST(CellList, LeadsFromEachFluidCellToItsPlaceAndBack) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const auto [grid, solid, fluid] = random_sample(random);
    const FluidCells cells(grid, solid, grid.box());
    Layout layout(grid, 1);
    layout.list = cells.on_host();
    ASSERT_EQ(layout.list.end, 1 + std::ssize(fluid));
    for (Index i = 0, place = 0; i < grid.size(); ++i)
      ASSERT_EQ(layout.padded_index(grid.cell(i)), solid(grid.cell(i)) ? 0 : ++place);
    for (Index i = 0; i < std::ssize(fluid); ++i) ASSERT_EQ(layout.cell_at(1 + i), fluid[i]);
  }
}

TEST(FluidSlabs, HoldAllFluidOnceAndInOrder) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 40; ++trial) {
    const auto [grid, solid, fluid] = random_sample(random);
    const Index most = Index{150} << trial % 10;
    std::vector<Index3> found;
    for (const Box& slab : fluid_slabs(solid, grid.box(), most)) {
      ASSERT_LE(slab.size(), most);
      for (Index i = 0; i < slab.size(); ++i) {
        if (!solid(cell_in(slab, i))) found.push_back(cell_in(slab, i));
      }
    }
    ASSERT_EQ(found, fluid);
    ASSERT_EQ(count_fluid(solid, grid.box()), std::ssize(fluid));
  }
}

}  // namespace
}  // namespace eddyline::test
