// The floating-point number nearest to an inner one, with ties to even, after 5 cycles.
module fixed_to_fp #(
  parameter  int Width  = 32,
  localparam int InnerW = fixed_pkg::inner_bits(Width)
) (
  input  logic              clk_i,
  input  logic [InnerW-1:0] a_i,
  output logic [Width-1:0]  result_o
);

  localparam int ExpW  = fp_pkg::exp_bits(Width);
  localparam int FracW = fp_pkg::frac_bits(Width);

  logic [InnerW-1:0] size1_q, size2_q, size3_q, normal;
  logic [5:0]        zeros, zeros2_q, zeros3_q;
  logic              is_zero;
  logic [4:1]        sign_q;
  logic [4:2]        zero_q;
  logic [Width-2:0]  cut4_q;
  logic              guard4_q, sticky4_q;

  leading_zeros #(.Width(InnerW)) u_zeros (.value_i(size1_q), .count_o(zeros), .is_zero_o(is_zero));

  // The leading one comes to the top by whole bytes, and then by bits.
  assign normal = size3_q << zeros3_q[2:0];

  logic unused_one;
  assign unused_one = normal[InnerW-1];

  always_ff @(posedge clk_i) begin
    sign_q    <= {sign_q[3:1], a_i[InnerW-1]};
    zero_q    <= {zero_q[3:2], is_zero};
    size1_q   <= (a_i ^ {InnerW{a_i[InnerW-1]}}) + InnerW'(a_i[InnerW-1]);
    size2_q   <= size1_q;
    zeros2_q  <= zeros;
    size3_q   <= size2_q << {zeros2_q[5:3], 3'b0};
    zeros3_q  <= zeros2_q;
    cut4_q    <= {{1'b1, {(ExpW - 1){1'b0}}} - ExpW'(zeros3_q), normal[InnerW-2-:FracW]};
    guard4_q  <= normal[InnerW-2-FracW];
    sticky4_q <= |normal[InnerW-3-FracW:0];
    result_o  <= zero_q[4] ? '0 : {sign_q[4], cut4_q + {{(Width - 2){1'b0}}, guard4_q & (sticky4_q | cut4_q[0])}};
  end

endmodule
