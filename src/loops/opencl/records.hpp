#pragma once

#include <cstdint>

#include "grid/grid.hpp"

// What the host and the kernels must agree on, besides the tables of src/boundaries.

namespace eddyline::opencl {

/// Rows are padded to this many cells, which is also the width of the 3D sweep's tiles.
inline constexpr int kChunk = 32;

/// Boundary cells whose interpolation weights lie side by side.
inline constexpr int kBatch = 32;

/// The most items in a work-group, but for the 3D sweep's.
inline constexpr int kGroup = 128;

/// Lengths and offsets count stored numbers.
struct Shape {
  Index part_length;
  Index origin;       ///< Of the present state. For populations, of link 0 in the present step.
  Index link_stride;  ///< For populations, as in Slots.
  Index row_stride;
  int nx, ny, nz;
  int rows, planes, pitch;  ///< As in Layout.
};

/// The dither's counter at the start of a row is linear in the row and the plane.
struct Dither {
  std::uint32_t first;
  std::uint32_t a_row;
  std::uint32_t a_plane;
};

/// One step of the moment engine, as sweep_parts.cl describes it.
struct SweepStep {
  struct Layer {
    int from;
    int sign;
  };

  Index to;
  Index ghost_planes[2];
  Layer ghosts[3][2];
  Dither dither;
};

/// The part of a 3D sweep that one work-group does.
struct GroupTile {
  int first_x;
  int first_row;
  int rows;
  int first_plane;
  int end_plane;
};

/// The reals of local memory in which a row of a tile of the 3D sweep gets its neighbours' moments.
inline constexpr int kRowBuffer = 36 * (kChunk / 2 + 2);

}  // namespace eddyline::opencl
