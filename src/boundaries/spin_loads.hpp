#pragma once

#include "boundaries/boundary_links.hpp"
#include "physics/ramp.hpp"
#include "state/sums.hpp"

// A spinning surface adds to what its links return, and so to its body's load. That part does not depend on
// the flow, so the host sums it.

namespace eddyline {

/// Of one cell and one body, before the ramp.
struct SpinLoad {
  std::uint32_t entry = 0;  ///< The cell's place among the boundary cells.
  int body = 0;
  Vec3 center;
  Vec3 force;

  void add_to(std::span<LoadSum> bodies, double factor) const {
    bodies[body].add<double>({factor * force[0], factor * force[1], factor * force[2]},
                             {center[0], center[1], center[2]});
  }
};

inline void add_spin_loads(const Flow& flow, const Index3& cell, std::span<const BoundaryLink> links,
                           std::uint32_t entry, std::vector<SpinLoad>& loads) {
  for (const BoundaryLink& link : links) {
    if (!link.spin) continue;
    if (loads.empty() || loads.back().entry != entry || loads.back().body != link.body)
      loads.push_back({entry, link.body, Grid::center(cell), {}});
    const Vec3 c = link_vector_of(link.direction);
    const double gain = physics::moving_wall_gain(link_weight(flow.scheme.lattice, link.direction));
    loads.back().force += link.grip() * gain * dot(c, *link.spin) * c;
  }
}

/// What multiplies them in the step that starts at that time.
inline double spin_ramp(const Flow& flow, Index time) {
  return physics::ramp(static_cast<double>(time) + 0.5, flow.ramp_steps);
}

}  // namespace eddyline
