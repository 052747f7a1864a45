#pragma once

#include <vector>

#include "boundaries/forcing.hpp"
#include "boundaries/moment_links.hpp"
#include "device/device.hpp"
#include "state/layout.hpp"

namespace eddyline {

/// Throws MachineError if a list is too long for 32-bit positions.
std::uint32_t checked_count(std::size_t count);

/// One for every 16 padded indices, and one past the last. `padded_indices` are those of the boundary cells.
std::vector<Segment> make_segments(const Layout& layout, const SolidMask& solid,
                                   std::span<const Index> padded_indices);

/// For sums: a copy in which ghosts, and cells under a finer grid, are solid. It is empty if there are none.
std::vector<Segment> without_ghosts(const Flow& flow, const Layout& layout,
                                    std::span<const Segment> segments);

/// The rest of a subdomain's fluid: a copy of `segments` in which all that `own` has is solid.
std::vector<Segment> only_ghosts(std::span<const Segment> segments, std::span<const Segment> own);

/// The arrays behind a LinkView. The last batch is filled with entries that have no links.
template <class Real>
struct LinkTable {
  std::vector<Index> padded_indices;
  std::vector<std::uint32_t> cut;
  std::vector<LinkBatch> batches;
  std::vector<Real> interpolations;

  [[nodiscard]] LinkView<Real> view(Device& device) const {
    return {device.copy_of(padded_indices), device.copy_of(cut), device.copy_of(batches),
            device.copy_of(interpolations)};
  }
};

/// The arrays behind a BoundaryView, and what the sweep and the force monitor need with them.
template <class Real, int D, int Order>
struct BoundaryTable {
  BoundaryTable(const Flow& flow, const Geometry& geometry, const Layout& layout, int batch_width,
                BoundaryForcing& forcing);

  [[nodiscard]] BoundaryView<Real, D, Order> view(Device& device, const void* sensors) const {
    return {walls.view(device),         device.copy_of(first_source),
            device.copy_of(sources),    device.copy_of(first_neighbour),
            device.copy_of(neighbours), static_cast<const physics::Sensor<Real>*>(sensors)};
  }

  Index entries = 0;
  LinkTable<Real> walls;
  std::vector<std::uint32_t> first_source{0};
  std::vector<Source<Real, D, Order>> sources;
  std::vector<std::uint32_t> first_neighbour{0};
  std::vector<NeighbourCorrection> neighbours;

  std::vector<Segment> segments;
  std::vector<Segment> own_segments;  ///< As without_ghosts() gives them.

  LinkTable<Real> body_links;           ///< Body by body, each starting a batch.
  std::vector<Index> first_body_entry;  ///< For each body, and one past the last.
};

/// An estimate of the bytes of so many planes of states, and of a table that counts the faces of the domain
/// but not the bodies.
double moment_bytes(const Flow& flow, const Layout& layout, Index planes);

}  // namespace eddyline
