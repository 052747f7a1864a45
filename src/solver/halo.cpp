#include "solver/halo.hpp"

#include "grid/boxes.hpp"

namespace eddyline {
namespace {

/// The cells of one rank that another holds as ghosts.
std::vector<Image> copies(const Whole& whole, const Index3& ghosts, int owner, int holder) {
  const Grid& grid = whole.flow.grid;
  std::vector<Image> found;
  for (const auto& [cells, shift] : images_in(grid, with_halo(grid, whole.partition.owned(holder), ghosts))) {
    const Box part = overlap(cells, whole.partition.owned(owner));
    if (part.size() > 0 && (owner != holder || shift != Index3{})) found.push_back({part, shift});
  }
  return found;
}

}  // namespace

Halo::Halo(const Flow& flow, const Layout& layout) {
  if (!flow.grid.subdomain) return;
  const Subdomain& subdomain = *flow.grid.subdomain;
  const Communicator& comm = comm_of(flow);
  const Index3 inward = negated(subdomain.first);
  const auto count = [&](const Box& box) {
    Index cells = 0;
    layout.for_each_run(box, [&](const Index3& /*cell*/, Index /*first*/, Index length) { cells += length; });
    return cells;
  };
  for (int other = 0; other < comm.size(); ++other) {
    for (const Image& copy : copies(*flow.whole, subdomain.ghosts, comm.rank(), other)) {
      send_layer.push_back(shifted(copy.cells, inward));
      ExchangePattern::add(pattern.out, other, count(send_layer.back()));
    }
    for (const Image& copy : copies(*flow.whole, subdomain.ghosts, other, comm.rank())) {
      ghosts.push_back(shifted(shifted(copy.cells, copy.shift), inward));
      ExchangePattern::add(pattern.in, other, count(ghosts.back()));
    }
  }
}

std::vector<Index> padded_indices_in(const Layout& layout, const std::vector<Box>& boxes) {
  std::vector<Index> padded_indices;
  for (const Box& box : boxes) {
    layout.for_each_run(box, [&](const Index3& /*cell*/, Index first, Index count) {
      for (Index padded = first; padded < first + count; ++padded) padded_indices.push_back(padded);
    });
  }
  return padded_indices;
}

Box core_of(const Grid& grid) {
  const Subdomain subdomain = grid.placement();
  Box core = subdomain.owned;
  for (int axis = 0; axis < 3; ++axis) {
    if (core.begin[axis] > 0) core.begin[axis] += subdomain.ghosts[axis];
    if (core.end[axis] < grid.cells[axis]) core.end[axis] -= subdomain.ghosts[axis];
  }
  return overlap(core, subdomain.owned);
}

}  // namespace eddyline
