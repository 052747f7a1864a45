#pragma once

#include "geometry/wall_patches.hpp"

namespace eddyline {

/// Whether a patch of a whole grid lies flat on a rough wall face, such as the ground under a wind.
inline bool is_on_rough_face(const Flow& flow, const WallPatch& patch) {
  constexpr double kRoundOff = 1e-9;
  const int axis = dominant_axis(patch.normal);
  const bool is_upper = patch.normal[axis] < 0;
  return flow.faces[face_number(axis, is_upper)].roughness > 0 &&
         flow.grid.cell(patch.cell)[axis] == (is_upper ? flow.grid.cells[axis] - 1 : 0) &&
         std::abs(patch.normal[axis]) > 1 - kRoundOff && std::abs(patch.distance - 0.5) < kRoundOff &&
         norm(patch.across) == 0;
}

}  // namespace eddyline
