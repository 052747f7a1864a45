#pragma once

#include "backends/backend.hpp"
#include "solver/sweep.hpp"

namespace eddyline {

/// A back end whose solver is a Level: a device, with a sweep for each engine.
class LevelBackend : public Backend {
 public:
  struct Sweeps {
    std::unique_ptr<Sweep> (*moments)(const LevelContext& level, bool compact);
    std::unique_ptr<Sweep> (*populations)(const LevelContext& level);
    double (*moment_bytes)(const Flow& flow, bool compact);
    double (*population_bytes)(const Flow& flow);
    /// For a back end with the feature "sparse grids".
    std::unique_ptr<Sweep> (*sparse_moments)(const LevelContext& level) = nullptr;
    std::unique_ptr<Sweep> (*sparse_populations)(const LevelContext& level) = nullptr;
  };

  explicit LevelBackend(const Sweeps& sweeps) : sweeps_(sweeps) {}

  [[nodiscard]] double memory_needed(const Flow& flow) const final {
    return bytes_for(flow, is_compact(flow));
  }
  [[nodiscard]] std::unique_ptr<Solver> make_solver(const Flow& flow, const Geometry& geometry) const final;
  [[nodiscard]] std::unique_ptr<Solver> make_solver_beside(Solver& sibling, const Flow& flow,
                                                           const Geometry& geometry) const final;
  [[nodiscard]] std::function<void()> make_transfer(const GridSolver& donors, const GridSolver& receivers,
                                                    const LevelStencils& stencils) const final;

 protected:
  /// With the stages that walk lists, for which the device has loops.
  static std::vector<std::string> features_with(std::initializer_list<const char*> stages);

 private:
  [[nodiscard]] virtual std::unique_ptr<Device> make_device(const Flow& flow) const = 0;
  /// Whether each grid of a refined flow gets a queue of its own. The short loops of coarse grids then run in
  /// the gaps that the finest leaves.
  [[nodiscard]] virtual bool has_queue_for_each_grid() const { return false; }

  [[nodiscard]] std::unique_ptr<Solver> make_level(const Flow& flow, const Geometry& geometry,
                                                   std::shared_ptr<Device> device) const;
  [[nodiscard]] double bytes_for(const Flow& flow, bool compact) const;
  [[nodiscard]] bool is_compact(const Flow& flow) const;

  Sweeps sweeps_;
};

}  // namespace eddyline
