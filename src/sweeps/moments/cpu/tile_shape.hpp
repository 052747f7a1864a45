#pragma once

#include "device/cpu/processor.hpp"
#include "state/layout.hpp"

// The choice of the moment engine's tiles and steps a sweep, by a model of their time. None changes a bit.

namespace eddyline::cpu {

struct TileShape {
  Index rows = 1;    ///< At most.
  Index planes = 1;  ///< At most.
  double cost = 0;   ///< An update's time, over that of one with no margins, no waits and all in cache.
};

/// What the choice depends on.
struct TileProblem {
  const Flow& flow;
  Layout slab;  ///< The planes that threads share between two barriers.
  int steps;
  int threads;
  ThreadCaches caches;
  bool past_cache;
};

/// How many planes each step of a sweep takes before the next has its turn. A 2D grid's planes are single
/// rows, and it takes several, so that their boundary cells fill vectors.
Index planes_a_job(const Flow& flow, const Layout& layout, int steps);

/// The bytes that a thread uses again from one plane of such a tile to the next.
double working_set(const TileProblem& problem, Index rows);

/// The cheapest, among those that Flow::tuning allows.
TileShape choose_tile_shape(const TileProblem& problem);

}  // namespace eddyline::cpu
