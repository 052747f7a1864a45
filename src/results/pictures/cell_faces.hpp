#pragma once

#include <cstdint>
#include <vector>

#include "setup/setup.hpp"

namespace eddyline {

/// A face of a cell that is on a body's outside, as the grid has it.
struct CellFace {
  Index3 cell{};
  std::uint8_t face = 0;
  std::uint8_t opening = 0;  ///< As in CutLink.
  /// It is a solid cell's, on a face of the domain. Any other is a fluid cell's, and a cut link crosses it.
  bool is_cap = false;
};

struct CellFaces {
  std::vector<CellFace> faces;
  Rescaling map;     ///< To the lattice of their cells.
  Index stride = 1;  ///< Each face stands for a square of that many a side, of which it is the first.
};

/// At most about `most` of them. All ranks must call it, and the first gets the faces. In 2D the caps are the
/// solid cells seen from above, and in 3D what lies round a duct has none.
CellFaces cell_faces(const Plan& plan, const PlacedGrid& grid, Index most);

}  // namespace eddyline
