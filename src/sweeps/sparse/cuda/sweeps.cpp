#include "sweeps/sweeps.hpp"

#include "boundaries/moment_table.hpp"
#include "sweeps/cuda/device_halo.hpp"
#include "sweeps/sparse/cuda/kernels.hpp"
#include "sweeps/sparse/partners.hpp"
#include "sweeps/sparse/sparse_sweep.hpp"

namespace eddyline::cuda {
namespace {

template <class Real, class L>
class SparsePopulationSweep final : public SparseSweep {
  using Kernels = ListedKernels<Real, L>;

 public:
  explicit SparsePopulationSweep(const LevelContext& context)
      : SparseSweep(context),
        device_(static_cast<CudaDevice&>(context.device)),
        halo_(context.flow, on_host(), L::kSize * sizeof(Real), device_) {
    const Partners partners = make_partners(context, on_host());
    const PopulationTable<Real> table(context.flow, context.geometry, on_host(), context.forcing);
    arguments_ = {device_.allocate<Real>(on_host().padded_size() * L::kSize),
                  {partners, L::kSize},
                  static_cast<std::uint32_t>(on_host().list.end),
                  make_fluid<Real>(context.flow),
                  table.view(device_, context.sensors),
                  table.first_of_row.back()};
    start_with(PopulationKernels<Real, L>::make_loops(
        context, population_source<L>(context, on_device(), table, arguments_.data, partners)));
  }

  [[nodiscard]] int phase() const override { return static_cast<int>(level().clock.time % 2); }

  void advance(Index steps, bool /*exchanges*/) override {
    const Clock& clock = level().clock;
    for (Index step = 0; step < steps; ++step)
      Kernels::step(level().flow, arguments_, clock.time + step, clock.coefficients<Real>(step),
                    device_.stream());
  }

  void exchange_halo() override {
    halo_.exchange([this](const HaloCopy& copy, cudaStream_t stream) {
      Kernels::copy_halo(arguments_, level().clock.time, copy, stream);
    });
  }

 private:
  CudaDevice& device_;
  DeviceHalo halo_;
  ListedPopulations<Real> arguments_{};
};

template <class F, int D>
class SparseMomentSweep final : public SparseSweep {
  using Real = typename F::Real;
  using Stored = typename F::Stored;
  using Kernels = CellKernels<F, D>;
  static constexpr int kSize = Chunk<F, D>::kSize;
  /// A few blocks run on each at once, and the last should not leave it idle for long.
  static constexpr int kColumnsAMultiprocessor = D == 3 ? 18 : 64;

 public:
  explicit SparseMomentSweep(const LevelContext& context)
      : SparseSweep(context),
        device_(static_cast<CudaDevice&>(context.device)),
        halo_(context.flow, on_host(), kSize * sizeof(Stored), device_),
        step_(first_step(context)) {
    const BoundaryTable<Real, D, F::kOrder> table(context.flow, context.geometry, on_host(), kWarp,
                                                  context.forcing);
    step_.from.segments = device_.copy_of(table.segments);
    step_.from.body_links = table.body_links.view(device_);
    if constexpr (F::kFixed)
      step_.coding = Coding::make(step_.from.codec.fixed, step_.from.fluid, F::kOrder, on_host());
    boundary_ = table.view(device_, context.sensors);
    entries_ = table.entries;
    step_.corrections = corrections_ =
        device_.allocate<Real>(entries_ * physics::kCorrectionSize<D, F::kOrder>);
    start_with(Kernels::make_loops(
        context, {[this] { return step_.from; },
                  table.own_segments.empty() ? step_.from.segments : device_.copy_of(table.own_segments),
                  table.first_body_entry}));
  }

  void use_slips(const SlipArrays& slips) override { boundary_.slips = slips; }
  [[nodiscard]] int phase() const override { return step_.to < step_.from.storage.data ? 1 : 0; }
  void note_replay(Index steps) override {
    if (steps % 2 != 0) turn();
  }

  void advance(Index steps, bool /*exchanges*/) override {
    const Clock& clock = level().clock;
    for (Index ahead = 0; ahead < steps; ++ahead) {
      step_.time_coefficients = clock.coefficients<Real>(ahead);
      step_.step = clock.steps_into_batch() + ahead;
      Kernels::find_corrections(step_.from, boundary_, entries_, step_.time_coefficients, corrections_,
                                device_.stream());
      sweep_columns(step_, device_.stream());
      turn();
    }
  }

  void exchange_halo() override {
    halo_.exchange([this](const HaloCopy& copy, cudaStream_t stream) {
      Kernels::copy_halo(step_.from.storage, copy, stream);
    });
  }

 private:
  /// But for its boundaries.
  ColumnStep<F, D> first_step(const LevelContext& context) {
    const Index length = on_host().padded_size() * kSize;
    Stored* const states = device_.allocate<Stored>(2 * length);
    if (F::kFixed) Kernels::fill_with_zeros(states, 2 * length, device_.stream());
    const ColumnTable columns(
        context.flow, on_host(), kColumnSection<D>,
        Index{kColumnsAMultiprocessor} * device_attribute(cudaDevAttrMultiProcessorCount));
    return {.from = {{{states, 0, true},
                      on_device(),
                      Codec<F, D>(context.flow),
                      make_fluid<Real>(context.flow),
                      nullptr,
                      context.saturated},
                     {},
                     kWarp},
            .to = states + length,
            .columns = device_.copy_of(columns.all),
            .column_count = std::ssize(columns.all),
            .places = device_.copy_of(columns.places),
            .mirrors = Mirrors(context.flow),
            .coding = {},
            .corrections = nullptr,
            .time_coefficients = nullptr,
            .first_time = context.clock.batch_start_on_device,
            .step = 0};
  }

  void turn() { std::swap(step_.from.storage.data, step_.to); }

  CudaDevice& device_;
  DeviceHalo halo_;
  ColumnStep<F, D> step_;
  BoundaryView<Real, D, F::kOrder> boundary_{};
  Index entries_ = 0;
  Real* corrections_ = nullptr;
};

}  // namespace

std::unique_ptr<Sweep> make_sparse_population_sweep(const LevelContext& level) {
  return with_cell_type(level.flow.scheme, [&]<class Real, class L>() -> std::unique_ptr<Sweep> {
    return std::make_unique<SparsePopulationSweep<Real, L>>(level);
  });
}

std::unique_ptr<Sweep> make_sparse_moment_sweep(const LevelContext& level) {
  return with_format(level.flow.scheme, [&]<class F, int D>() -> std::unique_ptr<Sweep> {
    return std::make_unique<SparseMomentSweep<F, D>>(level);
  });
}

}  // namespace eddyline::cuda
