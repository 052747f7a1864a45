#include "sweeps/sparse/columns.hpp"

#include <algorithm>
#include <limits>

namespace eddyline {
namespace {

/// The planes of a column without its rim, which costs two more.
constexpr Index kLeastDepth = 8;
constexpr Index kMostDepth = 64;

/// Columns that stand side by side along x, each as tall as its fluid is unbroken.
std::vector<Column> columns_of_band(const Layout& layout, const ColumnSection& section, Index first_row,
                                    Index end_row) {
  const int own_width = section.width - 2;
  const int rim = section.rows > 1 ? 1 : 0;
  std::vector<Column> columns;
  std::vector<Index> latest(layout.nx / own_width + 1, -1);  // The topmost column at each x so far.
  for (int plane = 0; plane < layout.planes; ++plane) {
    for (Index row = first_row; row < end_row; ++row) {
      layout.list.for_each_run(
          row + layout.rows * plane, 0, layout.nx, [&](Index x, Index /*place*/, Index count) {
            for (Index i = (x + 1) / own_width; i <= (x + count) / own_width; ++i) {
              // Two columns would read a gap of two planes as their rims anyway.
              if (latest[i] < 0 || columns[latest[i]].plane + columns[latest[i]].planes + 1 < plane) {
                latest[i] = std::ssize(columns);
                columns.push_back({0, static_cast<int>(i) * own_width - 2, static_cast<int>(first_row) - rim,
                                   plane - 1, 0});
              }
              columns[latest[i]].planes = plane + 2 - columns[latest[i]].plane;
            }
          });
    }
  }
  return columns;
}

std::vector<Column> tall_columns(const Layout& layout, const ColumnSection& section) {
  const Index own_rows = std::max(section.rows - 2, 1);
  std::vector<std::vector<Column>> bands(divide_up(layout.rows, own_rows));
#pragma omp parallel for schedule(dynamic) if (layout.padded_size() > 100000)
  for (Index i = 0; i < std::ssize(bands); ++i)
    bands[i] = columns_of_band(layout, section, i * own_rows, std::min((i + 1) * own_rows, layout.rows));
  std::vector<Column> all;
  for (const std::vector<Column>& band : bands) all.insert(all.end(), band.begin(), band.end());
  return all;
}

/// Columns that run at the same time then lie side by side, and find their rims in the cache.
std::vector<Column> cut_and_sorted(const std::vector<Column>& tall, Index least_count) {
  Index planes = 0;
  for (const Column& column : tall) planes += column.planes;
  const Index depth = std::clamp(planes / least_count, kLeastDepth, kMostDepth);
  std::vector<Column> all;
  for (const Column& column : tall) {
    const int own = column.planes - 2;
    const auto parts = static_cast<int>(divide_up(own, depth));
    for (int part = 0; part < parts; ++part) {
      const auto start = [&](int i) { return static_cast<int>(Index{own} * i / parts); };
      all.push_back({0, column.x, column.row, column.plane + start(part), start(part + 1) - start(part) + 2});
    }
  }
  std::ranges::sort(all, {}, [&](const Column& column) {
    return std::tuple((column.plane + column.planes / 2) / depth, column.row, column.x, column.plane);
  });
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
    : all(cut_and_sorted(tall_columns(layout, section), least_count)) {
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
