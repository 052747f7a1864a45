#include "accelerator/solver/solver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "accelerator/rtl/datapath.hpp"
#include "eddyline/summary.hpp"
#include "grid/slabs.hpp"
#include "physics/bgk.hpp"
#include "physics/motion.hpp"
#include "physics/wall_rules.hpp"
#include "stages/host_solver.hpp"
#include "state/sums.hpp"

namespace eddyline::rtl {
namespace {

using hardware::Design;
using hardware::PeKind;
using physics::Array;
using physics::D3Q27;

template <int N>
Array<double, N> array_of(std::span<const double> numbers) {
  Array<double, N> array;
  std::ranges::copy(numbers.first(N), array.item);
  return array;
}

/// A cell's links, all cut half way, as physics::reflect() reads them.
struct HalfWayLinks {
  bool lags;

  [[nodiscard]] bool any_interpolated() const { return lags; }
  [[nodiscard]] static bool is_interpolated(int /*link*/) { return true; }
  [[nodiscard]] static double interpolation(int /*link*/) { return physics::kLeastInterpolation; }
  [[nodiscard]] static double where_cut(int /*link*/, double value) { return value; }
};

/// The hardware takes the steps, and gives density and velocity. The host keeps a copy of the state, in which
/// it starts cells and finds the loads that the hardware does not.
class RtlSolver final : public HostSolver {
 public:
  RtlSolver(const Flow& flow, const Geometry& geometry, const Rig& rig)
      : HostSolver(flow),
        grid_(flow.grid),
        geometry_(geometry),
        machine_((rig.design.streams() ? make_streaming_machine : make_array_machine)(flow, geometry, rig)),
        design_(machine_->design()),
        chips_(rig.board.chips),
        clock_mhz_(rig.clock_mhz),
        fluid_{physics::make_relaxation<double>(flow.viscosity, flow.scheme.smagorinsky),
               {flow.acceleration[0], flow.acceleration[1], flow.acceleration[2]},
               flow.scheme.viscosity_law()},
        state_(grid_.size() * design_.state_words()) {
    change(grid_.box(), [&](Index, std::span<double> numbers) { start({}, numbers); });
  }

  void advance(Index steps) override {
    if (steps == 0) return;
    upload();
    machine_->advance(step_, steps);
    step_ += steps;
    steps_taken_ += steps;
    state_is_stale_ = true;
    fields_.clear();
    loads_.reset();
  }

  void write(const Box& box, std::span<const CellState> cells) override {
    change(box, [&](Index n, std::span<double> numbers) { start(cells[n], numbers); });
  }

  void write_state(const Box& box, std::span<const double> all) override {
    change(box, [&](Index n, std::span<double> numbers) {
      std::ranges::copy(all.subspan(n * numbers.size(), numbers.size()), numbers.begin());
    });
  }

  void read(const Box& box, std::span<CellFlow> cells) override {
    std::ranges::fill(cells, CellFlow{});
    for_each_fluid_cell(box, [&](Index n, Index padded) { cells[n] = flow_at(padded); });
  }

  void read_state(const Box& box, std::span<double> all) override {
    std::ranges::fill(all, 0);
    for_each_fluid_cell(box, [&](Index n, Index padded) {
      std::ranges::copy(state_at(padded), all.begin() + n * design_.state_words());
    });
  }

  Totals totals() override {
    Tally tally;
    for_each_fluid_cell(grid_.box(), [&](Index, Index padded) { tally.add(flow_at(padded), padded); });
    return tally.totals(tally.fastest, false);
  }

  std::vector<Load> loads() override {
    if (loads_) return *loads_;
    upload();
    std::vector<LoadSum> sums(geometry_.bodies.size());
    machine_->add_loads(sums);
    Array<double, kDirections> exchanged{};
    for (Index last = -1; const HostLink& link : machine_->host_links()) {
      if (std::exchange(last, link.cell) != link.cell)
        exchanged = out_and_back(state_at(link.cell), link.lags);
      const auto [x, y, z] = direction_vector(link.direction);
      const double both = exchanged[link.direction];
      const Vec3 at = Grid::center(grid_.cell(link.cell));
      sums[link.body].add<double>({both * x, both * y, both * z}, {at[0], at[1], at[2]});
    }
    std::vector<Load>& all = loads_.emplace();
    for (const PlacedBody& body : geometry_.bodies) all.push_back(sums[all.size()].about(body.moment_center));
    return all;
  }

  std::uint64_t state_hash() override {
    HashSum sum;
    for_each_fluid_cell(grid_.box(), [&](Index, Index padded) {
      if (stores_moments()) {
        sum.add(array_of<9>(state_at(padded)), padded);
      } else {
        sum.add(array_of<kDirections>(state_at(padded)), padded);
      }
    });
    return sum.value;
  }

  void resume_at(Index step, const Memories& memories) override {
    HostSolver::resume_at(step, memories);
    step_ = step;
  }

  /// Those of the hardware and its DRAM, if they were just large enough.
  [[nodiscard]] Index memory_bytes() const override {
    const auto bytes = [](const std::vector<hardware::Memories>& all) {
      Index bits = 0;
      for (const hardware::Memories& each : all) bits += each.count * each.depth * each.width;
      return bits / 8;
    };
    const Index own = bytes(memories_of_pe(design_)) + bytes(bypasses_of(design_, datapath_costs(design_)));
    return chips_ *
           (design_.pes() * own + bytes(shared_memories(design_)) + dram_bytes(design_, grid_.cells[1]));
  }

  void add_to(Summary& summary) override {
    const hardware::Counters counters = machine_->counters();
    const double a_second =
        counters.cycles == 0 ? 0 : 1e6 * clock_mhz_ / static_cast<double>(counters.cycles);
    const double updates = static_cast<double>(steps_taken_) * static_cast<double>(grid_.size());
    summary.accelerator =
        AcceleratorResult{(chips_ > 1 ? fmt::format("{} chips, each ", chips_) : "") + describe(design_),
                          counters.cycles, counters.stalls, clock_mhz_, 1e-6 * updates * a_second};
  }

 private:
  [[nodiscard]] bool stores_moments() const { return design_.kind != PeKind::two_pass; }

  /// Calls visit(its place in the box, its place in the grid).
  template <class Visit>
  void for_each_fluid_cell(const Box& box, const Visit& visit) const {
    for (Index row = 0, n = 0; row < row_count(box); ++row) {
      for (Index3 cell = row_start(box, row); cell[0] < box.end[0]; ++cell[0], ++n) {
        if (!geometry_.solid(cell)) visit(n, grid_.index(cell));
      }
    }
  }

  template <class Fill>
  void change(const Box& box, const Fill& fill) {
    for_each_fluid_cell(box, [&](Index n, Index padded) {
      const std::span<double> numbers = state_at(padded);
      fill(n, numbers);
      if (design_.width() == 64) return;
      for (double& number : numbers) number = static_cast<float>(number);
    });
    device_is_stale_ = true;
    fields_.clear();
    loads_.reset();
  }

  void start(const CellState& cell, std::span<double> numbers) const {
    const Vec3& u = cell.flow.velocity;
    const physics::Motion<double> motion{cell.flow.excess_density, {u[0], u[1], u[2]}};
    const auto stress = array_of<5>(cell.stress);
    if (stores_moments()) {
      physics::State<double, 3> state{};
      std::ranges::copy(stress.item, state.item + physics::kFirstStress<3>);
      state = physics::state_with_motion<3>(state, motion, fluid_.acceleration);
      std::ranges::copy(state.item, numbers.begin());
    } else {
      const auto populations = physics::cell_in_motion<D3Q27>(motion, fluid_.acceleration, stress);
      std::ranges::copy(populations.item, numbers.begin());
    }
  }

  /// For each link, if it is cut: what leaves along it plus what comes back.
  [[nodiscard]] Array<double, kDirections> out_and_back(std::span<const double> numbers, bool lags) const {
    Array<double, kDirections> both{};
    if (!stores_moments()) {
      return physics::plus_scaled(both, 2.0,
                                  physics::collided<physics::Bgk, D3Q27, physics::Extras::force>(
                                      array_of<kDirections>(numbers), fluid_));
    }
    HalfWayLinks links{lags};
    const auto [sent, returned] = physics::reflect<3>(array_of<9>(numbers), fluid_, links);
    for (int link = 0; link < kDirections; ++link)
      both[link] = (sent[link] + returned[opposite(link)]) / physics::doubling<3>(link);
    return both;
  }

  void upload() {
    if (std::exchange(device_is_stale_, false)) machine_->load(state_);
  }

  std::span<double> state_at(Index padded) {
    if (std::exchange(state_is_stale_, false)) state_ = machine_->dump();
    return std::span(state_).subspan(padded * design_.state_words(), design_.state_words());
  }

  CellFlow flow_at(Index padded) {
    if (fields_.empty()) {
      upload();
      fields_ = machine_->observe();
    }
    const double* numbers = &fields_[4 * padded];
    physics::Motion<double> motion{numbers[0], {numbers[1], numbers[2], numbers[3]}};
    if (stores_moments())
      motion = physics::motion_of_state<3>(
          physics::State<double, 3>{numbers[0], numbers[1], numbers[2], numbers[3]}, fluid_.acceleration);
    return {motion.excess_density, {motion.velocity[0], motion.velocity[1], motion.velocity[2]}};
  }

  Grid grid_;
  const Geometry& geometry_;
  std::unique_ptr<Machine> machine_;
  Design design_;  ///< With the tile that is in use.
  Index chips_;
  double clock_mhz_;
  physics::Fluid<double> fluid_;
  std::optional<std::vector<Load>> loads_;
  std::vector<double> state_;
  std::vector<double> fields_;  ///< Empty if they are stale.
  bool state_is_stale_ = false;
  bool device_is_stale_ = true;
  Index step_ = 0;
  Index steps_taken_ = 0;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Flow& flow, const Geometry& geometry, const Rig& rig) {
  return std::make_unique<RtlSolver>(flow, geometry, rig);
}

double bytes_needed(const Grid& grid, const Rig& rig) {
  const Design& design = rig.design;
  // The state, its successor while that is decoded, and the beats between them, in a vector that has grown.
  const double copies = 48.0 * design.state_words() * grid.volume();
  const double words = design.streams()
                           ? 30.0 * static_cast<double>(design.tile[0] * (design.tile[1] + design.halo()))
                           : (design.state_words() + 8.0) * Grid{3, design.tile}.volume();
  return copies + static_cast<double>(rig.board.chips) *
                      (static_cast<double>(design.pes()) * words * design.width() / 8);
}

}  // namespace eddyline::rtl
