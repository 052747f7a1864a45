// What the moment engine's sweeps share. An item takes a pair of cells along x, and marches through planes.

// The layer of cells that stands somewhere along an axis, or -1 for zeros; and -1 if it is mirrored, or else 1.
typedef struct {
  int from;
  int sign;
} Layer;

typedef struct {
  long to;               // The new state's origin.
  long ghost_planes[2];  // Where the planes just before the grid and just after it begin, or -1 for zeros.
  Layer ghosts[3][2];    // Along x, rows and planes; lower, then upper.
  Dither dither;
} Sweep;
AS_ON_HOST(Sweep);

#define SWEEP_PARAMETERS GRID_PARAMETERS, Sweep sweep, Vector force_increment, global const Correction *restrict corrections

#if FIXED
typedef uint word;
#else
typedef real2 word;
#endif

typedef union {
  uint4 groups[GROUPS + 1];
  word words[NUMBERS];
} Packet;

// From the start of a plane to a pair's first group of words, and to the first word after the groups.
typedef struct {
  uint first;
  uint last;
} Offsets;

INLINE Offsets offsets_of(const Grid* g, int x, int row) {
  const uint chunk = ((uint)row * g->shape.pitch + (x & -CHUNK)) * NUMBERS;
  const Offsets offsets = {chunk + offset_in_chunk(x & (CHUNK - 2), 0), chunk + offset_in_chunk(x & (CHUNK - 2), GROUPED)};
  return offsets;
}

// Position i may be just past either end of the axis.
INLINE Layer layer_at(int i, int length, Layer lower, Layer upper) {
  const Layer layer = {i < 0 ? lower.from : i >= length ? upper.from : i, i < 0 ? lower.sign : i >= length ? upper.sign : 1};
  return layer;
}

// From the first plane to another. The host has checked that a plane's length fits 32 bits.
INLINE long plane_offset(const Grid* g, uint plane) { return (ulong)plane * (uint)(g->shape.rows * g->shape.row_stride); }

// Where a plane of the old state begins, or -1 if it is all zeros.
INLINE long start_of(const Grid* g, const Sweep* sweep, int plane) {
  return plane < 0 ? sweep->ghost_planes[0] : plane >= g->shape.planes ? sweep->ghost_planes[1] : g->shape.origin + plane_offset(g, plane);
}

INLINE Packet fetch(const Grid* g, long plane_start, Offsets offsets, bool is_there) {
  Packet packet;
  if (is_there && plane_start >= 0) {
    global const stored* plane = at(g, plane_start);
    UNROLL for (int i = 0; i < GROUPS; ++i) packet.groups[i] = ((global const uint4*)(plane + offsets.first))[i * PAIRS];
    UNROLL for (int k = GROUPED; k < NUMBERS; ++k) packet.words[k] = ((global const word*)(plane + offsets.last))[(k - GROUPED) * PAIRS];
  } else {
    UNROLL for (int k = 0; k < NUMBERS; ++k) packet.words[k] = 0;
  }
  return packet;
}

INLINE void swap_cells(Packet* packet) {
  UNROLL for (int k = 0; k < NUMBERS; ++k) {
#if FIXED
    packet->words[k] = rotate(packet->words[k], 16u);
#else
    packet->words[k] = packet->words[k].yx;
#endif
  }
}

INLINE Moments collided(const Grid* g, const Packet* packet, int cell) {
  Cell s;
#if FIXED
  UNROLL for (int k = 0; k < NUMBERS; ++k) s.v[k] = cell == 0 ? as_short2(packet->words[k]).x : as_short2(packet->words[k]).y;
  s = from_counts(s, g->format);
#else
  UNROLL for (int k = 0; k < NUMBERS; ++k) s.v[k] = cell == 0 ? packet->words[k].x : packet->words[k].y;
#endif
  return collide(s, g->fluid);
}

// A pair of cells, split along one axis.
typedef struct {
  Lines up[2];
  Lines stay[2];
  Lines down[2];
} Parts;

// `is_single` marks a pair whose second cell is padding.
INLINE void merge_pair(Moments* m, const Parts* parts, Lines from_left, Lines from_right, bool is_single) {
  Lines from_second;
  UNROLL for (int n = 0; n < LINKS / 3; ++n) from_second.v[n] = is_single ? from_right.v[n] : parts->down[1].v[n];
  m[0] = merge_along_x(from_left, parts->stay[0], from_second);
  m[1] = merge_along_x(parts->up[0], parts->stay[1], from_right);
}

// `solid` has a bit for each cell, and those become zeros.
INLINE Packet pack(const Grid* g, Cell* s, uint solid, Dither dither, int x, int row, int plane) {
  Packet packet;
#if FIXED
  uint outside = 0;
  UNROLL for (int cell = 0; cell < 2; ++cell) {
    s[cell] = to_counts(s[cell], counter_at(dither, x, row, plane), 1 - 2 * cell, g->format);
    UNROLL for (int k = 0; k < NUMBERS; ++k) outside |= as_uint(s[cell].v[k]) ^ NO_COUNT;
  }
  if ((outside >> 16 | solid) != 0) {
    UNROLL for (int cell = 0; cell < 2; ++cell) {
      UNROLL for (int k = 0; k < NUMBERS; ++k) {
        s[cell].v[k] = as_float(held_in_range(g, (solid >> cell & 1) != 0 ? NO_COUNT : as_int(s[cell].v[k])));
      }
    }
  }
  UNROLL for (int k = 0; k < NUMBERS; ++k) {
    // Removes NO_COUNT from both halves.
    packet.words[k] = as_uint(s[0].v[k]) ^ as_uint(s[1].v[k]) << 16 ^ (NO_COUNT ^ (uint)NO_COUNT << 16);
  }
#else
  UNROLL for (int k = 0; k < NUMBERS; ++k) {
    packet.words[k] = (word)((solid & 1) != 0 ? 0 : s[0].v[k], (solid & 2) != 0 ? 0 : s[1].v[k]);
  }
#endif
  return packet;
}

// A pair's Segment, as two words.
INLINE uint2 segment_at(const Grid* g, int x, int row, int plane) {
  const uint segments_a_row = g->shape.pitch / 16;
  return ((global const uint2*)g->segments)[(ulong)(uint)plane * (g->shape.rows * segments_a_row) + (row * segments_a_row + x / 16)];
}

// Adds the boundary corrections to a pair's streamed moments, and stores its new state.
INLINE void finish(const Grid* g, const Sweep* sweep, global const Correction* restrict corrections, Vector force_increment, Moments* m,
                   uint2 segment, int x, int row, int plane, Offsets offsets) {
  const uint marks = segment.x >> (x & 15);
  if ((marks & 3) != 0) {
    const uint entry = segment.y + popcount(segment.x & ((1u << (x & 15)) - 1));
    if ((marks & 1) != 0) add_correction(&m[0], corrections[entry]);
    if ((marks & 2) != 0) add_correction(&m[1], corrections[entry + (marks & 1)]);
  }
  Cell s[2];
  UNROLL for (int cell = 0; cell < 2; ++cell) s[cell] = to_state(m[cell], force_increment);
  const Packet packet = pack(g, s, marks >> 16 & 3, sweep->dither, x, row, plane);
  global stored* to = at(g, sweep->to + plane_offset(g, plane));
  UNROLL for (int i = 0; i < GROUPS; ++i) ((global uint4*)(to + offsets.first))[i * PAIRS] = packet.groups[i];
  UNROLL for (int k = GROUPED; k < NUMBERS; ++k) ((global word*)(to + offsets.last))[(k - GROUPED) * PAIRS] = packet.words[k];
}

// Streams along the last axis. It leaves in `m` the moments of the plane before.
INLINE void march_on(const Grid* g, const Sweep* sweep, March* march, Moments* m, int plane) {
  const real sign = layer_at(plane, g->shape.planes, sweep->ghosts[2][0], sweep->ghosts[2][1]).sign;
  UNROLL for (int cell = 0; cell < 2; ++cell) push(&march[cell], &m[cell], sign);
}
