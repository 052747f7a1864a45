#include "case/tunnel/layout.hpp"

#include <cmath>

#include "case/twin.hpp"

namespace eddyline::tunnel {
namespace {

constexpr double kMostBlockage = 0.009;

/// The coarsest grid has at least so many cells across, unless the finest has fewer.
constexpr double kCoarsestCellsAcross = 14;

/// The range of the finest cells along the subject's length. In 2D more would let eddies form on the wall,
/// which no real boundary layer has.
constexpr double kFewestCellsAlong = 4;
constexpr double kMostCellsAlong = 16384;
constexpr double kMostCellsAlongAirfoil = 512;

/// The GPU's kernels take rows in runs of so many cells. A long row is filled up to whole runs.
constexpr double kRun = 64;
constexpr double kShortestRowToFill = 3 * kRun;

/// A lifting body turns the flow far away, so its faces must be much farther.
Cuboid least_domain(const Subject& subject) {
  const double length = subject.length();
  const Vec3 extents = subject.extents();
  if (subject.dimensions == 2) return {{-30 * length, -20 * length, 0}, {31 * length, 20 * length, 0}};
  const double sides = subject.ground ? 1 : 2;  // Above and below.
  const double height = subject.ground ? subject.box.max[2] - *subject.ground : extents[2];
  // (width + 2 gap) (height + sides gap) is the section.
  const double half_sum = (extents[1] / 2 + height / sides) / 2;
  const double product = (extents[1] * height - subject.frontal_area / kMostBlockage) / (2 * sides);
  const double gap = std::max({std::sqrt(std::max(half_sum * half_sum - product, 0.0)) - half_sum,
                               std::ranges::max(extents), subject.is_wing ? 6 * length : 0});
  Cuboid domain{subject.box.min - Vec3(std::max(2 * length, gap), gap, gap),
                subject.box.max + Vec3(std::max(4 * length, 2 * gap), gap, gap)};
  if (subject.ground) domain.min[2] = *subject.ground;
  return domain;
}

/// Its cells are even in number, so that the twin has the same domain, and lie alike on both sides of the
/// subject.
void fit_grid(const Subject& subject, const Cuboid& domain, Layout& layout) {
  layout.grid.dimensions = subject.dimensions;
  for (int axis = 0; axis < subject.dimensions; ++axis) {
    const double side = domain.max[axis] - domain.min[axis];
    layout.grid.cells[axis] =
        2 * std::max<Index>(std::llround(std::ceil(side / layout.cell_size / 2 - 1e-9)), 4);
    const double spare = static_cast<double>(layout.grid.cells[axis]) * layout.cell_size - side;
    const double start = domain.min[axis] - (axis == 0 ? 0 : spare / 2);
    const double tick = layout.cell_size / 4096;
    layout.origin[axis] = axis == 2 && subject.ground ? *subject.ground : std::round(start / tick) * tick;
  }
}

Cuboid box_of_level(const Subject& subject, const Layout& layout, int level, const Reach& reach) {
  const double parent_cell = std::ldexp(layout.cell_size, 1 - level);
  const double round = std::max(reach.round * subject.width(), 3 * parent_cell);
  Cuboid box{subject.box.min - Vec3(round, round, round), subject.box.max + Vec3(round, round, round)};
  box.max[0] = subject.box.max[0] + std::max(reach.behind * subject.width(), round);
  // The gap to the ground belongs to the subject, unless it flies high.
  if (subject.ground && box.min[2] < *subject.ground + subject.width() / 2) box.min[2] = *subject.ground;
  for (int axis = 0; axis < subject.dimensions; ++axis) {
    const double first = std::floor((box.min[axis] - layout.origin[axis]) / parent_cell + 1e-6);
    double cells = 2 * (std::ceil((box.max[axis] - layout.origin[axis]) / parent_cell - 1e-6) - first);
    if (axis == 0 && cells > kShortestRowToFill)
      cells = kRun * std::ceil((cells + 2 * kGhostLayers) / kRun - 0.25) - 2 * kGhostLayers;
    box.min[axis] = layout.origin[axis] + first * parent_cell;
    box.max[axis] = box.min[axis] + cells / 2 * parent_cell;
  }
  return box;
}

Layout layout_with(const Subject& subject, double finest_cell) {
  const Cuboid domain = least_domain(subject);
  const Vec3 sides = domain.max - domain.min;
  const double across = *std::min_element(sides.begin(), sides.begin() + subject.dimensions);
  const int depth = std::clamp(std::ilogb(across / kCoarsestCellsAcross / finest_cell), 1, kMostLevels);
  Layout layout;
  layout.cell_size = std::ldexp(finest_cell, depth);
  fit_grid(subject, domain, layout);
  for (int level = depth; level > 0; --level) {
    const auto step = static_cast<std::size_t>(depth - level);
    // Far from a wing the flow is smooth but not uniform, so its levels go on doubling their reach.
    if (step >= kReaches.size() && !subject.is_wing) break;
    const double growth =
        step < kReaches.size() ? 1 : std::ldexp(1.0, static_cast<int>(step + 1 - kReaches.size()));
    const Reach& reach = kReaches[std::min(step, kReaches.size() - 1)];
    layout.boxes.push_back(
        {box_of_level(subject, layout, level, {growth * reach.round, std::sqrt(growth) * reach.behind}),
         level});
  }
  layout.margin = kReaches[0].round * subject.width();
  // Viscosity limits the step of a slow flow.
  layout.lattice_velocity = std::min(kLatticeVelocity, round_up(subject.reynolds_a_metre * finest_cell / 7));
  // A short body's wake is slower than its passage.
  const double period = std::max(subject.length(), 3 * subject.width());
  // The twin's flow under a car takes four lengths to become the run's own.
  layout.settling = layout.averaging = (subject.dimensions == 2 ? 10 : 4) * period;
  layout.developing = kPassagesToDevelop * subject.length();
  return layout;
}

}  // namespace

double round_up(double value) {
  const double digit = std::pow(10.0, std::floor(std::log10(value)) - 1);
  return std::ceil(value / digit - 1e-9) * digit;
}

double Subject::width() const {
  if (dimensions == 2) return extents()[0] / 3;
  const double of_area = std::max(std::sqrt(frontal_area), std::ranges::max(extents()) / 50);
  return is_wing ? std::min(of_area, extents()[0] / 3) : of_area;
}

std::vector<Flow> Layout::flows(const Subject& subject) const {
  Flow flow;
  flow.grid = grid;
  flow.scheme = {subject.dimensions == 2 ? Lattice::d2q9 : Lattice::d3q27, Collision::parametrized_cumulant};
  flow.wall_model = flow.average_fields = true;
  for (int face = 0; face < 2 * grid.dimensions; ++face) {
    flow.faces[face].kind = face == 4 && subject.ground ? FaceKind::wall : FaceKind::slip;
    flow.grid.seams[face] = seam_of(flow.faces[face].kind);
  }
  std::vector<Refinement> in_cells = boxes;
  for (auto& [box, level] : in_cells) box = {(box.min - origin) / cell_size, (box.max - origin) / cell_size};
  const std::vector<Nest> nests = lay_out_nests(flow, in_cells);
  std::vector<Flow> all;
  all.reserve(nests.size());
  for (std::size_t i = 0; i < nests.size(); ++i) all.push_back(flow_of_nest(flow, nests, i));
  return all;
}

double finest_affordable(double least, double most, const std::function<double(double)>& cost) {
  double cell = round_up(least);
  const auto is_too_fine = [&](double size) { return size < most && !(cost(size) <= 1); };
  for (const double stride : {2.0, 1.2}) {
    while (is_too_fine(round_up(stride * cell))) cell = round_up(stride * cell);
  }
  while (is_too_fine(cell)) cell = round_up(cell * 1.001);
  return cell;
}

Layout lay_out(const Subject& subject, const std::function<double(const Layout&)>& cost) {
  const double longest = std::ranges::max(subject.extents());
  return layout_with(
      subject,
      finest_affordable(longest / (subject.dimensions == 2 ? kMostCellsAlongAirfoil : kMostCellsAlong),
                        longest / kFewestCellsAlong,
                        [&](double cell) { return cost(layout_with(subject, cell)); }));
}

}  // namespace eddyline::tunnel
