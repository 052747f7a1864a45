#include <omp.h>

#include "boundaries/moment_table.hpp"
#include "device/cpu/processor.hpp"
#include "sweeps/moments/cpu/loops.hpp"
#include "sweeps/sparse/host/column_sweep.hpp"
#include "sweeps/sparse/host/listed_halo.hpp"
#include "sweeps/sparse/sparse_sweep.hpp"
#include "sweeps/sweeps.hpp"

namespace eddyline::cpu {
namespace {

/// Finds all boundary corrections, and then shares the columns among threads.
template <class F, int D>
class SparseMomentSweep final : public SparseSweep {
  using Real = typename F::Real;
  using Stored = typename F::Stored;
  using Correction = physics::BoundaryCorrection<Real, D, F::kOrder>;
  static constexpr int kSize = Codec<F, D>::kNumbers;
  static constexpr int kColumnsAThread = 16;

 public:
  explicit SparseMomentSweep(const LevelContext& context)
      : SparseSweep(context),
        cells_{{{states_.data(), on_host().padded_size(), lanes_},
                on_device(),
                Codec<F, D>(context.flow),
                make_fluid<Real>(context.flow),
                nullptr,
                context.saturated},
               {},
               lanes_},
        mirrors_(context.flow),
        columns_(context.flow, on_host(), kColumnSection<D>, kColumnsAThread * threads_),
        halo_(context.flow, on_host()) {
    Device& device = context.device;
    const BoundaryTable<Real, D, F::kOrder> table(context.flow, context.geometry, on_host(), lanes_,
                                                  context.forcing);
    for (Stored*& state : states_) state = device.allocate<Stored>(on_host().padded_size() * kSize);
    cells_.segments = device.copy_of(table.segments);
    cells_.body_links = table.body_links.view(device);
    boundary_ = table.view(device, context.sensors);
    entries_ = table.entries;
    corrections_ = device.allocate<Correction>(padded_to(entries_, lanes_));
    device.count_bytes(halo_.bytes() + static_cast<Index>(std::span(columns_.places).size_bytes()));
    for (int i = 0; i < threads_; ++i) sweeps_.emplace_back(lanes_);
    start_with(make_moment_loops<F, D>(
        context, {[this] { return cells_; },
                  table.own_segments.empty() ? cells_.segments : device.copy_of(table.own_segments),
                  table.first_body_entry}));
  }

  void use_slips(const SlipArrays& slips) override { boundary_.slips = slips; }

  void advance(Index steps, bool /*exchanges*/) override {
    for (Index ahead = 0; ahead < steps; ++ahead) {
      const Real* coefficients = level().clock.template coefficients<Real>(ahead);
      const ListedStep<F, D> step = step_at(level().clock.time + ahead, coefficients);
#pragma omp parallel num_threads(threads_) if (columns_.all.size() > 2)
      {
        const FlushSubnormals flush;
#pragma omp for schedule(static, 16)
        for (Index batch = 0; batch < divide_up(entries_, lanes_); ++batch)
          correct(batch, step, coefficients);
#pragma omp for schedule(dynamic)
        for (const Column& column : columns_.all) {
          if (sweeps_[omp_get_thread_num()].run(column, step)) cells_.note_saturation();
        }
      }
      std::swap(states_[0], states_[1]);
    }
  }

  void exchange_halo() override { halo_.exchange(cells_.storage); }

 private:
  [[nodiscard]] ListedStep<F, D> step_at(Index time, const Real* coefficients) const {
    constexpr Index kWidth = kColumnSection<D>.width;
    return {.layout = on_host(),
            .kernels = kernels_,
            .mirrors = mirrors_,
            .places = columns_.places.data(),
            .segments = cells_.segments,
            .corrections = corrections_,
            .setting = {.fluid = cells_.fluid,
                        .fixed = cells_.codec.fixed,
                        .force_increment = {coefficients[0], coefficients[1], coefficients[2]},
                        .nx = kWidth,
                        .first_chunk = 0,
                        .last_chunk = kWidth / lanes_,
                        .left = {},
                        .right = {},
                        .past_cache = false},
            .from = states_[0],
            .to = states_[1],
            .time = time};
  }

  void correct(Index batch, const ListedStep<F, D>& step, const Real* coefficients) const {
    const Index first = batch * lanes_;
    const Stored* cells[Segment::kCells];
    for (int lane = 0; lane < lanes_; ++lane)
      cells[lane] = step.from + sweeps_[0].offset(boundary_.walls.padded_indices[first + lane]);
    kernels_.reflect_batch(step.setting, boundary_.walls, boundary_.slips, batch, cells,
                           corrections_ + first);
    for (Index entry = first; entry < std::min(first + lanes_, entries_); ++entry) {
      if (boundary_.first_source[entry] == boundary_.first_source[entry + 1] &&
          boundary_.first_neighbour[entry] == boundary_.first_neighbour[entry + 1])
        continue;
      boundary_.finish_correction(
          corrections_[entry], entry, cells_.get(boundary_.walls.padded_indices[entry]), coefficients,
          cells_.fluid, [&](const NeighbourCorrection& neighbour) { return cells_.get(neighbour.padded); });
    }
  }

  int threads_ = omp_get_max_threads();
  int lanes_ = instruction_set().vector_bytes / static_cast<int>(sizeof(Real));
  MomentKernels<F, D> kernels_ = std::get<MomentKernels<F, D>>(chosen_moment_kernels());
  std::array<Stored*, 2> states_{};  ///< The present one, and the next.
  PlaneCells<F, D> cells_;
  Mirrors mirrors_;
  ColumnTable columns_;
  ListedHalo<Stored, kSize> halo_;
  BoundaryView<Real, D, F::kOrder> boundary_{};
  Index entries_ = 0;
  Correction* corrections_ = nullptr;
  std::vector<ColumnSweep<F, D>> sweeps_;
};

}  // namespace

std::unique_ptr<Sweep> make_sparse_moment_sweep(const LevelContext& level) {
  return with_format(level.flow.scheme, [&]<class F, int D>() -> std::unique_ptr<Sweep> {
    return std::make_unique<SparseMomentSweep<F, D>>(level);
  });
}

}  // namespace eddyline::cpu
