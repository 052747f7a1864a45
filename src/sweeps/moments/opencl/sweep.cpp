#include "sweeps/opencl/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "boundaries/moment_table.hpp"
#include "eddyline/error.hpp"
#include "grid/boxes.hpp"
#include "sweeps/sweeps.hpp"
#include "sweeps/tiles.hpp"

namespace eddyline::opencl {
namespace {

constexpr Index kPairs = kChunk / 2;

/// Compact memory has the shifted state, and a copy of a periodic face.
constexpr Index planes_held(Index planes, bool compact) {
  return compact ? planes + spare_planes(planes) + 1 : 2 * planes;
}

/// A work-group of the 3D sweep, for tiles of so many rows.
struct SweepGroup {
  Index rows;

  /// With the halo's. Devices run items in bundles that divide 32, or in two of those.
  [[nodiscard]] Index items() const { return padded_to(kPairs * rows, 2 * kPairs) + 2 * kPairs; }
  [[nodiscard]] Index local_reals() const { return rows * kRowBuffer; }
};

/// The tallest tile that the device has room for. The halo has a side cell for each of 14 rows and two
/// corners, which makes 256 items.
SweepGroup choose_group(const Kernel& kernel, const OpenClDevice& device, const Layout& layout,
                        const Tuning& tuning) {
  constexpr Index kMostRows = kPairs - 2;
  constexpr Index kSlack = 64;  // A driver may align each array.
  const Index wanted = tuning.tile_rows > 0 ? tuning.tile_rows : kMostRows;
  for (SweepGroup group{std::min({wanted, kMostRows, layout.rows})}; group.rows > 0; --group.rows) {
    const Index bytes = group.local_reals() * device.widest_real() + kSlack;
    if (group.items() <= kernel.most_items() && bytes <= kernel.most_local_bytes()) return group;
  }
  throw MachineError(fmt::format(
      "{} has too little room in a work-group for the cumulant collision in 3D: {} items and {} bytes; "
      "use solver.collision = \"trt\", or another back end",
      device.hardware().name, kernel.most_items(), kernel.most_local_bytes()));
}

Index checked_plane_length(const Flow& flow) {
  const Layout layout(flow.grid, kChunk);
  const Index length = layout.rows * layout.pitch * flow.scheme.stored_numbers();
  if (length > std::numeric_limits<std::uint32_t>::max())
    throw MachineError(
        "one x-y plane of this grid has over 2^32 numbers, which the opencl back end cannot address");
  return length;
}

/// Gives the number of a subdomain's tiles that read no ghost.
Index put_core_first(std::vector<Tile>& tiles, const Grid& grid) {
  const auto is_core = [&, core = core_of(grid)](const Tile& tile) {
    const Box cells = overlap(tile, grid.box());
    return overlap(cells, core).size() == cells.size();
  };
  std::vector<Tile> send_layer;
  std::ranges::remove_copy_if(tiles, std::back_inserter(send_layer), is_core);
  std::erase_if(tiles, std::not_fn(is_core));
  tiles.insert(tiles.end(), send_layer.begin(), send_layer.end());
  return std::ssize(tiles) - std::ssize(send_layer);
}

/// A LinkView of either precision, which stands for LINK_PARAMETERS.
struct LinkArguments {
  std::array<const void*, 4> arrays{};

  template <class Real>
  static LinkArguments of(const LinkView<Real>& view) {
    return {{view.padded_indices, view.cut, view.batches, view.interpolations}};
  }
  void add_to(Arguments& arguments) const { arguments.add(arrays[0], arrays[1], arrays[2], arrays[3]); }
};

class MomentSweep final : public StepwiseSweep {
 public:
  MomentSweep(const LevelContext& level, const Layout& layout, bool compact)
      : StepwiseSweep(level, planes_held(layout.planes, compact), checked_plane_length(level.flow)),
        layout_(layout),
        plane_length_(checked_plane_length(level.flow)),
        compact_(compact),
        shift_(compact ? spare_planes(layout_.planes) : layout_.planes),
        sweep_(grid_.kernel(Unit::sweep, level.flow.grid.dimensions == 3 ? "sweep_tiles" : "sweep_planes")) {
    with_format(level.flow.scheme, [&]<class F, int D>() {
      upload(BoundaryTable<typename F::Real, D, F::kOrder>(level.flow, level.geometry, layout_, kBatch,
                                                           level.forcing));
    });
  }

  void use_slips(const SlipArrays& slips) override { slips_ = slips; }

 private:
  void step(const TimeCoefficients& time_coefficients, bool awaits_ghosts) override {
    const Index time = time_coefficients.clock.time + time_coefficients.ahead;
    const Reals force_increment = time_coefficients.force_increment();
    const bool moves_down = grid_.shape().origin != 0;
    SweepStep sweep{moves_down ? 0 : shift_ * plane_length_, {}, {}, grid_.dither(time + 1)};
    const Index early_tiles = awaits_ghosts ? core_tiles_ : 0;
    if (early_tiles > 0) {
      find_corrections_(time_coefficients);  // It is found again, for the cells beside the ghosts.
      find_ghosts(sweep, moves_down);
      launch_tiles(sweep, force_increment, 0, early_tiles);
    }
    if (awaits_ghosts) await_ghosts();
    find_corrections_(time_coefficients);
    find_ghosts(sweep, moves_down);
    if (grid_.flow().grid.dimensions == 3 && !compact_) {
      launch_tiles(sweep, force_increment, early_tiles, tile_count_ - early_tiles);
    } else {
      launch_slabs(sweep, force_increment, moves_down);
    }
    grid_.shape().origin = sweep.to;
  }

  Index start_load_sum(int body, cl_int4 pivot) override {
    const Index first = first_body_entry_[body];
    return grid_.reduce(grid_.kernel(Unit::links, "sum_load"), first_body_entry_[body + 1] - first, pivot,
                        first, body_links_);
  }

  template <class Real, int D, int Order>
  void upload(const BoundaryTable<Real, D, Order>& table) {
    Device& device = grid_.device();
    std::vector<physics::BoundaryCorrection<Real, D, Order>> units(physics::kLinks<D>);
    for (int link = 0; link < physics::kLinks<D>; ++link)
      units[link] = physics::unit_correction<D, Order, Real>(link);
    corrections_ = device.allocate<physics::BoundaryCorrection<Real, D, Order>>(table.entries);
    if (table.entries > 0) {
      find_corrections_ = [this, entries = table.entries, view = table.view(device, grid_.level().sensors),
                           on_device = device.copy_of(units),
                           &kernel =
                               grid_.kernel(Unit::links, "find_correction")](const TimeCoefficients& now) {
        grid_.for_each(kernel, entries, LinkArguments::of(view.walls), view.first_source, view.sources,
                       view.first_neighbour, view.neighbours, on_device, view.sensors, now, corrections_,
                       slips_.links, slips_.numbers, slips_.stride);
      };
    }
    body_links_ = LinkArguments::of(table.body_links.view(device));
    first_body_entry_ = table.first_body_entry;
    grid_.start(table.segments, table.own_segments);
    plan(table.segments);
  }

  /// Deep tiles repay the two planes that they read besides their own. But there must be enough of them to
  /// fill the device, and neighbours share their halos through the cache only until they drift apart.
  [[nodiscard]] Index choose_depth(Index groups_a_slab) const {
    const Index wanted = grid_.flow().tuning.tile_planes;
    const Index most = compact_ ? shift_ - 1 : layout_.planes;
    const Index filling = most * groups_a_slab / (Index{8} * grid_.device().hardware().compute_units);
    const Index depth = std::min(wanted > 0 ? wanted : std::clamp<Index>(filling, 4, 64), most);
    return wanted > 0 ? depth : most / divide_up(most, depth);
  }

  void plan(const std::vector<Segment>& segments) {
    const Index columns = layout_.pitch / kChunk;
    if (grid_.flow().grid.dimensions == 2) {
      depth_ = choose_depth(DeviceGrid::groups_for(sweep_, columns * kPairs));
      return;
    }
    group_ = choose_group(sweep_, grid_.device(), layout_, grid_.flow().tuning);
    const Index row_parts = divide_up(layout_.rows, group_.rows);
    tiles_a_slab_ = columns * row_parts;
    depth_ = choose_depth(tiles_a_slab_);
    std::vector<Tile> tiles = make_tiles(layout_, kChunk, row_parts, depth_);
    // Compact memory leaves old data where solid cells come to lie, so there no tile is left out.
    if (!compact_) trim_to_fluid(tiles, layout_, segments);
    if (!compact_ && grid_.flow().grid.subdomain) core_tiles_ = put_core_first(tiles, grid_.flow().grid);
    std::vector<GroupTile> list;
    list.reserve(tiles.size());
    for (const Tile& tile : tiles) {
      list.push_back({static_cast<int>(tile.begin[0]), static_cast<int>(tile.begin[1]),
                      static_cast<int>(tile.extent(1)), static_cast<int>(tile.begin[2]),
                      static_cast<int>(tile.end[2])});
    }
    tile_count_ = std::ssize(list);
    tiles_ = grid_.device().copy_of(list);
  }

  void find_ghosts(SweepStep& sweep, bool moves_down) {
    const Flow& flow = grid_.flow();
    const int last_axis = flow.grid.dimensions - 1;
    const Index origin = grid_.shape().origin;
    for (const int upper : {0, 1}) {
      for (int i = 0; i < 3; ++i) {
        const Ghost ghost = ghost_of(flow, std::min(i, last_axis), upper != 0);
        sweep.ghosts[i][upper] = {static_cast<int>(ghost.from), ghost.sign};
      }
      const Index from = sweep.ghosts[2][upper].from;
      sweep.ghost_planes[upper] = from < 0 ? -1 : origin + from * plane_length_;
    }
    if (!compact_ || !flow.grid.wraps(last_axis)) return;
    // The sweep ends by reading the plane that it began with, which it has overwritten by then.
    Index& last = sweep.ghost_planes[moves_down ? 1 : 0];
    grid_.copy_slice(last / plane_length_, layout_.planes + shift_);
    last = (layout_.planes + shift_) * plane_length_;
  }

  /// In compact memory each launch overwrites only planes that those before it have finished reading.
  void launch_slabs(const SweepStep& sweep, const Reals& force_increment, bool moves_down) {
    const Index slabs = divide_up(layout_.planes, depth_);
    const Index at_once = compact_ ? (shift_ - 1) / depth_ : slabs;
    for (Index done = 0; done < slabs; done += at_once) {
      const Index count = std::min(at_once, slabs - done);
      const Index first = moves_down ? done : slabs - done - count;
      if (grid_.flow().grid.dimensions == 2) {
        launch_planes(sweep, force_increment, first, count);
      } else {
        launch_tiles(sweep, force_increment, first * tiles_a_slab_, count * tiles_a_slab_);
      }
    }
  }

  void launch_planes(const SweepStep& sweep, const Reals& force_increment, Index first_slab, Index slabs) {
    const Index end = std::min((first_slab + slabs) * depth_, layout_.planes);
    grid_.device().launch(sweep_, DeviceGrid::groups_for(sweep_, slabs * layout_.pitch / 2),
                          DeviceGrid::group_items(sweep_), grid_, sweep, force_increment, corrections_,
                          static_cast<cl_int>(first_slab * depth_), static_cast<cl_int>(end),
                          static_cast<cl_int>(depth_));
  }

  void launch_tiles(const SweepStep& sweep, const Reals& force_increment, Index first, Index count) {
    OpenClDevice& device = grid_.device();
    device.launch(sweep_, count, group_.items(), grid_, sweep, force_increment, corrections_, tiles_,
                  static_cast<cl_int>(first), LocalMemory{group_.local_reals() * device.widest_real()});
  }

  Layout layout_;
  Index plane_length_;
  bool compact_;
  Index shift_;  ///< The planes between the two places of the state.
  const Kernel& sweep_;
  std::function<void(const TimeCoefficients&)> find_corrections_ = [](const TimeCoefficients& /*now*/) {};
  void* corrections_ = nullptr;
  SlipArrays slips_;
  LinkArguments body_links_;
  std::vector<Index> first_body_entry_;
  Index depth_ = 1;  ///< Of a slab of tiles.
  SweepGroup group_{1};
  Index tiles_a_slab_ = 0;
  Index tile_count_ = 0;
  Index core_tiles_ = 0;  ///< Of a subdomain. They come first.
  const GroupTile* tiles_ = nullptr;
};

}  // namespace

std::unique_ptr<Sweep> make_moment_sweep(const LevelContext& level, bool compact) {
  return std::make_unique<MomentSweep>(level, Layout(level.flow.grid, kChunk), compact);
}

double moment_sweep_bytes(const Flow& flow, bool compact) {
  const Layout layout(flow.grid, kChunk);
  return moment_bytes(flow, layout, planes_held(layout.planes, compact)) + DeviceGrid::staging_bytes(flow);
}

}  // namespace eddyline::opencl
