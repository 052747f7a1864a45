// Moves populations half a cell along one axis. An item is a cell, a row or a plane for x, y or z, and a tile has n
// of them along the axis. Output j pairs the trailing lanes of item j with the leading lanes of item j + 1, where
// item n is the first of the PE above. So each lane needs room for one item: the latest if it trails, and the
// tile's first if it leads. The output is one item and one cycle behind the input.
module lbm_shift #(
  parameter  int Axis      = 0,
  parameter  int LaneW     = 32,
  parameter  bit StayLeads = 1'b1,  // Lanes that move down lead, and those that move up trail. This is for the rest.
  localparam int Links     = lbm_pkg::Links,
  localparam int FlagsW    = lbm_pkg::PassedW,
  localparam int LeadingW  = StayLeads ? 18 * LaneW + FlagsW : 9 * LaneW
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [lbm_pkg::CellW-1:0] last_i,

  input  logic                      valid_i,
  input  logic [Links*LaneW-1:0]    lanes_i,
  input  logic [FlagsW-1:0]         flags_i,  // They go with the lanes that stay.
  output logic                      valid_o,
  output logic [Links*LaneW-1:0]    lanes_o,
  output logic [FlagsW-1:0]         flags_o,

  output logic [LeadingW-1:0]       bus_o,
  input  logic [LeadingW-1:0]       bus_i
);

  localparam int CoordW    = lbm_pkg::CoordW;
  localparam int CellW     = lbm_pkg::CellW;
  localparam int AllW      = Links * LaneW + FlagsW;
  localparam int TrailingW = AllW - LeadingW;
  localparam int TileX     = lbm_pkg::TileX;
  localparam int Depth     = Axis == 0 ? 1 : Axis == 1 ? TileX : TileX * lbm_pkg::TileY;
  localparam int SlotW     = Depth > 1 ? $clog2(Depth) : 1;
  localparam logic [CellW-1:0] WithinItem = ~({CellW{1'b1}} << (Axis * CoordW));

  // Sorted into the lanes that move down, the flags, those that stay, and those that move up.
  logic [AllW-1:0] sorted, shifted;

  for (genvar link = 0; link < Links; link++) begin : gen_lane
    localparam int Step  = lbm_pkg::component(link, Axis);
    localparam int Place = (9 * (Step + 1) + lbm_pkg::lane(link, Axis)) * LaneW + (Step < 0 ? 0 : FlagsW);

    assign sorted[Place+:LaneW]       = lanes_i[link*LaneW+:LaneW];
    assign lanes_o[link*LaneW+:LaneW] = shifted[Place+:LaneW];
  end
  assign sorted[9*LaneW+:FlagsW] = flags_i;
  assign flags_o                 = shifted[9*LaneW+:FlagsW];

  logic [CellW-1:0] place, in_item;
  logic [SlotW-1:0] slot;
  logic             is_first, unused_at_end;

  lbm_raster u_raster (.clk_i, .rst_ni, .last_i, .advance_i(valid_i), .cell_o(place), .at_end_o(unused_at_end));

  assign in_item  = place & WithinItem;
  assign slot     = SlotW'(in_item[0+:CoordW]) + SlotW'(TileX) * SlotW'(in_item[CoordW+:CoordW]);
  assign is_first = place[Axis*CoordW+:CoordW] == '0;

  logic                is_primed_q, is_first_q;
  logic [LeadingW-1:0] leading_q;

  always_ff @(posedge clk_i) begin
    is_primed_q <= rst_ni & (is_primed_q | (valid_i & (in_item == (last_i & WithinItem))));
    valid_o     <= rst_ni & valid_i & is_primed_q;
    if (valid_i) begin
      is_first_q <= is_first;
      leading_q  <= sorted[LeadingW-1:0];
    end
  end

  ram #(.Width(LeadingW), .Depth(Depth)) u_first (
    .clk_i,
    .write_i     (valid_i & is_first),
    .write_addr_i(slot),
    .write_data_i(sorted[LeadingW-1:0]),
    .read_i      (valid_i & is_first),
    .read_addr_i (slot),
    .read_data_o (bus_o)
  );
  assign shifted[LeadingW-1:0] = is_first_q ? bus_i : leading_q;

  ram #(.Width(TrailingW), .Depth(Depth)) u_latest (
    .clk_i,
    .write_i     (valid_i),
    .write_addr_i(slot),
    .write_data_i(sorted[LeadingW+:TrailingW]),
    .read_i      (valid_i),
    .read_addr_i (slot),
    .read_data_o (shifted[LeadingW+:TrailingW])
  );

endmodule
