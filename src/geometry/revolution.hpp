#pragma once

#include <optional>

#include "geometry/mesh.hpp"

namespace eddyline {

/// The line about which a mesh could turn with the least change to its shape.
struct Revolution {
  Vec3 center;  ///< On the axis, in the middle of the mesh.
  Vec3 axis;    ///< Of unit length.
  double radius = 0;
  /// The root mean square of the surface's speed along its normal, over that of its whole speed.
  double misfit = 0;
};

/// For an axis that is within about 45 degrees of y, as a wheel's is. Nothing if the mesh shows none.
std::optional<Revolution> find_revolution(const Mesh& mesh);

}  // namespace eddyline
