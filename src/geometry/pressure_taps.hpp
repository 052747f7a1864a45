#pragma once

#include <array>

#include "geometry/geometry.hpp"

namespace eddyline {

/// A cell whose density counts towards an opening's.
struct PressureTap {
  Index cell;
  double weight;
};

/// Two cells inwards from a link of an opening, which extrapolate the density to the opening's plane
/// (method.md, equation 17). In a duct the first layers are passed over: they have the error of the boundary
/// rule, which at a small viscosity is as large as the pressure drop along many cells. Round a hole the
/// pressure bends too sharply for that.
std::array<PressureTap, 2> pressure_taps(const Grid& grid, const Geometry& geometry, const CutLink& link,
                                         const Vec3& normal, bool ends_a_duct);

}  // namespace eddyline
