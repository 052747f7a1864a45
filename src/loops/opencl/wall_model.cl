// The wall model's loops, on either engine, over the tables of boundaries/wall_model_view.hpp.

typedef struct {
  uint first;
  uint end;
} IndexRange;

typedef struct {
  Shares shares;
  real weight;
  real lag;
  ushort body;
  uchar number;
  char c[3];
  uchar length;
} SlipLink;
AS_ON_HOST(SlipLink);

typedef struct {
  uint link;
  int time_coefficient;
  real coefficient;
  Vector velocity;
} SlideTerm;
AS_ON_HOST(SlideTerm);

typedef struct {
  uint node;
  real weight;
} NodeWeight;
AS_ON_HOST(NodeWeight);

typedef struct {
  uint patch;
  real weight;
  Vector slope, inert, spill;
  real lee_weight;
} PatchWeight;
AS_ON_HOST(PatchWeight);

typedef struct {
  long padded, padded_lower, padded_upper;
  real upper_share, area, sliver, most_share, over_weight;
  IndexRange links, slides, weights;
  uint entry;
  uchar looks_upstream;
} SlipPatch;
AS_ON_HOST(SlipPatch);

typedef struct {
  WallWindow window;
  IndexRange weights;
} WallNode;
AS_ON_HOST(WallNode);

typedef struct {
  long padded;
  uint patch;
  real height, top;
} LayerCell;
AS_ON_HOST(LayerCell);

#define PATCH_PARAMETERS global const SlipPatch *patches, global const SlipLink *links, SLIP_PARAMETERS
#define SLIDE_PARAMETERS global const SlideTerm *slides, global const real *time_coefficients, long first_coefficient
#define FOR_EACH_IN(k, run) for (uint k = (run).first; k < (run).end; ++k)

INLINE Vector vector_of(SlipLink link) {
  const Vector c = {{link.c[0], link.c[1], link.c[2]}};
  return c;
}

INLINE WallLink rule_of(SlipLink link) { return wall_link(vector_of(link), link.weight, link.shares, link.lag); }

INLINE Motion motion_at(const Grid* g, long padded) { return motion_of(load_cell(g, padded), g->fluid); }

kernel void sample_patches(GRID_PARAMETERS, long count, PATCH_PARAMETERS, SLIDE_PARAMETERS, global const long* upstream,
                           global WallSample* samples) {
  const Grid g = GRID;
  const long i = get_global_id(0);
  if (i >= count) return;
  const SlipPatch patch = patches[i];
  const Slip slip = slip_at(slips, slip_stride, patch.entry);
  const Cell cell = load_cell(&g, patch.padded);
  const Motion motion = motion_of(cell, g.fluid);
  const SlidingCell sliding = sliding_cell(slip, motion);
  WallSample own = {{0}};
  for (int level = 0; level < (patch.upper_share != 1 ? 2 : 1); ++level) {
    const Motion match = motion_at(&g, level == 0 ? patch.padded_upper : patch.padded_lower);
    const real share = level == 0 ? patch.upper_share : 1 - patch.upper_share;
    UNROLL for (int a = 0; a < 3; ++a) own.v[SAMPLE_OUTER + a] += share * match.v[1 + a];
  }
  const Links sent = sent_by(cell, g.fluid);
#if MOMENTS
  const Links unrelaxed = unrelaxed_populations(cell);
#endif
  FOR_EACH_IN(k, patch.links) {
    const SlipLink link = links[k];
    const real out = sent.v[link.number];
    const real back = sent.v[LINKS - 1 - link.number];
#if MOMENTS
    const real at_rest = returned_to_state(rule_of(link), out, back, unrelaxed.v[link.number],
                                           unrelaxed.v[LINKS - 1 - link.number], cell.v[0], g.fluid);
#else
    const real arriving = link.shares.v[UPSTREAM] != 0 ? sent_along(&g, upstream[k] >> 5, upstream[k] & 31) : 0;
    const real at_rest = returned(link.shares, own_part(link.shares, out, back), arriving);
#endif
    add_link(&own, rule_of(link), sliding, out, at_rest, g.fluid);
  }
  FOR_EACH_IN(k, patch.slides) {
    const SlideTerm slide = slides[k];
    const real value = time_coefficients[first_coefficient + slide.time_coefficient];
    UNROLL for (int a = 0; a < 3; ++a) {
      own.v[SAMPLE_OUTER + a] -= value * slide.velocity.v[a];
      if (links[slide.link].body == SLIP_LINK_FACE) own.v[SAMPLE_BELT + a] += value * slide.velocity.v[a];
      own.v[SAMPLE_MOMENTUM + a] += (slip.v[SLIP_SHARE] - 1) * value * slide.coefficient * links[slide.link].c[a];
    }
  }
  close_sample(&own, slip, motion, patch.area, patch.sliver, g.fluid);
  samples[i] = own;
}

kernel void match_nodes(long count, global const WallNode* nodes, global const PatchWeight* weights, global const WallSample* samples,
                        real viscosity, global WallDemand* demands) {
  const long i = get_global_id(0);
  if (i >= count) return;
  const WallNode node = nodes[i];
  WallBudget budget = {{0}};
  FOR_EACH_IN(k, node.weights) {
    const PatchWeight own = weights[k];
    add_patch(&budget, samples[own.patch], own.weight, own.slope, own.inert, own.spill, own.lee_weight, node.window);
  }
  demands[i] = demand_of(budget, node.window, viscosity);
}

kernel void hold_sources(long count, PATCH_PARAMETERS, global const NodeWeight* weights, global const WallNode* nodes,
                         global const WallDemand* demands, global const WallSample* samples, global real* friction_velocities) {
  const long i = get_global_id(0);
  if (i >= count) return;
  const SlipPatch patch = patches[i];
  Slip slip = slip_at(slips, slip_stride, patch.entry);
  WallDemand mean = {{0}};
  FOR_EACH_IN(k, patch.weights) add_node(&mean, weights[k].weight, demands[weights[k].node], nodes[weights[k].node].window, slip);
  friction_velocities[i] = apply_demand(&slip, mean, samples[i], patch.area, patch.most_share);
  UNROLL for (int k = SLIP_SHARE; k < SLIP_NUMBERS; ++k) slips[k * slip_stride + patch.entry] = slip.v[k];
}

// Copies those of the `items`, each of that many words, that `chosen` lists.
kernel void gather_words(long count, global const uint* items, int words, global const uint* chosen, global uint* to) {
  const long i = get_global_id(0);
  if (i < count) to[i] = items[(long)chosen[i / words] * words + i % words];
}

kernel void relax_layer(GRID_PARAMETERS, long count, global const LayerCell* layer, global const real* friction_velocities,
                        real viscosity) {
  const Grid g = GRID;
  const long i = get_global_id(0);
  if (i >= count) return;
  const LayerCell cell = layer[i];
  const real friction_velocity = friction_velocities[cell.patch];
  if (friction_velocity == 0) return;  // A resolved flow keeps its very bits.
  const bool is_patch = cell.top == 0;
  const real kept = is_patch ? kept_at_wall(cell.height) : kept_in_layer(friction_velocity, cell.height, cell.top, viscosity);
#if MOMENTS
  const Address address = address_of(&g, cell.padded);
  UNROLL for (int k = FIRST_STRESS; k < NUMBERS; ++k) {
    if (!is_patch && k >= FIRST_THIRD) continue;
    const real scaled = (k >= FIRST_THIRD ? cell.height : kept) * *number_at(address, k);
    *number_at(address, k) = FIXED ? rint(scaled) : scaled;
  }
#else
  const Dither none = {0, 0, 0};
  store_cell(&g, cell.padded, with_stress_kept(load_cell(&g, cell.padded), kept), none);
#endif
}

#if !MOMENTS
kernel void find_changes(GRID_PARAMETERS, long count, PATCH_PARAMETERS, SLIDE_PARAMETERS, global real* changes) {
  const Grid g = GRID;
  const long i = get_global_id(0);
  if (i >= count) return;
  const SlipPatch patch = patches[i];
  const Slip slip = slip_at(slips, slip_stride, patch.entry);
  const SlidingCell sliding = sliding_cell(slip, motion_at(&g, patch.padded));
  FOR_EACH_IN(k, patch.links) changes[k] = link_change(rule_of(links[k]), sliding);
  FOR_EACH_IN(k, patch.slides) {
    changes[slides[k].link] -= slip.v[SLIP_SHARE] * slides[k].coefficient * time_coefficients[first_coefficient + slides[k].time_coefficient];
  }
}

kernel void apply_changes(GRID_PARAMETERS, long count, PATCH_PARAMETERS, global const real* changes) {
  const Grid g = GRID;
  const long i = get_global_id(0);
  if (i >= count) return;
  const SlipPatch patch = patches[i];
  Cell cell = with_source(load_cell(&g, patch.padded), slip_at(slips, slip_stride, patch.entry));
  FOR_EACH_IN(k, patch.links) {
    cell.v[LINKS - 1 - links[k].number] += changes[k];
    cell.v[LINKS / 2] -= changes[k];
  }
  const Dither none = {0, 0, 0};
  store_cell(&g, patch.padded, cell, none);
}
#endif

// What the model changes in a body's load.
kernel void sum_wall_load(GRID_PARAMETERS, long count, global Sum* results, int4 pivot, long first, PATCH_PARAMETERS,
                          global const uint* body_patches, int body) {
  local Sum room[6 * GROUP];
  const Grid g = GRID;
  Sum sums[6] = {0, 0, 0, 0, 0, 0};
  FOR_EACH_SHARED(entry, count) {
    const SlipPatch patch = patches[body_patches[first + entry]];
    const Slip slip = slip_at(slips, slip_stride, patch.entry);
    const SlidingCell sliding = sliding_cell(slip, motion_at(&g, patch.padded));
    Vector force = {{0, 0, 0}};
    FOR_EACH_IN(k, patch.links) {
      if (links[k].body != body) continue;
      const Vector own = link_load(rule_of(links[k]), slip, sliding, links[k].weight * patch.over_weight);
      UNROLL for (int a = 0; a < 3; ++a) force.v[a] += own.v[a];
    }
    add_load(sums, force, &g, patch.padded, pivot);
  }
  report(sums, 6, room, results);
}
