// The streaming form of the one-pass PE: it takes one step on tiles that flow through it, and holds only their last two
// planes. Its pipeline cannot stop, so it takes cells only while the queue behind that has room for all that are on
// their way. Like the other one-pass PE, it leaves the grid drifted by (-1, -1, -1).
module stream_pe #(
  localparam int Links  = lbm_pkg::Links,
  localparam int CellW  = stream_pkg::CellW,
  localparam int FlagsW = stream_pkg::FlagsW,
  localparam int MarksW = stream_pkg::MarksW,
  localparam int WallW  = (stream_pkg::Smagorinsky ? 2 : 1) * Links * lbm_pkg::PopulationW,
  localparam int OwnerW = stream_pkg::BodyW + 3 * stream_pkg::PlaceW
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic                             setting_write_i,
  input  logic [lbm_pkg::SettingW-1:0]     setting_addr_i,
  input  logic [lbm_pkg::SettingDataW-1:0] setting_data_i,
  input  logic                             streams_i,     // If not, cells only collide, for the sake of their forces.
  output logic                             working_o,

  input  logic                             valid_i,
  output logic                             ready_o,
  input  logic [MarksW-1:0]                marks_i,
  input  logic [CellW-1:0]                 cell_i,
  input  logic                             counts_i,      // Whether no other tile answers for the cell's force.

  output logic                             valid_o,
  input  logic                             ready_i,
  output logic [MarksW-1:0]                marks_o,
  output logic [CellW-1:0]                 cell_o,

  // Each cell at its walls, for stream_forces.sv.
  output logic                             wall_valid_o,
  output logic                             wall_counts_o,
  output logic                             wall_is_last_o,
  output logic [OwnerW-1:0]                wall_owner_o,  // Its place, and its body.
  output logic [Links-1:0]                 wall_links_o,
  output logic [WallW-1:0]                 wall_o
);

  localparam int Width  = lbm_pkg::Width;
  localparam int WordW  = lbm_pkg::PopulationW;
  localparam int Fold   = lbm_pkg::Fold;
  localparam int Depth  = stream_pkg::QueueDepth;
  localparam int TagW   = 2 + MarksW + FlagsW;
  localparam int WordsW = (stream_pkg::Smagorinsky && stream_pkg::BodyForce ? 31 : 28) * WordW;

  // A cell whose walls lag is issued twice.
  logic [$clog2(Depth):0] queued;
  logic [Fold-1:0]        phase_q;  // One-hot.
  logic [CellW-1:0]       cell_q;
  logic [MarksW-1:0]      marks_q;
  logic                   has_slot, issues, is_unrelaxed, is_unrelaxed_q, is_repeat_q, valid_q, counts_q, works_q;

  assign has_slot     = phase_q[0] & ~queued[$clog2(Depth)-1];
  assign issues       = valid_i & has_slot;
  assign is_unrelaxed = stream_pkg::Smagorinsky && cell_i[9*Width+stream_pkg::Lags] && !is_repeat_q;
  assign ready_o      = has_slot & ~is_unrelaxed;
  assign working_o    = phase_q[0] ? issues : works_q;

  always_ff @(posedge clk_i) begin
    phase_q     <= !rst_ni || phase_q[Fold-1] ? Fold'(1) : phase_q << 1;
    is_repeat_q <= rst_ni & (issues ? is_unrelaxed : is_repeat_q);
    works_q     <= working_o;
    valid_q     <= rst_ni & issues;
    {cell_q, marks_q, counts_q, is_unrelaxed_q} <= {cell_i, marks_i, counts_i, is_unrelaxed};
  end

  logic [TagW-1:0]   collided_tag;
  logic [WordsW-1:0] collided;
  logic              collided_valid, collided_is_unrelaxed;

  stream_collision #(.TagW(1 + TagW)) u_collision (
    .clk_i, .rst_ni, .setting_write_i, .setting_addr_i,
    .setting_data_i(setting_data_i[Width-1:0]),
    .valid_i       (valid_q),
    .state_i       (cell_q[9*Width-1:0]),
    .keeps_stress_i(is_unrelaxed_q),
    .tag_i         ({is_unrelaxed_q, counts_q, marks_q,
                     lbm_pkg::has_diverged(cell_q[9*Width-1:0]), cell_q[9*Width+:FlagsW]}),
    .valid_o       (collided_valid),
    .tag_o         ({collided_is_unrelaxed, collided_tag}),
    .words_o       (collided)
  );

  logic [FlagsW:0]   leaving_flags, arriving_flags;  // Under whether the cell has diverged.
  logic [MarksW-1:0] leaving_marks, arriving_marks;
  logic [WordW-1:0]  leaving_density, arriving_density;

  stream_walls #(.TagW(TagW)) u_walls (
    .clk_i, .rst_ni, .setting_write_i, .setting_addr_i, .wall_o,
    .setting_data_i(setting_data_i[Width-1:0]),
    .valid_i       (collided_valid),
    .is_unrelaxed_i(collided_is_unrelaxed),
    .tag_i         (collided_tag),
    .words_i       (collided),
    .valid_o       (wall_valid_o),
    .tag_o         ({wall_counts_o, leaving_marks, leaving_flags}),
    .density_o     (leaving_density),
    .body_links_o  (wall_links_o)
  );
  assign wall_is_last_o = leaving_marks[stream_pkg::EndsPass];
  assign wall_owner_o   = {leaving_flags[stream_pkg::Place+:3*stream_pkg::PlaceW],
                           leaving_flags[stream_pkg::Body+:stream_pkg::BodyW]};

  logic [Links*WordW-1:0] arriving;
  logic                   arrives;

  stream_transport #(.TagW(WordW + 1 + FlagsW)) u_transport (
    .clk_i, .rst_ni,
    .valid_i      (wall_valid_o & streams_i),
    .marks_i      (leaving_marks),
    .populations_i(wall_o[Links*WordW-1:0]),
    .tag_i        ({leaving_density, leaving_flags}),
    .valid_o      (arrives),
    .marks_o      (arriving_marks),
    .populations_o(arriving),
    .tag_o        ({arriving_density, arriving_flags})
  );

  logic [CellW-1:0]  gathered;
  logic [MarksW-1:0] gathered_marks;
  logic              gathered_valid;

  stream_gather u_gather (
    .clk_i, .rst_ni, .setting_write_i, .setting_addr_i, .setting_data_i,
    .valid_i       (arrives),
    .marks_i       (arriving_marks),
    .populations_i (arriving),
    .density_i     (arriving_density),
    .has_diverged_i(arriving_flags[FlagsW]),
    .flags_i       (arriving_flags[FlagsW-1:0]),
    .valid_o       (gathered_valid),
    .marks_o       (gathered_marks),
    .cell_o        (gathered)
  );

  fifo #(.Width(MarksW + CellW), .Depth(Depth)) u_queue (
    .clk_i, .rst_ni, .valid_o, .ready_i,
    .push_i (gathered_valid),
    .data_i ({gathered_marks, gathered}),
    .data_o ({marks_o, cell_o}),
    .count_o(queued)
  );

endmodule
