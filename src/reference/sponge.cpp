#include "reference/sponge.hpp"

#include <cmath>

#include "expression/waves.hpp"
#include "reference/faces.hpp"

namespace eddyline::reference {
namespace {

Vec3 nearest_on(int face, Vec3 point, const Grid& grid) {
  point[face / 2] = face % 2 == 0 ? 0 : static_cast<double>(grid.cells[face / 2]);
  return point;
}

Vec3 far_velocity(int face, const Vec3& center, const Flow& flow, double time) {
  for (const int inlet : {face, 0, 1, 2, 3, 4, 5}) {
    if (flow.faces[inlet].kind != FaceKind::velocity) continue;
    const auto& [u, v, w] = flow.faces[inlet].velocity;
    const Vec3 point = nearest_on(inlet, center, flow.grid);
    const auto mean = [&](const Expression& part) { return without_waves(part)(point, time); };
    return ramp(flow, flow.faces[inlet].is_ramped, time) * Vec3(mean(u), mean(v), mean(w));
  }
  return {};
}

}  // namespace

void apply_sponges(Populations& f, const Index3& cell, const Flow& flow, Index time) {
  if (time % 4 != 0) return;
  const auto t = static_cast<double>(time);
  const Vec3 center = Grid::center(cell);
  for (int number = 0; number < kFaces; ++number) {
    const Face& face = flow.faces[number];
    const auto thickness = static_cast<double>(face.sponge);
    const Vec3 on_face = nearest_on(number, center, flow.grid);
    const double depth = thickness - norm(on_face - center);
    if (depth <= 0) continue;

    const double decay = std::exp(-16 * depth * depth / std::pow(thickness, 3));
    const double drawn = 1 - decay;
    const CellFlow from = flow_of(f, flow);
    CellFlow to{from.excess_density, decay * from.velocity + drawn * far_velocity(number, center, flow, t)};
    if (holds_pressure(face.kind))
      to.excess_density =
          decay * from.excess_density + drawn * ramp(flow, face.is_ramped, t) * face.density(on_face, t);
    change_flow(f, from, to, flow);
  }
}

}  // namespace eddyline::reference
