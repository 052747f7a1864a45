#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "geometry/shape.hpp"
#include "grid/boxes.hpp"
#include "grid/region.hpp"

// In this namespace cell (i, j, k) is centred on (i, j, k), so that links join points with whole coordinates.
namespace eddyline::surface {

/// Coordinates are multiples of 1 / kTicks, which makes shears and differences exact.
inline constexpr double kTicks = 1 << 24;
/// A coordinate this near a cell's centre or face is on it. Single-precision files are no more exact.
inline constexpr double kSnapDistance = 1e-4;
/// A surface that crosses a link this near a cell's centre or face passes through it.
inline constexpr double kTouchDistance = 1e-6;
/// Within this many cells of the origin, products of coordinates in ticks fit 128 bits.
inline constexpr double kMaxReach = 1e8;

inline double round_to_tick(double x) { return std::rint(x * kTicks) / kTicks; }

inline double snap(double x) {
  const double nearest = std::rint(2 * x) / 2;
  return (std::abs(x - nearest) <= kSnapDistance ? nearest : round_to_tick(x)) + 0.0;  // Never -0.
}

/// Brings a point from the grid's coordinates to these.
inline Vec3 from_lattice(const Vec3& point) {
  return {snap(point[0] - 0.5), snap(point[1] - 0.5), snap(point[2] - 0.5)};
}

inline bool is_used(const Grid& grid, int direction) {
  return direction != kRestDirection && (grid.dimensions == 3 || direction_vector(direction)[2] == 0);
}

/// A bit for each closed face that a link crosses.
inline unsigned closed_faces_crossed(const Grid& grid, const Index3& cell, int direction) {
  unsigned faces = grid.faces_crossed(cell, direction);
  for (int face = 0; faces >> face != 0; ++face) {
    if (grid.seams[face] != Seam::closed) faces &= ~(1U << face);
  }
  return faces;
}

/// The whole numbers from `begin` up to, but not including, `end`.
struct Span {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] bool empty() const { return end <= begin; }

  /// Those of them from `low` to `high`, both included.
  [[nodiscard]] Span between(double low, double high) const {
    // Rounding through integers is several times faster than std::floor without SSE4.
    const auto limit = [&](double x) {
      return std::min(std::max(x, static_cast<double>(begin - 1)), static_cast<double>(end));
    };
    const auto floor = [](double x) {
      return static_cast<Index>(x) - Index{static_cast<double>(static_cast<Index>(x)) > x};
    };
    return {std::max(begin, -floor(-limit(low))), std::min(end, floor(limit(high)) + 1)};
  }
};

/// All the links of one direction lie on parallel lines. Line (u, v) has the points anchor(u, v) + s * step,
/// with a cell's centre at each whole s. Projected along `step`, the lines are the whole points of a plane.
struct Lines {
  /// `number` is above kRestDirection. The lines are those that can pass through `box`.
  Lines(int number, const Box& box);

  [[nodiscard]] Index3 anchor(Index u, Index v) const {
    Index3 point{};
    point[u_axis] = u;
    point[v_axis] = v;
    return point;
  }

  /// The point's u, v and s.
  [[nodiscard]] Vec3 project(const Vec3& point) const {
    const double s = point[s_axis];
    return {point[u_axis] - step[u_axis] * s, point[v_axis] - step[v_axis] * s, s};
  }

  int direction;
  std::array<int, 3> step;
  int s_axis;  ///< The step is +1 along it.
  int u_axis;
  int v_axis;
  Span us;
  Span vs;
};

inline constexpr int kAlongX = direction_number({1, 0, 0});

/// Where a line meets a surface.
struct Contact {
  enum class Kind : std::uint8_t {
    chord,  ///< All of the line from `from` to `to` is in or on the body.
    entry,  ///< The line goes in at `from`, which equals `to`.
    exit
  };

  Index3 anchor{};
  double from = 0;
  double to = 0;
  Kind kind = Kind::chord;
  /// Of the triangles round an edge or corner that a line goes through, just one counts as crossed.
  bool counts = false;
  /// The surface is only a guess that closes a hole. It bounds solid cells, but blocks no other link.
  bool is_cap = false;
  bool is_sheet = false;    ///< The surface encloses nothing, and is a wall wherever it lies.
  std::uint16_t group = 0;  ///< Which of a mesh's groups, if they are bodies.
  std::uint32_t facet = 0;  ///< Which triangle of a mesh.
};

/// Solid cells in a row along x.
struct SolidRun {
  Index y = 0;
  Index z = 0;
  Span x;
  std::uint16_t group = 0;  ///< That of the nearest surface along the row, as in Contact.
};

/// Cells whose centres lie on a surface.
struct Skin {
  SolidRun cells;
  bool is_sheet = false;
};

struct RepairedMesh;

/// A shape, made ready to meet the grid. The body includes its surface.
class Surface {
 public:
  virtual ~Surface() = default;

  /// The surface is traced in this many pieces, which threads may take at once.
  [[nodiscard]] virtual Index pieces() const = 0;
  [[nodiscard]] virtual std::vector<Contact> trace(Index piece, const Lines& lines) const = 0;

  /// The cells of `box` whose centres are in the body. Runs may overlap, and come in no particular order.
  /// The box has some of the rows of `whole`, and gets the same answer for them as that would.
  [[nodiscard]] virtual std::vector<SolidRun> solid_runs(const Box& box, const Box& whole) const = 0;

  [[nodiscard]] virtual std::vector<Skin> skin(const Box& box) const = 0;

  /// Whether a point that is off the surface is inside it.
  [[nodiscard]] virtual bool encloses(const Vec3& point) const = 0;

  /// The unit normals, pointing either way, at a point of a contact. On an edge there may be several.
  [[nodiscard]] virtual std::vector<Vec3> normals(const Contact& contact, const Vec3& point) const = 0;

  /// What was wrong with the shape and how it is treated. Empty if nothing was. An edge is no fault where it
  /// is meant to be open.
  [[nodiscard]] virtual std::string defects(const std::function<bool(const Vec3&)>& /*is_meant_open*/) const {
    return {};
  }

  /// Null unless it is a mesh.
  [[nodiscard]] virtual const RepairedMesh* mesh() const { return nullptr; }

  /// The group at the nearest border of a hole that has no cap. Nothing if there is no such hole or no group.
  [[nodiscard]] virtual std::optional<std::uint16_t> group_at_hole(const Vec3& /*point*/) const {
    return std::nullopt;
  }
};

/// A mesh must lie within kMaxReach. `groups` has that of each triangle, or is empty.
std::unique_ptr<Surface> make_surface(const std::shared_ptr<const Mesh>& mesh, bool is_duct,
                                      std::vector<std::uint16_t> groups = {});
std::unique_ptr<Surface> make_surface(const Sphere& sphere);
std::unique_ptr<Surface> make_surface(const Cylinder& cylinder);
std::unique_ptr<Surface> make_surface(const ObliqueCylinder& cylinder);
std::unique_ptr<Surface> make_surface(const Cuboid& cuboid);

/// A body's surface, and a box of the grid's cells that holds all that it touches.
struct PlacedSurface {
  std::unique_ptr<Surface> surface;  ///< Voxels have none, and a mesh's first group has that of all.
  Box box;
  bool is_duct = false;
  std::uint16_t group = 0;  ///< As in Body.

  /// What `box` has of each of a region's boxes, where that is anything.
  [[nodiscard]] std::vector<Box> parts_in(const Region& region) const {
    std::vector<Box> parts;
    for (const Box& other : region.boxes()) {
      if (overlap(box, other).size() > 0) parts.push_back(overlap(box, other));
    }
    return parts;
  }
};

/// Narrows `range` to the s at which start + s * step is from `low` to `high`, for a step of -1, 0 or 1.
inline void clip_to_slab(std::pair<double, double>& range, double start, int step, double low, double high) {
  if (step != 0) {
    range.first = std::max(range.first, step > 0 ? low - start : start - high);
    range.second = std::min(range.second, step > 0 ? high - start : start - low);
  } else if (start < low || start > high) {
    range = {HUGE_VAL, -HUGE_VAL};
  }
}

inline Lines::Lines(int number, const Box& box)
    : direction(number),
      step(direction_vector(number)),
      s_axis(step[2] != 0   ? 2
             : step[1] != 0 ? 1
                            : 0),
      u_axis((s_axis + 1) % 3),
      v_axis((s_axis + 2) % 3) {
  const auto span = [&](int axis) {
    const Index first = -step[axis] * box.begin[s_axis];
    const Index last = -step[axis] * (box.end[s_axis] - 1);
    return Span{box.begin[axis] + std::min(first, last), box.end[axis] + std::max(first, last)};
  };
  us = span(u_axis);
  vs = span(v_axis);
}

/// The cells of row (y, z) within `box` that are from `from` to `to` along x.
inline SolidRun run_between(const Box& box, Index y, Index z, double from, double to) {
  return {y, z, Span{box.begin[0], box.end[0]}.between(from - kTouchDistance, to + kTouchDistance)};
}

}  // namespace eddyline::surface
