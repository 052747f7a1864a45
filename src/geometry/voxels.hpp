#pragma once

#include <bitset>
#include <cstdint>
#include <filesystem>
#include <istream>
#include <vector>

#include "geometry/shape.hpp"
#include "grid/grid.hpp"

namespace eddyline {

/// A block of voxels, each solid or fluid. The body is the solid ones.
struct Voxels {
  Index3 counts{};
  std::vector<std::uint64_t> bits;  ///< One a voxel, set if it is solid; x fastest, then y, then z.
  Box occupied;                     ///< The smallest box round the solid ones.
  Vec3 origin;                      ///< The lower corner of the first.
  Vec3 size{1, 1, 1};               ///< Of each.

  [[nodiscard]] bool operator()(const Index3& voxel) const {
    const Index index = voxel[0] + counts[0] * (voxel[1] + counts[1] * voxel[2]);
    return (bits[index / 64] >> (index % 64) & 1U) != 0;
  }

  /// The layer of voxels at a coordinate, or the upper of two that meet there. It is -1 or the count outside.
  [[nodiscard]] Index layer_at(int axis, double coordinate) const;

  /// The share of them that is fluid.
  [[nodiscard]] double porosity() const;

  /// Four times the pores' volume over their surface, in the units of `size`. The surface is two thirds of
  /// the voxels' faces, as it is on average for a smooth one.
  [[nodiscard]] double pore_diameter() const;

  /// Of the solid ones.
  [[nodiscard]] Cuboid bounds() const;

  /// As frontal_area(), for a unit direction. It is exact along an axis, and otherwise to about a voxel all
  /// round.
  [[nodiscard]] double shadow(const Vec3& direction, const Cuboid& window, bool flat) const;

  /// For each layer of a part, how many of its voxels differ from the layer before. The first follows the
  /// last.
  [[nodiscard]] std::vector<Index> changes_along(int axis, const Box& part) const;

  /// The layers of a part along an axis, and then the same in reverse.
  [[nodiscard]] Voxels mirrored(int axis, const Box& part) const;
};

inline constexpr Index kMaxVoxelsAlongAxis = 1'000'000;
inline constexpr Index kMaxVoxels = 100'000'000'000;

using ByteSet = std::bitset<256>;

// Files are read a piece at a time, and the readers keep a bit for each voxel that they have seen. They throw
// InputError naming the file, the place and the fix, or MachineError if the bits do not fit in memory.

/// One byte a voxel, and no header.
Voxels read_raw_volume(const std::filesystem::path& path, const Index3& counts, const ByteSet& solid);

/// The obstacle file of SPEC's 470.lbm and of Parboil: a line for each row, a blank line after each plane, a
/// full stop for fluid and any other character for solid.
Voxels read_obstacle_file(const std::filesystem::path& path);

/// The same for a file's content, of `bytes` bytes.
Voxels parse_raw_volume(std::istream& in, Index bytes, const Index3& counts, const ByteSet& solid);
Voxels parse_obstacle_file(std::istream& in);

}  // namespace eddyline
