// Reads a pass's tiles over AXI4, and gives their cells with their marks. It asks only for what its queue has room for,
// so it never holds up the read channel.
module stream_reader #(
  localparam int CountW = stream_pkg::CountW,
  localparam int AddrW  = stream_pkg::AddrW,
  localparam int BeatW  = stream_pkg::BeatW
) (
  input  logic                          clk_i,
  input  logic                          rst_ni,
  input  logic [CountW-1:0]             row_cells_i,
  input  logic [CountW-1:0]             rows_i,
  input  logic [CountW-1:0]             tile_rows_i,
  input  logic [CountW-1:0]             halo_i,
  input  logic [CountW-1:0]             planes_i,     // The channel's own.
  input  logic [CountW-1:0]             row_beats_i,
  input  logic [AddrW-1:0]              plane_beats_i,
  input  logic [AddrW-1:0]              base_i,
  input  logic                          start_i,

  output logic                          arvalid_o,
  input  logic                          arready_i,
  output logic [AddrW-1:0]              araddr_o,
  output logic [7:0]                    arlen_o,
  input  logic                          rvalid_i,
  input  logic [BeatW-1:0]              rdata_i,

  output logic                          valid_o,
  input  logic                          ready_i,
  output logic [stream_pkg::MarksW-1:0] marks_o,
  output logic [stream_pkg::CellW-1:0]  cell_o,
  output logic                          counts_o
);

  localparam int Depth  = 512;
  localparam int RoomW  = $clog2(Depth) + 1;
  localparam int BeatsW = stream_pkg::BeatsW;
  localparam int QuadW  = stream_pkg::QuadW;

  logic [CountW-1:0] all_planes;
  logic [BeatsW-1:0] beats;
  logic [RoomW-1:0]  room_q, unused_count;
  logic              has_burst, has_room, unused_busy;

  assign all_planes = planes_i + halo_i;

  stream_bursts u_bursts (
    .clk_i, .rst_ni, .rows_i, .tile_rows_i, .halo_i, .row_beats_i, .plane_beats_i, .base_i, .start_i,
    .planes_i(all_planes),
    .busy_o  (unused_busy),
    .valid_o (has_burst),
    .ready_i (arready_i & has_room),
    .addr_o  (araddr_o),
    .beats_o (beats)
  );

  assign has_room  = room_q >= RoomW'(stream_pkg::BurstMax);
  assign arvalid_o = has_burst & has_room;
  assign arlen_o   = 8'(beats) - 1'b1;

  // Four cells lie in three beats. The fourth is all in the beat before.
  logic [BeatW-1:0]     beat;
  logic [BeatW-1:QuadW] before_q;
  logic [CountW-1:0]    x_q, plane;
  logic [3*QuadW-1:0]   record;
  logic                 has_beat, pops, moves, ends_row, is_own, unused_walk, unused_last_own, unused_padding;
  logic [3:1]           ends;

  fifo #(.Width(BeatW), .Depth(Depth)) u_queue (
    .clk_i, .rst_ni, .push_i(rvalid_i), .data_i(rdata_i), .valid_o(has_beat), .ready_i(pops), .data_o(beat),
    .count_o(unused_count)
  );

  stream_rows u_rows (
    .clk_i, .rst_ni, .rows_i, .tile_rows_i, .halo_i, .start_i,
    .planes_i     (all_planes),
    .advance_i    (moves & ends_row),
    .valid_o      (unused_walk),
    .ends_o       (ends),
    .is_own_o     (is_own),
    .is_last_own_o(unused_last_own),
    .plane_o      (plane)
  );

  always_comb begin
    unique case (x_q[1:0])
      2'd0:    record = beat[0+:3*QuadW];
      2'd1:    record = {beat[0+:2*QuadW], before_q[3*QuadW+:QuadW]};
      2'd2:    record = {beat[0+:QuadW], before_q[2*QuadW+:2*QuadW]};
      default: record = before_q;
    endcase
  end

  assign {unused_padding, cell_o} = {^record[3*QuadW-1:stream_pkg::CellW], record[stream_pkg::CellW-1:0]};

  assign valid_o  = has_beat || x_q[1:0] == 2'd3;
  assign moves    = valid_o & ready_i;
  assign pops     = moves && x_q[1:0] != 2'd3;
  assign ends_row = x_q + 1'b1 == row_cells_i;
  assign marks_o  = ends_row ? {ends, 1'b1} : '0;
  assign counts_o = is_own && plane < planes_i;

  always_ff @(posedge clk_i) begin
    if (pops) before_q <= beat[BeatW-1:QuadW];
    x_q    <= !rst_ni || (moves && ends_row) ? '0 : x_q + CountW'(moves);
    room_q <= rst_ni ? room_q + RoomW'(pops) - (arvalid_o & arready_i ? RoomW'(beats) : '0) : RoomW'(Depth);
  end

endmodule
