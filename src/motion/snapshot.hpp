#pragma once

#include "motion/rigid_bodies.hpp"

namespace eddyline {

/// A body's shape at a pose, as a mesh, with the copies of it that periodic faces bring into the domain.
Shape shape_at(const Body& body, const Pose& pose, const Grid& grid);

/// Gives a grid its moving bodies as they are now, as if they were at rest: with solid cells, cut links and
/// their shapes in place. Each has the spin that its surface moves with. All that shows a flow can then treat
/// them like any other.
void freeze_in_place(const RigidBodies& bodies, PlacedGrid& placed);

}  // namespace eddyline
