// The moment engine's boundary corrections, from the tables of boundaries/moment_links.hpp.

typedef struct {
  uint interpolated;
  uint first_row;
} LinkBatch;
AS_ON_HOST(LinkBatch);

typedef struct {
  int time_coefficient;
  int slides;
  Correction correction;
} Source;
AS_ON_HOST(Source);

typedef struct {
  long padded;
  char row_step;
  char plane_step;
  uchar leaves_along;
  uchar arrives_along;
  float share;
} NeighbourCorrection;
AS_ON_HOST(NeighbourCorrection);

#define LINK_PARAMETERS global const long *padded_indices, global const uint *cuts, global const LinkBatch *batches, global const real *interpolations

// Gives 1 for each link of an entry that is cut, and each link's interpolation weight.
INLINE void read_links(LINK_PARAMETERS, long entry, Links* cut, Links* interpolation) {
  const uint bits = cuts[entry];
  const LinkBatch batch = batches[entry / BATCH];
  global const real* next = interpolations + (long)batch.first_row * BATCH + entry % BATCH;
  UNROLL for (int link = 0; link < LINKS; ++link) {
    const uint interpolates_here = batch.interpolated >> link & 1;
    cut->v[link] = (bits >> link & 1) != 0 ? 1 : 0;
    interpolation->v[link] = interpolates_here != 0 ? *next : 0;
    next += interpolates_here * BATCH;
  }
}

kernel void find_correction(GRID_PARAMETERS, long count, LINK_PARAMETERS, global const uint* first_source,
                        global const Source* sources, global const uint* first_neighbour, global const NeighbourCorrection* neighbours,
                        global const Correction* unit_corrections, global const Sensor* sensors,
                        global const real* all_coefficients, long first_coefficient, global Correction* corrections,
                        global const uint* slipping, SLIP_PARAMETERS) {
  const Grid g = GRID;
  const long entry = get_global_id(0);
  if (entry >= count) return;
  global const real* time_coefficients = all_coefficients + first_coefficient;
  const Cell own = load_cell(&g, padded_indices[entry]);
  Links cut, interpolation;
  read_links(padded_indices, cuts, batches, interpolations, entry, &cut, &interpolation);
  Correction correction = wall_correction(own, g.fluid, cut, interpolation);
  real share = 0;
#if WALL_MODEL
  if (slip_stride > 0 && slipping[entry] != 0) {
    const Slip slip = slip_at(slips, slip_stride, entry);
    read_links(padded_indices, slipping, batches, interpolations, entry, &cut, &interpolation);
    const Correction gained = slip_correction(own, g.fluid, slip, cut, interpolation);
    UNROLL for (int k = 0; k < CORRECTION_NUMBERS; ++k) correction.v[k] += gained.v[k];
    share = slip.v[SLIP_SHARE];
  }
#endif
  for (uint i = first_source[entry]; i < first_source[entry + 1]; ++i) {
    const int time_coefficient = sources[i].time_coefficient;
    const real value = time_coefficient >= 0 ? time_coefficients[time_coefficient] : measure(&g, own, time_coefficient, sensors, time_coefficients);
    const real slipped = sources[i].slides != 0 ? share * value : 0;
    add_scaled(correction.v, value - slipped, sources[i].correction.v, CORRECTION_NUMBERS);
    if (slipped != 0 && sources[i].slides == FACE_SLIDES) correction.v[0] += slipped * sources[i].correction.v[0];
  }
  for (uint i = first_neighbour[entry]; i < first_neighbour[entry + 1]; ++i) {
    const NeighbourCorrection neighbour = neighbours[i];
    const Links sent = sent_by(load_cell(&g, neighbour.padded), g.fluid);
    add_scaled(correction.v, neighbour.share * sent.v[neighbour.leaves_along], unit_corrections[neighbour.arrives_along].v, CORRECTION_NUMBERS);
  }
  corrections[entry] = correction;
}

kernel void sum_load(GRID_PARAMETERS, long count, global Sum* results, int4 pivot, long first, LINK_PARAMETERS) {
  local Sum room[6 * GROUP];
  const Grid g = GRID;
  Sum sums[6] = {0, 0, 0, 0, 0, 0};
  FOR_EACH_SHARED(i, count) {
    Links cut, interpolation;
    read_links(padded_indices, cuts, batches, interpolations, first + i, &cut, &interpolation);
    const long padded = padded_indices[first + i];
    add_load(sums, wall_momentum(load_cell(&g, padded), g.fluid, cut, interpolation), &g, padded, pivot);
  }
  report(sums, 6, room, results);
}
