// Moves populations half way along their links, one axis after another, in 3 cycles.
module stream_half #(
  parameter  int LaneW     = 32,
  parameter  int TagW      = 1,
  parameter  bit StayLeads = 1'b1,
  localparam int LanesW    = lbm_pkg::Links * LaneW,
  localparam int MarksW    = stream_pkg::MarksW
) (
  input  logic              clk_i,
  input  logic              rst_ni,

  input  logic              valid_i,
  input  logic [MarksW-1:0] marks_i,
  input  logic [LanesW-1:0] lanes_i,
  input  logic [TagW-1:0]   tag_i,
  output logic              valid_o,
  output logic [MarksW-1:0] marks_o,
  output logic [LanesW-1:0] lanes_o,
  output logic [TagW-1:0]   tag_o
);

  logic              x_valid, y_valid;
  logic [MarksW-1:0] x_marks, y_marks;
  logic [LanesW-1:0] x_lanes, y_lanes;
  logic [TagW-1:0]   x_tag, y_tag;

  stream_shift #(.Axis(0), .LaneW(LaneW), .TagW(TagW), .StayLeads(StayLeads)) u_x (
    .clk_i, .rst_ni, .valid_i, .marks_i, .lanes_i, .tag_i,
    .valid_o(x_valid), .marks_o(x_marks), .lanes_o(x_lanes), .tag_o(x_tag)
  );
  stream_shift #(.Axis(1), .LaneW(LaneW), .TagW(TagW), .StayLeads(StayLeads)) u_y (
    .clk_i, .rst_ni, .valid_i(x_valid), .marks_i(x_marks), .lanes_i(x_lanes), .tag_i(x_tag),
    .valid_o(y_valid), .marks_o(y_marks), .lanes_o(y_lanes), .tag_o(y_tag)
  );
  stream_shift #(.Axis(2), .LaneW(LaneW), .TagW(TagW), .StayLeads(StayLeads)) u_z (
    .clk_i, .rst_ni, .valid_i(y_valid), .marks_i(y_marks), .lanes_i(y_lanes), .tag_i(y_tag),
    .valid_o, .marks_o, .lanes_o, .tag_o
  );

endmodule
