// An AXI4-Lite port before a map of registers. An access that the map does not allow, or a partial write, changes
// nothing and is answered with SLVERR. The map answers for the read address as that stands on the bus.
module axil_port (
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic        s_axil_awvalid_i,
  output logic        s_axil_awready_o,
  input  logic [11:0] s_axil_awaddr_i,
  input  logic        s_axil_wvalid_i,
  output logic        s_axil_wready_o,
  input  logic [31:0] s_axil_wdata_i,
  input  logic [3:0]  s_axil_wstrb_i,
  output logic        s_axil_bvalid_o,
  input  logic        s_axil_bready_i,
  output logic [1:0]  s_axil_bresp_o,
  input  logic        s_axil_arvalid_i,
  output logic        s_axil_arready_o,
  output logic        s_axil_rvalid_o,
  input  logic        s_axil_rready_i,
  output logic [31:0] s_axil_rdata_o,
  output logic [1:0]  s_axil_rresp_o,

  output logic [11:0] write_addr_o,
  output logic [31:0] value_o,
  input  logic        is_allowed_i,
  output logic        writes_o,
  input  logic [31:0] answer_i,
  input  logic        is_readable_i
);

  localparam logic [1:0] Okay       = 2'b00;
  localparam logic [1:0] SlaveError = 2'b10;

  // An address and its data are taken in either order, and acted on once the last response has gone.
  logic has_addr_q, has_data_q, is_whole_q, acts;

  assign s_axil_awready_o = ~has_addr_q;
  assign s_axil_wready_o  = ~has_data_q;
  assign s_axil_arready_o = ~s_axil_rvalid_o;
  assign acts             = has_addr_q & has_data_q & ~s_axil_bvalid_o;
  assign writes_o         = acts & is_whole_q & is_allowed_i;

  always_ff @(posedge clk_i) begin
    has_addr_q      <= rst_ni & (has_addr_q ? ~acts : s_axil_awvalid_i);
    has_data_q      <= rst_ni & (has_data_q ? ~acts : s_axil_wvalid_i);
    s_axil_bvalid_o <= rst_ni & (s_axil_bvalid_o ? ~s_axil_bready_i : acts);
    s_axil_rvalid_o <= rst_ni & (s_axil_rvalid_o ? ~s_axil_rready_i : s_axil_arvalid_i);
    if (s_axil_awready_o) write_addr_o <= s_axil_awaddr_i;
    if (s_axil_wready_o) begin
      value_o    <= s_axil_wdata_i;
      is_whole_q <= &s_axil_wstrb_i;
    end
    if (acts) s_axil_bresp_o <= writes_o ? Okay : SlaveError;
    if (s_axil_arready_o) begin
      s_axil_rdata_o <= answer_i;
      s_axil_rresp_o <= is_readable_i ? Okay : SlaveError;
    end
  end

endmodule
