#pragma once

#include <array>
#include <optional>
#include <vector>

#include "grid/strided_box.hpp"
#include "setup/setup.hpp"

namespace eddyline {

/// A copy of the velocity at some of the cells, in m/s. A place in it counts points from the first.
struct FlowSample {
  struct Item {
    std::array<float, 3> velocity{};
    bool is_solid = false;
  };

  StridedBox cells;  ///< Among all the domain's cells of a level.
  int level = 0;
  Box points;
  std::vector<Item> items;
  std::vector<Body> bodies{};  ///< Where they were then, in the coarsest lattice.

  [[nodiscard]] const Item& operator[](const Index3& point) const { return items[index_in(points, point)]; }
  /// In the coarsest lattice, as are the next two.
  [[nodiscard]] Vec3 position_of(const Vec3& place) const {
    return std::ldexp(1.0, -level) * Grid::center(cells.box.begin) + spacing() * place;
  }
  [[nodiscard]] double spacing() const { return std::ldexp(cells.stride, -level); }
  [[nodiscard]] std::array<Vec3, 2> bounds() const {
    return {std::ldexp(1.0, -level) * to_point(cells.box.begin),
            std::ldexp(1.0, -level) * to_point(cells.box.end)};
  }

  /// Interpolated linearly. Nothing outside the points.
  [[nodiscard]] std::optional<Vec3> velocity_at(const Vec3& place) const;

  /// At each point, in (m/s a coarsest cell)^2, by central differences. It is zero at the outermost points,
  /// and in and beside solids.
  [[nodiscard]] std::vector<float> q_criterion() const;
};

/// Takes the least stride that leaves at most that many points, and at least one along each axis.
StridedBox thinned(const Box& box, Index most_points);

/// All ranks must call it. Only the first gets the items.
FlowSample sample_flow(const Setup& setup, const Sampler& sampler, const StridedBox& cells, int level);

}  // namespace eddyline
