// Sends what leaves a chip of two-pass PEs through one of its x faces. The PEs there all offer a flit at once, for
// each row of a tile as they collide it. Those wait in a queue that holds a whole step's, and go PE by PE.
module lbm_face_sender #(
  localparam int FlitW = lbm_pkg::FlitW,
  localparam int Pes   = lbm_pkg::ArrayY * lbm_pkg::ArrayZ
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  input  logic                 leaves_i,
  input  logic [Pes*FlitW-1:0] flits_i,
  output logic                 has_sent_o,  // A step may begin only then.

  output logic                 tx_valid_o,
  input  logic                 tx_ready_i,
  output logic [FlitW-1:0]     tx_flit_o,
  input  logic                 tx_credit_i
);

  localparam int Rows  = lbm_pkg::TileY * lbm_pkg::TileZ;
  localparam int Depth = Rows > 1 ? 1 << $clog2(Rows) : 2;
  localparam int PeW   = Pes > 1 ? $clog2(Pes) : 1;

  logic [Pes*FlitW-1:0]   flits;
  logic [$clog2(Depth):0] count;
  logic [PeW-1:0]         pe_q;
  logic                   valid, ready, is_last;

  assign is_last    = pe_q == PeW'(Pes - 1);
  assign has_sent_o = count == '0;

  fifo #(.Width(Pes * FlitW), .Depth(Depth)) u_queue (
    .clk_i, .rst_ni,
    .push_i (leaves_i),
    .data_i (flits_i),
    .valid_o(valid),
    .ready_i(ready & is_last),
    .data_o (flits),
    .count_o(count)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) pe_q <= '0;
    else if (valid & ready) pe_q <= is_last ? '0 : pe_q + 1'b1;
  end

  logic [FlitW-1:0] flit;

  select #(.Width(FlitW), .Count(Pes)) u_select (.all_i(flits), .index_i(pe_q), .one_o(flit));

  link_sender #(.Width(FlitW), .Depth(lbm_pkg::LinkDepth)) u_link (
    .clk_i, .rst_ni, .tx_valid_o, .tx_ready_i, .tx_flit_o, .tx_credit_i, .valid_i(valid), .ready_o(ready), .flit_i(flit)
  );

endmodule
