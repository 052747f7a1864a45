#pragma once

#include <optional>
#include <span>
#include <vector>

#include "geometry/facets.hpp"
#include "sampling/flow_block.hpp"

namespace eddyline {

/// What the fluid does to a wall at one point, in lattice units.
struct WallFlow {
  double excess_density = 0;
  Vec3 shear;              ///< The stress on the wall, along it.
  double mean_size = 0;    ///< Of a mean flow: the time average of that stress's size,
  double oscillation = 0;  ///< and the oscillatory shear index.
};

/// The flow at the centre of each facet, from the fluid in front of it. There is none for a facet that is
/// buried or lies in an opening. Only cells near the facets are read. All ranks must call it, each for facets
/// in its own cells.
///
/// For a mean flow, `swings` may give as a velocity what the mean speed has beyond the mean velocity's, and
/// what the root of its mean square has beyond that.
std::vector<std::optional<WallFlow>> wall_flows(const Flow& flow, const Partition& partition,
                                                const Geometry& geometry, const CellReader& reader,
                                                std::span<const Facet> facets, const Spin& spin,
                                                bool is_initial, const CellReader& swings);

}  // namespace eddyline
