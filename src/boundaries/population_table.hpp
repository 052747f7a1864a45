#pragma once

#include <vector>

#include "boundaries/forcing.hpp"
#include "boundaries/moment_links.hpp"
#include "boundaries/population_links.hpp"
#include "device/device.hpp"

namespace eddyline {

inline constexpr Index kListedRow = 256;

/// The arrays behind PopulationLinks, and what the sweep and the force monitor need with them.
template <class Real>
struct PopulationTable {
  PopulationTable(const Flow& flow, const Geometry& geometry, const SlotLayout& layout,
                  BoundaryForcing& forcing);

  /// With room for the numbers that the links keep between saving and restoring.
  [[nodiscard]] PopulationLinks<Real> view(Device& device, const void* sensors) const {
    const auto room = [&](Index count) { return device.allocate<Real>(count); };
    return {device.copy_of(bounces),
            device.copy_of(interpolated_links),
            device.copy_of(departures),
            device.copy_of(probes),
            device.copy_of(blends),
            device.copy_of(terms),
            static_cast<const physics::Sensor<Real>*>(sensors),
            room(std::ssize(bounces)),
            room(std::ssize(interpolated_links)),
            room(saved_numbers()),
            room(saved_numbers())};
  }

  [[nodiscard]] Index saved_numbers() const { return std::ssize(departures) + std::ssize(probes); }

  std::vector<Slot> bounces;
  std::vector<InterpolatedLink<Real>> interpolated_links;
  std::vector<Departure> departures;
  std::vector<CellProbe> probes;
  std::vector<Blend> blends;
  std::vector<BlendTerm<Real>> terms;
  /// For each row, and one past the last. A sparse grid's rows are batches of kListedRow places.
  std::vector<LinkCursor> first_of_row;

  std::vector<Segment> segments;
  std::vector<Segment> own_segments;  ///< As without_ghosts() gives them.

  std::vector<BodyLink<Real>> body_links;
  std::vector<BodyCell> body_cells;    ///< Body by body, and then one with no links.
  std::vector<Index> first_body_cell;  ///< For each body, and one past the last.
};

/// An estimate of the bytes of a grid and its table that counts the faces of the domain but not the bodies.
double population_bytes(const Flow& flow, const SlotLayout& layout, int real_bytes);

}  // namespace eddyline
