#include "loops/cell_source.hpp"
#include "sweeps/sweeps.hpp"

namespace eddyline {

double sparse_sweep_bytes(const Flow& flow) {
  // A vessel's columns are about half full.
  constexpr double kColumnPlacesACell = 3;
  constexpr double kBytesAPartner = 1.5;  // With their bases, and a few wide rows.
  constexpr double kPlace = sizeof(std::uint32_t);
  const Scheme& scheme = flow.scheme;
  const double state = scheme.stored_numbers() * stored_bytes(scheme.precision);
  const double a_cell = scheme.stores_populations() ? state + (scheme.links() - 1) * kBytesAPartner
                                                    : 2 * state + kColumnPlacesACell * kPlace;
  const double rows = flow.grid.volume() / static_cast<double>(flow.grid.cells[0]);
  return stored_cells(flow) * (a_cell + double{sizeof(Segment)} / Segment::kCells) + rows * kPlace +
         staging_bytes(flow);
}

}  // namespace eddyline
