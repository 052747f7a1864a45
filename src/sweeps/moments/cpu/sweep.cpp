#include <omp.h>

#include <atomic>
#include <cstring>

#include "boundaries/moment_table.hpp"
#include "device/cpu/device.hpp"
#include "device/cpu/processor.hpp"
#include "device/cpu/work_queue.hpp"
#include "solver/halo.hpp"
#include "sweeps/moments/cpu/loops.hpp"
#include "sweeps/moments/cpu/tile_sweep.hpp"
#include "sweeps/moments/cpu/tiling.hpp"
#include "sweeps/sweeps.hpp"

namespace eddyline::cpu {
namespace {

/// Shares the tiles of the moment engine among threads.
template <class F, int D>
class MomentSweep final : public Sweep {
  using Real = typename F::Real;
  using Stored = typename F::Stored;
  static constexpr int kSize = Codec<F, D>::kNumbers;

 public:
  MomentSweep(const LevelContext& level, const Layout& layout, const BoundaryTable<Real, D, F::kOrder>& table,
              int lanes, bool compact)
      : level_(level),
        plan_(plan_sweep(level.flow, layout, compact)),
        context_(make_context(layout, table, lanes)),
        slabs_(make_slabs(plan_, layout, table.segments)),
        parts_(split_off_send_layer(level.flow, slabs_.front())),
        halo_(level.flow, kSize),
        queue_(plan_.threads),
        grid_(layout.planes, plan_.spare_planes, plan_.kept_planes, layout.rows * context_.row_length()),
        body_links_(table.body_links.view(level.device)),
        loops_(make_moment_loops<F, D>(
            level, {[this] { return present(); },
                    table.own_segments.empty() ? context_.segments : level.device.copy_of(table.own_segments),
                    table.first_body_entry})) {
    level.device.count_bytes(grid_.bytes() + halo_.bytes());
    for (int i = 0; i < plan_.threads; ++i)
      sweeps_.emplace_back(context_, plan_.tile_rows, plan_.steps_a_sweep);
    start_at_rest();
  }

  [[nodiscard]] const Layout& layout() const override { return context_.layout; }
  CellLoops& cells() override { return *loops_; }
  void use_slips(const SlipArrays& slips) override { context_.boundary.slips = slips; }
  [[nodiscard]] int steps_at_once() const override { return plan_.steps_a_sweep; }
  [[nodiscard]] Overlap overlap() const override { return parts_ ? Overlap::at_end : Overlap::none; }

  void advance(Index steps, bool exchanges) override {
    if (exchanges) return sweep_and_exchange(static_cast<int>(steps));
    queue_.refill(jobs_in(slabs_.front()));
#pragma omp parallel num_threads(plan_.threads)
    {
      const FlushSubnormals flush;
      for (Index done = 0; done < steps; done += plan_.steps_a_sweep)
        sweep(done, static_cast<int>(std::min<Index>(plan_.steps_a_sweep, steps - done)));
    }
  }

  void exchange_halo() override {
    send(grid_.now());
    receive();
  }

 private:
  SweepContext<F, D> make_context(const Layout& layout, const BoundaryTable<Real, D, F::kOrder>& table,
                                  int lanes) {
    const Flow& flow = level_.flow;
    const Codec<F, D> codec(flow);
    return {.layout = layout,
            .lanes = lanes,
            .kernels = std::get<MomentKernels<F, D>>(chosen_moment_kernels()),
            .setting = {.fluid = make_fluid<Real>(flow),
                        .fixed = codec.fixed,
                        .force_increment = {},
                        .nx = layout.nx,
                        .first_chunk = 0,
                        .last_chunk = 0,
                        .left = ghost_of(flow, 0, false),
                        .right = ghost_of(flow, 0, true),
                        .past_cache = plan_.past_cache},
            .codec = codec,
            .row_ghosts = {ghost_of(flow, 1, false), ghost_of(flow, 1, true)},
            .plane_ghosts = {ghost_of(flow, D - 1, false), ghost_of(flow, D - 1, true)},
            .rows_wrap = flow.grid.wraps(1),
            .planes_wrap = flow.grid.wraps(D - 1),
            .segments = level_.device.copy_of(table.segments),
            .boundary = table.view(level_.device, level_.sensors),
            .planes_kept = table.entries == 0 ? 1 : 2 + (table.neighbours.empty() ? 0 : 1),
            .planes_a_job = planes_a_job(flow, layout, plan_.steps_a_sweep)};
  }

  [[nodiscard]] PlaneCells<F, D> present() const {
    return {{{grid_.now(), layout().pitch * layout().rows, context_.lanes},
             layout(),
             context_.codec,
             context_.setting.fluid,
             context_.segments,
             level_.saturated},
            body_links_,
            context_.lanes};
  }

  /// Each thread touches first the tiles that it will sweep.
  void start_at_rest() {
    const auto grid = present();
    const auto rest = grid.codec.state({});
    for (const Slab& slab : slabs_) {
#pragma omp parallel for num_threads(plan_.threads) schedule(static)
      for (const Tile& tile : slab.tiles) {
        for (Index i = 0; i < row_count(tile); ++i) {
          const auto [x, row, plane] = row_start(tile, i);
          const Index first = (plane * grid.layout.rows + row) * grid.layout.pitch;
          for (Index padded = first; padded < first + grid.layout.nx; ++padded) {
            if (!grid.solid(padded)) grid.set(padded, rest, 0);
          }
        }
      }
    }
  }

  static Index jobs_in(const Slab& slab) { return std::ssize(slab.tiles) + std::ssize(slab.blanks); }

  /// Takes steps from the one that is `ahead` of the clock.
  void run(const Tile& tile, Index ahead, int steps) {
    const Clock& clock = level_.clock;
    const std::span<const Real> coefficients(clock.coefficients<Real>(ahead),
                                             steps * clock.coefficients_a_step);
    if (sweeps_[omp_get_thread_num()].run(tile, grid_, clock.time + ahead, steps, coefficients))
      std::atomic_ref(*level_.saturated).store(1, std::memory_order_relaxed);
  }

  /// For every thread of a parallel region to call.
  void sweep(Index ahead, int steps) {
    for (std::size_t i = 0; i < slabs_.size(); ++i) {
      const Slab& slab = slabs_[i];
      queue_.for_each(omp_get_thread_num(), [&](std::size_t job) {
        job < slab.tiles.size() ? run(slab.tiles[job], ahead, steps)
                                : clear(slab.blanks[job - slab.tiles.size()]);
      });
      finish_streaming_stores();
#pragma omp barrier
#pragma omp single
      {
        queue_.refill(jobs_in(slabs_[(i + 1) % slabs_.size()]));
        if (i + 1 == slabs_.size()) grid_.turn();
      }
    }
  }

  void sweep_and_exchange(int steps) {
    const auto sweep_tiles = [&](const std::vector<Tile>& tiles) {
      queue_.refill(std::ssize(tiles));
#pragma omp parallel num_threads(plan_.threads)
      {
        const FlushSubnormals flush;
        queue_.for_each(omp_get_thread_num(), [&](std::size_t job) {
          if (omp_get_thread_num() == 0) halo_.poll();
          run(tiles[job], 0, steps);
        });
        finish_streaming_stores();
      }
    };
    sweep_tiles(parts_->send_layer);
    send(grid_.next());
    sweep_tiles(parts_->core);
    grid_.turn();
    receive();
  }

  /// Zeroes a box of the next state.
  void clear(const Tile& box) {
    for (Index z = box.begin[2]; z < box.end[2]; ++z) {
      for (Index y = box.begin[1]; y < box.end[1]; ++y) {
        Stored* first = grid_.next()[z] + context_.offset(y * layout().pitch + box.begin[0]);
        std::fill_n(first, box.extent(0) * kSize, Stored{});
      }
    }
  }

  void send(Stored* const* planes) {
    halo_.send([&](const Box& box, std::span<Stored> buffer) { copy<false>(planes, box, buffer); });
  }
  void receive() {
    halo_.receive([&](const Box& box, std::span<Stored> buffer) { copy<true>(grid_.now(), box, buffer); });
  }

  /// The buffer has each row number after number, whatever the width of this processor's vectors.
  template <bool Inward>
  void copy(Stored* const* planes, const Box& box, std::span<Stored> buffer) const {
    const Index width = box.extent(0);
    const Index lanes = context_.lanes;
#pragma omp parallel for num_threads(plan_.threads) if (box.size() > 10000)
    for (Index i = 0; i < row_count(box); ++i) {
      const Index3 start = row_start(box, i);
      Stored* const row = planes[start[D - 1]] + (D == 3 ? start[1] * context_.row_length() : 0);
      for (Index x = 0; x < width;) {
        Stored* const cell = row + context_.offset(start[0] + x);
        Stored* const packed = &buffer[i * kSize * width + x];
        const auto move = [&](Index count) __attribute__((always_inline)) {
          for (int k = 0; k < kSize; ++k) {
            Inward ? std::memcpy(cell + k * lanes, packed + k * width, count * sizeof(Stored))
                   : std::memcpy(packed + k * width, cell + k * lanes, count * sizeof(Stored));
          }
          return count;
        };
        // A fixed size copies much faster.
        const auto fits = [&](Index count) {
          return lanes >= count && (start[0] + x) % count == 0 && x + count <= width;
        };
        x += fits(16) ? move(16) : fits(4) ? move(4) : move(1);
      }
    }
  }

  const LevelContext& level_;
  SweepPlan plan_;
  SweepContext<F, D> context_;
  std::vector<Slab> slabs_;
  std::optional<SendLayerAndCore> parts_;
  HostHalo<Stored> halo_;
  WorkQueue queue_;
  std::vector<TileSweep<F, D>> sweeps_;
  Planes<Stored> grid_;
  LinkView<Real> body_links_;
  std::unique_ptr<CellLoops> loops_;
};

}  // namespace

std::unique_ptr<Sweep> make_moment_sweep(const LevelContext& level, bool compact) {
  return with_format(level.flow.scheme, [&]<class F, int D>() -> std::unique_ptr<Sweep> {
    const Layout layout(level.flow.grid, Segment::kCells);
    const int lanes = instruction_set().vector_bytes / static_cast<int>(sizeof(typename F::Real));
    const BoundaryTable<typename F::Real, D, F::kOrder> table(level.flow, level.geometry, layout, lanes,
                                                              level.forcing);
    return std::make_unique<MomentSweep<F, D>>(level, layout, table, lanes, compact);
  });
}

double moment_sweep_bytes(const Flow& flow, bool compact) {
  const Layout layout(flow.grid, Segment::kCells);
  return moment_bytes(flow, layout, layout.planes + plan_sweep(flow, layout, compact).spare_planes);
}

}  // namespace eddyline::cpu
