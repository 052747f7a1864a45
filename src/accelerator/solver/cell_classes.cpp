#include "accelerator/solver/cell_classes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "accelerator/solver/walls.hpp"

namespace eddyline::rtl {
namespace {

constexpr std::uint32_t kAllLinks = (1U << kDirections) - 1;

bool has_bit(std::uint32_t bits, int place) { return (bits >> place & 1U) != 0; }

}  // namespace

CellClasses::CellClasses(const Flow& flow, const Geometry& geometry)
    : grid_(flow.grid), forcing_(flow, geometry), flags_(grid_.size()) {
  mark_faces(flow, geometry);
  for_each_boundary_cell(
      flow, geometry, forcing_,
      [&](const Index3& cell, std::span<const BoundaryLink> links) { add_cell(cell, links); });
  check_partners();
  if (count() > hardware::kCellClasses) {
    fault_ = fmt::format(
        "faces whose values vary so much from cell to cell: they make {} kinds of boundary cell, and it has "
        "room "
        "for {} (make them uniform, or let them vary along one axis)",
        count(), hardware::kCellClasses);
  }
}

void CellClasses::mark_faces(const Flow& flow, const Geometry& geometry) {
  for (Index index = 0; index < grid_.size(); ++index) {
    const Index3 cell = grid_.cell(index);
    hardware::StreamFlags& flags = flags_[index];
    if (geometry.solid(cell)) flags.cut = kAllLinks;
    for (int face = 0; face < kFaces; ++face) {
      const int axis = face / 2;
      if (cell[axis] != (face % 2 == 0 ? 0 : grid_.cells[axis] - 1)) continue;
      if (flow.faces[face].kind == FaceKind::pressure) flags.pressure_faces |= 1U << face;
      if (flow.faces[face].kind != FaceKind::periodic && face % 2 == 0) flags.seams |= 1U << axis;
    }
  }
}

void CellClasses::add_cell(const Index3& cell, std::span<const BoundaryLink> links) {
  const Index index = grid_.index(cell);
  hardware::StreamFlags& flags = flags_[index];
  Class own;
  std::vector<HostLink> to_bodies;
  for (const BoundaryLink& link : links) {
    if (!link.donors.empty()) fault_ = kSlipAtABody;
    if (link.rule != LinkRule::pressure_face) flags.cut |= 1U << link.direction;
    if (link.rule == LinkRule::solid_face) own.face_links |= 1U << link.direction;
    if (link.rule == LinkRule::body) to_bodies.push_back({index, link.direction, link.body, link.lag > 0});
    add_terms(cell, link, own);
  }
  const auto [known, is_new] = numbers_.try_emplace(own, count());
  if (is_new) classes_.push_back(own);
  flags.cell_class = static_cast<std::uint16_t>(known->second);
  if (to_bodies.empty()) return;

  const HostLink& first = to_bodies.front();
  flags.lags = first.lags;
  if (std::ranges::count(to_bodies, first.lags, &HostLink::lags) != std::ssize(to_bodies))
    fault_ = kSlipAtABody;
  const bool is_summed = first.body < hardware::kSummedBodies &&
                         std::ranges::count(to_bodies, first.body, &HostLink::body) == std::ssize(to_bodies);
  if (is_summed) {
    flags.body = static_cast<std::uint8_t>(first.body);
  } else {
    host_links_.insert(host_links_.end(), to_bodies.begin(), to_bodies.end());
  }
}

void CellClasses::add_terms(const Index3& cell, const BoundaryLink& link, Class& own) {
  const double weight = link_weight(Lattice::d3q27, link.direction);
  std::vector<ForcingTerm> terms;
  forcing_.add_damping(cell, link, weight, terms);
  if (!terms.empty()) {
    fault_ =
        "a velocity face that may draw fluid out, as its velocity points out or changes with time (make it a "
        "steady inlet, or a pressure face)";
    return;
  }
  forcing_.add_terms(cell, link, weight, terms);
  const auto unit = physics::unit_correction<3, 2, double>(opposite(link.direction));
  for (const auto& [time_coefficient, coefficient] : terms) {
    if (time_coefficient == kOwnDensity) continue;  // The PE adds that term itself.
    hardware::Correction& sum = own.terms[time_coefficient];
    for (int k = 0; k < std::ssize(sum); ++k) sum[k] += coefficient * unit[k];
  }
}

/// Two cells share each link, also across a face that mirrors it. The PE keeps one population on it from
/// each, so a cell cannot have its own turned back, with a change, while the other needs it as it was.
void CellClasses::check_partners() {
  Grid mirrored = grid_;
  std::ranges::replace(mirrored.seams, Seam::closed, Seam::mirror);
  for (Index index = 0; index < grid_.size(); ++index) {
    const hardware::StreamFlags& flags = flags_[index];
    for (int link = 0; link < kDirections && flags.cut != 0; ++link) {
      const bool is_changed =
          flags.cut == kAllLinks || flags.lags || (flags.pressure_faces & faces_ahead(link)) != 0;
      if (!has_bit(flags.cut, link) || !is_changed) continue;
      const Arrival end = *mirrored.follow(grid_.cell(index), link);
      if (has_bit(flags_[grid_.index(end.cell)].cut, opposite(end.direction))) continue;
      fault_ =
          "a body that cuts a link from one end only, as one through a pressure or slip face may (move it a "
          "cell away from the face)";
    }
  }
}

std::vector<std::vector<hardware::Correction>> CellClasses::corrections(Index first_step, Index steps) const {
  std::vector<std::vector<hardware::Correction>> all;
  std::vector<double> time_coefficients;
  for (Index step = first_step; step < first_step + steps; ++step) {
    forcing_.evaluate(step, 1, time_coefficients);
    std::vector<hardware::Correction>& sums = all.emplace_back(classes_.size());
    for (std::size_t number = 0; number < classes_.size(); ++number) {
      for (const auto& [time_coefficient, unit] : classes_[number].terms) {
        for (std::size_t k = 0; k < unit.size(); ++k)
          sums[number][k] += time_coefficients[time_coefficient] * unit[k];
      }
    }
  }
  return all;
}

}  // namespace eddyline::rtl
