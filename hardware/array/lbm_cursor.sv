// A raster that gives addresses in the banks.
module lbm_cursor (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [lbm_pkg::CellW-1:0] last_i,
  input  logic                      advance_i,
  output logic [lbm_pkg::AddrW-1:0] addr_o,
  output logic                      wraps_o
);

  logic [lbm_pkg::CellW-1:0] place;
  logic                      at_end;

  lbm_raster u_raster (.clk_i, .rst_ni, .last_i, .advance_i, .cell_o(place), .at_end_o(at_end));
  lbm_address u_address (.cell_i(place), .addr_o);

  assign wraps_o = advance_i & at_end;

endmodule
