#include "results/pictures/flow_sample.hpp"

#include <algorithm>
#include <cmath>

#include "sampling/composite.hpp"

namespace eddyline {
namespace {

using Item = FlowSample::Item;

Vec3 velocity_of(const Item& item) { return {item.velocity[0], item.velocity[1], item.velocity[2]}; }

}  // namespace

std::optional<Vec3> FlowSample::velocity_at(const Vec3& place) const {
  Index3 low;
  for (int axis = 0; axis < 3; ++axis) {
    if (!(place[axis] >= 0 && place[axis] < static_cast<double>(points.end[axis] - 1))) return std::nullopt;
    low[axis] = static_cast<Index>(place[axis]);
  }
  Vec3 sum;
  for (int corner = 0; corner < 8; ++corner) {
    const Index3 point = shifted(low, {corner & 1, corner >> 1 & 1, corner >> 2});
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis)
      weight *= 1 - std::abs(place[axis] - static_cast<double>(point[axis]));
    sum += weight * velocity_of((*this)[point]);
  }
  return sum;
}

std::vector<float> FlowSample::q_criterion() const {
  std::vector<float> values(items.size());
  const Box inner{{1, 1, 1}, shifted(points.end, {-1, -1, -1})};
  if (std::ranges::min(points.end) < 3) return values;
  const Index3 jumps{1, points.end[0], points.end[0] * points.end[1]};
  for_each_point({points}, points, inner, [&](Index point, const Index3& /*cell*/) {
    VelocityGradient gradient{};
    for (int axis = 0; axis < 3; ++axis) {
      const Item& down = items[point - jumps[axis]];
      const Item& up = items[point + jumps[axis]];
      if (down.is_solid || up.is_solid || items[point].is_solid) return;
      gradient[axis] = (velocity_of(up) - velocity_of(down)) / (2 * spacing());
    }
    values[point] = static_cast<float>(gradient.q_criterion());
  });
  return values;
}

StridedBox thinned(const Box& box, Index most_points) {
  StridedBox cells{box};
  while (Box{{}, cells.points()}.size() > std::max<Index>(most_points, 1)) ++cells.stride;
  return cells;
}

FlowSample sample_flow(const Setup& setup, const Sampler& sampler, const StridedBox& cells, int level) {
  FlowSample sample{cells, level, {{}, cells.points()}, {}};
  if (setup.comm.leads()) sample.items.resize(sample.points.size());
  // Only a flow that has diverged is faster than a cell a step.
  const double top_speed = setup.plan.units.velocity();
  Composite(sampler, {"velocity", "solid"}, level, cells.box)
      .gather(cells, [&](const Box& part, std::span<const double> rows) {
        Item* const items = &sample.items[index_in(sample.points, part.begin)];
#pragma omp parallel for
        for (Index i = 0; i < part.size(); ++i) {
          for (int axis = 0; axis < 3; ++axis)
            items[i].velocity[axis] =
                static_cast<float>(std::fmin(std::fmax(rows[4 * i + axis], -top_speed), top_speed));
          items[i].is_solid = rows[4 * i + 3] != 0;
        }
      });
  return sample;
}

}  // namespace eddyline
