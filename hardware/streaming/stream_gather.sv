// Takes the populations that have arrived at a cell back to its state, and adds what its faces give it: a correction
// of its moments from its class's table, and at a pressure face a term in its own last density.
module stream_gather #(
  localparam int Links  = lbm_pkg::Links,
  localparam int Width  = lbm_pkg::Width,
  localparam int WordW  = lbm_pkg::PopulationW,
  localparam int FlagsW = stream_pkg::FlagsW,
  localparam int MarksW = stream_pkg::MarksW
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic                             setting_write_i,
  input  logic [lbm_pkg::SettingW-1:0]     setting_addr_i,
  input  logic [lbm_pkg::SettingDataW-1:0] setting_data_i,

  input  logic                             valid_i,
  input  logic [MarksW-1:0]                marks_i,
  input  logic [Links*WordW-1:0]           populations_i,
  input  logic [WordW-1:0]                 density_i,
  input  logic                             has_diverged_i,
  input  logic [FlagsW-1:0]                flags_i,

  output logic                             valid_o,
  output logic [MarksW-1:0]                marks_o,
  output logic [stream_pkg::CellW-1:0]     cell_o
);

  localparam int ClassW = stream_pkg::ClassW;
  localparam int Count  = lbm_pkg::GatherCoefficients;

  logic [9*WordW-1:0] corrections;

  for (genvar n = 0; n < 9; n++) begin : gen_table
    ram #(.Width(WordW), .Depth(1 << ClassW)) u_table (
      .clk_i,
      .write_i     (setting_write_i && setting_addr_i[15] && setting_addr_i[3:0] == 4'(n)),
      .write_addr_i(setting_addr_i[4+:ClassW]),
      .write_data_i(setting_data_i[WordW-1:0]),
      .read_i      (valid_i),
      .read_addr_i (flags_i[stream_pkg::Class+:ClassW]),
      .read_data_o (corrections[n*WordW+:WordW])
    );
  end

  logic [Links*3-1:0]  crosses;
  logic [Links-1:0]    at_pressure_q;
  logic [28*WordW-1:0] words_q;
  logic                valid_q;

  stream_pressure_links u_pressure (
    .cut_i(flags_i[Links-1:0]), .faces_i(flags_i[stream_pkg::Pressure+:6]), .crosses_o(crosses)
  );

  always_ff @(posedge clk_i) begin
    valid_q <= valid_i;
    words_q <= {density_i, populations_i};
    for (int link = 0; link < Links; link++) at_pressure_q[link] <= |crosses[3*link+:3];
  end

  logic [Count*Width-1:0] coefficients;
  logic [9*Width-1:0]     state;
  logic [FlagsW-1:0]      flags;
  logic [MarksW-1:0]      marks;
  logic                   valid, has_diverged;

  lbm_coefficients #(.First(lbm_pkg::FirstGather), .Count(Count)) u_coefficients (
    .clk_i, .setting_write_i, .setting_addr_i, .setting_data_i(setting_data_i[Width-1:0]),
    .coefficients_o(coefficients)
  );
  lbm_gather u_gather (
    .clk_i,
    .valid_i       (valid_q),
    .coefficients_i(coefficients),
    .flags_i       (at_pressure_q),
    .words_i       ({corrections, words_q}),
    .words_o       (state)
  );
  stream_stages #(.TagW(MarksW + 1 + FlagsW), .Depth(1 + lbm_pkg::GatherLatency)) u_stages (
    .clk_i, .rst_ni, .valid_i,
    .tag_i  ({marks_i, has_diverged_i, flags_i}),
    .valid_o(valid),
    .tag_o  ({marks, has_diverged, flags})
  );

  always_ff @(posedge clk_i) begin
    {valid_o, marks_o}      <= {rst_ni & valid, marks};
    cell_o[9*Width+:FlagsW] <= flags;
    cell_o[9*Width-1:0]     <= flags[lbm_pkg::Rest] ? '0 :
                               {state[9*Width-1:Width], has_diverged ? lbm_pkg::NotANumber : state[Width-1:0]};
  end

endmodule
