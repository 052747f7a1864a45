// Measures the openings (method.md, equation 17). What passes through one is a weighted sum of the
// populations that leave a few cells, which the device adds up, and of time coefficients.

#include <cmath>
#include <map>

#include "geometry/pressure_taps.hpp"
#include "solver/level.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

/// Such numbers add without rounding, so a cell's weights do not depend on the order in which its neighbours
/// are visited.
double coarsened(double weight) { return std::rint(weight * 0x1p46) * 0x1p-46; }

/// One opening's weights in the making. A rank has those of its own cells and links.
struct Weights {
  std::map<Index, GaugeCell> cells;                           ///< By padded index.
  std::map<std::pair<Index, int>, double> time_coefficients;  ///< By padded index and time coefficient.
  ExactSum area;
};

class GaugeBuilder {
 public:
  GaugeBuilder(const Flow& flow, const Layout& layout, BoundaryForcing& forcing)
      : flow_(flow),
        owned_(flow.grid.owned()),
        layout_(layout),
        forcing_(forcing),
        openings_(flow.openings.size()) {}

  void add(const Index3& cell, std::span<const BoundaryLink> links) {
    for (const BoundaryLink& link : links) {
      if (!link.is_opening() || link_weight(flow_.scheme.lattice, link.direction) == 0) continue;
      add_flux(cell, link);
    }
  }

  /// A tap may lie on another rank than its link, so all ranks must call it.
  void add_taps(const Geometry& whole) {
    struct Weighted {
      Index opening;
      PressureTap tap;
    };
    const Grid& grid = whole_of(flow_).grid;
    const Box owned = shifted(owned_, flow_.grid.placement().first);
    std::vector<Weighted> taps;
    for (const CutLink& link : whole.links) {
      if (link.opening == 0 || !owned.contains(grid.cell(link.cell))) continue;
      const int opening = link.opening - 1;
      const OpeningSection& section = forcing_.section(opening);
      const double area = link_area(flow_, opening, link.direction) *
                          section.pressure_weight(Grid::center(grid.cell(link.cell)));
      openings_[opening].area.add(area);
      for (const auto& [cell, weight] :
           pressure_taps(grid, whole, link, flow_.openings[opening].normal, section.ends_a_duct()))
        taps.push_back({opening, {cell, coarsened(area * weight)}});
    }
    for (const auto& [opening, tap] : comm_of(flow_).join(taps)) {
      if (!owned.contains(grid.cell(tap.cell))) continue;
      const Index padded = layout_.padded_index(flow_.grid.from_whole(grid.cell(tap.cell)));
      openings_[opening].cells[padded].density_weight += tap.weight;
    }
  }

  std::vector<Weights> finish() && { return std::move(openings_); }

 private:
  GaugeCell& at(const BoundaryLink& link, const Index3& cell) {
    return owned_.contains(cell) ? openings_[link.opening].cells[layout_.padded_index(cell)] : ghost_;
  }

  /// What comes back along the link, less what left.
  void add_flux(const Index3& cell, const BoundaryLink& link) {
    if (!link.donors.empty()) at(link, cell).flux_weights[link.direction] -= 1;
    for (const DonatedShare& donor : link.donors)
      at(link, donor.from.cell).flux_weights[donor.from.direction] += coarsened(donor.share);
    terms_.clear();
    forcing_.add_terms(cell, link, link_weight(flow_.scheme.lattice, link.direction), terms_);
    for (const auto& [time_coefficient, coefficient] : terms_) {
      if (time_coefficient == kOwnDensity) {
        for (double& weight : at(link, cell).flux_weights.item) weight += coarsened(coefficient);
      } else if (owned_.contains(cell)) {
        openings_[link.opening].time_coefficients[{layout_.padded_index(cell), time_coefficient}] +=
            coefficient;
      }
    }
  }

  const Flow& flow_;
  Box owned_;
  GaugeCell ghost_;  ///< Takes what is another rank's to count.
  const Layout& layout_;
  BoundaryForcing& forcing_;
  std::vector<Weights> openings_;
  std::vector<ForcingTerm> terms_;
};

class OpeningGauges final : public Stage {
 public:
  explicit OpeningGauges(Level& level) : level_(level) {
    GaugeBuilder builder(level.flow(), level.layout(), level.forcing());
    for_each_boundary_cell(
        level.flow(), level.geometry(), level.forcing(),
        [&](const Index3& cell, std::span<const BoundaryLink> links) { builder.add(cell, links); });
    builder.add_taps(whole_of(level.geometry()));
    std::vector<GaugeCell> cells;
    std::vector<Index> starts{0};
    for (const Weights& opening : std::move(builder).finish()) {
      for (const auto& [padded, cell] : opening.cells) cells.emplace_back(cell).padded = padded;
      starts.push_back(std::ssize(cells));
      auto& terms = imposed_.emplace_back();
      for (const auto& [key, coefficient] : opening.time_coefficients)
        terms.push_back({key.second, coefficient});
      areas_.push_back(opening.area);
    }
    areas_ = comm_of(level.flow()).sum_each(areas_);
    level.cells().set_gauges(cells, starts);
  }

  void add_openings(std::vector<OpeningFlow>& flows) override {
    std::vector<GaugeSum> sums = level_.cells().read_gauges();
    std::vector<double> now;
    level_.forcing().evaluate(level_.time(), 1, now);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      for (const auto& [time_coefficient, coefficient] : imposed_[i])
        sums[i].flux.add(coefficient * now[time_coefficient]);
    }
    for (std::size_t i = 0; const auto& [flux, excess_density] : comm_of(level_.flow()).sum_each(sums))
      flows.push_back({flux.value(), excess_density.value() / areas_[i++].value()});
  }

 private:
  Level& level_;
  std::vector<std::vector<ForcingTerm>> imposed_;
  std::vector<ExactSum> areas_;
};

}  // namespace

std::optional<StageSpec> opening_gauges_stage(const Flow& flow) {
  if (flow.openings.empty()) return std::nullopt;
  // A gauge counts what a cell donates to its neighbours, whose links must be known.
  return StageSpec{.name = "openings",
                   .when = When::measured,
                   .reads = {{kStateField, 2}},
                   .is_implied = true,
                   .make = make_stage<OpeningGauges>};
}

}  // namespace eddyline
