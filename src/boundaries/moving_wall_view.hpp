#pragma once

#include "geometry/body_motion.hpp"
#include "motion/placed_field.hpp"
#include "numerics/exact_sum.hpp"
#include "state/layout.hpp"

// What the loops of loops/moving_walls.hpp take by value, for one moving body.

namespace eddyline {

/// The density of a cell at a moving wall stays within this of 1. Only fluid that is trapped gets there.
inline constexpr double kMostSqueeze = 0.2;

enum class MovingPass : std::uint8_t {
  list,            ///< Finds the cells at the surface.
  cover_and_list,  ///< And gives those in the solid the body's velocity.
  reflect,         ///< Before a step, works out what the body changes in each of the list.
  apply,           ///< After the sweep, makes those changes.
  sum
};

/// What a body has exchanged with the fluid. The sums are exact, as they steer the flow.
struct Exchange {
  std::array<ExactSum, 3> force{};
  std::array<ExactSum, 3> torque{};  ///< About the centre of its field.
  ExactSum leak;                     ///< The mass that the fluid gains, beyond what the body displaces.
  ExactSum weight;                   ///< Of its cut links.

  constexpr void add(const Exchange& other) {
    for (int a = 0; a < 3; ++a) {
      force[a].add(other.force[a]);
      torque[a].add(other.torque[a]);
    }
    leak.add(other.leak);
    weight.add(other.weight);
  }
};

/// A cell within a link of the surface, and what the next step does to it.
template <class Real>
struct SurfaceCell {
  enum class Change : std::uint8_t {
    none,
    correct,  ///< Its numbers are a boundary correction.
    cover,    ///< Likewise, and the body then takes the cell with its mass.
    replace   ///< Its numbers are a state.
  };

  physics::Array<int, 3> cell;
  Real distance;
  Change change;
  physics::Vector<Real> force;
  physics::Vector<Real> torque;
  Real leak;
  Real weight;
  physics::Array<Real, physics::kCorrectionSize<3, 3>> numbers;
};

/// Cells outside a body fill its list from the start, and those inside it from the end. So a GPU's
/// neighbouring threads have the same work.
struct ListCounts {
  unsigned outside;
  unsigned inside;
};

/// A body's surface in one step.
template <class Real>
struct MovingSurface {
  PlacedField<Real> now;
  PlacedField<Real> next;
  physics::Vector<Real> velocity;  ///< Of the centre of its field.
  physics::Vector<Real> angular_velocity;
};

template <class Real>
struct MovingWallView {
  MovingSurface<Real> own;
  int number;                           ///< Among the grid's moving bodies.
  const MovingSurface<Real>* surfaces;  ///< Of all of them, if it has neighbours.
  std::uint64_t neighbours;             ///< A bit for each other one that is near.

  Real mass_source;  ///< For each unit of a cut link's weight.
  Real viscosity;
  Real roughness;
  bool has_wall_model;

  Box box;       ///< The cells to look at, when listing.
  Index3 first;  ///< Where this rank's grid starts in the whole one.
  Index3 cells;  ///< Of this rank's grid.
  std::array<Ghost, kFaces> ghosts;

  // The cells that bodies at rest cut links of, in order, with a bit for each direction.
  const Index* walled_cells;
  const std::uint32_t* walled_links;
  Index walled_count;

  SurfaceCell<Real>* list;
  ListCounts* counts;
  unsigned capacity;
  Exchange* exchange;  ///< Where the sum goes.
  Index dither_time;
};

}  // namespace eddyline
