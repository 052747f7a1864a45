// What the floating-point operators share. Each takes a Width of 32 or 64, accepts operands in every cycle, and has
// neither a reset nor an enable. They follow IEEE 754 with rounding to nearest even, except that
//  - subnormal operands count as zero, and a result that is below the least normal number once rounded is zero,
//  - every NaN comes out as the positive quiet NaN without a payload, and
//  - there are no flags.
package fp_pkg;

  // Not every design has every operator.
  /* verilator lint_off UNUSEDPARAM */
  localparam int AddLatency = 4;
  localparam int MulLatency = 3;
  localparam int ScaleLatency = 1;

  // The most bits of an unsigned operand that a DSP block's wider port takes: 26 in UltraScale+, and 18 in an ECP5.
  localparam int DspBits = 26;
  /* verilator lint_on UNUSEDPARAM */

  function automatic int exp_bits(input int width);
    exp_bits = width == 32 ? 8 : 11;
  endfunction

  function automatic int frac_bits(input int width);
    frac_bits = width == 32 ? 23 : 52;
  endfunction

  // Two bits of the quotient a cycle, between a cycle to unpack and one to round.
  function automatic int recip_latency(input int width);
    recip_latency = width == 32 ? 14 : 29;
  endfunction

endpackage
