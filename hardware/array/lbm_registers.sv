// The registers of an array of PEs. docs/accelerator-ports.md has the map.
module lbm_registers (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic [11:0]                      write_addr_i,
  input  logic [31:0]                      value_i,
  output logic                             is_allowed_o,
  input  logic                             writes_i,
  input  logic [11:0]                      read_addr_i,
  output logic [31:0]                      answer_o,
  output logic                             is_readable_o,

  output logic                             load_o,
  output logic                             dump_o,
  output logic                             observe_o,
  output logic                             run_o,
  output logic                             set_drain_o,
  output logic [lbm_pkg::CellW-1:0]        last_o,
  output logic                             setting_write_o,
  output logic [lbm_pkg::SettingW-1:0]     setting_addr_o,
  output logic [lbm_pkg::SettingDataW-1:0] setting_data_o,

  input  logic                             busy_i,
  input  logic                             running_i,
  input  logic [31:0]                      steps_i,
  input  logic [31:0]                      drain_every_i,
  input  logic [63:0]                      cycles_i,
  input  logic [63:0]                      stalls_i,
  input  logic [63:0]                      drain_stalls_i
);

  localparam int CoordW = lbm_pkg::CoordW;
  localparam int DataW  = lbm_pkg::SettingDataW;

  localparam logic [11:0] Id          = 12'h000;
  localparam logic [11:0] Build       = 12'h004;
  localparam logic [11:0] Status      = 12'h008;
  localparam logic [11:0] Command     = 12'h00c;
  localparam logic [11:0] SizeX       = 12'h010;
  localparam logic [11:0] SizeY       = 12'h014;
  localparam logic [11:0] SizeZ       = 12'h018;
  localparam logic [11:0] Steps       = 12'h01c;
  localparam logic [11:0] DrainEvery  = 12'h020;
  localparam logic [11:0] Cycles      = 12'h028;
  localparam logic [11:0] Stalls      = 12'h030;
  localparam logic [11:0] DrainStalls = 12'h038;

  logic is_setting;
  assign is_setting = write_addr_i[11] && write_addr_i[1:0] == '0;

  always_comb begin
    unique case (write_addr_i)
      Command:    is_allowed_o = !busy_i && value_i >= 1 && value_i <= 3;
      SizeX:      is_allowed_o = !busy_i && value_i >= 1 && value_i <= lbm_pkg::TileX;
      SizeY:      is_allowed_o = !busy_i && value_i >= 1 && value_i <= lbm_pkg::TileY;
      SizeZ:      is_allowed_o = !busy_i && value_i >= 1 && value_i <= lbm_pkg::TileZ;
      Steps:      is_allowed_o = (!busy_i || running_i) && value_i <= ~steps_i;
      DrainEvery: is_allowed_o = !busy_i;
      default:    is_allowed_o = !busy_i && is_setting;
    endcase
  end

  assign load_o      = writes_i && write_addr_i == Command && value_i[1:0] == 1;
  assign dump_o      = writes_i && write_addr_i == Command && value_i[1:0] == 2;
  assign observe_o   = writes_i && write_addr_i == Command && value_i[1:0] == 3;
  assign run_o       = writes_i && write_addr_i == Steps;
  assign set_drain_o = writes_i && write_addr_i == DrainEvery;

  for (genvar axis = 0; axis < 3; axis++) begin : gen_size
    logic [CoordW-1:0] last_q;

    always_ff @(posedge clk_i) begin
      if (!rst_ni) last_q <= '0;
      else if (writes_i && write_addr_i == SizeX + 12'(4 * axis)) last_q <= value_i[CoordW-1:0] - 1'b1;
    end
    assign last_o[axis*CoordW+:CoordW] = last_q;
  end

  // A setting takes effect when its low half is written.
  always_ff @(posedge clk_i) begin
    setting_write_o <= rst_ni & writes_i & is_setting & ~write_addr_i[2];
    setting_addr_o  <= write_addr_i[10:3];
    if (writes_i && is_setting) begin
      if (!write_addr_i[2]) setting_data_o[31:0] <= value_i;
      else setting_data_o <= DataW'({value_i, setting_data_o[31:0]});
    end
  end

  always_comb begin
    answer_o      = '0;
    is_readable_o = 1'b1;
    unique case (read_addr_i)
      Id:              answer_o = 32'h45444c02;  // "EDL", and the version of the map.
      Build:           answer_o = {lbm_pkg::OnePass, lbm_pkg::Width == 64, 6'(lbm_pkg::Fold),
                                   8'(lbm_pkg::ArrayZ), 8'(lbm_pkg::ArrayY), 8'(lbm_pkg::ArrayX)};
      Status:          answer_o = {30'b0, running_i, busy_i};
      SizeX:           answer_o = 32'(last_o[0+:CoordW]) + 1;
      SizeY:           answer_o = 32'(last_o[CoordW+:CoordW]) + 1;
      SizeZ:           answer_o = 32'(last_o[2*CoordW+:CoordW]) + 1;
      Steps:           answer_o = steps_i;
      DrainEvery:      answer_o = drain_every_i;
      Cycles:          answer_o = cycles_i[31:0];
      Cycles + 4:      answer_o = cycles_i[63:32];
      Stalls:          answer_o = stalls_i[31:0];
      Stalls + 4:      answer_o = stalls_i[63:32];
      DrainStalls:     answer_o = drain_stalls_i[31:0];
      DrainStalls + 4: answer_o = drain_stalls_i[63:32];
      default:         is_readable_o = 1'b0;
    endcase
  end

endmodule
