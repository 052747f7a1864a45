#include "stages/sponge.hpp"

#include <cmath>

#include "expression/waves.hpp"
#include "geometry/nests.hpp"
#include "grid/slabs.hpp"
#include "physics/ramp.hpp"
#include "solver/level.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

constexpr int kSpongePeriod = 4;

/// The rule's s. `reach` runs from 0 where the layer begins to 1 at the face. Sound that crosses the layer
/// and returns keeps exp(-8 / sqrt(3)), or 1%.
double sponge_share(double reach, double thickness) {
  return -std::expm1(-kSpongePeriod * 4 * reach * reach / thickness);
}

/// The face whose velocity a layer tends to: its own if that is an inlet, or else the first that is.
int inlet_for(const Flow& flow, int face) {
  if (flow.faces[face].kind == FaceKind::velocity) return face;
  return static_cast<int>(std::ranges::find(flow.faces, FaceKind::velocity, &Face::kind) -
                          flow.faces.begin());
}

/// Where a rank's grid starts among all the domain's cells of its level.
Index3 first_in_domain(const Flow& flow) {
  return shifted(flow.grid.placement().first, corner_in_domain(flow));
}

/// The cells of a face's layer that a whole grid has, numbered as in the domain.
Box layer_in(const Flow& flow, int face) {
  const Flow& domain = domain_of(flow);
  return overlap(beside(domain.grid.cells, face, domain.faces[face].sponge),
                 shifted(whole_of(flow).grid.box(), corner_in_domain(flow)));
}

class Sponge final : public Stage {
 public:
  explicit Sponge(Level& level) : level_(level), whole_(domain_of(level.flow())) {
    for (int face = 0; face < 2 * whole_.grid.dimensions; ++face) {
      if (layer_in(level.flow(), face).size() > 0) add_layer(face);
    }
    on_device_ = level.device().allocate(std::ssize(table_) * level.device().widest_real());
    upload();
  }

  void after_step() override {
    const Index time = level_.time();
    for (const Plane& plane : unsteady_) fill(plane, time);
    if (!unsteady_.empty()) upload();
    const double ramp = physics::ramp(static_cast<double>(time), whole_.ramp_steps);
    for (auto& [call, ramps_velocity, ramps_density] : layers_) {
      call.parameters[SpongeRule::kVelocityRamp] = ramps_velocity ? ramp : 1;
      call.parameters[SpongeRule::kDensityRamp] = ramps_density ? ramp : 1;
      call.table = on_device_;
      call.dither_time = dither_time_between_steps(time);
      level_.cells().apply(SpongeRule::kName, call);
    }
  }

 private:
  struct Layer {
    PointwiseCall call;
    bool ramps_velocity;
    bool ramps_density;
  };

  /// A formula's values at the middles of the cells' sides on a face.
  struct Plane {
    Expression formula;
    Index offset = 0;
    Box cells;
    Vec3 to_face;  ///< From a cell's centre.
  };

  void add_layer(int number) {
    const Face& face = whole_.faces[number];
    const int inlet = inlet_for(whole_, number);
    PointwiseCall call{layer_in(level_.flow(), number)};
    call.parameters[SpongeRule::kHoldsDensity] = holds_pressure(face.kind) ? 1 : 0;
    call.lookups[SpongeRule::kShare] = add_shares(beside(whole_.grid.cells, number, face.sponge), number);
    call.lookups[SpongeRule::kFarDensity] = add_plane(number, face.density, call.box);
    for (int axis = 0; axis < 3; ++axis) {
      call.lookups[SpongeRule::kFarVelocity + axis] =
          inlet < kFaces ? add_plane(inlet, without_waves(whole_.faces[inlet].velocity[axis]), call.box)
                         : add_plane(number, 0, call.box);
    }
    // From the domain's numbering to that of this rank's cells.
    const Index3 first = first_in_domain(level_.flow());
    call.box = overlap(shifted(call.box, negated(first)), level_.flow().grid.owned());
    for (Lookup& lookup : call.lookups.item) lookup.offset = lookup.at(first);
    if (call.box.size() > 0)
      layers_.push_back({call, inlet < kFaces && whole_.faces[inlet].is_ramped, face.is_ramped});
  }

  Lookup add_shares(const Box& box, int face) {
    const int axis = face / 2;
    Lookup lookup{std::ssize(table_) - box.begin[axis]};
    lookup.strides[axis] = 1;
    const auto thickness = static_cast<double>(box.extent(axis));
    for (Index i = 0; i < box.extent(axis); ++i) {
      const double along = (static_cast<double>(i) + 0.5) / thickness;
      table_.push_back(sponge_share(face % 2 == 0 ? 1 - along : along, thickness));
    }
    return lookup;
  }

  /// For the cells of a layer.
  Lookup add_plane(int face, const Expression& formula, const Box& layer) {
    Plane plane{formula, std::ssize(table_), {{}, {1, 1, 1}}, {}};
    Lookup lookup{plane.offset};
    if (formula.depends_on_space()) {
      plane.cells = layer;
      plane.cells.begin[face / 2] = face % 2 == 0 ? 0 : whole_.grid.cells[face / 2] - 1;
      plane.cells.end[face / 2] = plane.cells.begin[face / 2] + 1;
      plane.to_face[face / 2] = face % 2 == 0 ? -0.5 : 0.5;
      lookup.strides = {1, plane.cells.extent(0), plane.cells.extent(0) * plane.cells.extent(1)};
      lookup.strides[face / 2] = 0;
      lookup.offset = lookup.at(negated(plane.cells.begin));
    }
    table_.resize(table_.size() + plane.cells.size());
    fill(plane, 0);
    if (formula.depends_on_time()) unsteady_.push_back(plane);
    return lookup;
  }

  void fill(const Plane& plane, Index time) {
    const Index length = plane.cells.extent(0);
#pragma omp parallel for if (plane.cells.size() > 1000)
    for (Index row = 0; row < row_count(plane.cells); ++row) {
      plane.formula.evaluate_row(Grid::center(row_start(plane.cells, row)) + plane.to_face,
                                 static_cast<double>(time),
                                 std::span(table_).subspan(plane.offset + row * length, length));
    }
  }

  void upload() { level_.device().upload_reals(table_, on_device_, level_.device().widest_real()); }

  Level& level_;
  const Flow& whole_;
  std::vector<Layer> layers_;
  std::vector<Plane> unsteady_;
  std::vector<double> table_;
  void* on_device_;
};

}  // namespace

std::optional<StageSpec> sponge_stage(const Flow& flow) {
  bool has_layer = false;
  for (int face = 0; face < kFaces; ++face) has_layer = has_layer || layer_in(flow, face).size() > 0;
  if (!has_layer) return std::nullopt;
  return StageSpec{.name = SpongeRule::kName,
                   .when = When::after_step,
                   .period = kSpongePeriod,
                   .reads = {{kStateField}},
                   .writes = {kStateField},
                   .setting = "the sponge of each face",
                   .make = make_stage<Sponge>};
}

}  // namespace eddyline
