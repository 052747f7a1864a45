#include "solver/field.hpp"

#include "grid/boxes.hpp"
#include "grid/slabs.hpp"
#include "state/layout.hpp"

namespace eddyline {

Field::Field(Device& device, const Grid& grid, const Layout* sparse, int width, int real_bytes)
    : device_(device), sparse_(sparse), width_(width), real_bytes_(real_bytes) {
  if (sparse != nullptr) {
    slabs_.push_back({grid.box(), device.allocate(bytes_of(grid.box()))});
    return;
  }
  const int axis = grid.dimensions - 1;
  const Index plane_bytes = grid.size() / grid.cells[axis] * width * real_bytes;
  const Index planes = std::clamp<Index>(device.largest_allocation() / plane_bytes, 1, grid.cells[axis]);
  for (Box slab = grid.box(); slab.begin[axis] < grid.cells[axis]; slab.begin[axis] += planes) {
    slab.end[axis] = std::min(slab.begin[axis] + planes, grid.cells[axis]);
    slabs_.push_back({slab, device.allocate(bytes_of(slab))});
  }
}

Index Field::bytes_of(const Box& slab) const {
  return (sparse_ != nullptr ? sparse_->padded_size() : slab.size()) * width_ * real_bytes_;
}

/// For each plane of a box, fetches the numbers from its first place to its last, and calls visit(first
/// number in the box, those of a run) for each run. They go back to the device if it says that it has changed
/// them.
template <class Visit>
void Field::for_each_listed_plane(const Box& box, const Visit& visit) const {
  std::vector<double> held;
  for (Index z = box.begin[2]; z < box.end[2] && box.size() > 0; ++z) {
    const Index first = sparse_->list.first_from(box.begin[0], box.begin[1] + sparse_->ny * z);
    const Index end = sparse_->list.first_from(box.end[0], box.end[1] - 1 + sparse_->ny * z);
    if (first == end) continue;
    char* const address = slabs_.front().numbers + first * width_ * real_bytes_;
    held.resize((end - first) * width_);
    device_.download_reals(address, held, real_bytes_);
    bool has_changed = false;
    const Box plane{{box.begin[0], box.begin[1], z}, {box.end[0], box.end[1], z + 1}};
    sparse_->for_each_run(plane, [&](const Index3& cell, Index place, Index count) {
      has_changed = visit(index_in(box, cell) * width_,
                          std::span(held).subspan((place - first) * width_, count * width_));
    });
    if (has_changed) device_.upload_reals(held, address, real_bytes_);
  }
}

/// Calls visit(first number in the box, rows, their address) for runs of rows that lie evenly on the device.
template <class Visit>
void Field::for_each_run(const Box& box, const Visit& visit) const {
  for (const auto& [cells, numbers] : slabs_) {
    const Box part = overlap(box, cells);
    const Index count = part.extent(1) == cells.extent(1) ? row_count(part) : part.extent(1);
    for (Index row = 0; part.size() > 0 && row < row_count(part); row += count) {
      const Index3 start = row_start(part, row);
      visit(index_in(box, start) * width_, Rows{part.extent(0) * width_, count, cells.extent(0) * width_},
            numbers + index_in(cells, start) * width_ * real_bytes_);
    }
  }
}

void Field::read(const Box& box, std::span<double> numbers) const {
  if (sparse_ != nullptr) {
    std::ranges::fill(numbers, 0);
    return for_each_listed_plane(box, [&](Index first, std::span<double> run) {
      std::ranges::copy(run, &numbers[first]);
      return false;
    });
  }
  for_each_run(box, [&](Index first, const Rows& rows, const char* address) {
    device_.download_reals(address, numbers.subspan(first, rows.width * rows.count), real_bytes_, rows);
  });
}

void Field::write(const Box& box, std::span<const double> numbers) {
  if (sparse_ != nullptr) {
    return for_each_listed_plane(box, [&](Index first, std::span<double> run) {
      std::copy_n(&numbers[first], run.size(), run.begin());
      return true;
    });
  }
  for_each_run(box, [&](Index first, const Rows& rows, char* address) {
    device_.upload_reals(numbers.subspan(first, rows.width * rows.count), address, real_bytes_, rows);
  });
}

void Field::clear() {
  for (const auto& [cells, numbers] : slabs_) device_.clear(numbers, bytes_of(cells));
}

}  // namespace eddyline
