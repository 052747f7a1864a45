// fp_round for FP32 in two cycles: one for the carry of the rounding, and one for the special results.
module fpga_round (
  input  logic        clk_i,
  input  logic        sign_i,
  input  logic [9:0]  exp_i,
  input  logic [22:0] frac_i,
  input  logic        guard_i,
  input  logic        sticky_i,
  input  logic        zero_i,
  input  logic        inf_i,
  input  logic        nan_i,
  output logic [31:0] result_o
);

  logic [9:0]  exp_q;
  logic [22:0] frac_q;
  logic        sign_q, zero_q, inf_q, nan_q, underflow, is_huge;

  always_ff @(posedge clk_i) begin
    {exp_q, frac_q}                <= {exp_i, frac_i} + {32'b0, guard_i & (sticky_i | frac_i[0])};
    {sign_q, zero_q, inf_q, nan_q} <= {sign_i, zero_i, inf_i, nan_i};
  end

  assign underflow = zero_q | exp_q[9] | (exp_q == '0);
  assign is_huge   = nan_q | inf_q | (~underflow & (exp_q[8] | (&exp_q[7:0])));

  always_ff @(posedge clk_i) begin
    result_o[31]    <= sign_q & ~nan_q;
    result_o[30:23] <= is_huge ? '1 : underflow ? '0 : exp_q[7:0];
    result_o[22]    <= nan_q | (frac_q[22] & ~is_huge & ~underflow);
    result_o[21:0]  <= is_huge | underflow ? '0 : frac_q[21:0];
  end

endmodule
