// The sending end of a link between chips, with flow control by credits. It starts with one for each flit that the
// receiver has room for, and gets one back for each that leaves there, so no flit is ever lost or refused. The
// transceiver, which is not part of this design, takes a flit when it is ready, and delivers flits and credits in
// order after any delay. Both ends must be reset together.
module link_sender #(
  parameter int Width = 32,
  parameter int Depth = 512
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  input  logic             valid_i,
  output logic             ready_o,
  input  logic [Width-1:0] flit_i,

  output logic             tx_valid_o,
  input  logic             tx_ready_i,
  output logic [Width-1:0] tx_flit_o,
  input  logic             tx_credit_i
);

  localparam int CreditW = $clog2(Depth) + 1;

  logic [CreditW-1:0] credits_q;
  logic               takes;

  assign ready_o = credits_q != '0 && (!tx_valid_o || tx_ready_i);
  assign takes   = valid_i & ready_o;

  always_ff @(posedge clk_i) begin
    credits_q  <= rst_ni ? credits_q + CreditW'(tx_credit_i) - CreditW'(takes) : CreditW'(Depth);
    tx_valid_o <= rst_ni & (takes | (tx_valid_o & ~tx_ready_i));
    if (takes) tx_flit_o <= flit_i;
  end

endmodule
