#include <omp.h>

#include "device/cpu/processor.hpp"
#include "sweeps/populations/cpu/loops.hpp"
#include "sweeps/sparse/host/gathered_row.hpp"
#include "sweeps/sparse/host/listed_halo.hpp"
#include "sweeps/sparse/partners.hpp"
#include "sweeps/sparse/sparse_sweep.hpp"
#include "sweeps/sweeps.hpp"

namespace eddyline::cpu {
namespace {

/// Gathers batches of cells into a row, for the dense grid's vector kernel to collide.
template <class Real, class L>
class SparsePopulationSweep final : public SparseSweep {
 public:
  explicit SparsePopulationSweep(const LevelContext& context)
      : SparseSweep(context),
        kernel_(chosen_population_kernel<Real>(context.flow)),
        listed_{make_partners(context, on_host()), L::kSize},
        data_(context.device.allocate<Real>(on_host().padded_size() * L::kSize)),
        halo_(context.flow, on_host()) {
    const PopulationTable<Real> table(context.flow, context.geometry, on_host(), context.forcing);
    links_ = table.view(context.device, context.sensors);
    first_of_row_ = context.device.copy_of(table.first_of_row);
    source_ = population_source<L>(context, on_device(), table, data_, listed_.partners);
    context.device.count_bytes(halo_.bytes());
    start_with(make_population_loops(context, source_));
  }

  void advance(Index steps, bool /*exchanges*/) override {
    const Index rows = divide_up(on_host().padded_size(), kListedRow);
    const auto cells = source_.present();
#pragma omp parallel num_threads(static_cast<int>(rows_.size())) if (rows > 4)
    {
      const FlushSubnormals flush;
      for (Index step = 0; step <= steps; ++step) {
        const Clock& clock = level().clock;
#pragma omp for schedule(static)
        for (Index row = 0; row < rows; ++row) {
          // A row completes each step when it starts the next, and so has its cells in the cache.
          if (step > 0)
            links_.restore(links_of(row), listed_, data_, clock.time + step - 1,
                           clock.coefficients<Real>(step - 1));
          if (step == steps) continue;
          collide(row * kListedRow, clock.time + step, cells, clock.coefficients<Real>(step));
          links_.template save<L>(links_of(row), listed_, data_, clock.time + step,
                                  clock.coefficients<Real>(step));
        }
      }
    }
  }

  void exchange_halo() override { halo_.exchange(source_.present().storage); }

 private:
  [[nodiscard]] LinkSlice links_of(Index row) const { return {first_of_row_[row], first_of_row_[row + 1]}; }

  void collide(Index first, Index time, const PopulationCells<Real, L>& cells, const Real* coefficients) {
    GatheredRow<Real, L>& gathered = rows_[omp_get_thread_num()];
    const Index end = on_host().padded_size();
    const Index count = std::min(kListedRow, end - first);
    gathered.gather(listed_.slots(data_, time), first, count, end);
    kernel_({.row = gathered.row(),
             .next = gathered.row(),
             .nx = count,
             .segments = cells.segments + first / Segment::kCells,
             .fluid = &cells.fluid,
             .force_increment = coefficients});
    gathered.scatter();
  }

  std::vector<GatheredRow<Real, L>> rows_ = std::vector<GatheredRow<Real, L>>(omp_get_max_threads());
  PopulationKernel<Real> kernel_;
  ListedLayout listed_;
  Real* data_;
  ListedHalo<Real, L::kSize> halo_;
  PopulationLinks<Real> links_{};
  const LinkCursor* first_of_row_ = nullptr;
  CellSource<PopulationCells<Real, L>> source_;
};

}  // namespace

std::unique_ptr<Sweep> make_sparse_population_sweep(const LevelContext& level) {
  return with_cell_type(level.flow.scheme, [&]<class Real, class L>() -> std::unique_ptr<Sweep> {
    return std::make_unique<SparsePopulationSweep<Real, L>>(level);
  });
}

}  // namespace eddyline::cpu
