// a x b in FP32 with the bits of fp_mul, after 5 cycles.
module fpga_mul (
  input  logic        clk_i,
  input  logic [31:0] a_i,
  input  logic [31:0] b_i,
  output logic [31:0] result_o
);

  // Stages 1 and 2: multiply the significands, in two parts that fit a block's ports.
  logic [40:0] low1;
  logic [30:0] high1, head2_q;
  logic [8:0]  exp1_q;
  logic [9:0]  exp2_q;
  logic        sign1_q, zero1_q, inf1_q, payload1_q, tail2_q;
  logic [3:0]  kind2_q, kind3_q;  // The sign, and whether it is zero, infinite and NaN.

  dsp_product #(.AW(24), .BW(17)) u_low (.clk_i, .a_i({1'b1, a_i[22:0]}), .b_i(b_i[16:0]), .product_o(low1));
  dsp_product #(.AW(24), .BW(7)) u_high (.clk_i, .a_i({1'b1, a_i[22:0]}), .b_i({1'b1, b_i[22:17]}), .product_o(high1));

  always_ff @(posedge clk_i) begin
    exp1_q     <= {1'b0, a_i[30:23]} + {1'b0, b_i[30:23]};
    sign1_q    <= a_i[31] ^ b_i[31];
    zero1_q    <= a_i[30:23] == '0 || b_i[30:23] == '0;
    inf1_q     <= (&a_i[30:23]) | (&b_i[30:23]);
    payload1_q <= ((&a_i[30:23]) & (|a_i[22:0])) | ((&b_i[30:23]) & (|b_i[22:0]));

    head2_q <= high1 + 31'(low1[40:17]);
    tail2_q <= |low1[16:0];
    exp2_q  <= {1'b0, exp1_q} - 10'd127;
    kind2_q <= {sign1_q, zero1_q, inf1_q, payload1_q | (zero1_q & inf1_q)};
  end

  // Stage 3: normalize a product that is 2 or more.
  logic [23:0] frac3_q;
  logic [9:0]  exp3_q;
  logic        sticky3_q;

  always_ff @(posedge clk_i) begin
    frac3_q   <= head2_q[30] ? head2_q[29:6] : head2_q[28:5];
    sticky3_q <= tail2_q | (|head2_q[4:0]) | (head2_q[30] & head2_q[5]);
    exp3_q    <= exp2_q + {9'b0, head2_q[30]};
    kind3_q   <= kind2_q;
  end

  fpga_round u_round (
    .clk_i,
    .sign_i  (kind3_q[3]),
    .exp_i   (exp3_q),
    .frac_i  (frac3_q[23:1]),
    .guard_i (frac3_q[0]),
    .sticky_i(sticky3_q),
    .zero_i  (kind3_q[2]),
    .inf_i   (kind3_q[1]),
    .nan_i   (kind3_q[0]),
    .result_o
  );

endmodule
