// a + b or a - b, exactly, after a cycle.
module fixed_sum #(
  parameter int Width     = 37,
  parameter bit Subtracts = 0
) (
  input  logic             clk_i,
  input  logic [Width-1:0] a_i,
  input  logic [Width-1:0] b_i,
  output logic [Width-1:0] result_o
);

  always_ff @(posedge clk_i) result_o <= Subtracts ? a_i - b_i : a_i + b_i;

endmodule
