// Sequences the two passes of a step. Neither begins before the last write of the other.
module lbm_passes (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [lbm_pkg::CellW-1:0] last_i,

  input  logic                      step_valid_i,
  output logic                      step_ready_o,
  input  logic                      step_captures_i,
  input  logic                      step_is_dry_i,
  output logic                      captured_o,
  output logic                      busy_o,
  output logic                      working_o,

  input  logic                      collided_all_i,
  input  logic                      swapped_all_i,
  input  logic                      may_stream_i,   // Whether other chips have sent what the next cell needs.
  output logic                      issue_o,
  output logic                      stream_o,
  output logic [lbm_pkg::CellW-1:0] cell_o,
  output logic                      is_dry_o,
  output logic                      captures_o
);

  localparam int Fold = lbm_pkg::Fold;

  typedef enum logic [2:0] {
    Idle,
    Colliding,
    AwaitingCollisions,
    Streaming,
    AwaitingSwaps
  } pass_e;

  pass_e           pass_q, pass_d;
  logic [Fold-1:0] phase_q;  // One-hot.
  logic            advance, at_end;

  assign step_ready_o = pass_q == Idle;
  assign busy_o       = pass_q != Idle;
  assign working_o    = pass_q == Colliding || stream_o;
  assign issue_o      = pass_q == Colliding && phase_q[0];
  assign stream_o     = pass_q == Streaming && may_stream_i;
  assign advance      = stream_o || (pass_q == Colliding && phase_q[Fold-1]);

  lbm_raster u_raster (.clk_i, .rst_ni, .last_i, .advance_i(advance), .cell_o, .at_end_o(at_end));

  always_comb begin
    pass_d = pass_q;
    unique case (pass_q)
      Idle:               if (step_valid_i) pass_d = Colliding;
      Colliding:          if (advance && at_end) pass_d = AwaitingCollisions;
      AwaitingCollisions: if (collided_all_i) pass_d = is_dry_o ? Idle : Streaming;
      Streaming:          if (advance && at_end) pass_d = AwaitingSwaps;
      AwaitingSwaps:      if (swapped_all_i) pass_d = Idle;
      default:            pass_d = Idle;
    endcase
  end

  always_ff @(posedge clk_i) begin
    pass_q     <= rst_ni ? pass_d : Idle;
    phase_q    <= pass_q != Colliding || phase_q[Fold-1] ? Fold'(1) : phase_q << 1;
    captured_o <= rst_ni & collided_all_i & captures_o;
    if (step_ready_o) begin
      is_dry_o   <= step_is_dry_i;
      captures_o <= step_captures_i;
    end
  end

endmodule
