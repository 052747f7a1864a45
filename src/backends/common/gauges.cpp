#include "backends/common/gauges.hpp"

#include <cmath>
#include <map>

namespace eddyline {
namespace {

/// Such numbers add without rounding, so a cell's weights do not depend on the order in which its neighbours
/// are visited.
double coarsened(double weight) { return std::rint(weight * 0x1p46) * 0x1p-46; }

/// One opening's weights in the making. A block has those of its own cells and links.
struct Weights {
  std::map<Index, GaugeCell> cells;                 ///< By place.
  std::map<std::pair<Index, int>, double> signals;  ///< By place and signal.
  ExactSum area;
};

class GaugeBuilder {
 public:
  GaugeBuilder(const Flow& flow, const Layout& layout, Drive& drive)
      : flow_(flow),
        owned_(flow.grid.owned()),
        layout_(layout),
        drive_(drive),
        openings_(flow.openings.size()) {}

  void add(const Index3& cell, std::span<const BoundaryLink> links) {
    for (const BoundaryLink& link : links) {
      if (!link.is_opening() || link_weight(flow_.scheme.lattice, link.direction) == 0) continue;
      add_flux(cell, link);
      add_density(
          cell, link,
          std::ranges::find(links, opposite(link.direction), &BoundaryLink::direction) != links.end());
    }
  }

  std::vector<Weights> finish() && { return std::move(openings_); }

 private:
  GaugeCell& at(const BoundaryLink& link, const Index3& cell) {
    return owned_.contains(cell) ? openings_[link.opening].cells[layout_.place(cell)] : ghost_;
  }

  /// What comes back along the link, less what left.
  void add_flux(const Index3& cell, const BoundaryLink& link) {
    if (!link.loans.empty()) at(link, cell).flux_weights[link.direction] -= 1;
    for (const Loan& loan : link.loans)
      at(link, loan.from.cell).flux_weights[loan.from.direction] += coarsened(loan.share);
    terms_.clear();
    drive_.add_terms(cell, link, link_weight(flow_.scheme.lattice, link.direction), terms_);
    for (const auto& [signal, coefficient] : terms_) {
      if (signal == kOwnDensity) {
        for (double& weight : at(link, cell).flux_weights.item) weight += coarsened(coefficient);
      } else if (owned_.contains(cell)) {
        openings_[link.opening].signals[{layout_.place(cell), signal}] += coefficient;
      }
    }
  }

  /// The density where the link meets the opening, from the cell and the one behind it.
  void add_density(const Index3& cell, const BoundaryLink& link, bool in_gap) {
    const double area = link_area(flow_, link.opening, link.direction);
    const double reach = in_gap ? 0 : link.fraction;
    if (owned_.contains(cell)) openings_[link.opening].area.add(area);
    at(link, cell).density_weight += coarsened(area * (1 + reach));
    if (!in_gap)
      at(link, flow_.grid.follow(cell, opposite(link.direction))->cell).density_weight -=
          coarsened(area * reach);
  }

  const Flow& flow_;
  Box owned_;
  GaugeCell ghost_;  ///< Takes what is another block's to count.
  const Layout& layout_;
  Drive& drive_;
  std::vector<Weights> openings_;
  std::vector<DriveTerm> terms_;
};

}  // namespace

Gauges::Gauges(const Flow& flow, const Geometry& geometry, const Layout& layout) : team_(team_of(flow)) {
  if (flow.openings.empty()) return;
  GaugeBuilder builder(flow, layout, drive_.emplace(flow, geometry));
  for_each_boundary_cell(flow, geometry, [&](const Index3& cell, std::span<const BoundaryLink> links) {
    builder.add(cell, links);
  });
  std::vector<ExactSum> areas;
  for (const Weights& opening : std::move(builder).finish()) {
    for (const auto& [place, cell] : opening.cells) cells_.emplace_back(cell).place = place;
    first_cell_.push_back(std::ssize(cells_));
    auto& terms = imposed_.emplace_back();
    for (const auto& [key, coefficient] : opening.signals) terms.push_back({key.second, coefficient});
    areas.push_back(opening.area);
  }
  for (const ExactSum& area : team_.sum_each(areas)) areas_.push_back(area.value());
}

std::vector<OpeningFlow> Gauges::complete(std::vector<GaugeSum> sums, Index time,
                                          std::span<const double> trims) const {
  if (!drive_) return {};
  const std::vector<double> signals = drive_->signals_with(trims, time);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    for (const auto& [signal, coefficient] : imposed_[i]) sums[i].flux.add(coefficient * signals[signal]);
  }
  std::vector<OpeningFlow> flows;
  for (const auto& [flux, excess_density] : team_.sum_each(sums))
    flows.push_back({flux.value(), excess_density.value() / areas_[flows.size()]});
  return flows;
}

}  // namespace eddyline
