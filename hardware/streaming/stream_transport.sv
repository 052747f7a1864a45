// Streams a tile in two halves. After the first, the populations of all links through a point are side by side there.
// One whose link is cut turns back, which is half-way bounce-back, and one on a face that is not periodic is mirrored.
// The output's first cell is the input's (1, 1, 1), and it has two rows and two planes fewer.
module stream_transport #(
  parameter  int TagW   = stream_pkg::FlagsW,  // It begins with the cell's flags.
  localparam int Links  = lbm_pkg::Links,
  localparam int Width  = lbm_pkg::PopulationW,
  localparam int MarksW = stream_pkg::MarksW
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  logic                   valid_i,
  input  logic [MarksW-1:0]      marks_i,
  input  logic [Links*Width-1:0] populations_i,
  input  logic [TagW-1:0]        tag_i,
  output logic                   valid_o,
  output logic [MarksW-1:0]      marks_o,
  output logic [Links*Width-1:0] populations_o,
  output logic [TagW-1:0]        tag_o
);

  localparam int MarkedW = Width + 1;  // A population under its link's cut bit.

  logic [Links*MarkedW-1:0] leaving, meeting;
  logic [Links*Width-1:0]   met_q, parting;
  logic [Links*3-1:0]       flips_q;
  logic [MarksW-1:0]        marks, marks_q;
  logic [TagW-1:0]          tag, tag_q;
  logic                     valid, valid_q;

  stream_half #(.LaneW(MarkedW), .TagW(TagW), .StayLeads(1)) u_first (
    .clk_i, .rst_ni, .valid_i, .marks_i, .tag_i,
    .lanes_i(leaving), .valid_o(valid), .marks_o(marks), .lanes_o(meeting), .tag_o(tag)
  );

  // What leaves a point along a link goes to the cell that sent the opposite one, whose cut bit therefore decides. The
  // tag is that of the cell above the point.
  for (genvar link = 0; link < Links; link++) begin : gen_link
    logic [Width-1:0] population_q;
    logic [2:0]       flip_q;

    assign leaving[link*MarkedW+:MarkedW] = {tag_i[link], populations_i[link*Width+:Width]};
    assign met_q[link*Width+:Width]       = population_q;
    assign flips_q[3*link+:3]             = flip_q;

    always_ff @(posedge clk_i) begin
      population_q <= meeting[link*MarkedW+:Width];
      flip_q       <= {3{meeting[(Links-1-link)*MarkedW+Width]}} | tag[stream_pkg::Seam+:3];
    end
  end

  always_ff @(posedge clk_i) {valid_q, marks_q, tag_q} <= {rst_ni & valid, marks, tag};

  stream_flip u_flip (.populations_i(met_q), .flips_i(flips_q), .populations_o(parting));

  stream_half #(.LaneW(Width), .TagW(TagW), .StayLeads(0)) u_second (
    .clk_i, .rst_ni, .valid_o, .marks_o, .tag_o,
    .valid_i(valid_q), .marks_i(marks_q), .lanes_i(parting), .tag_i(tag_q), .lanes_o(populations_o)
  );

endmodule
