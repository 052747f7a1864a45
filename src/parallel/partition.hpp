#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "parallel/communicator.hpp"

namespace eddyline {

/// How many blocks a grid is cut into along each axis, to leave the least to exchange. Nothing if it has too
/// few cells for that number. Along x a block has whole pairs of cells, which share their dither.
std::optional<Index3> choose_blocks(const Grid& grid, int ranks);

/// The most ranks, up to that many, for which there is such a choice.
int usable_ranks(const Grid& grid, int ranks);

/// The work in each layer along an axis of a box. A rank is asked only about cells of its own.
using WorkProfile = std::function<std::vector<Index>(const Box& box, int axis)>;

/// A grid cut into one box for each rank of a communicator, as one rank sees it. The grid is cut into slabs
/// along z, each slab on its own along y, and each of those pieces on its own along x.
class Partition {
 public:
  /// Into equal boxes. Throws InputError if the grid cannot be cut for that communicator.
  explicit Partition(const Grid& grid, Communicator& comm = solo());
  Partition(const Index3& cells, const Index3& blocks, Communicator& comm);

  [[nodiscard]] Communicator& comm() const { return *comm_; }
  [[nodiscard]] const Index3& cells() const { return cells_; }
  [[nodiscard]] const Index3& blocks() const { return blocks_; }

  [[nodiscard]] Box owned(int rank) const;
  [[nodiscard]] Box owned() const { return owned(comm_->rank()); }
  [[nodiscard]] int owner(const Index3& cell) const;

  // All ranks must call these two, and all get the same answer.

  /// As many blocks along each axis, with the cuts moved so that they have nearly equal work.
  [[nodiscard]] Partition balanced(const WorkProfile& work) const;

  /// The work of the busiest block of a partition of the same grid, which may be this one.
  [[nodiscard]] Index most_work(const Partition& other, const WorkProfile& work) const;

 private:
  /// Cuts one axis after another. `cut` gives, for each piece so far, where its blocks start and the last
  /// ends.
  void cut_with(const std::function<std::vector<std::vector<Index>>(std::span<const Box>, int axis)>& cut);

  /// The profile of each of the boxes, summed over the ranks.
  [[nodiscard]] std::vector<std::vector<Index>> profiles(std::span<const Box> boxes, int axis,
                                                         const WorkProfile& work) const;

  Index3 cells_;
  Index3 blocks_;
  std::array<std::vector<std::vector<Index>>, 3> cuts_;  ///< Along each axis, as cut_with() was given them.
  Communicator* comm_;
};

}  // namespace eddyline
