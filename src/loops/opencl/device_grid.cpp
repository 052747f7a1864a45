#include "loops/opencl/device_grid.hpp"

#include <bit>

#include "device/opencl/compiler.hpp"
#include "eddyline/error.hpp"
#include "grid/slabs.hpp"

namespace eddyline::opencl {
namespace {

/// Each is an argument, and OpenCL promises only 1,024 bytes of those.
constexpr std::size_t kMostParts = 32;

/// The most that a group of a reduction writes: a tally's nine pairs in FP64.
constexpr Index kBytesAGroup = 9 * 2 * sizeof(double);
constexpr Index kMostGroups = 1024;

Reals fluid_of(const Flow& flow) {
  const auto [rate, g, law] = make_fluid<double>(flow);
  return {{rate.one_minus_omega, rate.tau, rate.smagorinsky, rate.third[0], rate.third[1], rate.third[2],
           g[0], g[1], g[2]}};
}

Reals format_of(const Flow& flow) {
  const auto numbers =
      std::bit_cast<std::array<double, 8>>(physics::make_fixed_point<double>(fixed_point_ranges(flow)));
  return {{numbers.begin(), numbers.end()}};
}

int checked_length(Index cells) {
  if (cells >= Index{1} << 30) throw MachineError("the opencl back end takes under 2^30 cells along an axis");
  return static_cast<int>(cells);
}

/// The 3D sweep is sized so that two of its groups share a multiprocessor's 65,536 registers, unless it
/// needs more of them for FP64 or third cumulants.
std::string options_for(const Program& program, const Hardware& hardware) {
  const bool is_tight = program.unit == Unit::sweep && program.scheme.precision != Precision::fp64 &&
                        program.scheme.order() == 2;
  return std::string("-cl-std=CL1.2 -w") + (hardware.is_nvidia && is_tight ? " -cl-nv-maxrregcount=128" : "");
}

}  // namespace

DeviceGrid::DeviceGrid(const LevelContext& level, Index slices, Index slice_length)
    : level_(level),
      device_(static_cast<OpenClDevice&>(level.device)),
      layout_(flow().grid, kChunk),
      cell_bytes_(Index{flow().scheme.stored_numbers()} * stored_bytes(flow().scheme.precision)),
      slice_bytes_(slice_length * stored_bytes(flow().scheme.precision)),
      slices_a_part_(std::clamp<Index>(device_.largest_allocation() / slice_bytes_, 1, slices)),
      shape_{.part_length = slices_a_part_ * slice_length,
             .origin = 0,
             .link_stride = 0,
             .row_stride = layout_.pitch * flow().scheme.stored_numbers(),
             .nx = checked_length(layout_.nx),
             .ny = checked_length(layout_.ny),
             .nz = checked_length(flow().grid.cells[2]),
             .rows = checked_length(layout_.rows),
             .planes = checked_length(layout_.planes),
             .pitch = checked_length(layout_.pitch)},
      fluid_(fluid_of(flow())),
      format_(format_of(flow())),
      staging_bytes_(std::min(static_cast<Index>(staging_bytes(flow())), device_.largest_allocation())),
      most_groups_(std::min(
          {kMostGroups, Index{8} * device_.hardware().compute_units, staging_bytes_ / kBytesAGroup})),
      staging_(device_.allocate(staging_bytes_)) {
  for (Index first = 0; first < slices; first += slices_a_part_)
    parts_.push_back(device_.allocate(std::min(slices_a_part_, slices - first) * slice_bytes_));
  if (parts_.size() > kMostParts) {
    throw MachineError("this grid would take over " + std::to_string(kMostParts) +
                       " of the largest allocations that " + device_.hardware().name +
                       " allows; make domain.cell_size larger");
  }
}

double DeviceGrid::staging_bytes(const Flow& flow) {
  const double a_cell = flow.scheme.stored_numbers() * stored_bytes(flow.scheme.precision);
  return std::max(
      std::clamp(std::floor(flow.grid.volume() * a_cell / 64), double{kMostGroups * kBytesAGroup}, 0x1p24),
      a_cell * static_cast<double>(flow.grid.cells[0]));
}

void DeviceGrid::start(const std::vector<Segment>& segments, const std::vector<Segment>& own_segments) {
  segments_ = device_.copy_of(segments);
  counted_ = own_segments.empty() ? segments_ : device_.copy_of(own_segments);
  if (norm(flow().acceleration) > 0)
    for_each(kernel(Unit::monitors, "bring_to_rest"), layout_.padded_size(), dither(0));
}

void DeviceGrid::copy_slice(Index from, Index to) {
  const auto address = [&](Index slice) {
    return parts_[slice / slices_a_part_] + slice % slices_a_part_ * slice_bytes_;
  };
  device_.copy(address(from), address(to), slice_bytes_);
}

Dither DeviceGrid::dither(Index time) const {
  const auto at = [&](Index row, Index plane) { return dither_counter(time, layout_, row, plane); };
  return {at(0, 0), at(1, 0) - at(0, 0), at(0, 1) - at(0, 0)};
}

std::vector<Box> DeviceGrid::pieces(const Box& box) const {
  return box.size() > 0 ? slabs(box, staging_bytes_ / cell_bytes_) : std::vector<Box>();
}

void DeviceGrid::copy_box(const Box& piece, bool is_inward) {
  for_each(kernel(Unit::monitors, "copy_box"), piece.size(), to_int4(piece.begin), extent_of(piece),
           cl_int{is_inward}, staging_);
}

void DeviceGrid::read_stored(const Box& box, std::span<char> bytes) {
  for (const Box& piece : pieces(box)) {
    copy_box(piece, false);
    device_.download(static_cast<const char*>(staging_),
                     bytes.subspan(index_in(box, piece.begin) * cell_bytes_, piece.size() * cell_bytes_));
  }
}

void DeviceGrid::write_stored(const Box& box, std::span<const char> bytes) {
  for (const Box& piece : pieces(box)) {
    device_.upload(bytes.subspan(index_in(box, piece.begin) * cell_bytes_, piece.size() * cell_bytes_),
                   static_cast<char*>(staging_));
    copy_box(piece, true);
  }
}

const Kernel& DeviceGrid::kernel(Unit unit, const char* name, std::string_view rule) {
  const std::pair<std::string_view, std::string> key(name, rule);
  if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  const Program program(unit, flow(), static_cast<int>(parts_.size()), rule);
  const Hardware& hardware = device_.hardware();
  cl_program built =
      program_for(hardware, program.name(), options_for(program, hardware), [&] { return program.source(); });
  return kernels_.try_emplace(key, built, name, hardware).first->second;
}

void DeviceGrid::add_to(Arguments& arguments) const {
  for (const char* part : parts_) arguments.add(part);
  arguments.add(segments_, level_.saturated, shape_, fluid_, format_);
}

}  // namespace eddyline::opencl
