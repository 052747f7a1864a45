#pragma once

#include "motion/moving_bodies.hpp"

namespace eddyline {

/// In cells. A free body comes to rest this far from a wall.
inline constexpr double kRestingGap = 0.1;

/// A point of a free body that is about to touch something.
struct Contact {
  std::size_t body = 0;              ///< Among those that move on the grid.
  std::optional<std::size_t> other;  ///< Likewise, if what it touches moves.
  Vec3 arm;                          ///< From the body's pivot.
  Vec3 other_arm;
  Vec3 normal;  ///< Towards the body.
  double gap = 0;
};

/// Finds where free bodies come near to wall and slip faces, to bodies at rest and to each other.
///
/// A body that starts inside something, as a shaft or a hinge does, may stay there: its points that are no
/// further from its axis than those touch nothing.
class ContactFinder {
 public:
  /// Both must outlive it. The flow is that of the whole grid.
  ContactFinder(const Flow& flow, const MovingBodies& bodies);

  /// All contacts with a gap that one step could close.
  std::vector<Contact> find(std::span<const Pose> poses);

  /// Says how far any point may have gone since the last call.
  void note_travel(double cells) { travel_ += cells; }

 private:
  /// Points that lie close together, as drawn.
  struct Cluster {
    std::vector<Vec3> points;
    Vec3 center;
    double radius = 0;
    double clear_until = 0;  ///< The travel before which it can touch nothing that is at rest.
  };

  struct Gap {
    double cells;  ///< Negative beyond a face, or inside an obstacle.
    Vec3 normal;
  };

  [[nodiscard]] Vec3 in_domain(Vec3 point) const;
  [[nodiscard]] bool starts_inside(std::size_t body, const Vec3& point) const;
  [[nodiscard]] std::vector<Gap> fixed_gaps(const Vec3& point, double limit) const;
  void add_fixed(std::size_t body, const Pose& pose, std::vector<Contact>& contacts);
  void add_moving(std::size_t body, std::size_t other, std::span<const Pose> poses,
                  std::vector<Contact>& contacts) const;

  const Flow& flow_;
  const MovingBodies& bodies_;
  std::vector<std::vector<Cluster>> clusters_;  ///< Of each body.
  double travel_ = 0;
};

}  // namespace eddyline
