#include "device/cpu/processor.hpp"
#include "sweeps/populations/cpu/loops.hpp"
#include "sweeps/sparse/host/listed_halo.hpp"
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
        listed_{context.device.copy_of(find_partners(context.flow, context.geometry, on_host())), L::kSize},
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
#pragma omp parallel if (rows > 4)
    {
      const FlushSubnormals flush;
      for (Index step = 0; step < steps; ++step) {
        const Index time = level().clock.time + step;
        const Real* coefficients = level().clock.template coefficients<Real>(step);
#pragma omp for schedule(static)
        for (Index row = 0; row < rows; ++row) {
          collide(row * kListedRow, listed_.slots(data_, time), cells, coefficients);
          links_.template save<L>(links_of(row), listed_, data_, time, coefficients);
        }
#pragma omp for schedule(static)
        for (Index row = 0; row < rows; ++row)
          links_.restore(links_of(row), listed_, data_, time, coefficients);
      }
    }
  }

  void exchange_halo() override { halo_.exchange(source_.present().storage); }

 private:
  static constexpr Index kStride = kListedRow + Segment::kCells;

  [[nodiscard]] LinkSlice links_of(Index row) const { return {first_of_row_[row], first_of_row_[row + 1]}; }

  /// In a dense row a link up the x axis is kept with the next cell, and the last cell's with the first.
  static Real* slots_in(Real* row, int link) { return row + link * kStride + (L::c(link, 0) > 0 ? 1 : 0); }

  void collide(Index first, const ListedSlots<Real>& slots, const PopulationCells<Real, L>& cells,
               const Real* coefficients) const {
    const Index count = std::min(kListedRow, on_host().padded_size() - first);
    alignas(64) Real row[L::kSize * kStride];
    copy<true>(first, count, slots, row);
    for (int link = 0; link < L::kSize; ++link) {
      if (L::c(link, 0) > 0) row[link * kStride] = row[link * kStride + count];
    }
    const RowSlots<Real> gathered{{row, kStride}, {}};
    kernel_({.row = gathered,
             .next = gathered,
             .nx = count,
             .segments = cells.segments + first / Segment::kCells,
             .fluid = &cells.fluid,
             .force_increment = coefficients});
    copy<false>(first, count, slots, row);
  }

  template <bool Gathers>
  static void copy(Index first, Index count, const ListedSlots<Real>& any, Real* row) {
    const auto slots = any.template of<L>();
    const auto move = [](Real* listed, Real* gathered, Index length) {
      Gathers ? std::copy_n(listed, length, gathered) : std::copy_n(gathered, length, listed);
    };
    for (Index block = 0; block < count; block += kListedBlock) {
      const auto place = static_cast<std::uint32_t>(first + block);
      for (int link = 0; link < L::kSize; ++link) {
        Real* const own = &slots.at(place, link, 0);
        Real* const gathered = slots_in(row, link) + block;
        if (slots.partners == nullptr || link == L::kRest) {
          move(own, gathered, kListedBlock);
          continue;
        }
        // The offsets come first, in a loop that the compiler can vectorize.
        const std::uint32_t* partners = slots.partners + partner_offset(place, link, L::kSize);
        Index offsets[kListedBlock];
        for (std::uint32_t i = 0; i < kListedBlock; ++i)
          offsets[i] = &slots.at(place + i, link, partners[i]) - slots.data;
        for (std::uint32_t i = 0; i < kListedBlock; ++i) move(slots.data + offsets[i], gathered + i, 1);
      }
    }
  }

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
