#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "numerics/vec3.hpp"

namespace eddyline {

using Index = std::int64_t;
using Index3 = std::array<Index, 3>;

/// The cells from `begin` up to, but not including, `end`. Its cells are ordered x fastest, then y, then z.
struct Box {
  Index3 begin{};
  Index3 end{};

  [[nodiscard]] constexpr Index extent(int axis) const { return end[axis] - begin[axis]; }
  [[nodiscard]] constexpr Index size() const { return extent(0) * extent(1) * extent(2); }
  [[nodiscard]] constexpr bool contains(const Index3& cell) const {
    return begin[0] <= cell[0] && cell[0] < end[0] && begin[1] <= cell[1] && cell[1] < end[1] &&
           begin[2] <= cell[2] && cell[2] < end[2];
  }
};

constexpr Vec3 to_point(const Index3& counts) {
  return {static_cast<double>(counts[0]), static_cast<double>(counts[1]), static_cast<double>(counts[2])};
}

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index padded_to(Index count, Index multiple) { return divide_up(count, multiple) * multiple; }

/// A position on an axis of that many cells, brought in through its periodic faces.
constexpr Index wrapped(Index position, Index count) { return (position % count + count) % count; }

/// Links are numbered (cx + 1) + 3 (cy + 1) + 9 (cz + 1) on every lattice; 2D uses those with cz = 0.
inline constexpr int kDirections = 27;
inline constexpr int kRestDirection = 13;
constexpr std::array<int, 3> direction_vector(int direction) {
  return {direction % 3 - 1, direction / 3 % 3 - 1, direction / 9 - 1};
}
constexpr Vec3 link_vector_of(int direction) {
  const auto [x, y, z] = direction_vector(direction);
  return to_point({x, y, z});
}

constexpr int direction_number(const std::array<int, 3>& c) {
  return c[0] + 3 * c[1] + 9 * c[2] + kRestDirection;
}
constexpr int opposite(int direction) { return kDirections - 1 - direction; }

inline constexpr int kFaces = 6;
inline constexpr std::array<std::string_view, kFaces> kFaceNames{"x_min", "x_max", "y_min",
                                                                 "y_max", "z_min", "z_max"};
constexpr int face_number(int axis, bool upper) { return 2 * axis + (upper ? 1 : 0); }

/// What becomes of a link that crosses a face of the domain.
enum class Seam : std::uint8_t {
  periodic,  ///< It comes in at the opposite face.
  mirror,    ///< It is reflected specularly.
  closed     ///< It ends there, and a boundary rule applies.
};

/// Where a link leads: the cell, and the direction in which it arrives there.
struct Arrival {
  Index3 cell;
  int direction;
};

/// Where a rank's grid lies in the whole one. Round its own cells it holds ghosts: copies of other ranks'.
struct Subdomain {
  Index3 whole{};  ///< The cells of the larger grid.
  Index3 first{};  ///< Where this grid starts in it, which may be before a periodic face. Its x is even.
  Box owned;
  Index3 ghosts{};  ///< Their layers at each cut along each axis.
  int steps = 1;    ///< How many steps they stay valid for.
};

/// The lattice, in its own units: cell (i, j, k) is centred on (i, j, k) + 1/2.
/// A 2D grid has one cell along z, and periodic z faces.
struct Grid {
  int dimensions = 3;
  Index3 cells{1, 1, 1};
  std::array<Seam, kFaces> seams{};
  std::optional<Subdomain> subdomain{};

  [[nodiscard]] constexpr Box box() const { return {{}, cells}; }
  [[nodiscard]] constexpr Index size() const { return box().size(); }

  /// The same, for estimates about a grid that may be too large to count.
  [[nodiscard]] constexpr double volume() const {
    return static_cast<double>(cells[0]) * static_cast<double>(cells[1]) * static_cast<double>(cells[2]);
  }

  [[nodiscard]] constexpr bool wraps(int axis) const {
    return seams[face_number(axis, false)] == Seam::periodic;
  }

  [[nodiscard]] constexpr Index index(const Index3& cell) const {
    return cell[0] + cells[0] * (cell[1] + cells[1] * cell[2]);
  }
  [[nodiscard]] constexpr Index3 cell(Index index) const {
    return {index % cells[0], index / cells[0] % cells[1], index / cells[0] / cells[1]};
  }
  [[nodiscard]] static constexpr Vec3 center(const Index3& cell) {
    return {static_cast<double>(cell[0]) + 0.5, static_cast<double>(cell[1]) + 0.5,
            static_cast<double>(cell[2]) + 0.5};
  }

  /// A grid that is no subdomain is its own whole.
  [[nodiscard]] constexpr Subdomain placement() const {
    return subdomain.value_or(Subdomain{cells, {}, box()});
  }
  [[nodiscard]] constexpr Box owned() const { return placement().owned; }
  [[nodiscard]] constexpr Index3 in_whole(Index3 cell) const {
    for (int axis = 0; subdomain && axis < 3; ++axis)
      cell[axis] = wrapped(cell[axis] + subdomain->first[axis], subdomain->whole[axis]);
    return cell;
  }
  /// For a cell that the subdomain holds. It gives the owned cell rather than a ghost copy.
  [[nodiscard]] constexpr Index3 from_whole(Index3 cell) const {
    for (int axis = 0; subdomain && axis < 3; ++axis) {
      cell[axis] -= subdomain->first[axis];
      if (cell[axis] < 0 || cell[axis] >= cells[axis])
        cell[axis] = wrapped(cell[axis], subdomain->whole[axis]);
    }
    return cell;
  }

  /// A bit for each face that a cell lies beside.
  [[nodiscard]] constexpr unsigned faces_touched(const Index3& cell) const {
    unsigned faces = 0;
    for (int axis = 0; axis < dimensions; ++axis) {
      if (cell[axis] == 0) faces |= 1U << face_number(axis, false);
      if (cell[axis] == cells[axis] - 1) faces |= 1U << face_number(axis, true);
    }
    return faces;
  }

  /// A bit for each face that a link from a cell crosses.
  [[nodiscard]] constexpr unsigned faces_crossed(const Index3& cell, int direction) const {
    const auto c = direction_vector(direction);
    unsigned faces = 0;
    for (int axis = 0; axis < dimensions; ++axis) {
      const Index next = cell[axis] + c[axis];
      if (next < 0 || next >= cells[axis]) faces |= 1U << face_number(axis, c[axis] > 0);
    }
    return faces;
  }

  /// Follows a link through periodic and mirror faces. Gives nothing if it crosses a closed face.
  [[nodiscard]] constexpr std::optional<Arrival> follow(Index3 from, int direction) const {
    auto c = direction_vector(direction);
    for (int axis = 0; axis < 3; ++axis) {
      const Index next = from[axis] + c[axis];
      if (next >= 0 && next < cells[axis]) {
        from[axis] = next;
        continue;
      }
      switch (seams[face_number(axis, c[axis] > 0)]) {
        case Seam::periodic:
          from[axis] = next < 0 ? cells[axis] - 1 : 0;
          break;
        case Seam::mirror:
          c[axis] = -c[axis];
          break;
        case Seam::closed:
          return std::nullopt;
      }
    }
    return Arrival{from, direction_number(c)};
  }
};

}  // namespace eddyline
