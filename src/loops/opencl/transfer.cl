// The loops of boundaries/transfer_view.hpp.

typedef struct {
  DonorWeights donors[MOST_DONORS];
  Vector curvature;
} TransferStencil;
AS_ON_HOST(TransferStencil);

typedef struct {
  long padded;
  uint donors[MOST_DONORS];
  uint stencil;
} Receiver;
AS_ON_HOST(Receiver);

kernel void gather_donors(GRID_PARAMETERS, long count, global const long* donors, global real* sent, long cell_stride,
                          long number_stride) {
  const Grid g = GRID;
  const long i = get_global_id(0);
  if (i >= count) return;
  const Cell cell = load_cell(&g, donors[i]);
  UNROLL for (int k = 0; k < NUMBERS; ++k) sent[i * cell_stride + k * number_stride] = cell.v[k];
}

kernel void fill_receivers(GRID_PARAMETERS, long count, global const Receiver* receivers, global const TransferStencil* stencils,
                           global const real* received, long cell_stride, long number_stride, LevelChange change, Dither dither) {
  const Grid g = GRID;
  if ((long)get_global_id(0) >= count) return;
  global const Receiver* receiver = receivers + get_global_id(0);
  global const TransferStencil* stencil = stencils + receiver->stencil;
  Cell sum = {{0}};
  for (int corner = 0; corner < CORNERS; ++corner) {
    Cell donor;
    UNROLL for (int k = 0; k < NUMBERS; ++k) donor.v[k] = received[receiver->donors[corner] * cell_stride + k * number_stride];
    add_donor(&sum, donor, stencil->donors[corner], stencil->curvature);
  }
  store_cell(&g, receiver->padded, on_other_level(sum, change), dither);
}
