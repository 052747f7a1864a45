#pragma once

#include "backends/backend.hpp"

// One rank's part of a flow, as an ordinary flow with ghosts round it. docs/clusters.md has the scheme.

namespace eddyline {

/// Gives the flow itself if there is nothing to cut. All ranks must call it. Throws MachineError if the ranks
/// have different back ends.
Flow block_of(const Flow& whole, const Partition& partition, const Backend& backend);

/// The same for each of a flow's grids. Either all have compact memory, or none.
std::vector<Flow> blocks_of(std::span<const PlacedGrid> grids, const Backend& backend);

/// How far past its own cells a rank must know the geometry, for its block's sake.
Index geometry_margin(const Flow& whole);

/// The result points to `whole`.
Geometry block_of(const Geometry& whole, const Flow& block);

}  // namespace eddyline
