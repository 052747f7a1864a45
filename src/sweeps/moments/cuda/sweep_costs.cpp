#include "sweeps/moments/cuda/sweep_costs.hpp"

#include <algorithm>
#include <limits>

namespace eddyline::cuda {
namespace {

constexpr double kStart = 0.5;  ///< Of a block, in planes.

/// An estimate for a card whose schedulers have 16 lanes of FP32. Five instructions in six then take two
/// clocks, which hide most of the waiting that a wider card shows.
constexpr double kNarrowFactor = 1.4;

/// With the latency of a barrier and the loads round it.
double rows_a_scheduler(Index warps) { return static_cast<double>(divide_up(warps, 4)) + 0.7; }

}  // namespace

SweepCosts::SweepCosts(const Flow& flow, int steps, bool compact, const CardLimits& card)
    : flow_(flow),
      steps_(steps),
      compact_(compact),
      card_(card),
      kernel_(kernel_for(flow.scheme, steps)),
      swept_(swept_cells(flow, steps)),
      columns_(Columns(flow, steps, kernel_.width).count) {
  if (flow.tuning.shared_kib > 0)
    card_.shared_bytes = std::min(card_.shared_bytes, 1024 * flow.tuning.shared_kib);
}

/// The clocks a row belong to the kernel and not to the card: they are mostly its count of instructions, of
/// which a scheduler of any card that it runs on issues one a clock. They only weigh one step a sweep against
/// two.
SweepCosts::Kernel SweepCosts::kernel_for(const Scheme& scheme, int steps) {
  const bool is_fixed = scheme.precision == Precision::fixed16;
  const double turbulence = scheme.smagorinsky != 0 ? 1.05 : 1;
  if (steps == 2) {
    return {.width = DoubleSweep::kWidth,
            .most_rows = kWarpsABlock - DoubleSweep::kExtraWarps,
            .extra_warps = DoubleSweep::kExtraWarps,
            .shared = DoubleSweep::kShared,
            .deepest = 256,
            .clocks_a_row = turbulence * (is_fixed ? 1560 : 1510),
            .wall_factor = 1.2};
  }
  return {.width = with_format(scheme, []<class F, int D>() { return Chunk<F, D>::kCells; }),
          .most_rows = cuda::most_rows(stored_bytes(scheme.precision), scheme.order()),
          .extra_warps = 1,
          .shared = sweep_shared(stored_bytes(scheme.precision), scheme.order()),
          .deepest = scheme.order() == 2 || is_fixed ? 128 : 32,
          .clocks_a_row = turbulence * (scheme.order() == 2 ? 870 : 1380),
          .wall_factor = 1.1};
}

int SweepCosts::most_rows() const {
  const int fitting =
      std::min(kernel_.most_rows, kernel_.shared.warps_within(card_.shared_bytes) - kernel_.extra_warps);
  return flow_.tuning.tile_rows > 0 ? std::min(flow_.tuning.tile_rows, fitting) : fitting;
}

Index SweepCosts::blocks_at_once(Index rows) const {
  const int warps = static_cast<int>(rows) + kernel_.extra_warps;
  const int most = most_warps(stored_bytes(flow_.scheme.precision), flow_.scheme.order());
  return std::min(card_.shared_bytes / kernel_.shared.bytes(warps), most / warps);
}

Index SweepCosts::most_depth() const {
  return compact_ ? (spare_planes(flow_.grid.cells[flow_.grid.dimensions - 1]) - steps_) / 2
                  : swept_.extent(2);
}

Cut SweepCosts::coarsest_cut() const {
  return {divide_up(swept_.extent(1), most_rows()),
          std::min<Index>({swept_.extent(2), most_depth(), kernel_.deepest})};
}

Cut SweepCosts::best_cut() const {
  // In 2D a tile is one warp's, and many are needed to hide the latency of memory.
  Cut best{1, std::clamp<Index>(columns_ * swept_.extent(2) / (card_.processors * Index{64}), 2, 32)};
  double least = std::numeric_limits<double>::infinity();
  const int fewest_rows = flow_.tuning.tile_rows > 0 ? most_rows() : 1;
  for (int rows = most_rows(); flow_.grid.dimensions == 3 && rows >= fewest_rows; --rows) {
    for (Index depth = coarsest_cut().depth; depth > 0; --depth) {
      const Cut cut{divide_up(swept_.extent(1), rows), depth};
      if (rows_in_turn(cut) >= least) continue;
      least = rows_in_turn(cut);
      best = cut;
    }
  }
  best.depth = std::min(flow_.tuning.tile_planes > 0 ? flow_.tuning.tile_planes : best.depth, most_depth());
  return best;
}

double SweepCosts::seconds(const Cut& cut) const {
  const double bytes = 2.0 * flow_.scheme.stored_numbers() * stored_bytes(flow_.scheme.precision) *
                       static_cast<double>(swept_.size());
  const double clocks =
      rows_in_turn(cut) * kernel_.clocks_a_row * (card_.fp32_lanes < 128 ? kNarrowFactor : 1);
  return std::max(clocks / card_.hertz, bytes / card_.bytes_a_second) / steps_;
}

/// The rows that a scheduler takes one after another in a sweep. Blocks run in waves, so the best cut fills
/// its last wave, with tiles deep and tall enough to repay their halos.
double SweepCosts::rows_in_turn(const Cut& cut) const {
  const Index rows = divide_up(swept_.extent(1), cut.row_parts);
  const Index tiles = columns_ * cut.row_parts * divide_up(swept_.extent(2), cut.depth);
  const Index together = std::clamp<Index>(blocks_at_once(rows), 1, divide_up(tiles, card_.processors));
  const auto waves = static_cast<double>(divide_up(tiles, card_.processors * together));
  return waves * (static_cast<double>(cut.depth) + range_costs().start) *
         rows_a_scheduler(together * (rows + kernel_.extra_warps));
}

ZRangeCosts SweepCosts::range_costs() const { return {2 * steps_ + kStart, kernel_.wall_factor}; }

double SweepCosts::finishing_time(const std::vector<BlockTile>& tiles, int rows) const {
  return eddyline::finishing_time(ranges_of(tiles), card_.processors, range_costs()) *
         rows_a_scheduler(rows + kernel_.extra_warps);
}

}  // namespace eddyline::cuda
