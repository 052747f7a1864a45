// Collides a cell, and adds to each link what a sliding wall gives it. Cells must come a multiple of Fold cycles
// apart. Their flags are asked for as late as can be, which spares a delay line.
module lbm_collision #(
  localparam int Width = lbm_pkg::Width,
  localparam int WordW = lbm_pkg::PopulationW
) (
  input  logic                                    clk_i,
  input  logic                                    rst_ni,

  input  logic                                    setting_write_i,
  input  logic [lbm_pkg::SettingW-1:0]            setting_addr_i,
  input  logic [lbm_pkg::SettingDataW-1:0]        setting_data_i,

  input  logic                                    issue_i,
  input  logic [lbm_pkg::StateWords*Width-1:0]    state_i,  // A cycle after issue_i.
  output logic                                    flags_read_o,
  input  logic [lbm_pkg::FlagsW-1:0]              flags_i,  // A cycle after flags_read_o.

  output logic                                    valid_o,
  output logic [lbm_pkg::CollidedWords*WordW-1:0] words_o,
  output logic [lbm_pkg::FlagsW-1:0]              flags_o
);

  localparam int Collided = 1 + lbm_pkg::CollideLatency;  // Cycles after issue_i.
  localparam int Done     = Collided + lbm_pkg::SlideLatency;
  localparam int SettingW = lbm_pkg::SettingW;

  logic [Done:1] valid_q;

  always_ff @(posedge clk_i) valid_q <= rst_ni ? {valid_q[Done-1:1], issue_i} : '0;
  assign flags_read_o = valid_q[Collided-2];
  assign valid_o      = valid_q[Done];

  logic [lbm_pkg::CollideCoefficients*Width-1:0] coefficients;
  logic [lbm_pkg::CollidedWords*WordW-1:0]       collided;
  logic [lbm_pkg::Diagonals*WordW-1:0]           gains;

  lbm_coefficients #(
    .First(lbm_pkg::FirstCollide),
    .Count(lbm_pkg::CollideCoefficients)
  ) u_coefficients (
    .clk_i, .setting_write_i, .setting_addr_i, .setting_data_i(setting_data_i[Width-1:0]),
    .coefficients_o(coefficients)
  );

  lbm_collide u_collide (
    .clk_i, .valid_i(valid_q[1]), .coefficients_i(coefficients), .words_i(state_i), .words_o(collided)
  );

  // A link along an axis needs none, as a wall slides in its own plane.
  for (genvar n = 0; n < lbm_pkg::Diagonals; n++) begin : gen_gain
    ram #(.Width(WordW), .Depth(4)) u_gains (
      .clk_i,
      .write_i     (setting_write_i && setting_addr_i[SettingW-1:2] == (SettingW - 2)'(lbm_pkg::FirstGain / 4 + n)),
      .write_addr_i(setting_addr_i[1:0]),
      .write_data_i(setting_data_i[WordW-1:0]),
      .read_i      (valid_q[Collided-1]),
      .read_addr_i (flags_i[lbm_pkg::Links+2*n+:2]),
      .read_data_o (gains[n*WordW+:WordW])
    );
  end

  lbm_slide u_slide (.clk_i, .valid_i(valid_q[Collided]), .words_i({gains, collided}), .words_o);

  delay_line #(.Width(lbm_pkg::FlagsW), .Depth(Done - Collided + 1)) u_flags (
    .clk_i, .enable_i(1'b1), .data_i(flags_i), .data_o(flags_o)
  );

endmodule
