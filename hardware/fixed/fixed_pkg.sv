// The fixed point in which the one-pass PEs add and stream populations. Its numbers lie between -2 and 2, and their
// sums are exact. `width` is that of the floating point that goes with it.
package fixed_pkg;

  // A stored number has these bits, of which all but two follow the point.
  function automatic int stored_bits(input int width);
    stored_bits = width == 32 ? 37 : 61;
  endfunction

  // Within a datapath it has three more at the bottom, so that it can be halved once for each axis.
  function automatic int inner_bits(input int width);
    inner_bits = width == 32 ? 40 : 64;
  endfunction

  // A factor lies between -1 and 1.
  function automatic int factor_bits(input int width);
    factor_bits = width == 32 ? 27 : 55;
  endfunction

endpackage
