#include "reference/porous_zones.hpp"

namespace eddyline::reference {

void apply_porous_zones(Populations& f, const Index3& cell, const Flow& flow, bool is_after) {
  for (const PorousZone& zone : flow.porous_zones) {
    double share = 1;
    for (int a = 0; a < flow.grid.dimensions; ++a) {
      const auto side = static_cast<double>(cell[a]);
      share *= std::clamp(zone.max[a] - side, 0.0, 1.0) - std::clamp(zone.min[a] - side, 0.0, 1.0);
    }
    if (share == 0) continue;
    const CellFlow from = flow_of(f, flow);
    CellFlow to = from;
    for (int round = 0; round < (is_after ? 3 : 1); ++round) {
      const Vec3 drag = share * (flow.viscosity * zone.darcy + norm(to.velocity) * zone.forchheimer);
      for (int a = 0; a < 3; ++a)
        to.velocity[a] = from.velocity[a] * (is_after ? 1 / (1 + drag[a] / 2) : 1 - drag[a] / 2);
    }
    change_flow(f, from, to, flow);
  }
}

}  // namespace eddyline::reference
