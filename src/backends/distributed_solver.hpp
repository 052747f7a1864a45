#pragma once

#include "backends/block.hpp"
#include "geometry/nests.hpp"

namespace eddyline {

/// The solver for what block_of() gave. It speaks of cells as the whole grid numbers them, and its sums are
/// over all ranks, which must make the same calls. But each reads and writes on its own: it may read only its
/// own cells, and ignores what is written to others. `whole` must outlive it. It shares the device of a
/// `sibling`.
std::unique_ptr<Solver> make_distributed_solver(const Backend& backend, const Flow& block,
                                                const Geometry& whole, Solver* sibling = nullptr);

/// The same for all the grids of a flow, which must outlive it, given each one's block.
std::unique_ptr<Solver> make_refined_solver(const Backend& backend, std::span<const Nest> nests,
                                            std::span<const PlacedGrid> grids, std::span<const Flow> blocks);

}  // namespace eddyline
