// One of several words. Synthesis makes a shifter of a part-select, which is larger.
module select #(
  parameter  int Width  = 32,
  parameter  int Count  = 2,
  localparam int IndexW = Count > 1 ? $clog2(Count) : 1
) (
  input  logic [Count*Width-1:0] all_i,
  input  logic [IndexW-1:0]      index_i,
  output logic [Width-1:0]       one_o
);

  always_comb begin
    one_o = '0;
    for (int n = 0; n < Count; n++) begin
      if (Count == 1 || index_i == IndexW'(n)) one_o = all_i[n*Width+:Width];
    end
  end

endmodule
