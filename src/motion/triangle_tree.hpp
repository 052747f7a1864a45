#pragma once

#include <optional>
#include <vector>

#include "geometry/shape.hpp"

namespace eddyline {

/// A hierarchy of boxes round triangles, for queries near a point.
class TriangleTree {
 public:
  using Corners = std::array<Vec3, 3>;

  /// Triangles with no area are left out.
  explicit TriangleTree(std::vector<Corners> triangles);

  struct Nearest {
    Vec3 point;
    const Corners* triangle;
  };
  /// Nothing if no triangle comes within `limit`.
  [[nodiscard]] std::optional<Nearest> nearest(const Vec3& point, double limit) const;

  /// How far a ray goes to a triangle other than the one that it starts from, up to `limit`.
  [[nodiscard]] double free_path(const Nearest& from, const Vec3& direction, double limit) const;

 private:
  /// In depth-first order, so a node's first child follows it.
  struct Node {
    Cuboid box;
    std::size_t begin = 0;  ///< Its triangles.
    std::size_t end = 0;
    std::size_t second_child = 0;  ///< Zero for a leaf.
  };

  void build(std::size_t begin, std::size_t end);

  /// Calls visit(triangle) for all within `reach` of a point, the nearer ones first. It may lower `reach`.
  template <class Visit>
  void visit_near(const Vec3& point, double& reach, const Visit& visit, std::size_t node = 0) const;

  std::vector<Corners> triangles_;
  std::vector<Node> nodes_;
};

/// Twice its area long.
inline Vec3 normal_of(const TriangleTree::Corners& t) { return cross(t[1] - t[0], t[2] - t[0]); }

}  // namespace eddyline
