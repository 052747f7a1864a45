// a + b in FP32 with the bits of fp_add, after 11 cycles. Its two shifters are products in DSP blocks, and each stage
// has one carry chain or a few LUTs.
module fpga_add (
  input  logic        clk_i,
  input  logic [31:0] a_i,
  input  logic [31:0] b_i,
  output logic [31:0] result_o
);

  // Stages 1 and 2: order the operands by magnitude.
  logic [31:0] a1_q, b1_q, major2_q;
  logic [30:0] minor2_q;
  logic        swap1_q, opposed2_q;

  always_ff @(posedge clk_i) begin
    a1_q       <= a_i;
    b1_q       <= b_i;
    swap1_q    <= b_i[30:0] > a_i[30:0];
    major2_q   <= swap1_q ? b1_q : a1_q;
    minor2_q   <= swap1_q ? a1_q[30:0] : b1_q[30:0];
    opposed2_q <= a1_q[31] ^ b1_q[31];
  end

  // Stages 3 and 4: shift the minor by the gap modulo 16. Beyond a gap of 31 it cannot change the result.
  logic [7:0]  gap;
  logic [38:0] shifted4;
  logic [5:3]  opposed_q, far_q;
  logic [4:3]  nothing_q;
  logic [8:3]  nan_q;

  (* keep *) logic [31:0] major3_q, major4_q, major5_q;  // Registers are to spare, and shift-register LUTs are not.

  assign gap = major2_q[30:23] - minor2_q[30:23];

  shift_left #(.Width(24), .InDsp(1)) u_align (
    .clk_i, .value_i({1'b1, minor2_q[22:0]}), .amount_i(~gap[3:0]), .shifted_o(shifted4)
  );

  // Stage 5: what is left of the minor, with guard, round and sticky bits.
  logic [25:0] near5_q;
  logic        sticky5_q;

  always_ff @(posedge clk_i) begin
    {major5_q, major4_q, major3_q} <= {major4_q, major3_q, major2_q};
    opposed_q <= {opposed_q[4:3], opposed2_q};
    far_q     <= {far_q[4:3], gap[4]};
    nothing_q <= {nothing_q[3], minor2_q[30:23] == '0 || gap[7:5] != '0};
    nan_q     <= {nan_q[7:3], (&major2_q[30:23]) & ((|major2_q[22:0]) | (opposed2_q & (&minor2_q[30:23])))};
    near5_q   <= nothing_q[4] ? '0 : shifted4[38:13];
    sticky5_q <= ~nothing_q[4] & ((|shifted4[12:0]) | (far_q[4] & (|shifted4[28:13])));
  end

  // Stage 6: add. As a subtraction it has the major on the carry chain's own input, which saves a LUT a bit.
  logic [27:0] aligned, sum6_q;
  logic [26:0] sum7_q;
  logic [8:0]  head6_q, head7_q, head8_q;  // The major's sign and exponent.
  logic [7:6]  cancels_q;

  assign aligned = {1'b0, far_q[5] ? near5_q >> 16 : near5_q, sticky5_q};

  always_ff @(posedge clk_i) begin
    sum6_q    <= 28'(({2'b01, major5_q[22:0], 3'b0, opposed_q[5]} - {aligned ^ {28{~opposed_q[5]}}, 1'b1}) >> 1);
    sum7_q    <= sum6_q[26:0];
    cancels_q <= {cancels_q[6], opposed_q[5]};
    {head8_q, head7_q, head6_q} <= {head7_q, head6_q, major5_q[31:23]};
  end

  // Stage 7: count the leading zeros. Stages 8 and 9: shift by that modulo 16.
  logic [4:0]  zeros, zeros7_q;
  logic [40:0] shifted9;
  logic        is_zero, zero7_q, zero8_q, sign8_q, sign9_q, zero9_q, inf9_q, nan9_q;
  logic [9:8]  low_q, sticky_q;
  logic [9:0]  exp8_q, exp9_q;

  leading_zeros #(.Width(28)) u_zeros (.value_i(sum6_q), .count_o(zeros), .is_zero_o(is_zero));

  shift_left #(.Width(26), .InDsp(1)) u_normalize (
    .clk_i, .value_i(sum7_q[26:1]), .amount_i(zeros7_q[3:0]), .shifted_o(shifted9)
  );

  always_ff @(posedge clk_i) begin
    zeros7_q <= zeros;
    zero7_q  <= is_zero | (head6_q[7:0] == '0);
    zero8_q  <= zero7_q;
    sign8_q  <= head7_q[8] & ~(zero7_q & cancels_q[7]);  // x - x is +0.
    exp8_q   <= {2'b0, head7_q[7:0]} - {5'b0, zeros7_q};
    low_q    <= {low_q[8], zeros7_q[4]};
    sticky_q <= {sticky_q[8], sum7_q[0]};
    exp9_q   <= exp8_q + 1'b1;
    {sign9_q, zero9_q, inf9_q, nan9_q} <= {sign8_q, zero8_q, &head8_q[7:0], nan_q[8]};
  end

  // Stages 10 and 11. The leading one has been shifted out.
  logic [25:0] normal;
  logic        unused_bits;

  assign normal      = low_q[9] ? shifted9[25:0] << 16 : shifted9[25:0];
  assign unused_bits = ^{shifted9[40:26], head8_q[8]};

  fpga_round u_round (
    .clk_i,
    .sign_i  (sign9_q),
    .exp_i   (exp9_q),
    .frac_i  (normal[25:3]),
    .guard_i (normal[2]),
    .sticky_i((|normal[1:0]) | sticky_q[9]),
    .zero_i  (zero9_q),
    .inf_i   (inf9_q),
    .nan_i   (nan9_q),
    .result_o
  );

endmodule
