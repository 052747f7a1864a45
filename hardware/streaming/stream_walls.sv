// Readies a cell's populations for its boundaries, before they stream (method.md, "Streaming and boundaries").
//  - Beyond a pressure face lies a copy of the last layer. So a link across one gives up its population for that of
//    its mirror image, which the face then mirrors back in.
//  - With Smagorinsky's model, links to bodies lag. That needs the populations of the unrelaxed stress, which come
//    first in a slot of their own.
module stream_walls #(
  parameter  int TagW   = stream_pkg::FlagsW,  // It begins with the cell's flags.
  localparam int Links  = lbm_pkg::Links,
  localparam int Width  = lbm_pkg::PopulationW,
  localparam bit Lags   = stream_pkg::Smagorinsky,
  localparam int WordsW = (Lags && stream_pkg::BodyForce ? 31 : 28) * Width,
  localparam int WallW  = (Lags ? 2 : 1) * Links * Width
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic                             setting_write_i,
  input  logic [lbm_pkg::SettingW-1:0]     setting_addr_i,
  input  logic [lbm_pkg::Width-1:0]        setting_data_i,

  input  logic                             valid_i,
  input  logic                             is_unrelaxed_i,
  input  logic [TagW-1:0]                  tag_i,
  input  logic [WordsW-1:0]                words_i,       // A cycle after those.

  output logic                             valid_o,
  output logic [TagW-1:0]                  tag_o,
  output logic [Width-1:0]                 density_o,
  output logic [Links-1:0]                 body_links_o,
  output logic [WallW-1:0]                 wall_o         // What streams or comes back, under what left if that differs.
);

  localparam int ClassW = stream_pkg::ClassW;

  logic [TagW-1:0]    tag1_q, tag2_q;
  logic [Links-1:0]   face_links, body_links_q;
  logic [Links*3-1:0] flips, flips_q;
  logic               valid1_q, valid2_q, is_unrelaxed_q;

  ram #(.Width(Links), .Depth(1 << ClassW)) u_face_links (
    .clk_i,
    .write_i     (setting_write_i && setting_addr_i[15] && setting_addr_i[3:0] == 4'd9),
    .write_addr_i(setting_addr_i[4+:ClassW]),
    .write_data_i(setting_data_i[Links-1:0]),
    .read_i      (valid_i),
    .read_addr_i (tag_i[stream_pkg::Class+:ClassW]),
    .read_data_o (face_links)
  );

  stream_pressure_links u_pressure (.cut_i(tag_i[Links-1:0]), .faces_i(tag_i[stream_pkg::Pressure+:6]), .crosses_o(flips));

  logic [Links*Width-1:0] flipped;
  logic [WordsW-1:0]      words_q;

  stream_flip u_flip (.populations_i(words_i[Links*Width-1:0]), .flips_i(flips_q), .populations_o(flipped));

  always_ff @(posedge clk_i) begin
    {valid1_q, is_unrelaxed_q, tag1_q, flips_q} <= {rst_ni & valid_i, is_unrelaxed_i, tag_i, flips};
    {valid2_q, tag2_q}                          <= {rst_ni & valid1_q & ~is_unrelaxed_q, tag1_q};
    body_links_q                                <= tag1_q[Links-1:0] & ~face_links;
    words_q                                     <= {words_i[WordsW-1:Links*Width], flipped};
  end

  if (Lags) begin : gen_lag
    localparam int Count = stream_pkg::LagCoefficients;

    logic [Count*lbm_pkg::Width-1:0] coefficients;
    logic [Links*Width-1:0]          unrelaxed_q;
    logic [WordsW+26*Width-1:0]      inputs;

    always_ff @(posedge clk_i) if (valid1_q & is_unrelaxed_q) unrelaxed_q <= words_i[Links*Width-1:0];

    assign inputs[2*Links*Width-1:0] = {unrelaxed_q, words_q[Links*Width-1:0]};
    if (stream_pkg::BodyForce) begin : gen_force
      assign inputs[2*Links*Width+:3*Width] = words_q[28*Width+:3*Width];
    end

    lbm_coefficients #(.First(stream_pkg::FirstLag), .Count(Count)) u_coefficients (
      .clk_i, .setting_write_i, .setting_addr_i, .setting_data_i, .coefficients_o(coefficients)
    );
    lbm_lag u_lag (
      .clk_i,
      .valid_i       (valid2_q),
      .coefficients_i(coefficients),
      .flags_i       (tag2_q[stream_pkg::Lags] ? body_links_q : '0),
      .words_i       (inputs),
      .words_o       (wall_o)
    );
    stream_stages #(.TagW(TagW + Links + Width), .Depth(stream_pkg::LagLatency)) u_stages (
      .clk_i, .rst_ni, .valid_o,
      .valid_i(valid2_q),
      .tag_i  ({tag2_q, body_links_q, words_q[Links*Width+:Width]}),
      .tag_o  ({tag_o, body_links_o, density_o})
    );
  end else begin : gen_prompt
    logic unused_settings;
    assign unused_settings = ^{setting_addr_i[14], setting_data_i[lbm_pkg::Width-1:Links]};
    assign {valid_o, tag_o, body_links_o, density_o, wall_o} = {valid2_q, tag2_q, body_links_q, words_q};
  end

endmodule
