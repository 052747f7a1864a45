#include "state/codec.hpp"

#include <algorithm>
#include <cmath>

namespace eddyline {

physics::Array<double, 3> fixed_point_ranges(const Flow& part) {
  const Flow& flow = domain_of(part);
  // The extremes are sampled over the run's length. Coarse steps keep the ranges, and so every bit, the same
  // when a run is made longer.
  const auto in_steps = [&](double size) {
    const double step = flow.velocity_scale / 4;
    return step * std::ceil(size / step - 0.2);
  };
  const double speed = std::max(flow.velocity_scale, in_steps(flow.largest_speed));
  double head = 0;  // Of a fluid at rest under the body force, between closed faces.
  for (int axis = 0; axis < flow.grid.dimensions; ++axis) {
    if (flow.grid.wraps(axis)) continue;
    head += 3 * std::abs(flow.acceleration[axis]) * static_cast<double>(flow.grid.cells[axis]);
  }
  // Flows speed up about threefold round sharp edges. A sound wave that stops a flow carries sqrt(3) times
  // its speed as density. A shear of the whole speed across half a cell is a stress of 2 tau / 3 times it.
  const double tau = physics::relaxation_time(flow.viscosity);
  return {std::min(0.5, std::max(5 * speed, 2 * in_steps(flow.largest_excess_density + head))),
          std::min(0.6, 5 * speed), std::min(0.3, 2.5 * tau * speed)};
}

std::vector<double> stored_units(const Flow& flow) {
  std::vector units(flow.scheme.stored_numbers(), 1.0);
  if (flow.scheme.precision != Precision::fixed16) return units;
  const auto format = physics::make_fixed_point<double>(fixed_point_ranges(flow));
  for (int k = 0; k < std::ssize(units); ++k)
    units[k] =
        format.unit[flow.grid.dimensions == 3 ? physics::quantity_of<3>(k) : physics::quantity_of<2>(k)];
  return units;
}

}  // namespace eddyline
