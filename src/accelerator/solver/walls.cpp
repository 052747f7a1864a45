#include "accelerator/solver/walls.hpp"

#include <algorithm>

namespace eddyline::rtl {

using hardware::CellFlags;

Walls::Walls(const Flow& flow, const Geometry& geometry)
    : forcing_(flow, geometry), flags_(flow.grid.size()) {
  for (Index padded = 0; padded < flow.grid.size(); ++padded) {
    if (geometry.solid(flow.grid.cell(padded))) flags_[padded] = CellFlags::solid();
  }
  for_each_boundary_cell(
      flow, geometry, forcing_, [&](const Index3& cell, std::span<const BoundaryLink> links) {
        for (const BoundaryLink& link : links) {
          slips_ |= !link.donors.empty();
          if (link.rule == LinkRule::body)
            body_links_.push_back({flow.grid.index(cell), link.direction, link.body, false});
          Gain gain;
          forcing_.add_terms(cell, link, link_weight(Lattice::d3q27, link.direction), gain);
          flags_[flow.grid.index(cell)].cut(link.direction, number_of(link.direction, gain));
        }
      });
}

int Walls::number_of(int link, const Gain& gain) {
  if (gain.empty()) return 0;
  const auto is_same = [](const ForcingTerm& a, const ForcingTerm& b) {
    return a.time_coefficient == b.time_coefficient && a.coefficient == b.coefficient;
  };
  std::vector<Gain>& known = gains_[link];
  const auto number =
      std::ranges::find_if(known, [&](const Gain& each) { return std::ranges::equal(each, gain, is_same); }) -
      known.begin();
  if (number == std::ssize(known)) known.push_back(gain);
  return static_cast<int>(number + 1);
}

bool Walls::fits() const {
  return !slips_ && std::ranges::all_of(
                        gains_, [](const auto& gains) { return std::ssize(gains) <= CellFlags::kGains; });
}

void Walls::set_gains(hardware::Accelerator& accelerator, Index step) const {
  std::vector<double> time_coefficients;
  forcing_.evaluate(step, 1, time_coefficients);
  for (int link = 0; link < kDirections; ++link) {
    for (int number = 1; const Gain& gain : gains_[link]) {
      double value = 0;
      for (const ForcingTerm& term : gain)
        value += term.coefficient * time_coefficients[term.time_coefficient];
      accelerator.set_gain(link, number++, value);
    }
  }
}

}  // namespace eddyline::rtl
