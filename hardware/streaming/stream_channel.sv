// One memory channel with its cascade of PEs. It owns some planes of the grid, and holds them twice: a pass reads one
// copy and writes the other. Beyond its planes lie ghosts of the first planes of the channel above. As the grid drifts
// down, that is all that it needs, and it sends its own first planes to the channel below as it writes them.
module stream_channel #(
  localparam int CountW = stream_pkg::CountW,
  localparam int AddrW  = stream_pkg::AddrW,
  localparam int BeatW  = stream_pkg::BeatW
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic [CountW-1:0]                row_cells_i,
  input  logic [CountW-1:0]                rows_i,
  input  logic [CountW-1:0]                tile_rows_i,
  input  logic [CountW-1:0]                planes_i,
  input  logic [CountW-1:0]                row_beats_i,
  input  logic [AddrW-1:0]                 plane_beats_i,
  input  logic [AddrW-1:0]                 own_beats_i,
  input  logic [2*AddrW-1:0]               grids_i,
  input  logic [stream_pkg::Cascade-1:0]   setting_write_i,
  input  logic [lbm_pkg::SettingW-1:0]     setting_addr_i,
  input  logic [lbm_pkg::SettingDataW-1:0] setting_data_i,
  input  logic [stream_pkg::BodyW+4:0]     sum_index_i,
  output logic [31:0]                      sum_o,

  input  logic                             run_i,      // A pulse while it is not busy. Zero steps only sum the forces.
  input  logic [31:0]                      steps_i,
  output logic [31:0]                      steps_o,    // Those not yet begun.
  output logic                             grid_o,     // The copy that holds the latest state.
  output logic                             busy_o,
  output logic                             working_o,

  output logic                             down_valid_o,
  input  logic                             down_ready_i,
  output logic [BeatW-1:0]                 down_beat_o,
  input  logic                             ghost_valid_i,
  output logic                             ghost_ready_o,
  input  logic [BeatW-1:0]                 ghost_beat_i,

  output logic                             arvalid_o,
  input  logic                             arready_i,
  output logic [AddrW-1:0]                 araddr_o,
  output logic [7:0]                       arlen_o,
  input  logic                             rvalid_i,
  input  logic [BeatW-1:0]                 rdata_i,
  output logic                             awvalid_o,
  input  logic                             awready_i,
  output logic [AddrW-1:0]                 awaddr_o,
  output logic [7:0]                       awlen_o,
  output logic                             wvalid_o,
  input  logic                             wready_i,
  output logic [BeatW-1:0]                 wdata_o,
  output logic                             wlast_o,
  input  logic                             bvalid_i
);

  localparam int StepsW = stream_pkg::StepsW;
  localparam int CellW  = stream_pkg::CellW;
  localparam int MarksW = stream_pkg::MarksW;

  // A pass ends when its last write has been answered, and only then does the next one read.
  logic [StepsW-1:0] pass_steps_q, next_steps;
  logic [AddrW-1:0]  source_q, target_q, ghosts_q;
  logic              is_due_q, starts_q, is_passing_q, is_writing, summed, ends;

  assign next_steps = steps_o < 32'(stream_pkg::Cascade) ? steps_o[StepsW-1:0] : StepsW'(stream_pkg::Cascade);
  assign ends       = is_passing_q & (pass_steps_q == '0 ? summed : ~is_writing);
  assign busy_o     = is_due_q | starts_q | is_passing_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {steps_o, pass_steps_q, grid_o, is_due_q, starts_q, is_passing_q} <= '0;
    end else begin
      is_due_q     <= run_i || (ends && steps_o != '0);
      starts_q     <= is_due_q;
      is_passing_q <= starts_q | (is_passing_q & ~ends);
      if (run_i) steps_o <= steps_i;
      if (is_due_q) {steps_o, pass_steps_q} <= {steps_o - 32'(next_steps), next_steps};
      if (ends && pass_steps_q != '0) grid_o <= ~grid_o;
    end
    source_q <= grid_o ? grids_i[AddrW+:AddrW] : grids_i[0+:AddrW];
    target_q <= grid_o ? grids_i[0+:AddrW] : grids_i[AddrW+:AddrW];
    ghosts_q <= (grid_o ? grids_i[0+:AddrW] : grids_i[AddrW+:AddrW]) + own_beats_i;
  end

  logic [CellW-1:0]  old_cell, new_cell;
  logic [MarksW-1:0] old_marks, new_marks;
  logic              old_valid, old_ready, counts, new_valid, new_ready, is_packed, is_shared;
  logic [1:0]        has_room;

  stream_reader u_reader (
    .clk_i, .rst_ni, .row_cells_i, .rows_i, .tile_rows_i, .planes_i, .row_beats_i, .plane_beats_i,
    .arvalid_o, .arready_i, .araddr_o, .arlen_o, .rvalid_i, .rdata_i,
    .halo_i  (CountW'({pass_steps_q, 1'b0})),
    .base_i  (source_q),
    .start_i (starts_q),
    .valid_o (old_valid),
    .ready_i (old_ready),
    .marks_o (old_marks),
    .cell_o  (old_cell),
    .counts_o(counts)
  );

  stream_cascade u_cascade (
    .clk_i, .rst_ni, .setting_write_i, .setting_addr_i, .setting_data_i, .sum_index_i, .sum_o, .working_o,
    .steps_i (pass_steps_q),
    .start_i (starts_q),
    .summed_o(summed),
    .valid_i (old_valid),
    .ready_o (old_ready),
    .marks_i (old_marks),
    .cell_i  (old_cell),
    .counts_i(counts),
    .valid_o (new_valid),
    .ready_i (new_ready),
    .marks_o (new_marks),
    .cell_o  (new_cell)
  );

  stream_packer u_packer (
    .clk_i, .rst_ni,
    .valid_i    (new_valid),
    .ready_o    (new_ready),
    .marks_i    (new_marks),
    .cell_i     (new_cell),
    .has_room_i (has_room[0] & (down_ready_i | ~is_shared)),
    .valid_o    (is_packed),
    .is_shared_o(is_shared),
    .beat_o     (down_beat_o)
  );
  assign down_valid_o  = is_packed & is_shared;
  assign ghost_ready_o = has_room[1];

  // Ghosts of a pass that has not begun here wait in their queue, as the last pass may still read their place.
  stream_writer u_writer (
    .clk_i, .rst_ni, .rows_i, .tile_rows_i, .planes_i, .row_beats_i, .plane_beats_i,
    .awvalid_o, .awready_i, .awaddr_o, .awlen_o, .wvalid_o, .wready_i, .wdata_o, .wlast_o, .bvalid_i,
    .bases_i   ({ghosts_q, target_q}),
    .start_i   (starts_q && pass_steps_q != '0),
    .busy_o    (is_writing),
    .push_i    ({ghost_valid_i & has_room[1], is_packed}),
    .has_room_o(has_room),
    .beats_i   ({ghost_beat_i, down_beat_o})
  );

endmodule
