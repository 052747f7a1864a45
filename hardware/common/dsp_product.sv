// a x b, unsigned, after a cycle. A register follows each DSP block at once, as a block and an adder in one cycle
// would be the critical path. So where a is too wide for one block, its parts are joined after their registers.
module dsp_product #(
  parameter int AW      = 24,
  parameter int BW      = 17,
  parameter bit Carries = 1   // Not if b is a power of two: the parts then do not overlap.
) (
  input  logic             clk_i,
  input  logic [AW-1:0]    a_i,
  input  logic [BW-1:0]    b_i,
  output logic [AW+BW-1:0] product_o
);

  localparam int LowW = fp_pkg::DspBits;

  if (AW <= LowW) begin : gen_one
    always_ff @(posedge clk_i) product_o <= (AW + BW)'(a_i) * (AW + BW)'(b_i);
  end else begin : gen_two
    logic [LowW+BW-1:0]    low_q;
    logic [AW-LowW+BW-1:0] high_q, overlap;

    always_ff @(posedge clk_i) begin
      low_q  <= (LowW + BW)'(a_i[LowW-1:0]) * (LowW + BW)'(b_i);
      high_q <= (AW - LowW + BW)'(a_i[AW-1:LowW]) * (AW - LowW + BW)'(b_i);
    end
    assign overlap   = (AW - LowW + BW)'(low_q[LowW+:BW]);
    assign product_o = {Carries ? high_q + overlap : high_q | overlap, low_q[LowW-1:0]};
  end

endmodule
