#include <algorithm>
#include <limits>

#include "boundaries/moment_table.hpp"
#include "eddyline/error.hpp"
#include "sweeps/cuda/device_halo.hpp"
#include "sweeps/moments/cuda/cells.hpp"
#include "sweeps/moments/cuda/launch_shape.hpp"
#include "sweeps/sweeps.hpp"

namespace eddyline::cuda {
namespace {

constexpr double kThinShare = 0.05;  ///< Of a subdomain's cells, in a send layer that counts as thin.

/// Besides the states there are planes of zeros, and in compact memory a copy of a periodic face.
constexpr Index planes_held(Index planes, bool compact) {
  constexpr Index kFace = DoubleSweep::kMargin;
  return kFace + (compact ? kFace + planes + spare_planes(planes) : 2 * planes);
}

/// The moment engine's states on the device, and the launches that advance them.
template <class F, int D>
class MomentSweep final : public Sweep {
  using Real = typename F::Real;
  using Stored = typename F::Stored;
  using Kernels = CellKernels<F, D>;
  static constexpr int kSize = Chunk<F, D>::kSize;
  static constexpr bool kMaySweepTwice = std::is_same_v<Real, float> && F::kOrder == 2 && D == 3;

 public:
  MomentSweep(const LevelContext& level, const Layout& layout, const BoundaryTable<Real, D, F::kOrder>& table,
              bool compact)
      : clock_(level.clock),
        device_(static_cast<CudaDevice&>(level.device)),
        halo_(level.flow, layout, kSize * sizeof(Stored), device_),
        cells_{{{},
                layout,
                Codec<F, D>(level.flow),
                make_fluid<Real>(level.flow),
                device_.copy_of(table.segments),
                level.saturated},
               table.body_links.view(device_),
               kWarp},
        compact_(compact),
        entries_(table.entries),
        boundary_(table.view(device_, level.sensors)) {
    describe(level.flow, layout);
    const LaunchShapes shapes =
        choose_launch_shapes(level.flow, layout, table.segments, compact, card_limits());
    // Compact memory moves whole planes, which must not end in the next.
    if (shapes.single.first_x > 0 && !compact)
      arguments_.shift = cells_.storage.shift = Chunk<F, D>::kCells - shapes.single.first_x;
    allocate_states(layout);
    launches_.push_back(upload(shapes.single, 1));
    if (shapes.twice) {
      launches_.push_back(upload(*shapes.twice, 2));
      middle_ = allocate_corrections();
    }
    for (std::size_t step = 0; step < launches_.size(); ++step)
      arguments_.correction[step] = correction_[step] = allocate_corrections();
    const Segment* counted =
        table.own_segments.empty() ? cells_.segments : device_.copy_of(table.own_segments);
    loops_ = Kernels::make_loops(level, {[this] { return present(); }, counted, table.first_body_entry});
    loops_->write(level.flow.grid.box(), {});
  }

  [[nodiscard]] const Layout& layout() const override { return cells_.layout; }
  CellLoops& cells() override { return *loops_; }
  void use_slips(const SlipArrays& slips) override { boundary_.slips = slips; }
  [[nodiscard]] int steps_at_once() const override { return static_cast<int>(launches_.size()); }
  [[nodiscard]] Overlap overlap() const override { return compact_ ? Overlap::none : Overlap::at_end; }
  [[nodiscard]] int phase() const override { return current_; }
  void note_replay(Index steps) override {
    current_ = static_cast<int>(current_ + divide_up(steps, steps_at_once())) % 2;
  }

  void advance(Index steps, bool exchanges) override {
    const Index most = steps_at_once();
    for (Index ahead = 0; ahead < steps; ahead += most) {
      launch_sweep(ahead, static_cast<int>(std::min(most, steps - ahead)),
                   exchanges && ahead + most >= steps);
      current_ = 1 - current_;
    }
  }

  void exchange_halo() override { halo_.exchange(halo_copier(current_)); }

 private:
  /// A LaunchShape on the device.
  struct Launch {
    const BlockTile* tiles;
    int tile_count;
    int send_tiles;
    bool is_send_layer_thin;
    int first_x;
    int rows;
    SlabDependency dependency;
  };

  [[nodiscard]] typename Kernels::Cells present() const {
    auto now = cells_;
    now.storage.data = reinterpret_cast<Stored*>(states_[current_]);
    return now;
  }

  void describe(const Flow& flow, const Layout& layout) {
    SweepArguments<F>& a = arguments_;
    for (int i = 0; i < 3; ++i) {
      const int axis = std::min(i, D - 1);
      a.wraps[i] = flow.grid.wraps(axis);
      for (const bool upper : {false, true}) a.ghosts[i][upper] = ghost_of(flow, axis, upper);
    }
    a.layout = layout;
    a.segments = cells_.segments;
    a.saturated = cells_.saturated;
    a.first_time = clock_.batch_start_on_device;
    a.plane_bytes = layout.pitch * layout.rows * kSize * sizeof(Stored);
    if (a.plane_bytes > std::numeric_limits<std::uint32_t>::max()) {
      throw MachineError(
          "one x-y plane of this grid takes over 4 GB, which the cuda back end cannot address");
    }
    a.segments_a_plane = layout.rows * layout.pitch / Segment::kCells;
    a.rate = cells_.fluid.rate;
    if constexpr (F::kFixed) a.coding = Coding::make(cells_.codec.fixed, cells_.fluid, F::kOrder, layout);
  }

  void allocate_states(const Layout& layout) {
    const Index bytes = planes_held(layout.planes, compact_) * arguments_.plane_bytes;
    const Index overhang = arguments_.shift > 0 ? Chunk<F, D>::kLength * sizeof(Stored) : 0;
    char* all = device_.allocate<char>(bytes + overhang);
    if (F::kFixed)
      Kernels::fill_with_zeros(reinterpret_cast<Stored*>(all), (bytes + overhang) / sizeof(Stored),
                               device_.stream());
    arguments_.zeros = all;
    saved_face_ = all + DoubleSweep::kMargin * arguments_.plane_bytes;
    states_[0] = all + bytes - layout.planes * arguments_.plane_bytes;
    states_[1] =
        states_[0] - (compact_ ? spare_planes(layout.planes) : layout.planes) * arguments_.plane_bytes;
  }

  /// One more than is used, as the sweeps prefetch for two cells at a time.
  Real* allocate_corrections() {
    return device_.allocate<Real>((entries_ + 1) * physics::kCorrectionSize<D, F::kOrder>);
  }

  /// A sweep of `steps` steps reads that many planes past a tile.
  Launch upload(const LaunchShape& shape, int steps) {
    Launch launch{device_.copy_of(shape.tiles),
                  static_cast<int>(shape.tiles.size()),
                  shape.send_tiles,
                  shape.send_share < kThinShare,
                  shape.first_x,
                  shape.rows,
                  {}};
    if (!compact_) return launch;
    const Index shift = spare_planes(arguments_.layout.planes);
    const auto slabs = static_cast<int>(shape.tiles_in_slab.size());
    launch.dependency = {device_.allocate<int>(slabs + 1),
                         device_.copy_of(shape.tiles_in_slab),
                         slabs,
                         static_cast<int>((shift - steps) / shape.depth),
                         static_cast<int>(divide_up(shift + steps, shape.depth)),
                         0};
    return launch;
  }

  /// Takes `steps` steps from the one that is `ahead` of the clock, and perhaps exchanges the halo meanwhile.
  void launch_sweep(Index ahead, int steps, bool exchanges) {
    const Launch& launch = launches_[steps - 1];
    SweepArguments<F> a = arguments_;
    a.from = states_[current_];
    a.to = states_[1 - current_];
    a.first_x = launch.first_x;
    a.dependency = launch.dependency;
    a.step = static_cast<int>(clock_.steps_into_batch() + ahead);
    for (int i = 0; i < steps; ++i) a.time_coefficients[i] = clock_.coefficients<Real>(ahead + i);
    find_ghost_planes(a, steps);
    if (compact_) prepare_compact(a, steps);
    if (steps == 1)
      Kernels::find_corrections(present(), boundary_, entries_, a.time_coefficients[0], correction_[0],
                                device_.stream());
    if constexpr (kMaySweepTwice) {
      if (steps == 2)
        DoubleSweep::find_corrections(a, boundary_, entries_, cells_.codec, cells_.fluid, middle_,
                                      correction_, device_.stream());
    }
    if (!exchanges) return launch_tiles(a, steps, 0, launch.tile_count, device_.stream());
    launch_tiles(a, steps, 0, launch.send_tiles, halo_.fork());
    halo_.pack(halo_copier(1 - current_));
    // A tile holds its multiprocessor to the end, so a kernel that is launched beside a sweep may wait long
    // for one. A thin send layer is therefore packed before the rest is begun.
    if (launch.is_send_layer_thin) halo_.join();
    launch_tiles(a, steps, launch.send_tiles, launch.tile_count, device_.stream());
    halo_.deliver(halo_copier(1 - current_));
  }

  void launch_tiles(SweepArguments<F> a, int steps, int first, int end, cudaStream_t stream) const {
    if (first == end) return;
    const Launch& launch = launches_[steps - 1];
    a.tiles = launch.tiles + first;
    a.tile_count = end - first;
    if constexpr (kMaySweepTwice) {
      if (steps == 2) return DoubleSweep::launch(a, launch.rows, cells_.fluid.law, stream);
    }
    if constexpr (D == 3) {
      launch_sweep_3d(a, launch.rows, cells_.fluid.law, stream);
    } else {
      launch_sweep_2d(a, cells_.fluid.law, stream);
    }
  }

  [[nodiscard]] DeviceHalo::Copy halo_copier(int state) const {
    return [this, state](const HaloCopy& copy, cudaStream_t stream) {
      Kernels::copy_halo({reinterpret_cast<Stored*>(states_[state]), arguments_.shift}, copy, stream);
    };
  }

  /// Through a periodic face a sweep reads a plane for each step, and through any other only one.
  static void find_ghost_planes(SweepArguments<F>& a, int steps) {
    for (const int upper : {0, 1}) {
      const Index from = a.ghosts[2][upper].from;
      const Index first = upper == 0 && a.wraps[2] ? from + 1 - steps : from;
      a.ghost_planes[upper] = from >= 0 ? a.from + first * a.plane_bytes : a.zeros;
    }
  }

  void prepare_compact(SweepArguments<F>& a, int steps) {
    a.dependency.order = a.to < a.from ? 1 : -1;
    device_.clear(a.dependency.tiles_done, (a.dependency.slabs + 1) * Index{sizeof(int)});
    if (!a.wraps[2]) return;
    // The sweep ends by reading the planes that it began with, which it has overwritten by then.
    const char*& last = a.ghost_planes[a.dependency.order > 0 ? 1 : 0];
    check(cudaMemcpyAsync(saved_face_, last, steps * a.plane_bytes, cudaMemcpyDeviceToDevice,
                          device_.stream()));
    last = saved_face_;
  }

  const Clock& clock_;
  CudaDevice& device_;
  DeviceHalo halo_;
  typename Kernels::Cells cells_;  ///< But for where the state is.
  bool compact_;
  Index entries_;
  BoundaryView<Real, D, F::kOrder> boundary_;
  SweepArguments<F> arguments_{};
  std::vector<Launch> launches_;  ///< Of one step, and perhaps of two.
  std::array<char*, 2> states_{};
  int current_ = 0;
  char* saved_face_ = nullptr;
  std::array<Real*, 2> correction_{};
  Real* middle_ = nullptr;
  std::unique_ptr<CellLoops> loops_;
};

}  // namespace

std::unique_ptr<Sweep> make_moment_sweep(const LevelContext& level, bool compact) {
  return with_format(level.flow.scheme, [&]<class F, int D>() -> std::unique_ptr<Sweep> {
    const Layout layout(level.flow.grid, Chunk<F, D>::kCells);
    const BoundaryTable<typename F::Real, D, F::kOrder> table(level.flow, level.geometry, layout, kWarp,
                                                              level.forcing);
    return std::make_unique<MomentSweep<F, D>>(level, layout, table, compact);
  });
}

double moment_sweep_bytes(const Flow& flow, bool compact) {
  const Layout layout(flow.grid,
                      with_format(flow.scheme, []<class F, int D>() { return Chunk<F, D>::kCells; }));
  return moment_bytes(flow, layout, planes_held(layout.planes, compact)) + staging_bytes(flow);
}

}  // namespace eddyline::cuda
