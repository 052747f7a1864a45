#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.hpp"
#include "case/plan.hpp"
#include "eddyline/case.hpp"
#include "sampling/sampler.hpp"

namespace eddyline {

struct PlacedLine {
  const Probe& probe;
  ProbeSet points;
};

/// A case laid on its grid, with a back end that it fits: all that a run needs but the solver.
struct Setup {
  /// Throws InputError, or MachineError before allocating what would not fit.
  Setup(const Case& flow_case, std::string_view backend_name, Communicator& ranks);

  /// In the coarsest cells.
  [[nodiscard]] double solid_cells(std::size_t body) const;
  [[nodiscard]] double solid_cells() const;
  [[nodiscard]] double body_volume(std::size_t body) const { return solid_cells(body) * plan.units.volume(); }
  [[nodiscard]] std::vector<LevelSize> levels() const;
  /// Those that one step of the coarsest grid makes on all levels.
  [[nodiscard]] double updates_a_step() const;

  [[nodiscard]] std::unique_ptr<Solver> make_solver() const;
  [[nodiscard]] Sampler sampler(Solver& solver, Of state = Of::present) const {
    return {plan, grids, solver, state};
  }
  /// To that one, a moving body is fluid that moves with it. This one sees it as a solid, until the next
  /// step.
  [[nodiscard]] Sampler snapshot(Solver& solver) const;

  Case owner;
  const Plan& plan;
  Communicator& comm;
  std::vector<Nest> nests;
  std::vector<PlacedGrid> grids;  ///< One for each of those.
  const Backend& backend;
  std::vector<Flow> blocks;  ///< This rank's part of each.
  DeviceInfo device;
  bool compact_memory;  ///< Whether the solver will keep one grid where it could keep two.
  ProbeSet probes;      ///< Those of the plan's that are single points, in order.
  std::vector<PlacedLine> lines;
  std::vector<std::string> warnings;
};

/// Of the copy of the velocity that the test for a steady flow keeps on the host.
double velocity_copy_bytes(std::span<const PlacedGrid> grids);

/// Throws MachineError, with needed against available, unless the host has that many bytes free for
/// each of its ranks.
void require_host_memory(const Setup& setup, double bytes, std::string_view purpose);

}  // namespace eddyline
