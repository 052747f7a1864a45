#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/vtk_arrays.hpp"

namespace eddyline {

/// Where a field's points lie, and what is stored at each.
struct FieldLayout {
  Index3 points{1, 1, 1};
  Vec3 first_point;               ///< m
  double spacing = 1;             ///< m
  double time = 0;                ///< s
  std::vector<DataArray> arrays;  ///< A viewer starts with the first vector and the first scalar.
  Index3 skipped{};  ///< In a piece of a larger field, the points from `first_point` to its own first.
  /// If not zero, each point stands for a cell of so many dimensions, and `first_point` is the first one's
  /// corner.
  int cell_dimensions = 0;

  /// Pieces of whole rows of points, in order, that each take tens of megabytes.
  [[nodiscard]] std::vector<Box> pieces() const;
};

/// Fills in a row of numbers for each point of a box.
using FieldSource = std::function<void(const Box&, std::span<double>)>;

/// Writes a compressed VTK image. It asks for each of the layout's pieces once. Throws MachineError.
void write_vti(const std::filesystem::path& path, const FieldLayout& layout, const FieldSource& source);

/// Some points of a field, which another file holds. Neighbours must share a layer of points.
struct FieldPiece {
  Box points;
  std::string name;
};

/// Writes the index that joins files in its own folder to one image. Throws MachineError.
void write_pvti(const std::filesystem::path& path, const FieldLayout& whole,
                std::span<const FieldPiece> pieces);

/// A box of one level of a refined field, which another file holds as cells.
struct FieldBlock {
  int level = 0;
  Box cells;  ///< Among all the domain's cells of that level.
  std::string name;
};

/// Writes the index that joins such files in its own folder to one overlapping AMR data set. `coarsest` gives
/// the origin and the spacing, and the blocks are in the order of their levels. Throws MachineError.
void write_vthb(const std::filesystem::path& path, const FieldLayout& coarsest,
                std::span<const FieldBlock> blocks);

/// Triangles or line segments, with numbers on each.
struct SurfaceData {
  std::vector<Vec3> points;  ///< m
  NumberType point_type = NumberType::float32;
  int corners = 3;
  std::vector<std::uint32_t> connectivity;  ///< `corners` points for each cell.
  double time = 0;                          ///< s
  std::vector<DataArray> arrays;
  std::vector<double> rows;  ///< One for each cell.
};

/// Writes compressed VTK polygonal data. Throws MachineError.
void write_vtp(const std::filesystem::path& path, const SurfaceData& surface);

struct TimedFile {
  double time = 0;
  std::string name;
};

/// Writes the index that makes files in its own folder a time series in ParaView. Throws MachineError.
void write_pvd(const std::filesystem::path& path, std::span<const TimedFile> files);

}  // namespace eddyline
