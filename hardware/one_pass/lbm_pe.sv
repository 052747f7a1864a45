// A PE that stores the cumulant scheme's 9 moments, and takes a step in one pass: it reads a cell, collides it into
// populations, streams those through buffers, and gathers the moments of another cell. lbm_array.sv describes the
// ports.
//
// A tile's first cell cannot be finished before its last has been read. So it goes to the PE below as that one's
// last cell, and the whole grid drifts by (-1, -1, -1) round the array at every step. In return no cell is computed
// twice, and a step follows the one before without a gap.
module lbm_pe (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic [lbm_pkg::CellW-1:0]        last_i,
  input  logic                             setting_write_i,
  input  logic [lbm_pkg::SettingW-1:0]     setting_addr_i,
  input  logic [lbm_pkg::SettingDataW-1:0] setting_data_i,

  input  logic                             step_valid_i,
  output logic                             step_ready_o,
  input  logic                             step_captures_i,
  input  logic                             step_is_dry_i,
  output logic                             captured_o,
  output logic                             busy_o,
  output logic                             working_o,

  input  logic                             host_read_i,
  input  logic                             host_write_i,
  input  logic                             host_fields_i,
  input  logic [lbm_pkg::AddrW-1:0]        host_addr_i,
  input  logic [2:0]                       host_beat_i,
  input  logic [lbm_pkg::BeatW-1:0]        host_data_i,
  output logic [lbm_pkg::BeatW-1:0]        host_data_o,

  output logic [3*lbm_pkg::FirstBusW-1:0]  first_bus_o,
  input  logic [3*lbm_pkg::FirstBusW-1:0]  first_bus_i,
  output logic [3*lbm_pkg::SecondBusW-1:0] second_bus_o,
  input  logic [3*lbm_pkg::SecondBusW-1:0] second_bus_i,

  output logic [lbm_pkg::FaceW-1:0]        face_o,
  input  logic                             may_stream_i,
  output logic                             streams_o
);

  localparam int Width  = lbm_pkg::Width;
  localparam int AddrW  = lbm_pkg::AddrW;
  localparam int Words  = lbm_pkg::StateWords;
  localparam int Links  = lbm_pkg::Links;
  localparam int Fold   = lbm_pkg::Fold;
  localparam int Gather = lbm_pkg::GatherLatency;

  // Each of these counts steps modulo 4, at its own place in the pipeline.
  logic [1:0] taken_q, read_q, streamed_q, written_q;

  logic [AddrW-1:0] read_addr, flags_read_addr, flags_write_addr, write_addr;
  logic             read_wraps, streamed_wraps, write_wraps;
  logic             run_n, issue, is_ahead, flushes;
  logic [Fold-1:0]  phase_q;  // One-hot.
  logic             counts_q, takes, captures_q, capture_q, looks_q;

  // After its last step the PE reads on, to push the last cells out of the buffers. What is then left in the
  // pipeline is cleared by going idle.
  assign busy_o       = written_q != taken_q;
  assign run_n        = rst_ni & busy_o;
  assign flushes      = read_q == taken_q;
  assign is_ahead     = read_q != written_q && read_addr == write_addr;
  assign issue        = busy_o & phase_q[0] & ~is_ahead;
  assign step_ready_o = ~busy_o | (read_wraps & ~flushes & ~step_is_dry_i);
  assign takes        = step_valid_i & step_ready_o;
  assign working_o    = phase_q[0] ? issue & ~flushes : counts_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      taken_q   <= '0;
      written_q <= '0;
    end else begin
      taken_q   <= taken_q + 2'(takes && !step_is_dry_i);
      written_q <= written_q + 2'(write_wraps);
    end
    read_q     <= run_n ? read_q + 2'(read_wraps) : taken_q;
    streamed_q <= run_n ? streamed_q + 2'(streamed_wraps) : taken_q;
    phase_q    <= !run_n || phase_q[Fold-1] ? Fold'(1) : phase_q << 1;
    counts_q   <= working_o;
  end

  // A step that captures copies density and velocity to banks of their own as it reads them, so the host can drain
  // them while the PE goes on. A dry one comes only while the PE is idle, and lets the host read the state itself.
  logic [AddrW-1:0] capture_addr_q;
  logic             ends_capture_q;

  always_ff @(posedge clk_i) begin
    captures_q     <= rst_ni & (takes ? step_captures_i & ~step_is_dry_i : captures_q & ~read_wraps);
    capture_q      <= issue & captures_q;
    capture_addr_q <= read_addr;
    ends_capture_q <= rst_ni & read_wraps & captures_q;
    captured_o     <= rst_ni & (ends_capture_q | (takes & step_is_dry_i));
    if (takes & step_captures_i) looks_q <= step_is_dry_i;
  end

  logic [Words*Width-1:0]                state, gathered;
  logic [Links*lbm_pkg::PopulationW-1:0] leaving, arriving;
  logic [lbm_pkg::FlagsW-1:0]            flags, leaving_flags, arriving_flags;
  logic                                  flags_read, collided, shifted, streamed, is_solid;
  logic                                  leaves_diverged, arrives_diverged, has_diverged;

  delay_line #(.Width(1), .Depth(lbm_pkg::CollideLatency + lbm_pkg::SlideLatency)) u_diverged (
    .clk_i, .enable_i(1'b1), .data_i(lbm_pkg::has_diverged(state)), .data_o(leaves_diverged)
  );

  lbm_collision u_collision (
    .clk_i, .setting_write_i, .setting_addr_i, .setting_data_i,
    .rst_ni      (run_n),
    .issue_i     (issue),
    .state_i     (state),
    .flags_read_o(flags_read),
    .flags_i     (flags),
    .valid_o     (collided),
    .words_o     (leaving),
    .flags_o     (leaving_flags)
  );

  lbm_streaming u_streaming (
    .clk_i, .last_i, .first_bus_o, .first_bus_i, .second_bus_o, .second_bus_i,
    .rst_ni       (run_n),
    .valid_i      (collided),
    .populations_i(leaving),
    .flags_i      ({leaves_diverged, leaving_flags}),
    .valid_o      (shifted),
    .populations_o(arriving),
    .flags_o      ({arrives_diverged, arriving_flags})
  );
  assign streamed = shifted && streamed_q != taken_q;

  logic [lbm_pkg::GatherCoefficients*Width-1:0] coefficients;
  logic [Gather:1]                              gathering_q;

  lbm_coefficients #(
    .First(lbm_pkg::FirstGather),
    .Count(lbm_pkg::GatherCoefficients)
  ) u_coefficients (
    .clk_i, .setting_write_i, .setting_addr_i, .setting_data_i(setting_data_i[Width-1:0]),
    .coefficients_o(coefficients)
  );
  lbm_gather u_gather (
    .clk_i, .valid_i(streamed), .coefficients_i(coefficients), .words_i(arriving), .words_o(gathered)
  );
  delay_line #(.Width(2), .Depth(Gather)) u_kind (
    .clk_i,
    .enable_i(1'b1),
    .data_i  ({arrives_diverged, arriving_flags[lbm_pkg::Rest]}),
    .data_o  ({has_diverged, is_solid})
  );
  always_ff @(posedge clk_i) gathering_q <= run_n ? {gathering_q[Gather-1:1], streamed} : '0;

  logic unused_wraps, unused_link;
  assign unused_link         = may_stream_i;  // Links join only two-pass PEs.
  assign {face_o, streams_o} = '0;

  lbm_cursor u_read (
    .clk_i, .rst_ni(run_n), .last_i, .advance_i(issue), .addr_o(read_addr), .wraps_o(read_wraps)
  );
  lbm_cursor u_flags_read (
    .clk_i, .rst_ni(run_n), .last_i, .advance_i(flags_read), .addr_o(flags_read_addr), .wraps_o(unused_wraps)
  );
  lbm_cursor u_flags_write (
    .clk_i, .rst_ni(run_n), .last_i, .advance_i(streamed), .addr_o(flags_write_addr), .wraps_o(streamed_wraps)
  );
  lbm_cursor u_write (
    .clk_i, .rst_ni(run_n), .last_i, .advance_i(gathering_q[Gather]), .addr_o(write_addr), .wraps_o(write_wraps)
  );

  logic [lbm_pkg::BeatW-1:0] beat, fields;
  logic [Words*Width-1:0]    written;
  logic                      reads_fields, reads_fields_q;

  assign written      = {gathered[Words*Width-1:Width], has_diverged ? lbm_pkg::NotANumber : gathered[Width-1:0]};
  assign reads_fields = host_read_i & host_fields_i & ~looks_q;

  lbm_store u_store (
    .clk_i, .host_write_i, .host_addr_i, .host_beat_i, .host_data_i,
    .host_read_i       (host_read_i & ~reads_fields),
    .read_i            (issue),
    .read_addr_i       ({Words{read_addr}}),
    .read_data_o       (state),
    .write_i           ({Words{gathering_q[Gather]}}),
    .write_addr_i      ({Words{write_addr}}),
    .write_data_i      (is_solid ? '0 : written),
    .flags_read_i      (flags_read),
    .flags_read_addr_i (flags_read_addr),
    .flags_o           (flags),
    .flags_write_i     (streamed),
    .flags_write_addr_i(flags_write_addr),
    .flags_i           (arriving_flags),
    .host_data_o       (beat)
  );

  for (genvar n = 0; n < 4; n++) begin : gen_field
    ram #(.Width(Width), .Depth(lbm_pkg::TileCells)) u_bank (
      .clk_i,
      .write_i     (capture_q),
      .write_addr_i(capture_addr_q),
      .write_data_i(state[n*Width+:Width]),
      .read_i      (reads_fields),
      .read_addr_i (host_addr_i),
      .read_data_o (fields[n*Width+:Width])
    );
  end

  always_ff @(posedge clk_i) begin
    reads_fields_q <= reads_fields;
    host_data_o    <= reads_fields_q ? fields : beat;
  end

endmodule
