#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "flow/flow.hpp"
#include "geometry/level_stencils.hpp"
#include "parallel/communicator.hpp"
#include "solver/solver.hpp"

namespace eddyline {

/// What a back end finds on this machine.
struct DeviceInfo {
  std::string name;    ///< Empty if there is none.
  std::string detail;  ///< Its threads and instruction set, or the like; or why there is none and the fix.
  Index total_bytes = 0;
  Index free_bytes = 0;
  std::string pci_bus_id{};  ///< Of a card; empty for the host.
  /// Tells apart the devices of one address, such as the tiles or partitions of a card.
  std::string uuid{};

  [[nodiscard]] bool present() const { return !name.empty(); }
};

/// One way to run a flow. A back end that was not built is still listed, and says so.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  [[nodiscard]] virtual DeviceInfo device() const = 0;

  /// Among how many devices the ranks of this host take turns. It opens none of them. Zero if it runs on the
  /// host.
  [[nodiscard]] virtual int device_count() const { return 0; }

  /// The bytes that a solver will hold on the device, bodies' links apart. A double, as absurd grids
  /// overflow.
  [[nodiscard]] virtual double memory_needed(const Flow& flow) const = 0;

  /// A rough estimate of million cell updates a second, made without running anything.
  [[nodiscard]] virtual double estimated_mlups(const Flow& flow) const = 0;

  /// How many steps it would like to take in one sweep.
  [[nodiscard]] virtual int steps_a_sweep(const Flow& /*flow*/) const { return 1; }

  /// The share of fluid under which a sparse grid is the better choice. Zero if it has none.
  [[nodiscard]] virtual double most_fluid_for_sparse(const Scheme& /*scheme*/) const { return 0; }

  /// Whether the halos that it exchanges in this communicator must go from its device through the host's
  /// memory.
  [[nodiscard]] virtual bool must_stage_halo(const Communicator& /*comm*/) const { return false; }

  /// That in which it will store the state.
  [[nodiscard]] virtual Precision precision(const Flow& flow) const { return flow.scheme.precision; }

  /// The names of all that it can run, as features_of() gives them. None if it was not built.
  [[nodiscard]] virtual std::vector<std::string> features() const = 0;

  /// Throws InputError with all else that a flow asks for. `geometry` is null until the bodies are placed.
  void require_features(const Flow& flow, const Geometry* geometry) const;

  /// Times a large copy within the device's memory, and gives the gigabytes read plus written in a second.
  [[nodiscard]] virtual double measure_copy_gbs() const = 0;

  /// `geometry` must outlive the solver. Throws MachineError.
  [[nodiscard]] virtual std::unique_ptr<Solver> make_solver(const Flow& flow,
                                                            const Geometry& geometry) const = 0;

  // For the grids of a refined flow.

  /// As make_solver(), on the device of a solver that it has made.
  [[nodiscard]] virtual std::unique_ptr<Solver> make_solver_beside(Solver& /*sibling*/, const Flow& flow,
                                                                   const Geometry& geometry) const {
    return make_solver(flow, geometry);
  }

  /// One of its solvers, and the flow on that one's whole grid.
  struct GridSolver {
    Solver& solver;
    const Flow& flow;
  };
  /// What sets the receivers' cells from the donors'. A back end that lists "levels" must have it.
  [[nodiscard]] virtual std::function<void()> make_transfer(const GridSolver& /*donors*/,
                                                            const GridSolver& /*receivers*/,
                                                            const LevelStencils& /*stencils*/) const {
    throw std::logic_error("this back end has no levels");
  }

 private:
  /// Throws InputError for a flow that has only its features, and is still beyond it.
  virtual void require_within_limits(const Flow& /*flow*/, const Geometry* /*geometry*/) const {}
};

/// Every back end, built or not.
const std::vector<const Backend*>& backends();

/// The back end of that name, or for "auto" the fastest one that is present. Throws InputError for an unknown
/// name, and MachineError if it has no device.
const Backend& choose_backend(std::string_view name, const Flow& flow);

}  // namespace eddyline
