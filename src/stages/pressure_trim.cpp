#include "stages/pressure_trim.hpp"

#include <algorithm>

#include "boundaries/boundary_links.hpp"
#include "geometry/opening_section.hpp"
#include "physics/ramp.hpp"
#include "stages/imposed_flow.hpp"

namespace eddyline {

PressureTrim::PressureTrim(const Flow& flow, const Geometry& geometry)
    : openings_(flow.openings),
      ramp_steps_(flow.ramp_steps),
      points_(openings_.size()),
      trims_(openings_.size()) {
  // Where pressures alone drive a flow between plain walls, it is developed at the openings, and the copy is
  // more exact than the measure.
  if (openings_.empty() || (!imposes_a_flow(flow) && !flow.wall_model)) return;
  std::vector<std::optional<OpeningSection>> sections(openings_.size());
  for (int i = 0; i < std::ssize(openings_); ++i) {
    if (openings_[i].density.depends_on_space()) sections[i].emplace(flow, geometry, i);
  }
  for (const CutLink& link : geometry.links) {
    if (link.opening == 0 || openings_[link.opening - 1].kind != OpeningKind::pressure) continue;
    std::vector<Point>& points = points_[link.opening - 1];
    const double area = link_area(flow, link.opening - 1, link.direction);
    const auto& section = sections[link.opening - 1];
    if (area == 0 || (!points.empty() && !section)) continue;
    const Vec3 center = Grid::center(flow.grid.cell(link.cell));
    points.push_back({center + link.fraction * link_vector_of(link.direction),
                      section ? area * section->pressure_weight(center) : area});
  }
}

double PressureTrim::imposed_mean(std::size_t opening, double time) const {
  double sum = 0;
  double total = 0;
  for (const auto& [position, area] : points_[opening]) {
    sum += area * openings_[opening].density(position, time);
    total += area;
  }
  return (openings_[opening].is_ramped ? physics::ramp(time, ramp_steps_) : 1) * sum / total;
}

void PressureTrim::follow(std::size_t opening, const OpeningFlow& flow, Index time, double share) {
  if (time > 0 && !points_[opening].empty())
    trims_[opening] += share * (imposed_mean(opening, static_cast<double>(time)) - flow.excess_density);
}

void PressureTrim::restore(std::span<const double> trims) {
  std::ranges::fill(trims_, 0);
  std::ranges::copy(trims, trims_.begin());
}

}  // namespace eddyline
