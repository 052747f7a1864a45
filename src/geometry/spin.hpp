#pragma once

#include "geometry/geometry.hpp"

namespace eddyline {

/// The velocity of a spinning body's surface where a link meets it, before the ramp. `center` is that of the
/// link's cell in the whole grid, and `cuts` are all of that cell's links.
///
/// A surface of revolution turns along itself. Any other, such as a spoke's, keeps its shape, and so loses
/// the part of its velocity that lies along its normal.
Vec3 spin_velocity(const Spin& spin, const Vec3& center, const CutLink& link, std::span<const CutLink> cuts,
                   int dimensions);

}  // namespace eddyline
