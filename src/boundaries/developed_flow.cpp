#include "boundaries/developed_flow.hpp"

#include <algorithm>
#include <numeric>

namespace eddyline {
namespace {

/// So that a contour which no link is near follows its neighbours.
constexpr double kLeastArea = 1e-9;

}  // namespace

void DevelopedFlow::add_link(const OpeningSection& section, const Vec3& middle, double area,
                             bool is_imposed) {
  const auto [inner, share] = section.between_contours(middle);
  areas_[inner] += share * area;
  if (inner > 0) areas_[inner - 1] += (1 - share) * area;
  if (is_imposed) overlaps_[inner] += share * (1 - share) * area / 2;
  for (int k = 0; k <= inner; ++k)
    conductances_[k] += (k == inner ? share : 1) * area / section.contour_gap(k);
}

// A tridiagonal solve, by Thomas's algorithm.
DevelopedFlow::Speeds DevelopedFlow::diffused(Speeds values, double diffusion, bool are_speeds) const {
  Speeds shared{};
  for (int k = 0; k < kContours && are_speeds; ++k) {
    const double moved = overlaps_[k] * (values[k] - (k > 0 ? values[k - 1] : 0));
    shared[k] -= moved;
    if (k > 0) shared[k - 1] += moved;
  }
  Speeds coupling{};
  for (int k = 0; k < kContours; ++k) {
    const double area = std::max(areas_[k], kLeastArea);
    const double outwards = diffusion * conductances_[k] - overlaps_[k];
    const double inwards = k + 1 < kContours ? diffusion * conductances_[k + 1] - overlaps_[k + 1] : 0;
    const double pivot = area + inwards + outwards * (k > 0 ? 1 - coupling[k - 1] : 1);
    values[k] = (area * values[k] + shared[k] + (k > 0 ? outwards * values[k - 1] : 0)) / pivot;
    coupling[k] = inwards / pivot;
  }
  for (int k = kContours - 2; k >= 0; --k) values[k] += coupling[k] * values[k + 1];
  return values;
}

double DevelopedFlow::flow_rate_of(const Speeds& values) const {
  return std::inner_product(values.begin(), values.end(), areas_.begin(), 0.0);
}

void DevelopedFlow::advance(double diffusion, double flow_rate) {
  Speeds ones{};
  ones.fill(1);
  const Speeds pushed = diffused(ones, diffusion, false);
  speeds = diffused(speeds, diffusion, true);
  const double gradient = (flow_rate - flow_rate_of(speeds)) / flow_rate_of(pushed);
  for (int k = 0; k < kContours; ++k) speeds[k] += gradient * pushed[k];
}

DevelopedFlow::Speeds DevelopedFlow::departures() const {
  DevelopedFlow steady = *this;
  steady.set_steady(flow_rate_of(speeds));
  Speeds result;
  std::ranges::transform(speeds, steady.speeds, result.begin(), std::minus());
  return result;
}

void DevelopedFlow::set_steady(double flow_rate) {
  for (int k = 0; k < kContours; ++k) speeds[k] = OpeningSection::contour_level(k);
  const double scale = flow_rate / flow_rate_of(speeds);
  for (double& speed : speeds) speed *= scale;
}

}  // namespace eddyline
