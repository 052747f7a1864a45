#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.hpp"
#include "case/plan.hpp"
#include "eddyline/case.hpp"
#include "eddyline/summary.hpp"
#include "io/json.hpp"
#include "parallel/communicator.hpp"

namespace eddyline {

/// What a run would be like, in SI, found without taking a step.
struct Overview {
  struct BodySize {
    std::string name;
    double volume = 0;
    double reference_area = 0;
    Index solid_cells = 0;  ///< Of all levels.
  };
  struct LevelCost {
    LevelSize size;
    double memory_bytes = 0;
    double time_share = 0;
  };

  int dimensions = 3;
  Index3 cells{};
  double cell_size = 0;
  double time_step = 0;
  Index steps = 0;
  double time = 0;
  bool stops_when_steady = false;  ///< Then the two above are where it gives up.
  Index expected_steps = 0;
  double reynolds = 0;
  double lattice_velocity = 0;
  double mach = 0;
  double relaxation_time = 0;
  std::string backend;
  std::string device;
  double memory_bytes = 0;
  double available_bytes = 0;
  bool compact_memory = false;
  bool sparse_memory = false;
  double estimated_seconds = 0;  ///< For the expected steps.
  double longest_seconds = 0;    ///< For all of them.
  bool has_density = true;
  std::vector<ChosenSetting> choices;
  std::vector<LevelCost> levels;
  std::vector<BodySize> bodies;
  std::vector<std::string> warnings;
  std::optional<std::filesystem::path> preview;
  std::vector<std::string> schedule{};  ///< Only if it is asked for.
};

/// Estimates the seconds that one time step takes.
using StepEstimator = std::function<double(const Backend&, const Flow&)>;

/// The estimated seconds that each level takes in one step of the coarsest.
std::vector<double> seconds_of_levels(const Backend& backend, std::span<const Flow> blocks,
                                      const StepEstimator& step_seconds);

/// Places the bodies and probes, and throws what making a Simulation would throw up to that point. With
/// `preview`, it draws them into that file.
Overview survey(const Case& flow_case, std::string_view backend, Communicator& comm,
                const StepEstimator& step_seconds, const std::optional<std::filesystem::path>& preview = {});

Json to_json(const Overview& overview);

}  // namespace eddyline
