// A delay_line that stays in registers, where synthesis would take LUTs for it.
module register_line #(
  parameter int Width = 32,
  parameter int Depth = 1
) (
  input  logic             clk_i,
  input  logic             enable_i,
  input  logic [Width-1:0] data_i,
  output logic [Width-1:0] data_o
);

  (* mem2reg *) logic [Width-1:0] stages[Depth+1];

  for (genvar n = 0; n < Depth; n++) begin : gen_stage
    register_stage #(.Width(Width)) u_stage (.clk_i, .enable_i, .data_i(stages[n]), .data_o(stages[n+1]));
  end
  assign stages[0] = data_i;
  assign data_o    = stages[Depth];

endmodule
