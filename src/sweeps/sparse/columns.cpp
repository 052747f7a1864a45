#include "sweeps/sparse/columns.hpp"

#include <algorithm>
#include <limits>

#include "grid/slabs.hpp"

namespace eddyline {
namespace {

/// The planes of a column without its rim, which costs two more. Taller ones fall out of step with their
/// neighbours, and then miss their rims in the cache.
constexpr Index kLeastDepth = 4;
constexpr Index kMostDepth = 16;

/// Adds the columns that cover the fluid of a band, which is a Box of x, rows and planes. Each starts where
/// the fluid does.
void cover_band(const Layout& layout, const ColumnSection& section, const Box& band,
                std::vector<Column>& columns) {
  struct Planes {
    Index first = std::numeric_limits<Index>::max();
    Index last = -1;
  };
  std::vector<Planes> fluid(layout.nx);
  for (Index i = 0; i < row_count(band); ++i) {
    const Index3 start = row_start(band, i);
    layout.list.for_each_run(start[1] + layout.rows * start[2], 0, layout.nx,
                             [&](Index x, Index /*place*/, Index count) {
                               for (Planes& planes : std::span(fluid).subspan(x, count))
                                 planes = {std::min(planes.first, start[2]), start[2]};
                             });
  }
  for (Index x = 0; x < layout.nx;) {
    if (fluid[x].last < 0) {
      ++x;
      continue;
    }
    const Index rim = (x + 1) / 2 * 2 - 2;
    Planes all;
    for (; x < std::min(rim + section.width - 1, layout.nx); ++x)
      all = {std::min(all.first, fluid[x].first), std::max(all.last, fluid[x].last)};
    columns.push_back({0, static_cast<int>(rim), static_cast<int>(band.begin[1]) - (section.rows > 1 ? 1 : 0),
                       static_cast<int>(all.first) - 1, static_cast<int>(all.last - all.first) + 3});
  }
}

/// All lie within slabs of equal depth. Those that run at the same time then march side by side.
std::vector<Column> cover_grid(const Layout& layout, const ColumnSection& section, Index least_count) {
  const Index own_rows = std::max(section.rows - 2, 1);
  // They are usually a little over half full.
  const Index planes = 2 * layout.list.end / (own_rows * (section.width - 2));
  const Index depth = std::clamp(planes / least_count, kLeastDepth, kMostDepth);
  std::vector<std::vector<Column>> slabs(divide_up(layout.planes, depth));
#pragma omp parallel for schedule(dynamic) if (layout.padded_size() > 100000)
  for (Index slab = 0; slab < std::ssize(slabs); ++slab) {
    const Index first = slab * depth;
    const Index end = std::min(first + depth, layout.planes);
    const auto has_fluid = [&](Index row) {
      const std::uint32_t* runs = layout.list.first_run_of_row + row;
      for (Index plane = first; plane < end; ++plane) {
        if (runs[layout.rows * plane] < runs[layout.rows * plane + 1]) return true;
      }
      return false;
    };
    for (Index row = 0; row < layout.rows; row += has_fluid(row) ? own_rows : 1) {
      if (has_fluid(row))
        cover_band(layout, section,
                   {{0, row, first}, {layout.nx, std::min(row + own_rows, layout.rows), end}}, slabs[slab]);
    }
  }
  std::vector<Column> all;
  for (const std::vector<Column>& slab : slabs) all.insert(all.end(), slab.begin(), slab.end());
  return all;
}

/// The layer of the grid that stands at a position along an axis, or -1 for none.
Index layer_at(const Flow& flow, int axis, Index position) {
  const Index count = flow.grid.cells[axis];
  if (position == -1 || position == count) return ghost_of(flow, axis, position == count).from;
  return position >= 0 && position < count ? position : -1;
}

void fill_row(const Flow& flow, const Layout& layout, Index first_x, Index row,
              std::span<std::uint32_t> places) {
  const Index end_x = first_x + std::ssize(places);
  layout.list.for_each_run(row, first_x, end_x, [&](Index x, Index place, Index count) {
    for (Index i = 0; i < count; ++i) places[x - first_x + i] = static_cast<std::uint32_t>(place + i);
  });
  for (const Index past : {Index{-1}, layout.nx}) {
    if (past < first_x || past >= end_x || layer_at(flow, 0, past) < 0) continue;
    places[past - first_x] = static_cast<std::uint32_t>(layout.list.place_of(layer_at(flow, 0, past), row));
  }
}

}  // namespace

Mirrors::Mirrors(const Flow& flow) : past{} {
  for (int face = 0; face < kFaces; ++face) {
    const bool is_mirror = flow.faces[face].kind == FaceKind::slip;
    const int beyond = face % 2 == 0 ? -1 : static_cast<int>(flow.grid.cells[face / 2]);
    past[face / 2][face % 2] = is_mirror ? beyond : std::numeric_limits<int>::min();
    any = any || is_mirror;
  }
}

ColumnTable::ColumnTable(const Flow& flow, const Layout& layout, const ColumnSection& section,
                         Index least_count)
    : all(cover_grid(layout, section, least_count)) {
  Index count = 0;
  for (Column& column : all) {
    column.first_place = count;
    count += Index{column.planes} * section.rows * section.width;
  }
  places.resize(count);
  const int last_axis = flow.grid.dimensions - 1;
#pragma omp parallel for schedule(dynamic, 16) if (count > 100000)
  for (const Column& column : all) {
    for (int i = 0; i < column.planes * section.rows; ++i) {
      const Index plane = layer_at(flow, last_axis, column.plane + i / section.rows);
      const Index row = last_axis == 2 ? layer_at(flow, 1, column.row + i % section.rows) : 0;
      if (plane < 0 || row < 0) continue;
      fill_row(flow, layout, column.x, row + layout.rows * plane,
               std::span(places).subspan(column.first_place + Index{i} * section.width, section.width));
    }
  }
}

}  // namespace eddyline
