#pragma once

#include <string>

#include "render/camera.hpp"
#include "render/figure.hpp"
#include "setup/setup.hpp"

// How pictures in 3D look at a case. Positions are on the lattice.

namespace eddyline {

inline constexpr Color kBodyColor{206, 209, 214};

/// Whether solids fill so much of the domain that they hide the flow.
bool is_crowded(const Setup& setup);
bool is_internal(const Setup& setup);
/// Whether a stream passes bodies in the open.
bool has_wake(const Setup& setup);

Bounds bounds_of(const Box& cells);
Bounds grown(const Bounds& box, double margin);
double longest_side(const Bounds& box);

/// Round the part of all bodies that is in the domain. It is the domain if there is none.
Bounds bounds_of_bodies(const Plan& plan);

/// Unless the case says otherwise, the drag points to the right and away, and the lift up. A 2D case is seen
/// flat.
Camera camera_for(const Plan& plan);

/// Towards a light that is high on the eye's left.
Vec3 light_for(const Plan& plan, const Camera& camera);

/// Draws the directions of the axes, and beside them a length. It needs 45 pixels round `at`.
void draw_compass(Canvas& canvas, const Point& at, const Camera& camera, const Units& units);

}  // namespace eddyline
