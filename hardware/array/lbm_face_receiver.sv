// Keeps what another chip sends through an x face, and drives the buses of the PEs there as that chip's halo buffers
// would. Streaming a plane needs the flits of that plane and the next. Those of the next step wait in the link until
// this one has streamed.
module lbm_face_receiver #(
  parameter  int Up    = 0,  // Whether they travel up x.
  localparam int FlitW = lbm_pkg::FlitW,
  localparam int CellW = lbm_pkg::CellW,
  localparam int Pes   = lbm_pkg::ArrayY * lbm_pkg::ArrayZ
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic [CellW-1:0]     last_i,

  input  logic                 rx_valid_i,
  input  logic [FlitW-1:0]     rx_flit_i,
  output logic                 rx_credit_o,

  output logic                 has_received_o,  // What the next cell needs.
  input  logic                 streams_i,
  output logic [Pes*FlitW-1:0] buses_o          // A cycle later.
);

  localparam int CoordW = lbm_pkg::CoordW;
  localparam int LaneW  = FlitW / 9;
  localparam int TileY  = lbm_pkg::TileY;
  localparam int Rows   = TileY * lbm_pkg::TileZ;
  localparam int SlotW  = Rows > 1 ? $clog2(Rows) : 1;
  localparam int PeW    = Pes > 1 ? $clog2(Pes) : 1;

  logic [FlitW-1:0] flit;
  logic [PeW-1:0]   pe_q;
  logic [CellW-1:0] filled, place;  // The row that is being received, and the cell that is to be streamed.
  logic             valid, is_full_q, ends_row, at_last_row, at_end;

  link_receiver #(.Width(FlitW), .Depth(lbm_pkg::LinkDepth)) u_link (
    .clk_i, .rst_ni, .rx_valid_i, .rx_flit_i, .rx_credit_o, .valid_o(valid), .ready_i(~is_full_q), .flit_o(flit)
  );

  assign ends_row = valid && !is_full_q && pe_q == PeW'(Pes - 1);

  lbm_raster u_filled (
    .clk_i, .rst_ni,
    .last_i   ({last_i[CellW-1:CoordW], {CoordW{1'b0}}}),
    .advance_i(ends_row),
    .cell_o   (filled),
    .at_end_o (at_last_row)
  );
  lbm_raster u_place (.clk_i, .rst_ni, .last_i, .advance_i(streams_i), .cell_o(place), .at_end_o(at_end));

  assign has_received_o = is_full_q || {1'b0, filled[2*CoordW+:CoordW]} > {1'b0, place[2*CoordW+:CoordW]} + 1'b1;

  always_ff @(posedge clk_i) begin
    is_full_q <= rst_ni & ((ends_row & at_last_row) | (is_full_q & ~(streams_i & at_end)));
    if (!rst_ni || ends_row) pe_q <= '0;
    else if (valid && !is_full_q) pe_q <= pe_q + 1'b1;
  end

  for (genvar lane = 0; lane < 9; lane++) begin : gen_lane
    localparam int Link = 3 * lane + 2 * Up;

    // As in lbm_halo.sv, what moves back leaves the neighbour of the streaming cell.
    logic [CellW-1:0] source;
    logic [2:0]       crosses;
    logic             unused_x;

    lbm_neighbour #(.Link(Link > lbm_pkg::Rest ? lbm_pkg::Rest : lbm_pkg::Links - 1 - Link)) u_neighbour (
      .last_i, .cell_i(place), .cell_o(source), .crosses_o(crosses)
    );
    assign unused_x = ^{crosses, source[0+:CoordW], filled[0+:CoordW]};

    for (genvar pe = 0; pe < Pes; pe++) begin : gen_pe
      ram #(.Width(LaneW), .Depth(Rows)) u_ram (
        .clk_i,
        .write_i     (valid && !is_full_q && pe_q == PeW'(pe)),
        .write_addr_i(SlotW'(filled[CoordW+:CoordW]) + SlotW'(TileY) * SlotW'(filled[2*CoordW+:CoordW])),
        .write_data_i(flit[lane*LaneW+:LaneW]),
        .read_i      (streams_i && (place[0+:CoordW] == '0 || place[0+:CoordW] == last_i[0+:CoordW])),
        .read_addr_i (SlotW'(source[CoordW+:CoordW]) + SlotW'(TileY) * SlotW'(source[2*CoordW+:CoordW])),
        .read_data_o (buses_o[pe*FlitW+lane*LaneW+:LaneW])
      );
    end
  end

endmodule
