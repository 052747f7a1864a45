// A PE's grid: one bank for each word of a cell's state, and one for its flags. The host takes over their ports,
// which it may do only while the PE is idle.
module lbm_store #(
  localparam int Banks = lbm_pkg::StateWords,
  localparam int Width = lbm_pkg::Width,
  localparam int AddrW = lbm_pkg::AddrW
) (
  input  logic                       clk_i,

  input  logic                       read_i,
  input  logic [Banks*AddrW-1:0]     read_addr_i,
  output logic [Banks*Width-1:0]     read_data_o,
  input  logic [Banks-1:0]           write_i,
  input  logic [Banks*AddrW-1:0]     write_addr_i,
  input  logic [Banks*Width-1:0]     write_data_i,

  input  logic                       flags_read_i,
  input  logic [AddrW-1:0]           flags_read_addr_i,
  output logic [lbm_pkg::FlagsW-1:0] flags_o,
  input  logic                       flags_write_i,
  input  logic [AddrW-1:0]           flags_write_addr_i,
  input  logic [lbm_pkg::FlagsW-1:0] flags_i,

  input  logic                       host_read_i,
  input  logic                       host_write_i,
  input  logic [AddrW-1:0]           host_addr_i,
  input  logic [2:0]                 host_beat_i,
  input  logic [lbm_pkg::BeatW-1:0]  host_data_i,
  output logic [lbm_pkg::BeatW-1:0]  host_data_o  // A cycle after a read, and else zero.
);

  localparam int BeatW = lbm_pkg::BeatW;
  localparam int Beats = lbm_pkg::StateBeats;

  for (genvar bank = 0; bank < Banks; bank++) begin : gen_bank
    logic in_beat;
    assign in_beat = host_beat_i == 3'(bank / 4);

    ram #(.Width(Width), .Depth(lbm_pkg::TileCells)) u_bank (
      .clk_i,
      .write_i     (host_write_i ? in_beat : write_i[bank]),
      .write_addr_i(host_write_i ? host_addr_i : write_addr_i[bank*AddrW+:AddrW]),
      .write_data_i(host_write_i ? host_data_i[(bank%4)*Width+:Width] : write_data_i[bank*Width+:Width]),
      .read_i      (host_read_i ? in_beat : read_i),
      .read_addr_i (host_read_i ? host_addr_i : read_addr_i[bank*AddrW+:AddrW]),
      .read_data_o (read_data_o[bank*Width+:Width])
    );
  end

  ram #(.Width(lbm_pkg::FlagsW), .Depth(lbm_pkg::TileCells)) u_flags (
    .clk_i,
    .write_i     (host_write_i ? host_beat_i == 3'(Beats) : flags_write_i),
    .write_addr_i(host_write_i ? host_addr_i : flags_write_addr_i),
    .write_data_i(host_write_i ? host_data_i[lbm_pkg::FlagsW-1:0] : flags_i),
    .read_i      (flags_read_i),
    .read_addr_i (flags_read_addr_i),
    .read_data_o (flags_o)
  );

  logic [Beats-1:0]       chosen_q;
  logic [Beats*BeatW-1:0] padded;

  always_ff @(posedge clk_i) chosen_q <= Beats'(host_read_i) << host_beat_i;
  assign padded = {{(Beats * BeatW - Banks * Width){1'b0}}, read_data_o};

  always_comb begin
    host_data_o = '0;
    for (int beat = 0; beat < Beats; beat++) begin
      host_data_o = host_data_o | (chosen_q[beat] ? padded[beat*BeatW+:BeatW] : '0);
    end
  end

endmodule
