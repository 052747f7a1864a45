// Takes a valid bit and a tag past a datapath of so many cycles.
module stream_stages #(
  parameter int TagW  = 1,
  parameter int Depth = 1
) (
  input  logic            clk_i,
  input  logic            rst_ni,
  input  logic            valid_i,
  input  logic [TagW-1:0] tag_i,
  output logic            valid_o,
  output logic [TagW-1:0] tag_o
);

  logic [Depth-1:0] valid_q;

  always_ff @(posedge clk_i) valid_q <= rst_ni ? Depth'({valid_q, valid_i}) : '0;
  assign valid_o = valid_q[Depth-1];

  if (Depth <= stream_pkg::LongestLine) begin : gen_line
    delay_line #(.Width(TagW), .Depth(Depth)) u_tag (.clk_i, .enable_i(1'b1), .data_i(tag_i), .data_o(tag_o));
  end else begin : gen_ring
    // Each word is read just before it is written again.
    localparam int SlotW = $clog2(Depth - 1);

    logic [SlotW-1:0] slot_q;

    always_ff @(posedge clk_i) slot_q <= !rst_ni || slot_q == SlotW'(Depth - 2) ? '0 : slot_q + 1'b1;

    ram #(.Width(TagW), .Depth(Depth - 1)) u_tag (
      .clk_i,
      .write_i     (1'b1),
      .write_addr_i(slot_q),
      .write_data_i(tag_i),
      .read_i      (1'b1),
      .read_addr_i (slot_q),
      .read_data_o (tag_o)
    );
  end

endmodule
