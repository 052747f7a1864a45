// Counts the zeros above a value's highest one, in a tree. The count means nothing for a value of zero.
module leading_zeros #(
  parameter  int Width  = 32,
  localparam int CountW = $clog2(Width)
) (
  input  logic [Width-1:0]  value_i,
  output logic [CountW-1:0] count_o,
  output logic              is_zero_o
);

  localparam int Leaves = 1 << CountW;

  // Each round joins neighbouring groups, and leaves their result in the place of the lower.
  logic [Leaves-1:0]        any;
  logic [Leaves*CountW-1:0] counts;

  always_comb begin
    any    = Leaves'(value_i) << (Leaves - Width);
    counts = '0;
    for (int round = 0; round < CountW; round++) begin
      for (int low = 0; low < Leaves; low += 2 << round) begin
        counts[low*CountW+:CountW] = any[low+(1<<round)] ? counts[(low+(1<<round))*CountW+:CountW] :
                                                           counts[low*CountW+:CountW] | CountW'(1 << round);
        any[low] = any[low] | any[low+(1<<round)];
      end
    end
  end
  assign count_o   = counts[CountW-1:0];
  assign is_zero_o = ~any[0];

endmodule
