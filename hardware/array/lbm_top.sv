// The accelerator: an array of PEs behind AXI4-Lite registers and a pair of AXI4-Stream ports. The reset is
// synchronous, and must last for four cycles.
module lbm_top (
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

  input  logic                        s_axis_tvalid_i,
  output logic                        s_axis_tready_o,
  input  logic [lbm_pkg::BeatW-1:0]   s_axis_tdata_i,

  output logic                        m_axis_tvalid_o,
  input  logic                        m_axis_tready_i,
  output logic [lbm_pkg::BeatW-1:0]   m_axis_tdata_o,
  output logic                        m_axis_tlast_o,

  // The links to the neighbouring chips, as link_sender.sv describes them. Flits of link 0 travel down x, and those of
  // link 1 up. A chip without links ignores them.
  output logic [1:0]                  tx_valid_o,
  input  logic [1:0]                  tx_ready_i,
  output logic [2*lbm_pkg::FlitW-1:0] tx_flit_o,
  input  logic [1:0]                  tx_credit_i,
  input  logic [1:0]                  rx_valid_i,
  input  logic [2*lbm_pkg::FlitW-1:0] rx_flit_i,
  output logic [1:0]                  rx_credit_o
);

  logic                         load, dump, observe, run, set_drain, running, control_busy, streams_busy;
  logic [31:0]                  value, steps, drain_every;
  logic [63:0]                  cycles, stalls, drain_stalls;
  logic [lbm_pkg::CellW-1:0]    last;
  logic                         setting_write;
  logic [lbm_pkg::SettingW-1:0] setting_addr;
  logic                         step_valid, step_ready, step_captures, step_is_dry, captured, array_busy, working;
  logic                         host_read, host_write, host_fields;
  logic [lbm_pkg::PeW-1:0]      host_pe;
  logic [lbm_pkg::AddrW-1:0]    host_addr;
  logic [2:0]                   host_beat;
  logic [lbm_pkg::BeatW-1:0]    beat_in, beat_out;

  logic [lbm_pkg::SettingDataW-1:0] setting_data;
  logic [11:0]                      write_addr;
  logic [31:0]                      answer;
  logic                             is_allowed, writes, is_readable;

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

  lbm_registers u_registers (
    .clk_i,
    .rst_ni,
    .write_addr_i   (write_addr),
    .value_i        (value),
    .is_allowed_o   (is_allowed),
    .writes_i       (writes),
    .read_addr_i    (s_axil_araddr_i),
    .answer_o       (answer),
    .is_readable_o  (is_readable),
    .load_o         (load),
    .dump_o         (dump),
    .observe_o      (observe),
    .run_o          (run),
    .set_drain_o    (set_drain),
    .last_o         (last),
    .setting_write_o(setting_write),
    .setting_addr_o (setting_addr),
    .setting_data_o (setting_data),
    .busy_i         (control_busy | streams_busy),
    .running_i      (running),
    .steps_i        (steps),
    .drain_every_i  (drain_every),
    .cycles_i       (cycles),
    .stalls_i       (stalls),
    .drain_stalls_i (drain_stalls)
  );

  lbm_control u_control (
    .clk_i,
    .rst_ni,
    .run_i          (run),
    .set_drain_i    (set_drain),
    .observe_i      (observe),
    .value_i        (value),
    .steps_o        (steps),
    .drain_every_o  (drain_every),
    .running_o      (running),
    .busy_o         (control_busy),
    .step_valid_o   (step_valid),
    .step_ready_i   (step_ready),
    .step_captures_o(step_captures),
    .step_is_dry_o  (step_is_dry),
    .array_busy_i   (array_busy),
    .working_i      (working),
    .captured_i     (captured),
    .streams_busy_i (streams_busy),
    .cycles_o       (cycles),
    .stalls_o       (stalls),
    .drain_stalls_o (drain_stalls)
  );

  lbm_streams u_streams (
    .clk_i,
    .rst_ni,
    .s_axis_tvalid_i,
    .s_axis_tready_o,
    .s_axis_tdata_i,
    .m_axis_tvalid_o,
    .m_axis_tready_i,
    .m_axis_tdata_o,
    .m_axis_tlast_o,
    .last_i         (last),
    .load_i         (load),
    .dump_i         (dump),
    .drain_i        (captured),
    .busy_o         (streams_busy),
    .host_read_o    (host_read),
    .host_write_o   (host_write),
    .host_fields_o  (host_fields),
    .host_pe_o      (host_pe),
    .host_addr_o    (host_addr),
    .host_beat_o    (host_beat),
    .host_data_o    (beat_in),
    .host_data_i    (beat_out)
  );

  lbm_array u_array (
    .clk_i,
    .rst_ni,
    .tx_valid_o, .tx_ready_i, .tx_flit_o, .tx_credit_i, .rx_valid_i, .rx_flit_i, .rx_credit_o,
    .last_i         (last),
    .setting_write_i(setting_write),
    .setting_addr_i (setting_addr),
    .setting_data_i (setting_data),
    .step_valid_i   (step_valid),
    .step_ready_o   (step_ready),
    .step_captures_i(step_captures),
    .step_is_dry_i  (step_is_dry),
    .captured_o     (captured),
    .busy_o         (array_busy),
    .working_o      (working),
    .host_read_i    (host_read),
    .host_write_i   (host_write),
    .host_fields_i  (host_fields),
    .host_pe_i      (host_pe),
    .host_addr_i    (host_addr),
    .host_beat_i    (host_beat),
    .host_data_i    (beat_in),
    .host_data_o    (beat_out)
  );

endmodule
