// Hands steps to the array, drains density and velocity every so many, and counts cycles.
module lbm_control (
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic        run_i,          // Adds value_i steps to those that are waiting.
  input  logic        set_drain_i,    // Drains after every value_i steps from now, or never for zero.
  input  logic        observe_i,      // Drains now.
  input  logic [31:0] value_i,
  output logic [31:0] steps_o,
  output logic [31:0] drain_every_o,
  output logic        running_o,
  output logic        busy_o,

  output logic        step_valid_o,
  input  logic        step_ready_i,
  output logic        step_captures_o,
  output logic        step_is_dry_o,
  input  logic        array_busy_i,
  input  logic        working_i,
  input  logic        captured_i,
  input  logic        streams_busy_i,

  output logic [63:0] cycles_o,
  output logic [63:0] stalls_o,
  output logic [63:0] drain_stalls_o
);

  logic [31:0] since_drain_q;
  logic        wants_look_q, looks_q, captures_q;
  logic        wants_step, is_blocked, taken;

  assign wants_step      = steps_o != '0;
  assign step_captures_o = wants_look_q || (drain_every_o != '0 && since_drain_q == drain_every_o);
  assign step_is_dry_o   = wants_look_q;
  assign is_blocked      = (captures_q | streams_busy_i) & step_captures_o;
  assign step_valid_o    = (wants_step | wants_look_q) & ~is_blocked;
  assign taken           = step_valid_o & step_ready_i;
  assign running_o       = wants_step | (array_busy_i & ~looks_q);
  assign busy_o          = wants_step | wants_look_q | array_busy_i | captures_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {steps_o, drain_every_o, since_drain_q} <= '0;
      {wants_look_q, looks_q, captures_q}     <= '0;
      {cycles_o, stalls_o, drain_stalls_o}    <= '0;
    end else begin
      steps_o      <= steps_o + (run_i ? value_i : '0) - 32'(taken && !step_is_dry_o);
      wants_look_q <= observe_i | (wants_look_q & ~taken);
      captures_q   <= (taken & step_captures_o) | (captures_q & ~captured_i);
      if (taken) looks_q <= wants_look_q;
      if (set_drain_i) begin
        drain_every_o <= value_i;
        since_drain_q <= '0;
      end else if (taken && !wants_look_q) begin
        since_drain_q <= (step_captures_o ? '0 : since_drain_q) + 1;
      end
      cycles_o       <= cycles_o + 64'(running_o);
      stalls_o       <= stalls_o + 64'(running_o && !working_i);
      drain_stalls_o <= drain_stalls_o + 64'(wants_step && is_blocked && !array_busy_i);
    end
  end

endmodule
