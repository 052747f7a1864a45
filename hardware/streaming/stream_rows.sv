// Counts through the rows of a pass: tile after tile along y, and in each plane after plane. A tile has `halo_i` more
// rows than its own, which are the first of the next.
module stream_rows #(
  localparam int CountW = stream_pkg::CountW
) (
  input  logic              clk_i,
  input  logic              rst_ni,
  input  logic [CountW-1:0] rows_i,
  input  logic [CountW-1:0] tile_rows_i,
  input  logic [CountW-1:0] halo_i,
  input  logic [CountW-1:0] planes_i,

  input  logic              start_i,
  input  logic              advance_i,
  output logic              valid_o,
  output logic [3:1]        ends_o,        // As the marks: the plane, the tile and the pass.
  output logic              is_own_o,
  output logic              is_last_own_o,
  output logic [CountW-1:0] plane_o
);

  // The rows of later tiles, and those that this one has left in the plane.
  logic [CountW-1:0] later_q, own_q, left_q, rest, own;

  assign rest          = start_i ? rows_i : later_q;
  assign own           = rest < tile_rows_i ? rest : tile_rows_i;
  assign ends_o[1]     = left_q == 1;
  assign ends_o[2]     = left_q == 1 && plane_o + 1'b1 == planes_i;
  assign ends_o[3]     = left_q == 1 && plane_o + 1'b1 == planes_i && later_q == '0;
  assign is_own_o      = left_q > halo_i;
  assign is_last_own_o = left_q == halo_i + 1'b1;

  always_ff @(posedge clk_i) begin
    valid_o <= rst_ni & (start_i | (valid_o & ~(advance_i & ends_o[3])));
    if (start_i || (advance_i && ends_o[2])) begin
      {later_q, own_q, left_q, plane_o} <= {rest - own, own, own + halo_i, {CountW{1'b0}}};
    end else if (advance_i) begin
      left_q  <= ends_o[1] ? own_q + halo_i : left_q - 1'b1;
      plane_o <= plane_o + CountW'(ends_o[1]);
    end
  end

endmodule
