// Counts through the cells of a tile, x fastest, and starts again after the last.
module lbm_raster (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [lbm_pkg::CellW-1:0] last_i,
  input  logic                      advance_i,
  output logic [lbm_pkg::CellW-1:0] cell_o,
  output logic                      at_end_o
);

  localparam int CoordW = lbm_pkg::CoordW;

  logic [2:0] at_last, moves;

  assign moves    = {3{advance_i}} & {&at_last[1:0], at_last[0], 1'b1};
  assign at_end_o = &at_last;

  for (genvar axis = 0; axis < 3; axis++) begin : gen_axis
    logic [CoordW-1:0] place_q;

    assign at_last[axis]               = place_q == last_i[axis*CoordW+:CoordW];
    assign cell_o[axis*CoordW+:CoordW] = place_q;

    always_ff @(posedge clk_i) begin
      if (!rst_ni) place_q <= '0;
      else if (moves[axis]) place_q <= at_last[axis] ? '0 : place_q + 1'b1;
    end
  end

endmodule
