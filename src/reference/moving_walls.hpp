#pragma once

#include <functional>

#include "motion/exchange_book.hpp"
#include "motion/rigid_bodies.hpp"
#include "reference/collision.hpp"

// The section "Moving bodies" of docs/method.md. The bodies' distances and paths are given, like cut links.

namespace eddyline::reference {

class MovingWalls {
 public:
  /// Whether a body at rest has a link from a cell.
  using IsWalled = std::function<bool(const Index3& cell, int direction)>;

  /// All must outlive it. `f` is the state between steps.
  MovingWalls(const Flow& flow, const Geometry& geometry, IsWalled is_walled, std::vector<Populations>& f);

  RigidBodies& bodies() { return bodies_; }

  /// Covers the bodies' first cells, if it has not.
  void start(Index time);
  /// From the state before a step.
  void plan_step();
  /// Takes the state after streaming, in the step that ends at that time.
  void finish_step(Index time);

  /// About each body's moment centre.
  void add_loads(std::vector<Load>& loads);

  void save(Memories& memories) const;
  void restore(Index time, const Memories& memories);

 private:
  /// A body at one pose.
  struct Placed {
    PlacedField<double> field;
    Vec3 velocity;  ///< Of the field's centre.
    Vec3 angular_velocity;

    [[nodiscard]] Vec3 offset(const Index3& cell) const { return as_vec3(field.offset_of(cell)); }
    [[nodiscard]] double distance(const Vec3& offset) const {
      return field.distance(as_array<double>(offset));
    }
    [[nodiscard]] Vec3 normal(const Vec3& offset) const;
    [[nodiscard]] double fraction(const Index3& cell, const Vec3& way) const;
    [[nodiscard]] Vec3 wall_velocity(const Vec3& offset) const {
      return velocity + cross(angular_velocity, offset);
    }
  };

  /// An uncut link leads to the cell y, whose population d comes back. `way` is from this cell to that.
  struct Link {
    int direction;
    Arrival source;
    Vec3 way;
  };

  struct Change {
    Index cell = 0;
    Populations added{};
    bool is_covered = false;  ///< After the step.
    std::optional<Populations> replacement{};
  };

  void place();
  [[nodiscard]] std::vector<Link> links_of(const Index3& cell) const;
  [[nodiscard]] std::optional<std::size_t> first_covering(const std::vector<Placed>& poses,
                                                          const Index3& cell) const;
  [[nodiscard]] std::optional<std::size_t> first_cutting(const std::vector<Placed>& poses, const Index3& cell,
                                                         const Vec3& way) const;
  [[nodiscard]] Populations state_of(double density, const Vec3& velocity, Cumulants rest = {}) const;
  [[nodiscard]] Vec3 velocity_in(const Index3& cell) const;
  [[nodiscard]] Vec3 slip_at(std::size_t body, const Index3& cell) const;
  void reflect(std::size_t body, const Index3& cell);
  void refill(std::size_t body, const Index3& cell);
  void cover();

  const Flow& flow_;
  const Geometry& geometry_;
  IsWalled is_walled_;
  std::vector<Populations>& f_;
  RigidBodies bodies_;
  ExchangeBook book_;
  bool has_started_ = false;
  std::vector<Placed> now_;
  std::vector<Placed> next_;
  std::vector<std::vector<Change>> changes_;    ///< Of each body, in the step that is planned.
  std::vector<ExchangeBook::Entry> exchanges_;  ///< Likewise.
};

}  // namespace eddyline::reference
