#pragma once

#include "geometry/nests.hpp"
#include "motion/envelope.hpp"

namespace eddyline {

/// In cells of a refined grid. A moving body keeps this far from its border, where levels trade cells.
inline constexpr double kRoomAtInterface = 6;

/// The grid on which a body moves: the finest that it touches at its start.
std::size_t grid_of(const Body& body, const Grid& coarsest, std::span<const Nest> nests);

/// Where a moving body may go, in the coarsest lattice. It must stay on its grid and in the domain. But it
/// may cross periodic faces, and those that it crosses from the start, as a shaft does.
class Room {
 public:
  /// `stops_at_walls` leaves out wall and slip faces, against which a free body comes to rest.
  Room(const Body& body, const Flow& flow, std::span<const Nest> nests, bool stops_at_walls);

  struct Exit {
    double clearance = HUGE_VAL;  ///< Negative once the body has passed it.
    std::optional<int> face{};    ///< Of the domain. With none, it leads to another level.
  };
  /// For the box round the body.
  [[nodiscard]] Exit nearest_exit(const Cuboid& box) const;

  [[nodiscard]] int level() const { return level_; }

 private:
  Grid grid_;
  bool is_duct_;
  int level_;
  unsigned barred_faces_ = 0;
  unsigned crossed_faces_ = 0;
  Cuboid own_grid_;
  std::vector<Cuboid> finer_grids_;
};

}  // namespace eddyline
