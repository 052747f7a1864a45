// The stored number nearest to a, with ties away from zero, after a cycle more than shift_left takes. It is zero unless
// a lies between -2 and 2.
module fixed_from_fp #(
  parameter  int Width   = 32,
  parameter  bit InDsp   = 0,
  localparam int StoredW = fixed_pkg::stored_bits(Width)
) (
  input  logic               clk_i,
  input  logic [Width-1:0]   a_i,
  output logic [StoredW-1:0] result_o
);

  localparam int ExpW  = fp_pkg::exp_bits(Width);
  localparam int FracW = fp_pkg::frac_bits(Width);

  // The bias is all ones, so the places to shift right are the exponent's complement. The low four bits go first.
  logic [FracW+15:0] near;
  logic [1:0]        sixteens;
  logic              is_negative, vanishes;

  shift_left #(.Width(FracW + 1), .InDsp(InDsp)) u_shift (
    .clk_i, .value_i({1'b1, a_i[FracW-1:0]}), .amount_i(a_i[FracW+:4]), .shifted_o(near)
  );
  delay_line #(.Width(4), .Depth(InDsp ? 2 : 1)) u_rest (
    .clk_i,
    .enable_i(1'b1),
    .data_i  ({a_i[Width-1], a_i[Width-2:FracW+6] != {1'b0, {(ExpW - 7){1'b1}}}, ~a_i[FracW+4+:2]}),
    .data_o  ({is_negative, vanishes, sixteens})
  );

  // Its size, with a bit below the last place.
  logic [StoredW-1:0] size, flipped;
  logic               unused_low;

  assign size       = near[FracW+15-:StoredW] >> {sixteens, 4'b0};
  assign flipped    = {1'b0, size[StoredW-1:1]} ^ {StoredW{is_negative}};
  assign unused_low = ^near[FracW+15-StoredW:0];

  always_ff @(posedge clk_i) result_o <= vanishes ? '0 : flipped + {{(StoredW - 1){1'b0}}, size[0] ^ is_negative};

endmodule
