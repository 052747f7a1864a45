// The registers of a streaming design. docs/accelerator-ports.md has the map.
module stream_registers #(
  localparam int Channels = stream_pkg::Channels,
  localparam int Cascade  = stream_pkg::Cascade,
  localparam int CountW   = stream_pkg::CountW,
  localparam int AddrW    = stream_pkg::AddrW,
  localparam int IndexW   = stream_pkg::BodyW + 5
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic [11:0]                      write_addr_i,
  input  logic [31:0]                      value_i,
  output logic                             is_allowed_o,
  input  logic                             writes_i,
  input  logic [11:0]                      read_addr_i,
  output logic [31:0]                      answer_o,
  output logic                             is_readable_o,

  output logic [CountW-1:0]                row_cells_o,
  output logic [CountW-1:0]                rows_o,
  output logic [CountW-1:0]                tile_rows_o,
  output logic [CountW-1:0]                row_beats_o,
  output logic [AddrW-1:0]                 plane_beats_o,
  output logic [Channels*CountW-1:0]       planes_o,
  output logic [Channels*AddrW-1:0]        own_beats_o,
  output logic [Channels*2*AddrW-1:0]      grids_o,
  output logic [Cascade-1:0]               setting_write_o,
  output logic [lbm_pkg::SettingW-1:0]     setting_addr_o,
  output logic [lbm_pkg::SettingDataW-1:0] setting_data_o,
  output logic [IndexW-1:0]                sum_index_o,
  output logic                             run_o,  // For value_i steps.

  input  logic                             busy_i,
  input  logic                             working_i,
  input  logic                             grid_i,
  input  logic                             fails_i,
  input  logic [31:0]                      steps_i,
  input  logic [Channels*32-1:0]           sums_i
);

  localparam int Longest = 1 << stream_pkg::PlaceW;
  localparam int DataW   = lbm_pkg::SettingDataW;

  localparam logic [11:0] Id           = 12'h000;
  localparam logic [11:0] Build        = 12'h004;
  localparam logic [11:0] Status       = 12'h008;
  localparam logic [11:0] SizeX        = 12'h010;
  localparam logic [11:0] SizeY        = 12'h014;
  localparam logic [11:0] TileRows     = 12'h018;
  localparam logic [11:0] Steps        = 12'h01c;
  localparam logic [11:0] PlaneBeats   = 12'h020;
  localparam logic [11:0] Cycles       = 12'h028;
  localparam logic [11:0] Stalls       = 12'h030;
  localparam logic [11:0] SettingPes   = 12'h040;
  localparam logic [11:0] SettingIndex = 12'h044;
  localparam logic [11:0] SettingLow   = 12'h048;
  localparam logic [11:0] SettingHigh  = 12'h04c;
  localparam logic [11:0] SumIndex     = 12'h050;

  // From 0x800, each channel has eight words: its planes, their beats, its two grids, and the word of its sums.
  logic [5:0] written_channel, read_channel;
  logic       writes_channel, is_valid;

  assign written_channel = write_addr_i[10:5];
  assign read_channel    = read_addr_i[10:5];
  assign writes_channel  = write_addr_i[11] && {1'b0, written_channel} < 7'(Channels) && write_addr_i[4] == 1'b0 &&
                           write_addr_i[1:0] == '0;

  always_comb begin
    unique case (write_addr_i)
      SizeX:    is_valid = value_i >= 1 && value_i <= lbm_pkg::TileX;
      SizeY:    is_valid = value_i >= 1 && value_i <= Longest;
      TileRows: is_valid = value_i >= 1 && value_i <= lbm_pkg::TileY;
      Steps, PlaneBeats, SettingPes, SettingIndex, SettingLow, SettingHigh, SumIndex: is_valid = 1'b1;
      default:  is_valid = writes_channel &&
                           (write_addr_i[3:2] != '0 || (value_i >= stream_pkg::Halo && value_i <= Longest));
    endcase
  end
  assign is_allowed_o = is_valid & ~busy_i;
  assign run_o        = writes_i && write_addr_i == Steps;

  logic [Cascade-1:0] setting_pes_q;
  logic [63:0]        cycles_q, stalls_q;
  logic               has_failed_q;

  always_ff @(posedge clk_i) begin
    row_beats_o     <= row_cells_o - (row_cells_o >> 2);
    setting_write_o <= rst_ni && writes_i && write_addr_i == SettingLow ? setting_pes_q : '0;
    if (!rst_ni) begin
      {row_cells_o, rows_o, tile_rows_o, plane_beats_o} <= {{3{CountW'(1)}}, AddrW'(1)};
      {cycles_q, stalls_q, has_failed_q, setting_pes_q} <= '0;
    end else begin
      cycles_q     <= cycles_q + 64'(busy_i);
      stalls_q     <= stalls_q + 64'(busy_i && !working_i);
      has_failed_q <= has_failed_q | fails_i;
      if (writes_i) begin
        unique case (write_addr_i)
          SizeX:        row_cells_o <= value_i[CountW-1:0];
          SizeY:        rows_o <= value_i[CountW-1:0];
          TileRows:     tile_rows_o <= value_i[CountW-1:0];
          PlaneBeats:   plane_beats_o <= value_i;
          SettingPes:   setting_pes_q <= value_i[Cascade-1:0];
          SettingIndex: setting_addr_o <= value_i[lbm_pkg::SettingW-1:0];
          SettingLow:   setting_data_o[31:0] <= value_i;
          SettingHigh:  setting_data_o <= DataW'({value_i, setting_data_o[31:0]});
          SumIndex:     sum_index_o <= value_i[IndexW-1:0];
          default:      ;
        endcase
      end
    end
  end

  for (genvar n = 0; n < Channels; n++) begin : gen_channel
    logic [CountW-1:0] planes_q;
    logic [AddrW-1:0]  own_beats_q, first_q, second_q;
    logic              is_written;

    assign is_written = writes_i && writes_channel && written_channel == 6'(n);

    always_ff @(posedge clk_i) begin
      if (!rst_ni) planes_q <= CountW'(stream_pkg::Halo);
      else if (is_written && write_addr_i[3:2] == 2'd0) planes_q <= value_i[CountW-1:0];
      if (is_written && write_addr_i[3:2] == 2'd1) own_beats_q <= value_i;
      if (is_written && write_addr_i[3:2] == 2'd2) first_q <= value_i;
      if (is_written && write_addr_i[3:2] == 2'd3) second_q <= value_i;
    end
    assign planes_o[n*CountW+:CountW]  = planes_q;
    assign own_beats_o[n*AddrW+:AddrW] = own_beats_q;
    assign grids_o[n*2*AddrW+:2*AddrW] = {second_q, first_q};
  end

  localparam int ChannelW = Channels > 1 ? $clog2(Channels) : 1;

  logic [31:0] sum;

  select #(.Width(32), .Count(Channels)) u_sum (.all_i(sums_i), .index_i(read_channel[ChannelW-1:0]), .one_o(sum));

  always_comb begin
    is_readable_o = 1'b1;
    unique case (read_addr_i)
      Id:         answer_o = 32'h45445301;  // "EDS", and the version of the map.
      Build:      answer_o = {1'b1, lbm_pkg::Width == 64, 6'(lbm_pkg::Fold), 5'b0, lbm_pkg::LinkDepth > 0,
                              stream_pkg::BodyForce, stream_pkg::Smagorinsky, 8'(Cascade), 8'(Channels)};
      Status:     answer_o = {28'b0, has_failed_q, grid_i, busy_i, busy_i};
      SizeX:      answer_o = 32'(row_cells_o);
      SizeY:      answer_o = 32'(rows_o);
      TileRows:   answer_o = 32'(tile_rows_o);
      Steps:      answer_o = steps_i;
      Cycles:     answer_o = cycles_q[31:0];
      Cycles + 4: answer_o = cycles_q[63:32];
      Stalls:     answer_o = stalls_q[31:0];
      Stalls + 4: answer_o = stalls_q[63:32];
      default: begin
        is_readable_o = read_addr_i[11] && {1'b0, read_channel} < 7'(Channels) && read_addr_i[4:0] == 5'h10;
        answer_o      = is_readable_o ? sum : '0;
      end
    endcase
  end

endmodule
