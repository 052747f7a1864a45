// a x 1/3 in FP64 with the bits of fp_mul, after 4 cycles. The factor's significand has 27 ones, two places apart, so
// three sums of three terms do for the multiplier.
module fp_third (
  input  logic        clk_i,
  input  logic [63:0] a_i,
  output logic [63:0] result_o
);

  logic [57:0]  one, three_q;
  logic [69:0]  nine_q;
  logic [105:0] product;
  logic [52:0]  frac_q;
  logic [12:0]  exp_q;
  logic [14:0]  head, head_q;  // Whether it is zero, infinite and NaN, and its sign and exponent.
  logic         sticky_q, unused_exp;

  assign one        = {5'b0, 1'b1, a_i[51:0]};
  assign product    = 106'(nine_q) + (106'(nine_q) << 18) + (106'(nine_q) << 36);
  assign unused_exp = ^head_q[10:0];

  delay_line #(.Width(15), .Depth(2)) u_head (
    .clk_i,
    .enable_i(1'b1),
    .data_i  ({a_i[62:52] == '0, &a_i[62:52], (&a_i[62:52]) & (|a_i[51:0]), a_i[63:52]}),
    .data_o  (head)
  );

  always_ff @(posedge clk_i) begin
    three_q  <= one + (one << 2) + (one << 4);
    nine_q   <= 70'(three_q) + (70'(three_q) << 6) + (70'(three_q) << 12);
    frac_q   <= product[105] ? product[104:52] : product[103:51];
    sticky_q <= (|product[50:0]) | (product[105] & product[51]);
    exp_q    <= {2'b0, head[10:0]} - (product[105] ? 13'd1 : 13'd2);
    head_q   <= head;
  end

  fp_round #(.Width(64)) u_round (
    .clk_i,
    .sign_i  (head_q[11]),
    .exp_i   (exp_q),
    .frac_i  (frac_q[52:1]),
    .guard_i (frac_q[0]),
    .sticky_i(sticky_q),
    .zero_i  (head_q[14]),
    .inf_i   (head_q[13]),
    .nan_i   (head_q[12]),
    .result_o
  );

endmodule
