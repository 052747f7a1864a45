#include "grid/trimmed_slabs.hpp"

#include "grid/boxes.hpp"

namespace eddyline {
namespace {

/// A slab is not split to save fewer cells than this, as each costs a GPU a round trip.
constexpr Index kCellsNotWorthSaving = Index{1} << 14;

/// Rows, and how many cells they have that are wanted.
struct RowGroup {
  Box box;
  Index spanned = 0;

  /// Takes in rows that follow, unless their box would be too large or mostly waste.
  bool absorbs(const RowGroup& next, Index max_cells) {
    const RowGroup both{hull(box, next.box), spanned + next.spanned};
    if (both.box.size() > std::min(max_cells, 2 * both.spanned + kCellsNotWorthSaving)) return false;
    *this = both;
    return true;
  }
};

std::vector<RowGroup> groups_in_plane(const RowTrimmer& trim, const Box& box, Index z, Index max_cells) {
  std::vector<RowGroup> groups;
  for (Index y = box.begin[1]; y < box.end[1]; ++y) {
    const Box row = trim({{box.begin[0], y, z}, {box.end[0], y + 1, z + 1}});
    const RowGroup own{row, row.size()};
    if (own.spanned > 0 && (groups.empty() || !groups.back().absorbs(own, max_cells))) groups.push_back(own);
  }
  return groups;
}

}  // namespace

std::vector<Box> trimmed_slabs(const Box& box, const RowTrimmer& trim, Index max_cells) {
  std::vector<std::vector<RowGroup>> planes(box.extent(2));
#pragma omp parallel for if (box.size() > 1000000)
  for (Index z = box.begin[2]; z < box.end[2]; ++z)
    planes[z - box.begin[2]] = groups_in_plane(trim, box, z, max_cells);

  // Only groups that have all that is wanted of their planes may join, or the order would be lost.
  std::vector<RowGroup> groups;
  bool last_is_whole = false;
  for (const std::vector<RowGroup>& plane : planes) {
    if (plane.empty() || (last_is_whole && plane.size() == 1 && groups.back().absorbs(plane[0], max_cells)))
      continue;
    groups.insert(groups.end(), plane.begin(), plane.end());
    last_is_whole = plane.size() == 1;
  }
  std::vector<Box> boxes(groups.size());
  std::ranges::transform(groups, boxes.begin(), &RowGroup::box);
  return boxes;
}

}  // namespace eddyline
