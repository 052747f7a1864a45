#include "stages/porous_zones.hpp"

#include <cmath>

#include "solver/level.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

/// Those of the whole grid that a zone reaches into.
Box cells_of(const PorousZone& zone, const Flow& whole) {
  Box box = whole.grid.box();
  for (int axis = 0; axis < whole.grid.dimensions; ++axis) {
    const auto side = static_cast<double>(whole.grid.cells[axis]);
    box.begin[axis] = static_cast<Index>(std::floor(std::clamp(zone.min[axis], 0.0, side)));
    box.end[axis] = static_cast<Index>(std::ceil(std::clamp(zone.max[axis], 0.0, side)));
  }
  return box;
}

class PorousZones final : public Stage {
 public:
  explicit PorousZones(Level& level) : level_(level) {
    const Flow& whole = whole_of(level.flow());
    const Index3 first = level.flow().grid.placement().first;
    std::vector<double> table;
    for (const PorousZone& zone : whole.porous_zones) {
      PointwiseCall call{overlap(shifted(cells_of(zone, whole), negated(first)), level.flow().grid.owned())};
      if (call.box.size() == 0) continue;
      for (int axis = 0; axis < 3; ++axis) {
        call.parameters[PorousRule::kForchheimer + axis] = zone.forchheimer[axis];
        call.lookups[PorousRule::kDarcy + axis].offset = std::ssize(table);
        table.push_back(whole.viscosity * zone.darcy[axis]);
        Lookup& share = call.lookups[PorousRule::kShare + axis];
        share.offset = std::ssize(table) - call.box.begin[axis];
        share.strides[axis] = 1;
        for (Index cell = call.box.begin[axis]; cell < call.box.end[axis]; ++cell) {
          const auto start = static_cast<double>(cell + first[axis]);
          const double inside = std::min(zone.max[axis], start + 1) - std::max(zone.min[axis], start);
          table.push_back(axis < whole.grid.dimensions ? inside : 1);
        }
      }
      calls_.push_back(call);
    }
    if (calls_.empty()) return;
    void* on_device = level.device().allocate(std::ssize(table) * level.device().widest_real());
    level.device().upload_reals(table, on_device, level.device().widest_real());
    for (PointwiseCall& call : calls_) call.table = on_device;
  }

  void before_step() override { slow_down(false); }
  void after_step() override { slow_down(true); }

 private:
  void slow_down(bool is_after) {
    for (PointwiseCall& call : calls_) {
      call.parameters[PorousRule::kIsAfter] = is_after ? 1 : 0;
      // The two halves must not round alike.
      call.dither_time =
          is_after ? dither_time_between_steps(level_.time()) : dither_time_of_moving_walls(level_.time());
      level_.cells().apply(PorousRule::kName, call);
    }
  }

  Level& level_;
  std::vector<PointwiseCall> calls_;
};

std::optional<StageSpec> declare_half(const Flow& flow, When when) {
  const Flow& whole = whole_of(flow);
  const auto is_on_grid = [&](const PorousZone& zone) { return cells_of(zone, whole).size() > 0; };
  if (std::ranges::none_of(whole.porous_zones, is_on_grid)) return std::nullopt;
  return StageSpec{.name = PorousRule::kName,
                   .when = when,
                   .reads = {{kStateField}},
                   .writes = {kStateField},
                   .needs_host = flow.scheme.precision == Precision::fixed16,  // For the time of its dither.
                   .setting = "[[porous]]",
                   .make = make_stage<PorousZones>};
}

}  // namespace

std::optional<StageSpec> porous_first_half(const Flow& flow) { return declare_half(flow, When::before_step); }
std::optional<StageSpec> porous_second_half(const Flow& flow) { return declare_half(flow, When::after_step); }

}  // namespace eddyline
