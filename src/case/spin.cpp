#include "case/stages.hpp"

// The key `spin` of a [[body]].

namespace eddyline::casefile {

Spin read_spin(const Value& table, const Body& body, const Units& units) {
  if (table.kind != Value::Kind::table)
    table.fail(units.dimensions == 2
                   ? "write it as { pivot = [0, 0], rate = \"60 rpm\" }"
                   : "write it as { pivot = [0, 0, 0], axis = [0, 1, 0], rate = \"60 rpm\" }");
  table.allow_keys({"pivot", "axis", "rate"});
  if (units.dimensions == 2) table.allow_keys_for("a 2D case, whose bodies turn about z", {"pivot", "rate"});
  const Cuboid box = bounds(body.shape);
  Spin spin{table.find("pivot") != nullptr ? lattice_point(table, "pivot", units) : 0.5 * (box.min + box.max),
            {0, 0, 1}};
  if (table.find("pivot") == nullptr && !std::isfinite(norm(spin.pivot))) spin.pivot = body.moment_center;
  if (units.dimensions == 2) spin.pivot[2] = 0.5;
  if (units.dimensions == 3) spin.rate = table.require("axis", "[0, 1, 0]").as_direction(3);
  const Value& rate = table.require("rate", kAngularVelocity.example);
  spin.rate = rate.as_quantity(kAngularVelocity) * radians_in(rate, kAngularVelocity) * spin.rate;
  return spin;
}

double fastest_spin(const Plan& plan) {
  double fastest = 0;
  for (const Body& body : plan.bodies) {
    if (!body.spin || norm(body.spin->rate) == 0) continue;
    const auto note = [&](const Vec3& point, double more) {
      fastest = std::max(fastest, norm(body.spin->velocity_at(point)) + more * norm(body.spin->rate));
    };
    const auto note_shape = [&]<class Kind>(const Kind& shape) {
      if constexpr (std::is_same_v<Kind, std::shared_ptr<const Mesh>>) {
        for (const Vec3& vertex : shape->vertices) note(vertex, 0);
      } else if constexpr (requires { shape.radius; }) {
        note(shape.center, shape.radius);
      } else {
        const Cuboid box = intersection(bounds(body.shape), domain_box(plan.flow.grid));
        for (int corner = 0; corner < 8; ++corner) {
          note({((corner & 1) != 0 ? box.max : box.min)[0], ((corner & 2) != 0 ? box.max : box.min)[1],
                ((corner & 4) != 0 ? box.max : box.min)[2]},
               0);
        }
      }
    };
    std::visit(note_shape, body.shape);
  }
  return fastest * plan.units.length;
}

}  // namespace eddyline::casefile
