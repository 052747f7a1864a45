#include <omp.h>

#include <optional>

#include "boundaries/population_table.hpp"
#include "device/cpu/device.hpp"
#include "device/cpu/processor.hpp"
#include "device/cpu/work_queue.hpp"
#include "solver/halo.hpp"
#include "sweeps/populations/cpu/blocking.hpp"
#include "sweeps/populations/cpu/loops.hpp"
#include "sweeps/sweeps.hpp"
#include "sweeps/tiles.hpp"

namespace eddyline::cpu {
namespace {

/// A spare cache line after each link of a row gives the kernel its spare slot, and keeps a row of 2^n cells
/// from putting all its links in one set of the cache.
SlotLayout layout_of(const Flow& flow) {
  return {flow.grid, flow.scheme.links(), Segment::kCells, 64 / real_bytes(flow.scheme.precision)};
}

struct RowStep {
  Index row;
  Index step;  ///< Ahead of the clock.
};

/// Shares the rows of the population engine among threads.
template <class Real, class L>
class PopulationSweep final : public Sweep {
 public:
  PopulationSweep(const LevelContext& level, const PopulationTable<Real>& table)
      : level_(level),
        layout_(layout_of(level.flow)),
        kernel_(chosen_population_kernel<Real>(level.flow)),
        links_(table.view(level.device, level.sensors)),
        first_of_row_(level.device.copy_of(table.first_of_row)),
        schedule_(plan_population_schedule(level.flow, layout_)),
        queue_(schedule_.threads),
        data_(level.device.allocate<Real>(layout_.length())),
        halo_(level.flow, L::kSize),
        source_(population_source<L>(level, layout_, table, data_)),
        at_start_(source_.present()),
        loops_(make_population_loops(level, source_)) {
    level.device.count_bytes(halo_.bytes());
    start_at_rest();
  }

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  CellLoops& cells() override { return *loops_; }
  [[nodiscard]] int steps_at_once() const override { return schedule_.steps_a_sweep; }

  /// The first phase needs no ghost rows, but takes each row whole.
  [[nodiscard]] Overlap overlap() const override {
    return level_.flow.grid.placement().ghosts[0] == 0 ? Overlap::at_start : Overlap::none;
  }

  /// A row completes each step when it starts the next, so the last is completed apart.
  void advance(Index steps, bool exchanges) override {
    if (exchanges) exchange_during_first_phase(steps);
    const Index sweeps = divide_up(steps, schedule_.steps_a_sweep);
#pragma omp parallel num_threads(schedule_.threads)
    {
      const FlushSubnormals flush;
      for (Index i = 0; i < sweeps; ++i) {
        const Index done = split_point(steps, sweeps, i);
        const auto now = static_cast<int>(split_point(steps, sweeps, i + 1) - done);
        for (const auto& blocks : std::span(schedule_.phases).subspan(exchanges ? 1 : 0)) {
#pragma omp single
          queue_.refill(std::ssize(blocks));
          queue_.for_each(omp_get_thread_num(), [&](Index block) { sweep(blocks[block], done, now); });
#pragma omp barrier
        }
      }
#pragma omp for schedule(static)
      for (Index row = 0; row < layout_.rows * layout_.planes; ++row) complete_row(row, steps - 1);
    }
  }

  void exchange_halo() override {
    send();
    receive();
  }

 private:
  /// Each thread touches first the blocks that it will sweep.
  void start_at_rest() {
    const auto rest = at_start_.codec.state({});
#pragma omp parallel for num_threads(schedule_.threads) schedule(static)
    for (const Block& block : schedule_.phases.front()) {
      schedule_.walk(block, layout_, 1, [&](Index row, int /*step*/) {
        for (Index padded = row * layout_.pitch; padded < row * layout_.pitch + layout_.nx; ++padded) {
          if (!at_start_.solid(padded)) at_start_.set(padded, rest, 0);
        }
      });
    }
  }

  void exchange_during_first_phase(Index steps) {
    const std::vector<Block>& blocks = schedule_.phases.front();
    send();
    queue_.refill(std::ssize(blocks));
#pragma omp parallel num_threads(schedule_.threads)
    {
      const FlushSubnormals flush;
      queue_.for_each(omp_get_thread_num(), [&](Index block) {
        if (omp_get_thread_num() == 0) halo_.poll();
        sweep(blocks[block], 0, static_cast<int>(steps));
      });
    }
    receive();
  }

  void send() {
    halo_.send([&](const Box& box, std::span<Real> buffer) { copy(box, buffer, false); });
  }
  void receive() {
    halo_.receive([&](const Box& box, std::span<Real> buffer) { copy(box, buffer, true); });
  }

  /// The buffer has each row link after link.
  void copy(const Box& box, std::span<Real> buffer, bool inward) const {
    const Slots<Real> grid = layout_.slots(data_, level_.clock.time);
    const Index width = box.extent(0);
#pragma omp parallel for if (box.size() > 10000)
    for (Index i = 0; i < row_count(box); ++i) {
      const auto [x, y, z] = row_start(box, i);
      const CellLocations first = layout_.locate(x, y, z);
      const CellLocations last = layout_.locate(x + width - 1, y, z);  // Its slots may wrap round.
      for (int link = 0; link < L::kSize; ++link) {
        Real* const packed = &buffer[(i * L::kSize + link) * width];
        Real* const slots = &grid.at(first(L::direction(link)), link);
        Real& last_slot = grid.at(last(L::direction(link)), link);
        inward ? std::copy_n(packed, width - 1, slots) : std::copy_n(slots, width - 1, packed);
        inward ? last_slot = packed[width - 1] : packed[width - 1] = last_slot;
      }
    }
  }

  /// Works one row behind the walk, so as to know which row to fetch.
  void sweep(const Block& block, Index first_step, int steps) const {
    std::optional<RowStep> waiting;
    schedule_.walk(block, layout_, steps, [&](Index row, int step) {
      const RowStep next{row, first_step + step};
      if (waiting) step_row(*waiting, next);
      waiting = next;
    });
    if (waiting) step_row(*waiting, *waiting);
  }

  [[nodiscard]] LinkSlice links_of(Index row) const { return {first_of_row_[row], first_of_row_[row + 1]}; }

  [[nodiscard]] RowSlots<Real> slots_of(const RowStep& at) const {
    return {layout_.slots(data_, level_.clock.time + at.step), layout_.locate(0, at.row)};
  }

  void step_row(const RowStep& now, const RowStep& next) const {
    const auto [row, step] = now;
    const Real* coefficients = level_.clock.coefficients<Real>(step);
    if (step > 0) complete_row(row, step - 1);
    kernel_({.row = slots_of(now),
             .next = slots_of(next),
             .nx = layout_.nx,
             .segments = at_start_.segments + row * layout_.pitch / Segment::kCells,
             .fluid = &at_start_.fluid,
             .force_increment = coefficients});
    links_.template save<L>(links_of(row), layout_, data_, level_.clock.time + step, coefficients);
  }

  void complete_row(Index row, Index step) const {
    links_.restore(links_of(row), layout_, data_, level_.clock.time + step,
                   level_.clock.coefficients<Real>(step));
  }

  const LevelContext& level_;
  SlotLayout layout_;
  PopulationKernel<Real> kernel_;
  PopulationLinks<Real> links_;
  const LinkCursor* first_of_row_;
  PopulationSchedule schedule_;
  WorkQueue queue_;
  Real* data_;
  HostHalo<Real> halo_;
  CellSource<PopulationCells<Real, L>> source_;
  PopulationCells<Real, L> at_start_;
  std::unique_ptr<CellLoops> loops_;
};

}  // namespace

std::unique_ptr<Sweep> make_population_sweep(const LevelContext& level) {
  return with_cell_type(level.flow.scheme, [&]<class Real, class L>() -> std::unique_ptr<Sweep> {
    return std::make_unique<PopulationSweep<Real, L>>(
        level, PopulationTable<Real>(level.flow, level.geometry, layout_of(level.flow), level.forcing));
  });
}

int population_steps_a_sweep(const Flow& flow) {
  return plan_population_schedule(flow, layout_of(flow)).steps_a_sweep;
}

double population_sweep_bytes(const Flow& flow) {
  return population_bytes(flow, layout_of(flow), real_bytes(flow.scheme.precision));
}

}  // namespace eddyline::cpu
