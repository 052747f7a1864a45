#include "reference/lumped_outlets.hpp"

#include <cmath>

#include "numerics/dense_solve.hpp"
#include "reference/faces.hpp"

namespace eddyline::reference {

Circuits::Circuits(const Flow& flow) : flow_(flow), states_(flow.openings.size()) {
  double count = 0;
  for (std::size_t i = 0; i < flow.openings.size(); ++i) {
    const Opening& opening = flow.openings[i];
    floats_ = floats_ && (opening.outlet || opening.kind != OpeningKind::pressure);
    if (!opening.outlet) continue;
    lumped_.push_back(i);
    states_[i].y = opening.outlet->charge;
    if (opening.outlet->share) continue;
    start_ += opening.outlet->back_pressure + opening.outlet->charge;
    ++count;
  }
  for (const Face& face : flow.faces) floats_ = floats_ && !holds_pressure(face.kind);
  level_ = start_ = floats_ && count > 0 ? start_ / count : 0;
}

void Circuits::update(Index step, std::span<const OpeningFlow> flows, std::span<const double> areas) {
  if (lumped_.empty() || step == 0) return;
  double inflow = 0;
  for (std::size_t i = 0; i < flows.size(); ++i)
    inflow += flow_.openings[i].kind != OpeningKind::pressure ? flows[i].flow_rate : 0;

  // The unknowns are q, y and F of each outlet, and then the level.
  const std::size_t last = 3 * lumped_.size();
  std::vector rows(last + 1, std::vector<double>(last + 2));
  bool has_windkessel = false;
  for (std::size_t n = 0; const std::size_t i : lumped_) {
    const std::size_t q = n++;
    const std::size_t y = n++;
    const std::size_t f = n++;
    const LumpedOutlet& model = *flow_.openings[i].outlet;
    const Circuit& old = states_[i];
    const double z = std::sqrt(3.0) / areas[i];
    rows[q][q] = 2;
    rows[q][f] = z;
    rows[q].back() = old.c + old.q - z * flows[i].flow_rate;

    const double time = model.distal * model.compliance;
    const double k = time > 0 ? std::exp(-32 / time) : 0;
    const double h = 1 - (1 - k) * time / 32;
    rows[y][y] = 1;
    rows[y][f] = -model.distal * h;
    rows[y].back() = k * old.y + model.distal * (1 - k - h) * old.f;

    if (model.share) {
      rows[f][f] = 1;
      rows[f].back() = *model.share * inflow;
    } else {
      has_windkessel = true;
      rows[f][last] = rows[f][q] = 1;
      rows[f][y] = -1;
      rows[f][f] = -model.proximal;
      rows[f].back() = model.back_pressure - (1 - ramp(flow_, true, static_cast<double>(step))) *
                                                 (model.back_pressure + model.charge - start_);
    }
    rows[last][f] = 1;
    rows[last].back() -= flows[i].flow_rate;
  }
  if (std::ranges::count(flow_.faces, FaceKind::velocity, &Face::kind) == 0) rows[last].back() = inflow;
  if (!floats_ || !has_windkessel) {
    std::ranges::fill(rows[last], 0);
    rows[last][last] = 1;
  }

  const std::vector<double> x = solve_dense(std::move(rows));
  rise_ = (x[last] - level_) / 32;
  level_ = x[last];
  double mean = 0;
  double area = 0;
  for (std::size_t n = 0; const std::size_t i : lumped_) {
    const double c = states_[i].c + (x[n] - states_[i].c) /
                                        (1 + static_cast<double>(std::ranges::max(flow_.grid.cells)) / 32);
    states_[i] = {x[n], c, x[n + 1], x[n + 2]};
    n += 3;
    mean += areas[i] * c;
    area += areas[i];
  }
  for (const std::size_t i : lumped_) states_[i].c -= floats_ ? mean / area : 0;
}

double Circuits::level_at(Index step) const {
  const Index updated = std::max<Index>(step - 1, 0) / 32 * 32;
  return level_ + rise_ * static_cast<double>(step - updated);
}

std::vector<double> Circuits::memory() const {
  std::vector<double> numbers{level_, rise_};
  for (const std::size_t i : lumped_)
    numbers.insert(numbers.end(), {states_[i].q, states_[i].c, states_[i].y, states_[i].f});
  return numbers;
}

void Circuits::restore(std::span<const double> memory) {
  const bool fits = memory.size() == 2 + 4 * lumped_.size();
  level_ = fits ? memory[0] : start_;
  rise_ = fits ? memory[1] : 0;
  for (std::size_t n = 2; const std::size_t i : lumped_) {
    states_[i] = fits ? Circuit{memory[n], memory[n + 1], memory[n + 2], memory[n + 3]}
                      : Circuit{.y = flow_.openings[i].outlet->charge};
    n += 4;
  }
}

}  // namespace eddyline::reference
