// Collides a cell of a streaming PE into populations. With Smagorinsky's model it first finds the cell's own rate.
module stream_collision #(
  parameter  int TagW   = 1,
  localparam int Width  = lbm_pkg::Width,
  // The populations, the density less 1, and for a wall that lags the density times the body force.
  localparam int WordsW = (stream_pkg::Smagorinsky && stream_pkg::BodyForce ? 31 : 28) * lbm_pkg::PopulationW
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,

  input  logic                         setting_write_i,
  input  logic [lbm_pkg::SettingW-1:0] setting_addr_i,
  input  logic [Width-1:0]             setting_data_i,

  input  logic                         valid_i,
  input  logic [9*Width-1:0]           state_i,
  input  logic                         keeps_stress_i,  // Whether to leave the stress unrelaxed.
  input  logic [TagW-1:0]              tag_i,
  output logic                         valid_o,         // These two come a cycle before the words.
  output logic [TagW-1:0]              tag_o,
  output logic [WordsW-1:0]            words_o
);

  localparam int Count   = lbm_pkg::CollideCoefficients;
  localparam int InputsW = (stream_pkg::Smagorinsky ? 10 : 9) * Width;

  logic [InputsW-1:0] inputs;
  logic [TagW-1:0]    tag;
  logic               valid;

  if (stream_pkg::Smagorinsky) begin : gen_eddies
    localparam logic [Width-1:0] One = {Width{1'b1}} << fp_pkg::frac_bits(Width) << 2 >> 2;

    logic [stream_pkg::RelaxCoefficients*Width-1:0] rates;
    logic [Width-1:0]                               kept;
    logic                                           keeps_stress;

    lbm_coefficients #(.First(stream_pkg::FirstRelax), .Count(stream_pkg::RelaxCoefficients)) u_rates (
      .clk_i, .setting_write_i, .setting_addr_i, .setting_data_i, .coefficients_o(rates)
    );
    lbm_relax u_relax (.clk_i, .valid_i, .coefficients_i(rates), .words_i(state_i[4*Width+:5*Width]), .words_o(kept));
    stream_stages #(.TagW(TagW + 1 + 9 * Width), .Depth(stream_pkg::RelaxLatency)) u_beside (
      .clk_i, .rst_ni, .valid_i,
      .tag_i  ({tag_i, keeps_stress_i, state_i}),
      .valid_o(valid),
      .tag_o  ({tag, keeps_stress, inputs[9*Width-1:0]})
    );
    assign inputs[9*Width+:Width] = keeps_stress ? One : kept;
  end else begin : gen_constant
    logic unused_keeps;
    assign {valid, tag, inputs, unused_keeps} = {valid_i, tag_i, state_i, keeps_stress_i};
  end

  logic [Count*Width-1:0] coefficients;

  lbm_coefficients #(.First(lbm_pkg::FirstCollide), .Count(Count)) u_coefficients (
    .clk_i, .setting_write_i, .setting_addr_i, .setting_data_i, .coefficients_o(coefficients)
  );
  lbm_collide u_collide (.clk_i, .valid_i(valid), .coefficients_i(coefficients), .words_i(inputs), .words_o);
  stream_stages #(.TagW(TagW), .Depth(lbm_pkg::CollideLatency - 1)) u_stages (
    .clk_i, .rst_ni, .valid_i(valid), .tag_i(tag), .valid_o, .tag_o
  );

endmodule
