// Follows a link from a cell, wrapping round the tile, and says along which axes it left the tile.
module lbm_neighbour #(
  parameter int Link = 0
) (
  input  logic [lbm_pkg::CellW-1:0] last_i,
  input  logic [lbm_pkg::CellW-1:0] cell_i,
  output logic [lbm_pkg::CellW-1:0] cell_o,
  output logic [2:0]                crosses_o
);

  localparam int CoordW = lbm_pkg::CoordW;

  for (genvar axis = 0; axis < 3; axis++) begin : gen_axis
    localparam int Step = lbm_pkg::component(Link, axis);

    logic [CoordW-1:0] place, last;

    assign place           = cell_i[axis*CoordW+:CoordW];
    assign last            = last_i[axis*CoordW+:CoordW];
    assign crosses_o[axis] = Step != 0 && place == (Step > 0 ? last : '0);
    assign cell_o[axis*CoordW+:CoordW] = !crosses_o[axis] ? place + Step[CoordW-1:0] : Step > 0 ? '0 : last;
  end

endmodule
