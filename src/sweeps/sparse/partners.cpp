#include "sweeps/sparse/partners.hpp"

#include <algorithm>

#include "boundaries/boundary_links.hpp"
#include "boundaries/moment_table.hpp"

namespace eddyline {
namespace {

using PartnerRow = std::array<std::uint32_t, kListedBlock>;

/// A row for each direction. `links` are the lattice's numbers for those.
std::array<PartnerRow, kDirections> partners_of_block(const LevelContext& level, const Layout& layout,
                                                      const std::array<int, kDirections>& links,
                                                      Index block) {
  const Grid& grid = level.flow.grid;
  const std::vector<CutLink>& cuts = level.geometry.links;
  std::array<PartnerRow, kDirections> rows{};
  const Index first = std::max<Index>(block * kListedBlock, 1);
  const Index end = std::min((block + 1) * kListedBlock, layout.list.end);
  if (first >= end) return rows;
  auto cut = std::ranges::lower_bound(cuts, grid.index(layout.cell_at(first)), {}, &CutLink::cell);
  for (Index place = first; place < end; ++place) {
    const Index3 cell = layout.cell_at(place);
    std::uint32_t closed = 1U << kRestDirection;
    for (; cut != cuts.end() && cut->cell == grid.index(cell); ++cut) closed |= 1U << cut->direction;
    for (int direction = 0; direction < kDirections; ++direction) {
      if (links[direction] < 0 || (closed >> direction & 1U) != 0) continue;
      // What a slip face reflects comes back by a Blend.
      if (const auto other = grid.follow(cell, direction); other && other->direction == direction)
        rows[direction][place % kListedBlock] = static_cast<std::uint32_t>(layout.padded_index(other->cell));
    }
  }
  return rows;
}

struct PartnerTable {
  std::vector<std::uint8_t> steps;
  std::vector<std::uint32_t> bases;
  std::vector<std::uint32_t> far_rows{};

  /// Threads may set different rows at once.
  void set(Index row, const PartnerRow& places) {
    // One less than the least that is not zero.
    std::uint32_t base = std::ranges::min(places, {}, [](std::uint32_t place) { return place - 1; }) - 1;
    const bool is_wide = std::ranges::max(places) - base >= Partners::kFar;
    for (std::uint32_t lane = 0; lane < kListedBlock; ++lane) {
      if (places[lane] != 0)
        steps[row * kListedBlock + lane] =
            is_wide ? Partners::kFar : static_cast<std::uint8_t>(places[lane] - base);
    }
    if (is_wide) {
#pragma omp critical
      {
        base = static_cast<std::uint32_t>(far_rows.size() / kListedBlock);
        far_rows.insert(far_rows.end(), places.begin(), places.end());
      }
    }
    bases[row] = base;
  }
};

}  // namespace

Partners make_partners(const LevelContext& level, const Layout& layout) {
  const Scheme& scheme = level.flow.scheme;
  std::array<int, kDirections> links{};
  for (int direction = 0; direction < kDirections; ++direction)
    links[direction] = link_number(scheme.lattice, direction);
  const Index blocks = layout.padded_size() / kListedBlock;
  const Index row_count = checked_count(blocks * (scheme.links() - 1));
  PartnerTable table{std::vector<std::uint8_t>(row_count * kListedBlock),
                     std::vector<std::uint32_t>(row_count)};
#pragma omp parallel for schedule(dynamic, 64) if (blocks > 200)
  for (Index block = 0; block < blocks; ++block) {
    const auto rows = partners_of_block(level, layout, links, block);
    for (int direction = 0; direction < kDirections; ++direction) {
      if (links[direction] < 0 || direction == kRestDirection) continue;
      table.set(Partners::row_of(static_cast<std::uint32_t>(block * kListedBlock), links[direction],
                                 scheme.links()),
                rows[direction]);
    }
  }
  return {level.device.copy_of(table.steps), level.device.copy_of(table.bases),
          level.device.copy_of(table.far_rows)};
}

}  // namespace eddyline
