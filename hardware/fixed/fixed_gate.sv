// a if b is set and else zero, after a cycle. On an FPGA that is a register's own reset.
module fixed_gate #(
  parameter int Width = 37
) (
  input  logic             clk_i,
  input  logic [Width-1:0] a_i,
  input  logic             b_i,
  output logic [Width-1:0] result_o
);

  always_ff @(posedge clk_i) result_o <= b_i ? a_i : '0;

endmodule
