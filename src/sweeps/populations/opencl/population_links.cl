// The population engine's boundaries (boundaries/population_links.hpp). Item i takes entry i of each list.

typedef struct {
  Slot along;
  Slot away;
  Shares shares;
} InterpolatedLink;
AS_ON_HOST(InterpolatedLink);

typedef struct {
  Slot slot;
  uint saved_at;
} Departure;
AS_ON_HOST(Departure);

typedef struct {
  long padded;
  uint saved_at;
  int time_coefficient;
} CellProbe;
AS_ON_HOST(CellProbe);

typedef struct {
  int source;
  real coefficient;
} BlendTerm;
AS_ON_HOST(BlendTerm);

typedef struct {
  Slot slot;
  uint first_term;
  uint end_term;
} Blend;
AS_ON_HOST(Blend);

typedef struct {
  uint bounce, interpolated, departure, probe, blend;
} LinkCursor;
AS_ON_HOST(LinkCursor);

typedef struct {
  long padded_upstream;
  Shares shares;
  uchar link;
  uchar upstream_link;
} BodyLink;
AS_ON_HOST(BodyLink);

typedef struct {
  long padded;
  uint first_link;
  uint half_way;
} BodyCell;
AS_ON_HOST(BodyCell);

#define LIST_PARAMETERS                                                                                         \
  LinkCursor ends, global const Slot *bounces, global const InterpolatedLink *interpolated_links, global real *bounced, global real *own_parts, \
      global real *saved, global const real *time_coefficients, long first_coefficient

INLINE global real* in_slot(const Grid* g, Slot slot) {
  return at(g, g->shape.origin + (slot >> 5) + (slot & 31) * g->shape.link_stride);
}

// Follows the collision.
kernel void save_links(GRID_PARAMETERS, long count, LIST_PARAMETERS, global const Departure* departures, global const CellProbe* probes,
                       global const Sensor* sensors) {
  const Grid g = GRID;
  const long i = get_global_id(0);
  if (i < ends.bounce) bounced[i] = *in_slot(&g, bounces[i]);
  if (i < ends.interpolated) {
    const InterpolatedLink link = interpolated_links[i];
    own_parts[i] = own_part(link.shares, *in_slot(&g, link.along), *in_slot(&g, link.away));
  }
  if (i < ends.departure) saved[departures[i].saved_at] = *in_slot(&g, departures[i].slot);
  if (i < ends.probe) {
    const CellProbe probe = probes[i];
    saved[probe.saved_at] = measure(&g, load_cell(&g, probe.padded), probe.time_coefficient, sensors, time_coefficients + first_coefficient);
  }
}

// Completes the step, once the slots have been swapped.
kernel void restore_links(GRID_PARAMETERS, long count, LIST_PARAMETERS, global const Blend* blends, global const BlendTerm* terms) {
  const Grid g = GRID;
  const long i = get_global_id(0);
  if (i < ends.bounce) *in_slot(&g, bounces[i]) = bounced[i];
  if (i < ends.interpolated) {
    const InterpolatedLink link = interpolated_links[i];
    // With no upstream weight, the opposite link may be a boundary link that another item is writing.
    const real arriving = link.shares.v[UPSTREAM] != 0 ? *in_slot(&g, link.away) : 0;
    *in_slot(&g, link.along) = returned(link.shares, own_parts[i], arriving);
  }
  if (i < ends.blend) {
    const Blend blend = blends[i];
    real sum = 0;
    for (uint k = blend.first_term; k < blend.end_term; ++k) {
      const BlendTerm term = terms[k];
      sum = fma(term.coefficient, term.source < 0 ? time_coefficients[first_coefficient + ~term.source] : saved[term.source], sum);
    }
    *in_slot(&g, blend.slot) = sum;
  }
}

kernel void sum_load(GRID_PARAMETERS, long count, global Sum* results, int4 pivot, long first, global const BodyCell* cells,
                     global const BodyLink* links) {
  local Sum room[6 * GROUP];
  const Grid g = GRID;
  Sum sums[6] = {0, 0, 0, 0, 0, 0};
  FOR_EACH_SHARED(i, count) {
    const BodyCell cell = cells[first + i];
    const Links sent = sent_by(load_cell(&g, cell.padded), g.fluid);
    Vector force = {{0, 0, 0}};
    UNROLL for (int link = 0; link < LINKS; ++link) {
      const real exchanged = (cell.half_way >> link & 1) != 0 ? 2 * sent.v[link] : 0;
      UNROLL for (int a = 0; a < 3; ++a) force.v[a] += component(link, a) * exchanged;
    }
    for (uint k = cell.first_link; k < cells[first + i + 1].first_link; ++k) {
      const BodyLink link = links[k];
      const real arriving = link.shares.v[UPSTREAM] != 0 ? sent_along(&g, link.padded_upstream, link.upstream_link) : 0;
      const real own = own_part(link.shares, sent.v[link.link], sent.v[LINKS - 1 - link.link]);
      const real exchanged = sent.v[link.link] + returned(link.shares, own, arriving);
      UNROLL for (int a = 0; a < 3; ++a) force.v[a] += component(link.link, a) * exchanged;
    }
    add_load(sums, force, &g, cell.padded, pivot);
  }
  report(sums, 6, room, results);
}
