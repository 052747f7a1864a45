#pragma once

#include "flow/flow.hpp"
#include "state/cell_list.hpp"

namespace eddyline {

/// A grid as a sweep sees it: planes of rows of cells, with each row padded to `pitch`. A 2D grid has one row
/// a plane, so the sweep always marches along the last axis. A cell's padded index counts the
/// padding. On a sparse grid it is the cell's place in the list instead.
struct Layout {
  Index nx = 0;
  Index rows = 0;
  Index planes = 0;
  Index pitch = 0;
  Index ny = 0;  ///< Of the grid.

  /// Numbers the cells that a subdomain owns as the whole grid does.
  struct Numbering {
    Index first = 0;
    Index a_row = 0;
    Index a_plane = 0;

    Numbering() = default;
    /// Cells count in runs of `grain` along x.
    Numbering(const Grid& grid, Index grain) {
      const Subdomain subdomain = grid.placement();
      a_row = divide_up(subdomain.whole[0], grain);
      a_plane = grid.dimensions == 3 ? a_row * subdomain.whole[1] : a_row;
      first =
          subdomain.first[0] / grain + a_row * (subdomain.first[1] + subdomain.whole[1] * subdomain.first[2]);
    }

    [[nodiscard]] EDDYLINE_INLINE Index start(Index row, Index plane) const {
      return first + row * a_row + plane * a_plane;
    }
  };
  Numbering whole_cells;
  Numbering whole_pairs;
  CellList list;  ///< Its arrays are on the host for tables, and on the device for loops.

  Layout() = default;
  Layout(const Grid& grid, Index multiple)
      : nx(grid.cells[0]),
        rows(grid.dimensions == 3 ? grid.cells[1] : 1),
        planes(grid.cells[grid.dimensions - 1]),
        pitch(padded_to(nx, multiple)),
        ny(grid.cells[1]),
        whole_cells(grid, 1),
        whole_pairs(grid, 2) {}

  [[nodiscard]] EDDYLINE_INLINE bool is_sparse() const { return list.end > 0; }
  [[nodiscard]] EDDYLINE_INLINE Index padded_size() const {
    return is_sparse() ? list.size() : pitch * rows * planes;
  }

  /// For loops that know their grid to be dense.
  [[nodiscard]] EDDYLINE_INLINE Index dense_index(const Index3& cell) const {
    return cell[0] + pitch * (cell[1] + ny * cell[2]);
  }
  [[nodiscard]] EDDYLINE_INLINE Index padded_index(const Index3& cell) const {
    return is_sparse() ? list.place_of(cell[0], cell[1] + ny * cell[2]) : dense_index(cell);
  }

  /// Where a cell lies along its row, which is counted through all planes.
  struct Position {
    Index x;
    Index row;
  };
  [[nodiscard]] EDDYLINE_INLINE Position position(Index padded) const {
    if (!is_sparse()) return {padded % pitch, padded / pitch};
    const ListedRun cell = list.cell_at(padded);
    return {cell.x, cell.row};
  }

  [[nodiscard]] EDDYLINE_INLINE Index whole_index(Index padded) const {
    const auto [x, row] = position(padded);
    return whole_cells.start(row % rows, row / rows) + x;
  }

  [[nodiscard]] EDDYLINE_INLINE Index3 cell_at(Index padded) const {
    const auto [x, row] = position(padded);
    return {x, row % ny, row / ny};
  }

  /// The centre of the cell at a padded index.
  [[nodiscard]] EDDYLINE_INLINE physics::Array<double, 3> center(Index padded) const {
    const auto [x, y, z] = cell_at(padded);
    return {static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5, static_cast<double>(z) + 0.5};
  }

  /// Calls visit(first cell, its padded index, count) for the runs of cells that are stored in a box.
  template <class Visit>
  void for_each_run(const Box& box, const Visit& visit) const {
    for (Index z = box.begin[2]; z < box.end[2] && box.size() > 0; ++z) {
      for (Index y = box.begin[1]; y < box.end[1]; ++y) {
        const auto take = [&](Index x, Index padded, Index count) { visit(Index3{x, y, z}, padded, count); };
        is_sparse() ? list.for_each_run(y + ny * z, box.begin[0], box.end[0], take)
                    : take(box.begin[0], dense_index({box.begin[0], y, z}), box.extent(0));
      }
    }
  }
};

/// A loop over the stored cells of a box. On a sparse grid it goes through the list, if that is shorter.
class CellWalk {
 public:
  CellWalk(const Layout& layout, const Box& box)
      : box_(box), takes_list_(layout.is_sparse() && layout.list.size() < box.size()) {}

  /// What the device's loop is to run over.
  [[nodiscard]] Box range(const Layout& layout) const {
    return takes_list_ ? Box{{}, {CellList::kGroup, layout.list.size() / CellList::kGroup, 1}} : box_;
  }

  /// Turns that loop's i-th cell into one of the grid, and gives its padded index, which may be a solid one.
  [[nodiscard]] EDDYLINE_INLINE Index find(const Layout& layout, Index i, Index3& cell) const {
    if (!takes_list_) return layout.padded_index(cell);
    if (i == 0 || i >= layout.list.end) return 0;
    cell = layout.cell_at(i);
    return box_.contains(cell) ? i : 0;
  }

 private:
  Box box_;
  bool takes_list_;
};

/// What a sweep finds just past one end of an axis.
struct Ghost {
  Index from = -1;  ///< The layer of cells that stands there, or -1 for zeros.
  int sign = 1;     ///< -1 if it is mirrored.
};

inline Ghost ghost_of(const Flow& flow, int axis, bool upper) {
  const Index last = flow.grid.cells[axis] - 1;
  switch (flow.faces[face_number(axis, upper)].kind) {
    case FaceKind::periodic:
      return {upper ? 0 : last, 1};
    case FaceKind::slip:
      return {upper ? last : 0, -1};
    case FaceKind::pressure:
    case FaceKind::outflow:
      return {upper ? last : 0, 1};
    case FaceKind::cut:  // What comes in is of no account, as long as it stays within 16 bits.
      return flow.scheme.precision == Precision::fixed16 ? Ghost{upper ? last : 0, 1} : Ghost{};
    default:
      return {};
  }
}

}  // namespace eddyline
