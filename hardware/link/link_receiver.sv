// The receiving end of a link between chips: a queue that returns a credit for each flit that leaves it.
module link_receiver #(
  parameter int Width = 32,
  parameter int Depth = 512
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  input  logic             rx_valid_i,
  input  logic [Width-1:0] rx_flit_i,
  output logic             rx_credit_o,

  output logic             valid_o,
  input  logic             ready_i,
  output logic [Width-1:0] flit_o
);

  logic [$clog2(Depth):0] unused_count;

  fifo #(.Width(Width), .Depth(Depth)) u_queue (
    .clk_i, .rst_ni, .valid_o, .ready_i, .push_i(rx_valid_i), .data_i(rx_flit_i), .data_o(flit_o), .count_o(unused_count)
  );

  always_ff @(posedge clk_i) rx_credit_o <= rst_ni & valid_o & ready_i;

endmodule
