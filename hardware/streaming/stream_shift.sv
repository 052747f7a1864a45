// Moves populations half a cell along one axis. An item is a cell, a row or a plane for x, y or z. Output j pairs the
// trailing lanes of item j with the leading lanes of item j + 1. Along y and z the output is thus an item shorter than
// the input. A row is whole, so along x its last cell is paired with its first.
module stream_shift #(
  parameter  int Axis      = 0,
  parameter  int LaneW     = 32,
  parameter  int TagW      = 1,
  parameter  bit StayLeads = 1'b1,  // Lanes that move down lead, and those that move up trail. This is for the rest.
  localparam int Links     = lbm_pkg::Links,
  localparam int MarksW    = stream_pkg::MarksW
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  logic                   valid_i,
  input  logic [MarksW-1:0]      marks_i,
  input  logic [Links*LaneW-1:0] lanes_i,
  input  logic [TagW-1:0]        tag_i,    // It goes with the lanes that stay.
  output logic                   valid_o,
  output logic [MarksW-1:0]      marks_o,
  output logic [Links*LaneW-1:0] lanes_o,
  output logic [TagW-1:0]        tag_o
);

  localparam int AllW      = Links * LaneW + TagW;
  localparam int LeadingW  = StayLeads ? 18 * LaneW + TagW : 9 * LaneW;
  localparam int TrailingW = AllW - LeadingW;

  // Sorted into the lanes that move down, the tag, those that stay, and those that move up.
  logic [AllW-1:0]      sorted, shifted;
  logic [LeadingW-1:0]  leading_q;
  logic [TrailingW-1:0] trailing;

  for (genvar link = 0; link < Links; link++) begin : gen_lane
    localparam int Step  = lbm_pkg::component(link, Axis);
    localparam int Place = (9 * (Step + 1) + lbm_pkg::lane(link, Axis)) * LaneW + (Step < 0 ? 0 : TagW);

    assign sorted[Place+:LaneW]       = lanes_i[link*LaneW+:LaneW];
    assign lanes_o[link*LaneW+:LaneW] = shifted[Place+:LaneW];
  end
  assign sorted[9*LaneW+:TagW] = tag_i;
  assign tag_o                 = shifted[9*LaneW+:TagW];
  assign shifted               = {trailing, leading_q};

  // Whether the present item is not the first of its row, plane or tile.
  logic is_primed_q;

  if (Axis == 0) begin : gen_cells
    localparam int Fold = lbm_pkg::Fold;

    // A row's first cell gives nothing, so the slot after its last is always free for the pair that wraps round.
    logic [LeadingW-1:0]  first_q;
    logic [TrailingW-1:0] latest_q;
    logic [MarksW-1:0]    marks_q;
    logic [Fold-1:0]      ended_q;
    logic                 wraps;

    assign wraps = ended_q[Fold-1];

    always_ff @(posedge clk_i) begin
      is_primed_q <= rst_ni & (valid_i ? ~marks_i[stream_pkg::EndsRow] : is_primed_q);
      ended_q     <= rst_ni ? Fold'({ended_q, valid_i & marks_i[stream_pkg::EndsRow]}) : '0;
      valid_o     <= rst_ni & (wraps | (valid_i & is_primed_q));
      marks_o     <= wraps ? marks_q : '0;
      leading_q   <= wraps ? first_q : sorted[LeadingW-1:0];
      trailing    <= latest_q;
      if (valid_i) {marks_q, latest_q} <= {marks_i, sorted[LeadingW+:TrailingW]};
      if (valid_i & ~is_primed_q) first_q <= sorted[LeadingW-1:0];
    end
  end else begin : gen_buffered
    localparam int Depth = Axis == 1 ? stream_pkg::RowCells : stream_pkg::PlaneCells;
    localparam int SlotW = Depth > 1 ? $clog2(Depth) : 1;

    logic [SlotW-1:0] slot_q;
    logic             ends_item;

    assign ends_item = valid_i & marks_i[Axis-1];

    always_ff @(posedge clk_i) begin
      is_primed_q <= rst_ni & (ends_item ? ~marks_i[Axis] : is_primed_q);
      slot_q      <= !rst_ni || ends_item ? '0 : slot_q + SlotW'(valid_i);
      valid_o     <= rst_ni & valid_i & is_primed_q;
      marks_o     <= marks_i;
      leading_q   <= sorted[LeadingW-1:0];
    end

    ram #(.Width(TrailingW), .Depth(Depth)) u_latest (
      .clk_i,
      .write_i     (valid_i),
      .write_addr_i(slot_q),
      .write_data_i(sorted[LeadingW+:TrailingW]),
      .read_i      (valid_i),
      .read_addr_i (slot_q),
      .read_data_o (trailing)
    );
  end

endmodule
