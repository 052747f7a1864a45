#include "parallel/partition.hpp"

#include <gtest/gtest.h>

#include <random>

#include "grid/slabs.hpp"
#include "numerics/exact_sum.hpp"
#include "parallel/thread_communicator.hpp"

namespace eddyline::test {
namespace {

TEST(Partition, EveryCellHasOneOwnerForAnyGridAndRanks) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Grid grid;
    for (Index& cells : grid.cells) cells = 1 + static_cast<Index>(random() % 12);
    const int ranks = usable_ranks(grid, 1 + static_cast<int>(random() % 30));
    const Partition partition(grid.cells, choose_blocks(grid, ranks).value(), solo());
    Index cells = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const Box owned = partition.owned(rank);
      ASSERT_GT(owned.size(), 0);
      ASSERT_EQ(owned.begin[0] % 2, 0);
      for (Index i = 0; i < owned.size(); ++i) ASSERT_EQ(partition.owner(cell_in(owned, i)), rank);
      cells += owned.size();
    }
    ASSERT_EQ(cells, grid.size());
  }
}

TEST(Partition, CutsAllThreeAxesOfALargeTunnelAndSparesShortRows) {
  EXPECT_EQ(choose_blocks({.cells = {256, 256, 256}}, 2), (Index3{1, 1, 2}));
  EXPECT_EQ(choose_blocks({.cells = {8192, 2048, 2048}}, 1024), (Index3{8, 8, 16}));
  EXPECT_EQ(choose_blocks({.cells = {4096, 16, 16}}, 7), (Index3{7, 1, 1}));
  EXPECT_EQ(usable_ranks({.cells = {4, 4, 4}}, 7), 6);
}

/// From the work of each cell, which only its owner may be asked for.
WorkProfile profile_of(const Partition& partition, const std::function<Index(const Index3&)>& work) {
  return [&partition, work](const Box& box, int axis) {
    std::vector<Index> layers(box.extent(axis));
    for (Index i = 0; i < box.size(); ++i) {
      const Index3 cell = cell_in(box, i);
      EXPECT_TRUE(partition.owned().contains(cell));
      layers[cell[axis] - box.begin[axis]] += work(cell);
    }
    return layers;
  };
}

TEST(Partition, BalancesWorkThatLiesAlongADiagonal) {
  const Index3 cells{64, 60, 60};
  const auto work = [](const Index3& cell) -> Index {
    return std::abs(cell[1] - cell[2]) < 10 ? 50 + cell[0] : 1;
  };
  Index total = 0;
  for (Index i = 0; i < Box{{}, cells}.size(); ++i) total += work(cell_in({{}, cells}, i));
  ThreadCommunicator::run(8, [&](Communicator& comm) {
    const Partition equal(cells, {2, 2, 2}, comm);
    const Partition moved = equal.balanced(profile_of(equal, work));
    Index own = 0;
    for (Index i = 0; i < moved.owned().size(); ++i) own += work(cell_in(moved.owned(), i));
    EXPECT_LT(own, 1.08 * total / 8);
    EXPECT_EQ(equal.most_work(moved, profile_of(equal, work)), std::ranges::max(comm.gather(own)));
    EXPECT_GT(equal.most_work(equal, profile_of(equal, work)), 1.8 * total / 8);
  });
}

TEST(Partition, LeavesEveryRankCellsOfItsOwnWhereverTheWorkIs) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 40; ++trial) {
    Grid grid;
    for (Index& cells : grid.cells) cells = 1 + static_cast<Index>(random() % 21);
    const int ranks = usable_ranks(grid, 2 + static_cast<int>(random() % 7));
    const Index3 busy = grid.cell(static_cast<Index>(random()) % grid.size());
    ThreadCommunicator::run(ranks, [&](Communicator& comm) {
      const Partition equal(grid, comm);
      const Partition moved =
          equal.balanced(profile_of(equal, [&](const Index3& cell) { return cell == busy ? 1 : 0; }));
      const Box owned = moved.owned();
      EXPECT_GT(owned.size(), 0);
      EXPECT_EQ(owned.begin[0] % 2, 0);
      for (Index i = 0; i < owned.size(); ++i) EXPECT_EQ(moved.owner(cell_in(owned, i)), comm.rank());
      EXPECT_EQ(comm.sum(owned.size()), grid.size());
    });
  }
}

TEST(ExactSum, DoesNotDependOnOrderOrGrouping) {
  std::mt19937 random(2);
  std::vector<double> terms(5000);
  for (double& term : terms)
    term = std::ldexp(static_cast<double>(random()) / 3 - 7e8, -31 - static_cast<int>(random() % 30));
  ExactSum whole;
  long double plain = 0;
  for (const double term : terms) {
    whole.add(term);
    plain += term;
  }
  std::ranges::shuffle(terms, random);
  std::array<ExactSum, 3> parts;
  for (const double term : terms) parts[random() % 3].add(term);
  parts[2].add(parts[0]);
  parts[2].add(parts[1]);
  EXPECT_EQ(parts[2].value(), whole.value());
  EXPECT_NEAR(whole.value(), static_cast<double>(plain), 1e-14);
}

}  // namespace
}  // namespace eddyline::test
