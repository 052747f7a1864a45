#include "parallel/partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "eddyline/error.hpp"
#include "grid/boxes.hpp"

namespace eddyline {
namespace {

/// What a cut costs a block, in layers of cells. One across x also breaks up the rows, which are padded, and
/// leaves a CPU no whole rows to update while its halo is on the way.
constexpr std::array<double, 3> kLayersACut{16, 2.01, 2};

constexpr Index grain(int axis) { return axis == 0 ? 2 : 1; }
constexpr Index grains(const Index3& cells, int axis) { return divide_up(cells[axis], grain(axis)); }

/// The work of the largest block, or infinity if some block would be empty.
double cost_of(const Index3& cells, const Index3& blocks) {
  double cost = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (blocks[axis] > grains(cells, axis)) return HUGE_VAL;
    const Index longest = divide_up(cells[axis], blocks[axis]);
    cost *= static_cast<double>(longest) + (blocks[axis] > 1 ? kLayersACut[axis] : 0);
  }
  return cost;
}

Index3 required_blocks(const Grid& grid, int ranks) {
  if (const auto blocks = choose_blocks(grid, ranks)) return *blocks;
  throw InputError(fmt::format("{} x {} x {} cells cannot be cut into {} blocks; use {} ranks", grid.cells[0],
                               grid.cells[1], grid.cells[2], ranks, usable_ranks(grid, ranks)));
}

std::vector<Index> equal_cuts(const Index3& cells, int axis, Index blocks) {
  std::vector<Index> cuts;
  for (Index block = 0; block <= blocks; ++block)
    cuts.push_back(std::min(grains(cells, axis) * block / blocks * grain(axis), cells[axis]));
  return cuts;
}

/// Each cut is where the work before it comes nearest to its share. A thin block would be mostly ghosts, so
/// each keeps eight layers, or a quarter of an equal share.
std::vector<Index> balanced_cuts(const std::vector<Index>& layers, Index grain, Index blocks) {
  constexpr Index kLeastLayers = 8;
  const Index length = std::ssize(layers);
  const Index count = divide_up(length, grain);
  std::vector<Index> before(count + 1);
  for (Index layer = 0; layer < length; ++layer) before[layer / grain + 1] += layers[layer];
  std::partial_sum(before.begin(), before.end(), before.begin());

  const Index least = std::clamp<Index>(count / blocks / 4, 1, kLeastLayers / grain);
  std::vector<Index> cuts{0};
  for (Index block = 1, at = 0; block < blocks; ++block) {
    const double share =
        static_cast<double>(before.back()) * static_cast<double>(block) / static_cast<double>(blocks);
    const auto miss = [&](Index work) { return std::abs(static_cast<double>(work) - share); };
    at = std::ranges::min_element(before.begin() + at + least, before.end() - least * (blocks - block), {},
                                  miss) -
         before.begin();
    cuts.push_back(at * grain);
  }
  cuts.push_back(length);
  return cuts;
}

}  // namespace

std::optional<Index3> choose_blocks(const Grid& grid, int ranks) {
  std::optional<Index3> best;
  double least = HUGE_VAL;
  for (Index x = 1; x <= ranks; ++x) {
    for (Index y = 1; ranks % x == 0 && x * y <= ranks; ++y) {
      const Index3 blocks{x, y, ranks / x / y};
      if (ranks % (x * y) != 0 || cost_of(grid.cells, blocks) >= least) continue;
      least = cost_of(grid.cells, blocks);
      best = blocks;
    }
  }
  return best;
}

int usable_ranks(const Grid& grid, int ranks) {
  while (ranks > 1 && !choose_blocks(grid, ranks)) --ranks;
  return ranks;
}

Partition::Partition(const Grid& grid, Communicator& comm)
    : Partition(grid.cells, required_blocks(grid, comm.size()), comm) {}

Partition::Partition(const Index3& cells, const Index3& blocks, Communicator& comm)
    : cells_(cells), blocks_(blocks), comm_(&comm) {
  cut_with([&](std::span<const Box> pieces, int axis) {
    return std::vector(pieces.size(), equal_cuts(cells, axis, blocks[axis]));
  });
}

Box Partition::owned(int rank) const {
  Box box;
  Index piece = rank;
  for (int axis = 0; axis < 3; ++axis) {
    const Index block = piece % blocks_[axis];
    piece /= blocks_[axis];
    box.begin[axis] = cuts_[axis][piece][block];
    box.end[axis] = cuts_[axis][piece][block + 1];
  }
  return box;
}

int Partition::owner(const Index3& cell) const {
  Index piece = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const std::vector<Index>& cuts = cuts_[axis][piece];
    piece = piece * blocks_[axis] + (std::ranges::upper_bound(cuts, cell[axis]) - cuts.begin() - 1);
  }
  return static_cast<int>(piece);
}

Partition Partition::balanced(const WorkProfile& work) const {
  Partition result = *this;
  result.cut_with([&](std::span<const Box> pieces, int axis) {
    if (blocks_[axis] == 1) return std::vector(pieces.size(), equal_cuts(cells_, axis, 1));
    std::vector<std::vector<Index>> cuts = profiles(pieces, axis, work);
    for (std::vector<Index>& layers : cuts) layers = balanced_cuts(layers, grain(axis), blocks_[axis]);
    return cuts;
  });
  return result;
}

Index Partition::most_work(const Partition& other, const WorkProfile& work) const {
  std::vector<Box> boxes(comm_->size());
  for (int rank = 0; Box & box : boxes) box = other.owned(rank++);
  Index most = 0;
  for (const std::vector<Index>& layers : profiles(boxes, 2, work))
    most = std::max(most, std::reduce(layers.begin(), layers.end()));
  return most;
}

void Partition::cut_with(
    const std::function<std::vector<std::vector<Index>>(std::span<const Box>, int)>& cut) {
  std::vector<Box> pieces{{{}, cells_}};
  for (int axis = 2; axis >= 0; --axis) {
    cuts_[axis] = cut(pieces, axis);
    std::vector<Box> smaller;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      for (Index block = 0; block < blocks_[axis]; ++block) {
        Box& box = smaller.emplace_back(pieces[i]);
        box.begin[axis] = cuts_[axis][i][block];
        box.end[axis] = cuts_[axis][i][block + 1];
      }
    }
    pieces = std::move(smaller);
  }
}

std::vector<std::vector<Index>> Partition::profiles(std::span<const Box> boxes, int axis,
                                                    const WorkProfile& work) const {
  // A rank has cells in few of the boxes, so it sends those layers alone.
  struct Layer {
    std::size_t box;
    Index position;
    Index work;
  };
  std::vector<Layer> own;
  std::vector<std::vector<Index>> sums;
  for (std::size_t box = 0; box < boxes.size(); ++box) {
    sums.emplace_back(boxes[box].extent(axis));
    const Box part = overlap(boxes[box], owned());
    if (part.size() == 0) continue;
    Index position = part.begin[axis] - boxes[box].begin[axis];
    for (const Index amount : work(part, axis)) own.push_back({box, position++, amount});
  }
  for (const Layer& layer : comm_->join(own)) sums[layer.box][layer.position] += layer.work;
  return sums;
}

}  // namespace eddyline
