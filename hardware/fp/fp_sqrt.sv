// The square root of a, correctly rounded, after frac_bits(Width) + 4 cycles. It finds a bit a cycle, without
// restoring.
module fp_sqrt #(
  parameter int Width = 32
) (
  input  logic             clk_i,
  input  logic [Width-1:0] a_i,
  output logic [Width-1:0] result_o
);

  localparam int ExpW   = fp_pkg::exp_bits(Width);
  localparam int FracW  = fp_pkg::frac_bits(Width);
  localparam int Stages = FracW + 2;  // The leading one, the fraction and a guard bit.
  localparam logic [ExpW:0] Bias = {2'b0, {(ExpW - 1){1'b1}}};

  logic [ExpW-1:0] exp, halved;
  logic [3:0]      kind;  // The sign, and whether it is zero, infinite and NaN.
  logic            is_nan;

  assign exp    = a_i[FracW+:ExpW];
  assign is_nan = (a_i[Width-1] && exp != '0) || ((&exp) & (|a_i[FracW-1:0]));

  delay_line #(.Width(ExpW + 4), .Depth(Stages + 1)) u_rest (
    .clk_i,
    .enable_i(1'b1),
    .data_i  ({a_i[Width-1], exp == '0, &exp, is_nan, ExpW'(({1'b0, exp} + Bias) >> 1)}),
    .data_o  ({kind, halved})
  );

  // Stage s has s bits of the root, and a rest of s + 2 bits with its sign. An odd power of two goes into the radicand.
  for (genvar s = 0; s <= Stages; s++) begin : gen_stage
    /* verilator lint_off UNUSEDSIGNAL */
    logic [FracW+1:0] radicand_q;  // Its next two bits are at the top.
    logic [s+1:0]     rest;
    logic [s:0]       root;        // Under a zero.
    /* verilator lint_on UNUSEDSIGNAL */

    if (s == 0) begin : gen_first
      always_ff @(posedge clk_i) radicand_q <= exp[0] ? {2'b01, a_i[FracW-1:0]} : {1'b1, a_i[FracW-1:0], 1'b0};
      assign rest = '0;
      assign root = '0;
    end else begin : gen_later
      logic         adds;
      logic [s+1:0] rest_q;
      logic [s-1:0] earlier_q;

      assign adds = gen_stage[s-1].rest[s];

      // Less 4 root + 1, or plus 4 root + 3.
      always_ff @(posedge clk_i) begin
        radicand_q <= gen_stage[s-1].radicand_q << 2;
        rest_q     <= {gen_stage[s-1].rest[s-1:0], gen_stage[s-1].radicand_q[FracW+:2]} -
                      {gen_stage[s-1].root ^ {s{adds}}, 2'b01};
        earlier_q  <= gen_stage[s-1].root;
      end
      assign rest = rest_q;
      assign root = {earlier_q, ~rest_q[s+1]};
    end
  end

  // No root is a tie, and none is too large or too small.
  logic [Width-2:0] rounded;
  assign rounded = {halved, gen_stage[Stages].root[FracW:1]} + (Width - 1)'(gen_stage[Stages].root[0]);

  always_ff @(posedge clk_i) begin
    result_o[Width-1]     <= kind[3] & ~kind[0];
    result_o[FracW+:ExpW] <= kind[1] | kind[0] ? '1 : kind[2] ? '0 : rounded[FracW+:ExpW];
    result_o[FracW-1]     <= kind[0] | (rounded[FracW-1] & ~kind[2] & ~kind[1]);
    result_o[FracW-2:0]   <= |kind[2:0] ? '0 : rounded[FracW-2:0];
  end

endmodule
