// Moves the grid over AXI4-Stream, PE after PE and x fastest. A read is begun only if the queue has room for its
// answer, so back-pressure never has to reach the PEs.
module lbm_streams #(
  localparam int BeatW = lbm_pkg::BeatW
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [lbm_pkg::CellW-1:0] last_i,

  input  logic                      load_i,  // Each of these three is a pulse, while it is not busy.
  input  logic                      dump_i,
  input  logic                      drain_i,
  output logic                      busy_o,

  input  logic                      s_axis_tvalid_i,
  output logic                      s_axis_tready_o,
  input  logic [BeatW-1:0]          s_axis_tdata_i,
  output logic                      m_axis_tvalid_o,
  input  logic                      m_axis_tready_i,
  output logic [BeatW-1:0]          m_axis_tdata_o,
  output logic                      m_axis_tlast_o,

  output logic                      host_read_o,
  output logic                      host_write_o,
  output logic                      host_fields_o,
  output logic [lbm_pkg::PeW-1:0]   host_pe_o,
  output logic [lbm_pkg::AddrW-1:0] host_addr_o,
  output logic [2:0]                host_beat_o,
  output logic [BeatW-1:0]          host_data_o,
  input  logic [BeatW-1:0]          host_data_i
);

  localparam int PeW        = lbm_pkg::PeW;
  localparam int StateBeats = lbm_pkg::StateBeats;

  logic                      loading_q, reading_q;
  logic [PeW-1:0]            pe_q;
  logic [2:0]                beat_q, last_beat;
  logic [lbm_pkg::AddrW-1:0] addr;
  logic                      write, read, ends_cell, ends_tile, ends_grid;

  // Places in a queue of eight, with a bit to count laps.
  logic [3:0] asked_q, filled_q, sent_q;

  assign s_axis_tready_o = loading_q;
  assign write           = loading_q & s_axis_tvalid_i;
  assign read            = reading_q && asked_q != (sent_q ^ 4'd8);
  assign last_beat       = loading_q ? 3'(StateBeats) : host_fields_o ? '0 : 3'(StateBeats - 1);
  assign ends_cell       = (write | read) && beat_q == last_beat;
  assign ends_grid       = ends_tile && pe_q == PeW'(lbm_pkg::Pes - 1);
  assign busy_o          = loading_q || reading_q || host_write_o || asked_q != sent_q;

  lbm_cursor u_cursor (.clk_i, .rst_ni, .last_i, .advance_i(ends_cell), .addr_o(addr), .wraps_o(ends_tile));

  logic [2:0]       awaited_q;
  logic [BeatW-1:0] queue_q[8];
  logic [7:0]       is_last_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {loading_q, reading_q, host_fields_o, host_read_o, host_write_o} <= '0;
      {pe_q, beat_q, awaited_q, asked_q, filled_q, sent_q}             <= '0;
    end else begin
      loading_q <= load_i | (loading_q & ~ends_grid);
      reading_q <= dump_i | drain_i | (reading_q & ~ends_grid);
      if (dump_i | drain_i) host_fields_o <= drain_i;
      if (write | read) beat_q <= ends_cell ? '0 : beat_q + 1'b1;
      if (ends_tile) pe_q <= ends_grid ? '0 : pe_q + 1'b1;
      host_read_o  <= read;
      host_write_o <= write;
      awaited_q    <= {awaited_q[1:0], host_read_o};
      asked_q      <= asked_q + 4'(read);
      filled_q     <= filled_q + 4'(awaited_q[2]);
      sent_q       <= sent_q + 4'(m_axis_tvalid_o && m_axis_tready_i);
    end
  end

  always_ff @(posedge clk_i) begin
    host_pe_o   <= pe_q;
    host_addr_o <= addr;
    host_beat_o <= beat_q;
    if (write) host_data_o <= s_axis_tdata_i;
    if (read) is_last_q[asked_q[2:0]] <= ends_grid;
    if (awaited_q[2]) queue_q[filled_q[2:0]] <= host_data_i;
  end

  assign m_axis_tvalid_o = filled_q != sent_q;
  assign m_axis_tdata_o  = queue_q[sent_q[2:0]];
  assign m_axis_tlast_o  = is_last_q[sent_q[2:0]];

endmodule
