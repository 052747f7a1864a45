#include "backends/level_backend.hpp"

#include "backends/features.hpp"
#include "solver/transfer.hpp"
#include "stages/registry.hpp"
#include "sweeps/sweeps.hpp"
#include "sweeps/tiles.hpp"

namespace eddyline {

std::unique_ptr<Solver> LevelBackend::make_solver(const Flow& flow, const Geometry& geometry) const {
  return make_level(flow, geometry, make_device(flow));
}

std::unique_ptr<Solver> LevelBackend::make_solver_beside(Solver& sibling, const Flow& flow,
                                                         const Geometry& geometry) const {
  if (has_queue_for_each_grid()) return make_solver(flow, geometry);
  return make_level(flow, geometry, dynamic_cast<Level&>(sibling).shared_device());
}

std::function<void()> LevelBackend::make_transfer(const GridSolver& donors, const GridSolver& receivers,
                                                  const LevelStencils& stencils) const {
  return eddyline::make_transfer(dynamic_cast<Level&>(donors.solver), dynamic_cast<Level&>(receivers.solver),
                                 stencils);
}

std::unique_ptr<Solver> LevelBackend::make_level(const Flow& flow, const Geometry& geometry,
                                                 std::shared_ptr<Device> device) const {
  const auto make_sweep = [&, compact = is_compact(flow)](const LevelContext& level) {
    if (is_sparse(flow))
      return flow.scheme.stores_populations() ? sweeps_.sparse_populations(level)
                                              : sweeps_.sparse_moments(level);
    return flow.scheme.stores_populations() ? sweeps_.populations(level) : sweeps_.moments(level, compact);
  };
  return std::make_unique<Level>(flow, geometry, std::move(device), make_sweep, stages_of(flow));
}

std::vector<std::string> LevelBackend::features_with(std::initializer_list<const char*> stages) {
  std::vector<std::string> all = level_features();
  all.insert(all.end(), stages.begin(), stages.end());
  return all;
}

double LevelBackend::bytes_for(const Flow& flow, bool compact) const {
  const double of_stages = stage_bytes(flow, real_bytes(flow.scheme.precision));
  if (is_sparse(flow)) return of_stages + sparse_sweep_bytes(flow);
  return of_stages + (flow.scheme.stores_populations() ? sweeps_.population_bytes(flow)
                                                       : sweeps_.moment_bytes(flow, compact));
}

bool LevelBackend::is_compact(const Flow& flow) const {
  return !flow.scheme.stores_populations() && !is_sparse(flow) &&
         wants_compact(flow.scheme.memory, bytes_for(flow, false), device().free_bytes);
}

}  // namespace eddyline
