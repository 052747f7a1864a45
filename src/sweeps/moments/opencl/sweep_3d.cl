// The D3Q27 sweep. A work-group marches a tile, one chunk wide, along z. Streaming goes along y and then along x
// through local memory, and along z in registers.
//
// The first items hold the tile's rows, and the last 2 * PAIRS its halo: the row below and the row above. Each of
// these also has one "side cell", in the column on the left or on the right. All items run the same loop, so that
// all meet its barriers.

typedef struct {
  int first_x;
  int first_row;
  int rows;
  int first_plane;
  int end_plane;
} GroupTile;
AS_ON_HOST(GroupTile);

// A row's buffer has a slot for each pair of cells, and one for each side cell.
#define SLOTS (PAIRS + 2)

// A slot has two parts, each for the lines of two cells. First they take what comes from below and from above.
// The pair that reads them then leaves in the first part what it sends along x.
#define FROM_BELOW 0
#define FROM_ABOVE 1
#define ALONG_X 0

typedef struct {
  real4 lines[2][2][2][SLOTS];  // By part, cell, and four lines.
  real2 last_line[2][SLOTS];
} RowBuffer;
AS_ON_HOST(RowBuffer);

INLINE void put_eight(local RowBuffer* buffer, int slot, int part, int cell, Lines lines) {
  buffer->lines[part][cell][0][slot] = (real4)(lines.v[0], lines.v[1], lines.v[2], lines.v[3]);
  buffer->lines[part][cell][1][slot] = (real4)(lines.v[4], lines.v[5], lines.v[6], lines.v[7]);
}

INLINE void put_pair(local RowBuffer* buffer, int slot, int part, Lines first, Lines second) {
  put_eight(buffer, slot, part, 0, first);
  put_eight(buffer, slot, part, 1, second);
  buffer->last_line[part][slot] = (real2)(first.v[8], second.v[8]);
}

INLINE void put_cell(local RowBuffer* buffer, int slot, int part, int cell, Lines lines) {
  put_eight(buffer, slot, part, cell, lines);
  ((local real*)&buffer->last_line[part][slot])[cell] = lines.v[8];
}

INLINE Lines take_cell(local const RowBuffer* buffer, int slot, int part, int cell) {
  const real4 a = buffer->lines[part][cell][0][slot];
  const real4 b = buffer->lines[part][cell][1][slot];
  const real2 last = buffer->last_line[part][slot];
  const Lines lines = {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, cell == 0 ? last.x : last.y}};
  return lines;
}

// It is kept in local memory, as registers for it would be taken from every item.
typedef struct {
  Offsets offsets;
  int row;  // From the tile's first.
  int slot;
  int inward_sign;  // Along x.
  int y_sign;
  int is_there;
} SideCell;

INLINE SideCell side_cell(const Grid* g, const Sweep* sweep, GroupTile tile, int end_x, int row, bool on_left) {
  const Layer x = layer_at(on_left ? tile.first_x - 1 : end_x, g->shape.nx, sweep->ghosts[0][0], sweep->ghosts[0][1]);
  const Layer y = layer_at(tile.first_row + row, g->shape.rows, sweep->ghosts[1][0], sweep->ghosts[1][1]);
  SideCell side;
  side.offsets = offsets_of(g, max(x.from, 0), max(y.from, 0));
  side.offsets.first += x.from & 1;
  side.offsets.last += x.from & 1;
  side.row = row;
  side.slot = on_left ? 0 : (end_x - tile.first_x + 1) / 2 + 1;
  side.inward_sign = on_left ? x.sign : -x.sign;
  side.y_sign = y.sign;
  side.is_there = row <= tile.rows && x.from >= 0 && y.from >= 0;
  return side;
}

// One cell as it is stored. Converting it would wait for the load.
typedef struct {
#if FIXED
  int v[NUMBERS];
#else
  real v[NUMBERS];
#endif
} Numbers;

INLINE Numbers fetch_side(const Grid* g, long plane_start, local const SideCell* side, bool is_halo) {
  Numbers numbers = {{0}};
  if (is_halo && side->is_there && plane_start >= 0) {
    global const stored* first = at(g, plane_start) + side->offsets.first;
    global const stored* last = at(g, plane_start) + side->offsets.last;
    UNROLL for (int k = 0; k < NUMBERS; ++k) numbers.v[k] = k < GROUPED ? first[offset_in_chunk(0, k)] : last[(k - GROUPED) * CHUNK];
  }
  return numbers;
}

// A side cell's slot has room for a second cell, and so for what stays.
INLINE void send_side_along_y(const Grid* g, Numbers numbers, SideCell side, int rows, local RowBuffer* buffers) {
  Cell s;
  UNROLL for (int k = 0; k < NUMBERS; ++k) s.v[k] = numbers.v[k];
#if FIXED
  s = from_counts(s, g->format);
#endif
  Lines up, stay, down;
  split_along_y(collide(s, g->fluid), side.y_sign, &up, &stay, &down);
  if (side.row + 1 < rows) put_cell(buffers + side.row + 1, side.slot, FROM_BELOW, 0, up);
  if (side.row >= 0 && side.row < rows) put_cell(buffers + side.row, side.slot, FROM_ABOVE, 1, stay);
  if (side.row > 0 && side.row <= rows) put_cell(buffers + side.row - 1, side.slot, FROM_ABOVE, 0, down);
}

INLINE void send_side_along_x(local const SideCell* side, local RowBuffer* buffer) {
  const int slot = side->slot;
  const Moments merged = merge_along_y(take_cell(buffer, slot, FROM_BELOW, 0), take_cell(buffer, slot, FROM_ABOVE, 1),
                                       take_cell(buffer, slot, FROM_ABOVE, 0));
  Lines inward, stay, outward;
  split_along_x(merged, side->inward_sign, &inward, &stay, &outward);
  put_cell(buffer, slot, ALONG_X, slot == 0 ? 1 : 0, inward);
}

kernel void sweep_tiles(SWEEP_PARAMETERS, global const GroupTile* restrict tiles, int first_tile, local RowBuffer* buffers) {
  local SideCell sides[2 * PAIRS];
  const Grid g = GRID;
  const GroupTile tile = tiles[first_tile + get_group_id(0)];
  const int item = get_local_id(0);
  const int halo_item = item - ((int)get_local_size(0) - 2 * PAIRS);
  const bool is_halo = halo_item >= 0;
  const int row = !is_halo ? item / PAIRS : halo_item < PAIRS ? -1 : tile.rows;
  const int slot = item % PAIRS + 1;
  const int x = tile.first_x + 2 * (item % PAIRS);
  const Layer y = layer_at(tile.first_row + row, shape.rows, sweep.ghosts[1][0], sweep.ghosts[1][1]);
  const bool is_used = x < shape.nx && (is_halo || row < tile.rows);
  const bool is_own = is_used && !is_halo;
  const bool is_there = is_used && y.from >= 0;
  const Offsets offsets = offsets_of(&g, x, max(y.from, 0));
  local RowBuffer* const buffer = buffers + (is_own ? row : 0);
  local SideCell* const side = sides + item % (2 * PAIRS);
  if (is_halo) *side = side_cell(&g, &sweep, tile, min(tile.first_x + CHUNK, shape.nx), item % PAIRS - 1, row < 0);
  March march[2] = {{{0}}, {{0}}};

  // Each plane is loaded during the one before, to hide the latency.
  Numbers beside = fetch_side(&g, start_of(&g, &sweep, tile.first_plane - 1), side, is_halo);
  Packet packet = fetch(&g, start_of(&g, &sweep, tile.first_plane - 1), offsets, is_there);
  for (int plane = tile.first_plane - 1; plane <= tile.end_plane; ++plane) {
    const long next = start_of(&g, &sweep, min(plane + 1, tile.end_plane));
    if (is_halo) send_side_along_y(&g, beside, *side, tile.rows, buffers);
    Parts parts;
    UNROLL for (int cell = 0; cell < 2; ++cell) {
      split_along_y(collided(&g, &packet, cell), y.sign, &parts.up[cell], &parts.stay[cell], &parts.down[cell]);
    }
    if (is_used && row + 1 < tile.rows) put_pair(buffers + row + 1, slot, FROM_BELOW, parts.up[0], parts.up[1]);
    if (is_used && row > 0) put_pair(buffers + row - 1, slot, FROM_ABOVE, parts.down[0], parts.down[1]);
    packet = fetch(&g, next, offsets, is_there);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (is_halo && side->row >= 0 && side->row < tile.rows) send_side_along_x(side, buffers + side->row);
    // Items that own no cells go on in vain, as a branch round this would cost the others registers.
    UNROLL for (int cell = 0; cell < 2; ++cell) {
      const Moments merged = merge_along_y(take_cell(buffer, slot, FROM_BELOW, cell), parts.stay[cell], take_cell(buffer, slot, FROM_ABOVE, cell));
      split_along_x(merged, 1, &parts.up[cell], &parts.stay[cell], &parts.down[cell]);
    }
    if (is_own) put_pair(buffer, slot, ALONG_X, parts.down[0], parts.up[1]);
    const bool finishes = is_own && plane > tile.first_plane;
    const uint2 segment = finishes ? segment_at(&g, x, y.from, plane - 1) : (uint2)(0, 0);
    barrier(CLK_LOCAL_MEM_FENCE);

    beside = fetch_side(&g, next, side, is_halo);
    Moments m[2];
    merge_pair(m, &parts, take_cell(buffer, slot - 1, ALONG_X, 1), take_cell(buffer, slot + 1, ALONG_X, 0), x + 1 == shape.nx);
    march_on(&g, &sweep, march, m, plane);
    barrier(CLK_LOCAL_MEM_FENCE);  // The next plane overwrites the slots.

    if (finishes) finish(&g, &sweep, corrections, force_increment, m, segment, x, y.from, plane - 1, offsets);
  }
}
