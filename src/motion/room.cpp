#include "motion/room.hpp"

namespace eddyline {
namespace {

/// In cells. A body may go this far past a face, so that one which just reaches it is not refused.
constexpr double kOverrun = 0.5;
/// A body that starts this near to a face counts as crossing it.
constexpr double kTouching = 1e-3;

Cuboid box_of(const Nest& nest) {
  const double cell = std::ldexp(1.0, -nest.level);
  return {cell * to_point(nest.box.begin), cell * to_point(nest.box.end)};
}

/// A duct's solid reaches to every face.
Cuboid first_box(const Body& body, const Grid& grid) {
  return body.is_duct ? Cuboid{{}, to_point(grid.cells)} : Envelope(body).at(first_pose(*body.motion));
}

}  // namespace

std::size_t grid_of(const Body& body, const Grid& coarsest, std::span<const Nest> nests) {
  const Cuboid box = first_box(body, coarsest);
  std::size_t finest = 0;
  for (std::size_t i = 0; i < nests.size(); ++i) {
    if (separation(coarsest, box, box_of(nests[i])) < 0) finest = i;
  }
  return finest;
}

Room::Room(const Body& body, const Flow& flow, std::span<const Nest> nests, bool stops_at_walls)
    : grid_(flow.grid), is_duct_(body.is_duct) {
  const std::size_t own = grid_of(body, grid_, nests);
  level_ = nests[own].level;
  own_grid_ = box_of(nests[own]);
  for (const Nest& nest : nests) {
    if (nest.parent == static_cast<int>(own)) finer_grids_.push_back(box_of(nest));
  }
  const Cuboid start = first_box(body, grid_);
  for (int face = 0; face < 2 * grid_.dimensions; ++face) {
    const FaceKind kind = flow.faces[face].kind;
    if (kind == FaceKind::periodic || (stops_at_walls && (kind == FaceKind::wall || kind == FaceKind::slip)))
      continue;
    (clearance({{}, to_point(grid_.cells)}, face, start) < kTouching ? crossed_faces_ : barred_faces_) |=
        1U << face;
  }
}

Room::Exit Room::nearest_exit(const Cuboid& box) const {
  const Cuboid domain{{}, to_point(grid_.cells)};
  const Cuboid& taken = is_duct_ ? domain : box;
  const double cell = std::ldexp(1.0, -level_);
  Exit nearest;
  const auto note = [&](const Exit& exit) {
    if (!(exit.clearance >= nearest.clearance)) nearest = exit;
  };
  for (int face = 0; face < 2 * grid_.dimensions; ++face) {
    if ((barred_faces_ >> face & 1U) != 0) note({clearance(domain, face, taken) + kOverrun * cell, face});
    if ((crossed_faces_ >> face & 1U) != 0) note({clearance(domain, face, {taken.max, taken.min}), face});
    if (clearance(domain, face, own_grid_) > 0)
      note({clearance(own_grid_, face, taken) - kRoomAtInterface * cell});
  }
  for (const Cuboid& finer : finer_grids_) note({separation(grid_, taken, finer) - kRoomAtInterface * cell});
  return nearest;
}

}  // namespace eddyline
