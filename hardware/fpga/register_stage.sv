// A register that synthesis may not merge into a shift-register LUT.
module register_stage #(
  parameter int Width = 32
) (
  input  logic             clk_i,
  input  logic             enable_i,
  input  logic [Width-1:0] data_i,
  output logic [Width-1:0] data_o
);

  (* keep *) logic [Width-1:0] data_q;

  always_ff @(posedge clk_i) if (enable_i) data_q <= data_i;
  assign data_o = data_q;

endmodule
