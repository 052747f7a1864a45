// The streaming accelerator: a ring of channels, each with an AXI4 master, behind AXI4-Lite registers. The masters'
// signals lie side by side, with channel 0 in the lowest bits. The reset is synchronous, and must last for four cycles.
module lbm_top #(
  localparam int Channels = stream_pkg::Channels,
  localparam int BeatW    = stream_pkg::BeatW
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,

  input  logic                        s_axil_awvalid_i,
  output logic                        s_axil_awready_o,
  input  logic [11:0]                 s_axil_awaddr_i,
  input  logic                        s_axil_wvalid_i,
  output logic                        s_axil_wready_o,
  input  logic [31:0]                 s_axil_wdata_i,
  input  logic [3:0]                  s_axil_wstrb_i,
  output logic                        s_axil_bvalid_o,
  input  logic                        s_axil_bready_i,
  output logic [1:0]                  s_axil_bresp_o,
  input  logic                        s_axil_arvalid_i,
  output logic                        s_axil_arready_o,
  input  logic [11:0]                 s_axil_araddr_i,
  output logic                        s_axil_rvalid_o,
  input  logic                        s_axil_rready_i,
  output logic [31:0]                 s_axil_rdata_o,
  output logic [1:0]                  s_axil_rresp_o,

  output logic [Channels-1:0]         m_axi_arvalid_o,
  input  logic [Channels-1:0]         m_axi_arready_i,
  output logic [Channels*64-1:0]      m_axi_araddr_o,
  output logic [Channels*8-1:0]       m_axi_arlen_o,
  output logic [Channels*3-1:0]       m_axi_arsize_o,
  output logic [Channels*2-1:0]       m_axi_arburst_o,
  input  logic [Channels-1:0]         m_axi_rvalid_i,
  output logic [Channels-1:0]         m_axi_rready_o,
  input  logic [Channels*BeatW-1:0]   m_axi_rdata_i,
  input  logic [Channels*2-1:0]       m_axi_rresp_i,
  input  logic [Channels-1:0]         m_axi_rlast_i,
  output logic [Channels-1:0]         m_axi_awvalid_o,
  input  logic [Channels-1:0]         m_axi_awready_i,
  output logic [Channels*64-1:0]      m_axi_awaddr_o,
  output logic [Channels*8-1:0]       m_axi_awlen_o,
  output logic [Channels*3-1:0]       m_axi_awsize_o,
  output logic [Channels*2-1:0]       m_axi_awburst_o,
  output logic [Channels-1:0]         m_axi_wvalid_o,
  input  logic [Channels-1:0]         m_axi_wready_i,
  output logic [Channels*BeatW-1:0]   m_axi_wdata_o,
  output logic [Channels*BeatW/8-1:0] m_axi_wstrb_o,
  output logic [Channels-1:0]         m_axi_wlast_o,
  input  logic [Channels-1:0]         m_axi_bvalid_i,
  output logic [Channels-1:0]         m_axi_bready_o,
  input  logic [Channels*2-1:0]       m_axi_bresp_i,

  // The link to the chip below and from the chip above, as link_sender.sv describes it. A flit is a beat. A chip
  // without a link closes the ring itself.
  output logic                        tx_valid_o,
  input  logic                        tx_ready_i,
  output logic [BeatW-1:0]            tx_flit_o,
  input  logic                        tx_credit_i,
  input  logic                        rx_valid_i,
  input  logic [BeatW-1:0]            rx_flit_i,
  output logic                        rx_credit_o
);

  localparam int CountW = stream_pkg::CountW;
  localparam int AddrW  = stream_pkg::AddrW;
  localparam int Last   = Channels - 1;
  localparam int Size   = $clog2(BeatW / 8);

  logic [11:0] write_addr;
  logic [31:0] value, answer;
  logic        is_allowed, writes, is_readable;

  axil_port u_port (
    .clk_i, .rst_ni,
    .s_axil_awvalid_i, .s_axil_awready_o, .s_axil_awaddr_i, .s_axil_wvalid_i, .s_axil_wready_o, .s_axil_wdata_i,
    .s_axil_wstrb_i, .s_axil_bvalid_o, .s_axil_bready_i, .s_axil_bresp_o, .s_axil_arvalid_i, .s_axil_arready_o,
    .s_axil_rvalid_o, .s_axil_rready_i, .s_axil_rdata_o, .s_axil_rresp_o,
    .write_addr_o (write_addr),
    .value_o      (value),
    .is_allowed_i (is_allowed),
    .writes_o     (writes),
    .answer_i     (answer),
    .is_readable_i(is_readable)
  );

  logic [CountW-1:0]                row_cells, rows, tile_rows, row_beats;
  logic [AddrW-1:0]                 plane_beats;
  logic [Channels*CountW-1:0]       planes;
  logic [Channels*AddrW-1:0]        own_beats;
  logic [Channels*2*AddrW-1:0]      grids;
  logic [stream_pkg::Cascade-1:0]   setting_write;
  logic [lbm_pkg::SettingW-1:0]     setting_addr;
  logic [lbm_pkg::SettingDataW-1:0] setting_data;
  logic [stream_pkg::BodyW+4:0]     sum_index;
  logic [Channels*32-1:0]           sums, steps;
  logic [Channels-1:0]              busy, working, grid, fails;
  logic                             run, unused_signals;

  // All channels take the same passes, so the first speaks for them.
  stream_registers u_registers (
    .clk_i,
    .rst_ni,
    .write_addr_i   (write_addr),
    .value_i        (value),
    .is_allowed_o   (is_allowed),
    .writes_i       (writes),
    .read_addr_i    (s_axil_araddr_i),
    .answer_o       (answer),
    .is_readable_o  (is_readable),
    .row_cells_o    (row_cells),
    .rows_o         (rows),
    .tile_rows_o    (tile_rows),
    .row_beats_o    (row_beats),
    .plane_beats_o  (plane_beats),
    .planes_o       (planes),
    .own_beats_o    (own_beats),
    .grids_o        (grids),
    .setting_write_o(setting_write),
    .setting_addr_o (setting_addr),
    .setting_data_o (setting_data),
    .sum_index_o    (sum_index),
    .run_o          (run),
    .busy_i         (|busy),
    .working_i      (working[0]),
    .grid_i         (grid[0]),
    .fails_i        (|fails),
    .steps_i        (steps[31:0]),
    .sums_i         (sums)
  );

  assign unused_signals = ^{working, grid, steps, m_axi_rlast_i};

  assign {m_axi_arsize_o, m_axi_awsize_o}                = {(2 * Channels){3'(Size)}};
  assign {m_axi_arburst_o, m_axi_awburst_o}              = {(2 * Channels){2'b01}};  // INCR
  assign {m_axi_rready_o, m_axi_bready_o, m_axi_wstrb_o} = '1;

  // What each channel sends to the one below, and what it gets from the one above.
  logic [Channels-1:0]       down_valid, down_ready, ghost_valid, ghost_ready;
  logic [Channels*BeatW-1:0] down_beat, ghost_beat;

  for (genvar n = 1; n < Channels; n++) begin : gen_ring
    assign ghost_valid[n-1]               = down_valid[n];
    assign ghost_beat[(n-1)*BeatW+:BeatW] = down_beat[n*BeatW+:BeatW];
    assign down_ready[n]                  = ghost_ready[n-1];
  end

  for (genvar n = 0; n < Channels; n++) begin : gen_channel
    logic [AddrW-1:0] araddr, awaddr;

    assign m_axi_araddr_o[n*64+:64] = 64'(araddr) << Size;
    assign m_axi_awaddr_o[n*64+:64] = 64'(awaddr) << Size;
    assign fails[n] = (m_axi_rvalid_i[n] && m_axi_rresp_i[2*n+:2] != '0) ||
                      (m_axi_bvalid_i[n] && m_axi_bresp_i[2*n+:2] != '0);

    stream_channel u_channel (
      .clk_i,
      .rst_ni,
      .row_cells_i    (row_cells),
      .rows_i         (rows),
      .tile_rows_i    (tile_rows),
      .planes_i       (planes[n*CountW+:CountW]),
      .row_beats_i    (row_beats),
      .plane_beats_i  (plane_beats),
      .own_beats_i    (own_beats[n*AddrW+:AddrW]),
      .grids_i        (grids[n*2*AddrW+:2*AddrW]),
      .setting_write_i(setting_write),
      .setting_addr_i (setting_addr),
      .setting_data_i (setting_data),
      .sum_index_i    (sum_index),
      .sum_o          (sums[n*32+:32]),
      .run_i          (run),
      .steps_i        (value),
      .steps_o        (steps[n*32+:32]),
      .grid_o         (grid[n]),
      .busy_o         (busy[n]),
      .working_o      (working[n]),
      .down_valid_o   (down_valid[n]),
      .down_ready_i   (down_ready[n]),
      .down_beat_o    (down_beat[n*BeatW+:BeatW]),
      .ghost_valid_i  (ghost_valid[n]),
      .ghost_ready_o  (ghost_ready[n]),
      .ghost_beat_i   (ghost_beat[n*BeatW+:BeatW]),
      .arvalid_o      (m_axi_arvalid_o[n]),
      .arready_i      (m_axi_arready_i[n]),
      .araddr_o       (araddr),
      .arlen_o        (m_axi_arlen_o[n*8+:8]),
      .rvalid_i       (m_axi_rvalid_i[n]),
      .rdata_i        (m_axi_rdata_i[n*BeatW+:BeatW]),
      .awvalid_o      (m_axi_awvalid_o[n]),
      .awready_i      (m_axi_awready_i[n]),
      .awaddr_o       (awaddr),
      .awlen_o        (m_axi_awlen_o[n*8+:8]),
      .wvalid_o       (m_axi_wvalid_o[n]),
      .wready_i       (m_axi_wready_i[n]),
      .wdata_o        (m_axi_wdata_o[n*BeatW+:BeatW]),
      .wlast_o        (m_axi_wlast_o[n]),
      .bvalid_i       (m_axi_bvalid_i[n])
    );
  end

  if (lbm_pkg::LinkDepth > 0) begin : gen_linked
    link_sender #(.Width(BeatW), .Depth(lbm_pkg::LinkDepth)) u_sender (
      .clk_i, .rst_ni, .tx_valid_o, .tx_ready_i, .tx_flit_o, .tx_credit_i,
      .valid_i(down_valid[0]), .ready_o(down_ready[0]), .flit_i(down_beat[0+:BeatW])
    );
    link_receiver #(.Width(BeatW), .Depth(lbm_pkg::LinkDepth)) u_receiver (
      .clk_i, .rst_ni, .rx_valid_i, .rx_flit_i, .rx_credit_o,
      .valid_o(ghost_valid[Last]), .ready_i(ghost_ready[Last]), .flit_o(ghost_beat[Last*BeatW+:BeatW])
    );
  end else begin : gen_alone
    logic unused_link;
    assign unused_link                          = ^{tx_ready_i, tx_credit_i, rx_valid_i, rx_flit_i};
    assign {tx_valid_o, tx_flit_o, rx_credit_o} = '0;
    assign ghost_valid[Last]                    = down_valid[0];
    assign ghost_beat[Last*BeatW+:BeatW]        = down_beat[0+:BeatW];
    assign down_ready[0]                        = ghost_ready[Last];
  end

endmodule
