// An inner number times a factor, after 3 cycles. The result is a stored number that is rounded to eight last places,
// so that an eighth of it can still be stored. That makes the operand's last five bits needless, and in FP32 the rest
// fit two DSP blocks.
module fixed_mul #(
  parameter  int Width   = 32,
  localparam int StoredW = fixed_pkg::stored_bits(Width),
  localparam int FactorW = fixed_pkg::factor_bits(Width)
) (
  input  logic               clk_i,
  input  logic [StoredW+2:0] a_i,
  input  logic [FactorW-1:0] b_i,
  output logic [StoredW-1:3] result_o
);

  localparam int HighW = StoredW - 19 + FactorW;

  /* verilator lint_off UNUSEDSIGNAL */
  logic signed [FactorW+17:0] low_q;  // Only their upper bits count.
  logic signed [HighW-1:0]    high_q, sum_q;
  /* verilator lint_on UNUSEDSIGNAL */

  logic unused_low;
  assign unused_low = ^a_i[4:0];

  always_ff @(posedge clk_i) begin
    low_q    <= $signed({1'b0, a_i[21:5]}) * $signed(b_i);
    high_q   <= $signed(a_i[StoredW+2:22]) * $signed(b_i);
    sum_q    <= high_q + {{(HighW - FactorW - 1){low_q[FactorW+17]}}, low_q[FactorW+17:17]};
    result_o <= sum_q[FactorW-17+:StoredW-3] + (StoredW - 3)'(sum_q[FactorW-18]);
  end

endmodule
