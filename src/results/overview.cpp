#include "results/overview.hpp"

#include <numeric>

#include "backends/memory.hpp"
#include "results/pictures/preview.hpp"
#include "setup/setup.hpp"

namespace eddyline {

std::vector<double> seconds_of_levels(const Backend& backend, std::span<const Flow> blocks,
                                      const StepEstimator& step_seconds) {
  // What a ghost costs in each step, with its share of the cells that go the other way, against a cell's
  // update.
  constexpr double kCostOfGhost = 4;
  std::vector<double> seconds(level_of(blocks.back()) + 1);
  for (const Flow& block : blocks) {
    const double all = stored_cells(whole_of(block));
    const double ghosts =
        whole_of(block).grid.volume() - static_cast<double>(interior_of(whole_of(block)).size());
    const double share = (static_cast<double>(updated_cells(block)) + (1 + kCostOfGhost) * ghosts) / all;
    seconds[level_of(block)] += std::ldexp(share * step_seconds(backend, block), level_of(block));
  }
  return seconds;
}

Overview survey(const Case& flow_case, std::string_view backend, Communicator& comm,
                const StepEstimator& step_seconds, const std::optional<std::filesystem::path>& preview) {
  const Setup setup(flow_case, backend, comm);
  if (preview) write_preview(setup, *preview);
  const Plan& plan = setup.plan;
  const Flow& flow = plan.flow;
  const auto steps = static_cast<double>(plan.schedule.steps);
  const std::vector<double> seconds = seconds_of_levels(setup.backend, setup.blocks, step_seconds);
  const double a_step = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  const Budget memory = flow_budget(setup.backend, setup.blocks);
  Overview overview{.dimensions = flow.grid.dimensions,
                    .cells = flow.grid.cells,
                    .cell_size = plan.units.length,
                    .time_step = plan.units.time,
                    .steps = plan.schedule.steps,
                    .time = steps * plan.units.time,
                    .stops_when_steady = plan.schedule.steady.has_value(),
                    .expected_steps = plan.schedule.expected_steps,
                    .reynolds = plan.reynolds(),
                    .lattice_velocity = flow.velocity_scale,
                    .mach = plan.mach(),
                    .relaxation_time = plan.relaxation_time(),
                    .backend = std::string(setup.backend.name()),
                    .device = setup.device.name,
                    .memory_bytes = memory.needed,
                    .available_bytes = memory.available,
                    .compact_memory = setup.compact_memory,
                    .sparse_memory = is_sparse(setup.blocks.front()),
                    .estimated_seconds = static_cast<double>(plan.schedule.expected_steps) * a_step,
                    .longest_seconds = steps * a_step,
                    .has_density = plan.units.has_density,
                    .choices = plan.choices,
                    .levels = {},
                    .bodies = {},
                    .warnings = setup.warnings,
                    .preview = preview};
  for (const LevelSize& size : setup.levels())
    overview.levels.push_back({size, 0, seconds[overview.levels.size()] / a_step});
  for (const Flow& block : setup.blocks)
    overview.levels[level_of(block)].memory_bytes += flow_budget(setup.backend, block).needed;
  for (std::size_t i = 0; i < plan.bodies.size(); ++i) {
    overview.bodies.push_back({plan.bodies[i].name, setup.body_volume(i), plan.reference.areas[i]});
    for (const PlacedGrid& grid : setup.grids)
      overview.bodies.back().solid_cells += grid.geometry.bodies[i].solid_cells;
  }
  return overview;
}

Json to_json(const Overview& overview) {
  Json::Object bodies;
  for (const auto& [name, volume, area, cells] : overview.bodies) {
    bodies.emplace_back(name,
                        Json::Object{{"volume", volume}, {"reference_area", area}, {"solid_cells", cells}});
  }
  Json::Array levels;
  for (const auto& [size, bytes, share] : overview.levels) {
    levels.emplace_back(Json::Object{{"cell_size", size.cell_size},
                                     {"cells", size.cells},
                                     {"updated_cells", size.updated_cells},
                                     {"memory_bytes", bytes},
                                     {"time_share", share}});
  }
  Json::Object choices;
  for (const auto& [key, value, reason] : overview.choices)
    choices.emplace_back(key, Json::Object{{"value", value}, {"reason", reason}});
  Json::Object members{{"dimensions", overview.dimensions},
                       {"cells", Json::array(overview.cells)},
                       {"cell_size", overview.cell_size},
                       {"levels", std::move(levels)},
                       {"time_step", overview.time_step},
                       {"steps", overview.steps},
                       {"time", overview.time},
                       {"expected_steps", overview.expected_steps},
                       {"reynolds", overview.reynolds},
                       {"lattice_velocity", overview.lattice_velocity},
                       {"mach", overview.mach},
                       {"relaxation_time", overview.relaxation_time},
                       {"backend", overview.backend},
                       {"device", overview.device},
                       {"memory_bytes", overview.memory_bytes},
                       {"available_bytes", overview.available_bytes},
                       {"compact_memory", overview.compact_memory},
                       {"sparse_memory", overview.sparse_memory},
                       {"estimated_seconds", overview.estimated_seconds},
                       {"longest_seconds", overview.longest_seconds},
                       {"per_unit_density", !overview.has_density},
                       {"choices", std::move(choices)},
                       {"bodies", std::move(bodies)},
                       {"warnings", Json::array(overview.warnings)}};
  if (overview.preview) members.emplace_back("preview", overview.preview->string());
  if (!overview.schedule.empty()) members.emplace_back("schedule", Json::array(overview.schedule));
  return members;
}

}  // namespace eddyline
