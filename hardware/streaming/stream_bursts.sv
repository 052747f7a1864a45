// The bursts that read or write the rows of stream_rows.sv. Past the grid's last row comes its first. A row takes a
// cycle, and each of its bursts two more.
module stream_bursts #(
  localparam int CountW = stream_pkg::CountW,
  localparam int AddrW  = stream_pkg::AddrW,
  localparam int BeatsW = stream_pkg::BeatsW
) (
  input  logic              clk_i,
  input  logic              rst_ni,
  input  logic [CountW-1:0] rows_i,
  input  logic [CountW-1:0] tile_rows_i,
  input  logic [CountW-1:0] halo_i,
  input  logic [CountW-1:0] planes_i,
  input  logic [CountW-1:0] row_beats_i,
  input  logic [AddrW-1:0]  plane_beats_i,
  input  logic [AddrW-1:0]  base_i,

  input  logic              start_i,
  output logic              busy_o,
  output logic              valid_o,
  input  logic              ready_i,
  output logic [AddrW-1:0]  addr_o,
  output logic [BeatsW-1:0] beats_o
);

  localparam int OffsetW = 2 * stream_pkg::PlaceW;

  logic [3:1]        ends;
  logic [CountW-1:0] unused_plane, left_q;
  logic              has_row, takes_row, is_last_own, unused_own, sizes_q;

  stream_rows u_rows (
    .clk_i, .rst_ni, .rows_i, .tile_rows_i, .halo_i, .planes_i, .start_i,
    .advance_i    (takes_row),
    .valid_o      (has_row),
    .ends_o       (ends),
    .is_own_o     (unused_own),
    .is_last_own_o(is_last_own),
    .plane_o      (unused_plane)
  );

  logic unused_end;
  assign unused_end = ends[3];
  assign takes_row  = has_row & ~sizes_q & ~valid_o;
  assign busy_o     = has_row | sizes_q | valid_o;

  // Where the plane is, and within it the row, the tile's first row, and the next tile's.
  logic [AddrW-1:0]   plane_q;
  logic [OffsetW-1:0] row_q, tile_q, next_tile_q, beyond, following, next_tile;

  assign beyond    = row_q + OffsetW'(row_beats_i);
  assign following = beyond == plane_beats_i[OffsetW-1:0] ? '0 : beyond;
  assign next_tile = is_last_own ? following : next_tile_q;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {plane_q, row_q, tile_q} <= {base_i, {(2 * OffsetW){1'b0}}};
    end else if (takes_row) begin
      next_tile_q <= next_tile;
      row_q       <= ends[2] ? next_tile : ends[1] ? tile_q : following;
      if (ends[2]) tile_q <= next_tile;
      if (ends[1]) plane_q <= ends[2] ? base_i : plane_q + plane_beats_i;
    end
  end

  logic [BeatsW-1:0] to_boundary;
  assign to_boundary = BeatsW'(stream_pkg::BurstMax) - {1'b0, addr_o[BeatsW-2:0]};

  always_ff @(posedge clk_i) begin
    sizes_q <= rst_ni & (takes_row | (valid_o && ready_i && left_q != CountW'(beats_o)));
    valid_o <= rst_ni & (sizes_q | (valid_o & ~ready_i));
    if (sizes_q) beats_o <= left_q < CountW'(to_boundary) ? left_q[BeatsW-1:0] : to_boundary;
    if (takes_row) begin
      addr_o <= plane_q + AddrW'(row_q);
      left_q <= row_beats_i;
    end else if (valid_o & ready_i) begin
      addr_o <= addr_o + AddrW'(beats_o);
      left_q <= left_q - CountW'(beats_o);
    end
  end

endmodule
