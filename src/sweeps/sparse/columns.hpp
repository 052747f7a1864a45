#pragma once

#include <vector>

#include "physics/moments.hpp"
#include "state/layout.hpp"

// The moment engine streams axis by axis, so on a sparse grid too it needs a cell's neighbours beside it. It
// marches up narrow columns that follow the fluid, and a table says from which place each cell of a column
// comes.

namespace eddyline {

/// Its cells include a rim that it only reads: one cell at both ends of each axis, but for a 2D grid's rows.
struct Column {
  Index first_place;  ///< In ColumnTable::places, which has its cells x fastest, and plane after plane.
  int x;              ///< Of its first cell. It is even, as the dither pairs cells.
  int row;
  int plane;
  int planes;
};

/// The cells across a column, with the rim.
struct ColumnSection {
  int width;
  int rows;
};

/// The positions just past the faces that are mirrors, along each axis of the grid. Other faces have one that
/// no cell has.
struct Mirrors {
  explicit Mirrors(const Flow& flow);

  physics::Array<physics::Array<int, 2>, 3> past;
  bool any = false;

  /// Turns the state of a column's cell into its mirror image, if it stands past a mirror.
  template <int D, class Number, int N>
  EDDYLINE_INLINE void reflect(physics::Array<Number, N>& state, int x, int row, int plane) const {
    const int position[] = {x, D == 3 ? row : plane, plane};
    EDDYLINE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      if (position[axis] != past[axis][0] && position[axis] != past[axis][1]) continue;
      EDDYLINE_UNROLL
      for (int k = 0; k < N; ++k) {
        if (physics::is_odd_along<D>(k, axis)) state[k] = static_cast<Number>(-state[k]);
      }
    }
  }
};

struct ColumnTable {
  /// It cuts them shorter where that would leave fewer than `least_count` to share out.
  ColumnTable(const Flow& flow, const Layout& layout, const ColumnSection& section, Index least_count);

  std::vector<Column> all;
  std::vector<std::uint32_t> places;  ///< Past a face, those of the cells that stand there, as in Ghost.
};

}  // namespace eddyline
