// The load on each body by momentum exchange: the sum over its cut links of c (f_out + f_back), for the
// populations of the next step (method.md, equation 23).

#include "boundaries/spin_loads.hpp"
#include "solver/level.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

class LinkLoads final : public Stage {
 public:
  explicit LinkLoads(Level& level) : level_(level), of_spin_(level.geometry().bodies.size()) {
    if (!has_spin(level.geometry())) return;
    const std::vector<Box> counted = own_counted_boxes(level.flow());
    for_each_boundary_cell(level.flow(), level.geometry(), level.forcing(),
                           [&](const Index3& cell, auto links) {
                             std::vector<SpinLoad> loads;
                             if (any_contains(counted, cell))
                               add_spin_loads(level.flow(), cell, links, 0, loads);
                             for (const SpinLoad& load : loads) load.add_to(of_spin_, 1);
                           });
  }

  [[nodiscard]] bool is_idle() const override { return level_.geometry().bodies.empty(); }

  void add_loads(std::span<LoadSum> bodies) override {
    level_.cells().add_link_loads(bodies);
    const double ramp = spin_ramp(level_.flow(), level_.time());
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      bodies[i].add({physics::plus_scaled({}, ramp, of_spin_[i].force),
                     physics::plus_scaled({}, ramp, of_spin_[i].torque)});
    }
  }

 private:
  Level& level_;
  std::vector<LoadSum> of_spin_;
};

}  // namespace

std::optional<StageSpec> link_loads_stage(const Flow& /*flow*/) {
  // An interpolated link takes a population from the cell upstream.
  return StageSpec{.name = "loads",
                   .when = When::measured,
                   .reads = {{kStateField, 1}},
                   .condition = "bodies",
                   .is_implied = true,
                   .make = make_stage<LinkLoads>};
}

}  // namespace eddyline
