#pragma once

#include "geometry/nests.hpp"
#include "motion/distance_field.hpp"
#include "motion/envelope.hpp"
#include "motion/shape_distance.hpp"

namespace eddyline {

/// All that stays the same of a body that moves on one grid, in the lattice of that whole grid.
struct MovingBody {
  std::size_t number = 0;  ///< Among all bodies.
  Body body;
  Envelope envelope;
  DistanceField field;

  [[nodiscard]] const BodyMotion& motion() const { return *body.motion; }
  /// The cells that it may cover or touch at a pose, which may reach through periodic faces.
  [[nodiscard]] Box cells_at(const Grid& grid, const Pose& pose, double margin) const;
};

/// A body at rest, against which a free one can come to lie.
struct Obstacle {
  std::shared_ptr<const ShapeDistance> distance;
  bool is_duct = false;
};

struct MovingBodies {
  std::vector<MovingBody> all;
  std::vector<Obstacle> obstacles;  ///< None unless some body is free.

  [[nodiscard]] bool has_free_body() const {
    return std::ranges::any_of(all, &BodyMotion::is_free, &MovingBody::motion);
  }
};

/// Gives the geometry of each grid the bodies that move on it. `bodies` are in the coarsest lattice.
void place_moving_bodies(std::span<PlacedGrid> grids, std::span<const Nest> nests,
                         std::span<const Body> bodies);

/// The same for a grid on its own.
void place_moving_bodies(const Flow& flow, std::span<const Body> bodies, Geometry& geometry);

}  // namespace eddyline
