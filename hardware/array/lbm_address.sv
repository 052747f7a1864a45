// Where a cell lies in the banks. The strides are those of the largest tile, so they are constants.
module lbm_address (
  input  logic [lbm_pkg::CellW-1:0] cell_i,
  output logic [lbm_pkg::AddrW-1:0] addr_o
);

  localparam int CoordW = lbm_pkg::CoordW;
  localparam int AddrW  = lbm_pkg::AddrW;
  localparam int Row    = lbm_pkg::TileX;
  localparam int Plane  = lbm_pkg::TileX * lbm_pkg::TileY;

  assign addr_o = AddrW'(cell_i[0+:CoordW]) + AddrW'(Row) * AddrW'(cell_i[CoordW+:CoordW]) +
                  AddrW'(Plane) * AddrW'(cell_i[2*CoordW+:CoordW]);

endmodule
