// Writes a pass's results over AXI4: the channel's own planes, and beyond them the first planes of the channel above.
// Each has a queue, and a burst begins only when all its beats are there, so it never holds up the write channel.
module stream_writer #(
  localparam int CountW = stream_pkg::CountW,
  localparam int AddrW  = stream_pkg::AddrW,
  localparam int BeatW  = stream_pkg::BeatW
) (
  input  logic               clk_i,
  input  logic               rst_ni,
  input  logic [CountW-1:0]  rows_i,
  input  logic [CountW-1:0]  tile_rows_i,
  input  logic [CountW-1:0]  planes_i,
  input  logic [CountW-1:0]  row_beats_i,
  input  logic [AddrW-1:0]   plane_beats_i,
  input  logic [2*AddrW-1:0] bases_i,     // Of the own planes, and above that of the ghost planes. So with the next three.
  input  logic               start_i,
  output logic               busy_o,      // Until the last write has been answered.

  input  logic [1:0]         push_i,
  output logic [1:0]         has_room_o,
  input  logic [2*BeatW-1:0] beats_i,

  output logic               awvalid_o,
  input  logic               awready_i,
  output logic [AddrW-1:0]   awaddr_o,
  output logic [7:0]         awlen_o,
  output logic               wvalid_o,
  input  logic               wready_i,
  output logic [BeatW-1:0]   wdata_o,
  output logic               wlast_o,
  input  logic               bvalid_i
);

  localparam int Depth  = 512;  // The least that a block RAM has.
  localparam int QueueW = $clog2(Depth) + 1;
  localparam int BeatsW = stream_pkg::BeatsW;

  logic [2*BeatW-1:0]  heads;
  logic [2*AddrW-1:0]  addrs;
  logic [2*BeatsW-1:0] lengths;
  logic [1:0]          is_walking, has_head, is_ready;
  logic [BeatsW-1:0]   left_q, length;
  logic [7:0]          unanswered_q;
  logic                source_q, begins;

  for (genvar n = 0; n < 2; n++) begin : gen_source
    logic [QueueW-1:0] count;
    logic              has_burst;

    fifo #(.Width(BeatW), .Depth(Depth)) u_queue (
      .clk_i, .rst_ni,
      .push_i (push_i[n]),
      .data_i (beats_i[n*BeatW+:BeatW]),
      .valid_o(has_head[n]),
      .ready_i(wready_i && left_q != '0 && source_q == 1'(n)),
      .data_o (heads[n*BeatW+:BeatW]),
      .count_o(count)
    );

    stream_bursts u_bursts (
      .clk_i, .rst_ni, .rows_i, .tile_rows_i, .row_beats_i, .plane_beats_i, .start_i,
      .halo_i  ({CountW{1'b0}}),
      .planes_i(n == 0 ? planes_i : CountW'(stream_pkg::Halo)),
      .base_i  (bases_i[n*AddrW+:AddrW]),
      .busy_o  (is_walking[n]),
      .valid_o (has_burst),
      .ready_i (begins && is_ready[1] == 1'(n)),
      .addr_o  (addrs[n*AddrW+:AddrW]),
      .beats_o (lengths[n*BeatsW+:BeatsW])
    );

    assign has_room_o[n] = ~count[QueueW-1];
    assign is_ready[n]   = has_burst && count >= QueueW'(lengths[n*BeatsW+:BeatsW]);
  end

  // The ghost planes go first, as another channel may be waiting to send them.
  assign begins   = is_ready != '0 && !awvalid_o && left_q == '0 && unanswered_q != '1;
  assign length   = is_ready[1] ? lengths[BeatsW+:BeatsW] : lengths[0+:BeatsW];
  assign wvalid_o = left_q != '0 && has_head[source_q];
  assign wdata_o  = source_q ? heads[BeatW+:BeatW] : heads[0+:BeatW];
  assign wlast_o  = left_q == 1;
  assign busy_o   = is_walking != '0 || unanswered_q != '0;

  always_ff @(posedge clk_i) begin
    awvalid_o    <= rst_ni & (begins | (awvalid_o & ~awready_i));
    left_q       <= !rst_ni ? '0 : begins ? length : left_q - BeatsW'(wvalid_o && wready_i);
    unanswered_q <= rst_ni ? unanswered_q + 8'(begins) - 8'(bvalid_i) : '0;
    if (begins) begin
      source_q <= is_ready[1];
      awaddr_o <= is_ready[1] ? addrs[AddrW+:AddrW] : addrs[0+:AddrW];
      awlen_o  <= 8'(length) - 1'b1;
    end
  end

endmodule
