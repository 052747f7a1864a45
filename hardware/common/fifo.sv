// A queue in a ram. Its head shows two cycles after it was pushed, and it gives an item a cycle. Whoever pushes must
// see to it that count_o stays at or below Depth.
module fifo #(
  parameter  int Width  = 32,
  parameter  int Depth  = 512,  // A power of two, from 2.
  localparam int CountW = $clog2(Depth) + 1
) (
  input  logic              clk_i,
  input  logic              rst_ni,
  input  logic              push_i,
  input  logic [Width-1:0]  data_i,
  output logic              valid_o,
  input  logic              ready_i,
  output logic [Width-1:0]  data_o,
  output logic [CountW-1:0] count_o  // With the head.
);

  logic [CountW-1:0] pushed_q, fetched_q;
  logic              fetches;

  assign fetches = pushed_q != fetched_q && (!valid_o || ready_i);

  ram #(.Width(Width), .Depth(Depth)) u_ram (
    .clk_i,
    .write_i     (push_i),
    .write_addr_i(pushed_q[CountW-2:0]),
    .write_data_i(data_i),
    .read_i      (fetches),
    .read_addr_i (fetched_q[CountW-2:0]),
    .read_data_o (data_o)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {pushed_q, fetched_q, count_o, valid_o} <= '0;
    end else begin
      pushed_q  <= pushed_q + CountW'(push_i);
      fetched_q <= fetched_q + CountW'(fetches);
      count_o   <= count_o + CountW'(push_i) - CountW'(valid_o && ready_i);
      valid_o   <= fetches | (valid_o & ~ready_i);
    end
  end

endmodule
