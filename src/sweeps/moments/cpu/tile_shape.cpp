#include "sweeps/moments/cpu/tile_shape.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "state/codec.hpp"

namespace eddyline::cpu {
namespace {

// Added time, as shares of an update's.
constexpr double kPassingOn = 0.05;  ///< For handing a step's planes to the next through the cache.
constexpr double kStalls = 0.2;  ///< For a core that fetches at least a state's worth from beyond level 2.
constexpr double kPastLevel2 = 0.05;    ///< Besides that, if the working set comes from the level 3 cache,
constexpr double kPastAllCaches = 0.8;  ///< or from memory.

/// The wait for the slowest thread, as a share of a tile's time. Bodies make tiles differ.
constexpr double kLastTileWait = 0.05;

/// Starting on a plane of a 3D tile takes as long as this many updates.
constexpr double kCellsAPlane = 400;

/// A barrier takes as long as the updates of cells that store this many numbers.
constexpr double kNumbersABarrier = 10000;

double state_bytes(const Scheme& scheme) { return scheme.stored_numbers() * stored_bytes(scheme.precision); }

double march_bytes(const Scheme& scheme) {
  return with_format(
      scheme, []<class F, int D>() { return 1.0 * sizeof(physics::March<typename F::Real, D, F::kOrder>); });
}

/// The time that memory needs for a sweep of one step, over the time that the cores need. Memory's rate grows
/// more slowly than the cores' number. This leans high: too many steps cost a tenth, and too few up to half.
double memory_demand(const TileProblem& problem) {
  const Flow& flow = problem.flow;
  const bool is_flat = flow.grid.dimensions == 2;
  // A 2D cell has less arithmetic for each byte, and a cell in 16 bits more.
  const double a_core =
      (is_flat ? 1.0 : 0.7) * stored_bytes(flow.scheme.precision) / real_bytes(flow.scheme.precision);
  if (problem.past_cache) return a_core * std::sqrt(std::min(problem.threads, 32));
  // The level 3 cache's rate does grow with the cores, and only in 2D do they outrun it.
  const double bytes = 2 * flow.grid.volume() * state_bytes(flow.scheme);
  return is_flat && bytes > static_cast<double>(problem.threads * problem.caches.level2) ? 1.4 * a_core : 0;
}

/// The share of a working set that does not fit in a cache.
double overflow(double bytes, double cache) { return std::clamp(bytes / cache - 1, 0.0, 1.0); }

double cost_of(const TileProblem& problem, Index row_parts, Index plane_parts) {
  const auto& [flow, slab, steps, threads, caches, past_cache] = problem;
  const double rows = static_cast<double>(slab.rows) / static_cast<double>(row_parts);
  const double planes = static_cast<double>(slab.planes) / static_cast<double>(plane_parts);
  const bool is_flat = flow.grid.dimensions == 2;
  const auto along_rows = [&](double margin) { return is_flat ? 1 : 1 + 2 * margin / rows; };
  const auto along_planes = [&](double margin) { return 1 + 2 * margin / planes; };
  // The last step reads a margin of one cell, and each step before it one more.
  const double starting = is_flat ? 0 : kCellsAPlane / (rows * static_cast<double>(slab.pitch));
  double work = kPassingOn * (steps - 1);
  for (int margin = 1; margin <= steps; ++margin)
    work += (along_rows(margin) + starting) * along_planes(margin);
  work /= steps;

  const double bytes = working_set(problem, divide_up(slab.rows, row_parts));
  const double level2 = 0.75 * static_cast<double>(caches.level2);  // The state passes through it too.
  const double all_caches = level2 + static_cast<double>(caches.level3);
  const double spilled = overflow(bytes, all_caches);
  const double traffic = (along_rows(steps) * along_planes(steps) + 1) / 2 / steps +
                         spilled * work * march_bytes(flow.scheme) / state_bytes(flow.scheme);
  const double demand = memory_demand(problem);
  const double stalls = kStalls * std::min(overflow(bytes, level2) + (demand > 0 ? traffic : 0), 1.0);
  const double cores = work * (1 + stalls + kPastLevel2 * (overflow(bytes, level2) + bytes / all_caches) +
                               kPastAllCaches * spilled);
  const double busy = std::max(cores, demand * traffic);
  if (threads == 1) return busy;

  const Index tiles = row_parts * plane_parts;
  const auto turns = static_cast<double>(divide_up(tiles, threads));
  const double numbers = static_cast<double>(slab.padded_size()) * flow.scheme.stored_numbers();
  return busy * (turns + kLastTileWait) * threads / static_cast<double>(tiles) +
         kNumbersABarrier * threads / (numbers * steps);
}

/// The numbers of parts that give an axis pieces of different lengths, or the one for a length that is
/// `given`. Long pieces differ by a 16th at least, so that even a grid far too large is soon planned and
/// refused.
std::vector<Index> ways_to_cut(Index length, Index given) {
  if (given > 0) return {divide_up(length, given)};
  std::vector<Index> all{1};
  for (Index piece = length; piece > 1; piece = divide_up(length, all.back()))
    all.push_back(divide_up(length, piece - std::max<Index>(piece / 16, 1)));
  return all;
}

}  // namespace

Index planes_a_job(const Flow& flow, const Layout& layout, int steps) {
  constexpr Index kMost = 16;
  constexpr double kBytesHandedOn = 48 * 1024;
  if (flow.grid.dimensions == 3) return 1;
  if (steps == 1) return kMost;
  const double row_bytes = static_cast<double>(layout.pitch) * state_bytes(flow.scheme);
  return std::clamp<Index>(std::llround(kBytesHandedOn / row_bytes), 1, kMost);
}

double working_set(const TileProblem& problem, Index rows) {
  const Flow& flow = problem.flow;
  const int steps = problem.steps;
  const auto planes_handed_on = static_cast<double>(planes_a_job(flow, problem.slab, steps) + 1);
  const Index mean_rows = flow.grid.dimensions == 3 ? rows + steps - 1 : 1;
  return static_cast<double>(problem.slab.pitch * mean_rows) *
         (steps * march_bytes(flow.scheme) + (steps - 1) * planes_handed_on * state_bytes(flow.scheme));
}

TileShape choose_tile_shape(const TileProblem& problem) {
  const Layout& slab = problem.slab;
  const std::vector<Index> along_planes = ways_to_cut(slab.planes, problem.flow.tuning.tile_planes);
  TileShape best{.cost = HUGE_VAL};
  for (const Index row_parts : ways_to_cut(slab.rows, problem.flow.tuning.tile_rows)) {
    for (const Index plane_parts : along_planes) {
      const double cost = cost_of(problem, row_parts, plane_parts);
      if (cost < best.cost)
        best = {divide_up(slab.rows, row_parts), divide_up(slab.planes, plane_parts), cost};
    }
  }
  return best;
}

}  // namespace eddyline::cpu
