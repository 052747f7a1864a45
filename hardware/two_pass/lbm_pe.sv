// The PE of Altoyan and Alonso (2023): D3Q27 BGK on one grid. The first pass collides each cell, and writes each
// population to its opposite's bank. The second swaps it with the neighbour's, unless the link is cut, which
// leaves it bounced back. lbm_array.sv describes the ports.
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

  localparam int Width = lbm_pkg::Width;
  localparam int AddrW = lbm_pkg::AddrW;
  localparam int CellW = lbm_pkg::CellW;
  localparam int Links = lbm_pkg::Links;
  localparam int Rest  = lbm_pkg::Rest;
  localparam int LaneW = Width + 1;

  logic             issue, stream, is_dry, captures;
  logic             collided, collided_at_end, swap_read, swap_write, swapped_all_q;
  logic [CellW-1:0] place;
  logic [AddrW-1:0] addr;

  lbm_passes u_passes (
    .clk_i, .rst_ni, .last_i, .step_valid_i, .step_ready_o, .step_captures_i, .step_is_dry_i, .captured_o, .busy_o,
    .working_o, .may_stream_i,
    .collided_all_i(collided & collided_at_end),
    .swapped_all_i (swapped_all_q),
    .issue_o       (issue),
    .stream_o      (stream),
    .cell_o        (place),
    .is_dry_o      (is_dry),
    .captures_o    (captures)
  );
  lbm_address u_address (.cell_i(place), .addr_o(addr));

  // The first pass.
  logic [Links*Width-1:0]                  read_data;
  logic [lbm_pkg::CollidedWords*Width-1:0] after;
  logic [lbm_pkg::FlagsW-1:0]              flags, after_flags;
  logic [CellW-1:0]                        after_place;
  logic [AddrW-1:0]                        flags_addr, after_addr;
  logic                                    flags_read, unused_wraps, unused_gain_choices;

  lbm_collision u_collision (
    .clk_i, .rst_ni, .setting_write_i, .setting_addr_i, .setting_data_i,
    .issue_i     (issue),
    .state_i     (read_data),
    .flags_read_o(flags_read),
    .flags_i     (flags),
    .valid_o     (collided),
    .words_o     (after),
    .flags_o     (after_flags)
  );
  assign unused_gain_choices = ^after_flags[lbm_pkg::FlagsW-1:Links];

  lbm_cursor u_flags_cursor (
    .clk_i, .rst_ni, .last_i, .advance_i(flags_read), .addr_o(flags_addr), .wraps_o(unused_wraps)
  );
  lbm_raster u_after_raster (
    .clk_i, .rst_ni, .last_i, .advance_i(collided), .cell_o(after_place), .at_end_o(collided_at_end)
  );
  lbm_address u_after_address (.cell_i(after_place), .addr_o(after_addr));

  // The second pass. A cell's banks are read while its halo makes the last of three hops.
  logic [CellW-1:0]       swap_place;
  logic [AddrW-1:0]       swap_addr, swap_addr_q;
  logic [Links*LaneW-1:0] arrivals;

  lbm_halo u_halo (
    .clk_i, .rst_ni, .last_i,
    .write_i      (collided),
    .write_cell_i (after_place),
    .populations_i(after[Links*Width-1:0]),
    .cut_i        (after_flags[Links-1:0]),
    .read_i       (stream),
    .read_cell_i  (place),
    .arriving_o   (swap_read),
    .cell_o       (swap_place),
    .arrivals_o   (arrivals),
    .down_o       (first_bus_o),
    .down_i       (first_bus_i),
    .up_o         (second_bus_o),
    .up_i         (second_bus_i)
  );
  lbm_address u_swap_address (.cell_i(swap_place), .addr_o(swap_addr));

  always_ff @(posedge clk_i) begin
    swap_write    <= rst_ni & swap_read;
    swap_addr_q   <= swap_addr;
    swapped_all_q <= swap_read && swap_place == last_i;
  end

  // What leaves along x is offered as soon as it has collided, so that a link has most of a step to carry it.
  assign streams_o = stream;

  if (lbm_pkg::LinkDepth > 0) begin : gen_linked
    localparam int CoordW = lbm_pkg::CoordW;

    for (genvar up = 0; up < 2; up++) begin : gen_way
      localparam int First = up * (lbm_pkg::FlitW + 1);

      for (genvar lane = 0; lane < 9; lane++) begin : gen_lane
        assign face_o[First+lane*LaneW+:LaneW] = {after_flags[3*lane+2*up], after[(3*lane+2*up)*Width+:Width]};
      end
      assign face_o[First+9*LaneW] = collided && !is_dry && after_place[CoordW-1:0] == (up == 1 ? last_i[CoordW-1:0] : '0);
    end
  end else begin : gen_alone
    assign face_o = '0;
  end

  logic [Links-1:0]       write;
  logic [Links*AddrW-1:0] read_addr, write_addr;
  logic [Links*Width-1:0] write_data;
  logic                   keeps, unused_rest;

  assign keeps       = collided & ~is_dry & ~after_flags[Rest];
  assign unused_rest = ^arrivals[Rest*LaneW+:LaneW];

  assign read_addr[Rest*AddrW+:AddrW]  = addr;
  assign write[Rest]                   = keeps;
  assign write_addr[Rest*AddrW+:AddrW] = after_addr;
  assign write_data[Rest*Width+:Width] = after[Rest*Width+:Width];

  // A cell swaps its backward banks with its neighbours' forward banks. Where a neighbour is outside the tile, the
  // address wraps round to the very cell that is waiting for a halo, so halos take no cycles of their own.
  for (genvar link = Rest + 1; link < Links; link++) begin : gen_pair
    logic [CellW-1:0] neighbour;
    logic [AddrW-1:0] far_addr, far_addr_q;
    logic [2:0]       crosses;
    logic             leaves_q;

    lbm_neighbour #(.Link(link)) u_neighbour (
      .last_i, .cell_i(swap_place), .cell_o(neighbour), .crosses_o(crosses)
    );
    lbm_address u_address (.cell_i(neighbour), .addr_o(far_addr));

    always_ff @(posedge clk_i) begin
      far_addr_q <= far_addr;
      leaves_q   <= |crosses;
    end

    for (genvar far = 0; far < 2; far++) begin : gen_end
      localparam int Bank  = far == 1 ? link : Links - 1 - link;
      localparam int Other = Links - 1 - Bank;

      logic             is_cut;
      logic [Width-1:0] swapped;

      assign is_cut  = leaves_q ? arrivals[Bank*LaneW+Width] : flags[link];
      assign swapped = leaves_q ? arrivals[Bank*LaneW+:Width] : read_data[Other*Width+:Width];

      assign read_addr[Bank*AddrW+:AddrW]  = !swap_read ? addr : far == 1 ? far_addr : swap_addr;
      assign write[Bank]                   = swap_write ? ~is_cut : keeps;
      assign write_addr[Bank*AddrW+:AddrW] = !swap_write ? after_addr : far == 1 ? far_addr_q : swap_addr_q;
      assign write_data[Bank*Width+:Width] = swap_write ? swapped : after[Other*Width+:Width];
    end
  end

  logic [lbm_pkg::BeatW-1:0] state_beat, fields;
  logic                      fields_read_q;

  lbm_store u_store (
    .clk_i,
    .read_i            (issue | swap_read),
    .read_addr_i       (read_addr),
    .read_data_o       (read_data),
    .write_i           (write),
    .write_addr_i      (write_addr),
    .write_data_i      (write_data),
    .flags_read_i      (flags_read | swap_read),
    .flags_read_addr_i (swap_read ? swap_addr : flags_addr),
    .flags_o           (flags),
    .flags_write_i     (1'b0),
    .flags_write_addr_i(host_addr_i),
    .flags_i           (host_data_i[lbm_pkg::FlagsW-1:0]),
    .host_read_i       (host_read_i & ~host_fields_i),
    .host_write_i, .host_addr_i, .host_beat_i, .host_data_i,
    .host_data_o       (state_beat)
  );

  // Density and velocity have banks of their own, so the host can drain them while the PE goes on.
  for (genvar n = 0; n < 4; n++) begin : gen_field
    ram #(.Width(Width), .Depth(lbm_pkg::TileCells)) u_bank (
      .clk_i,
      .write_i     (collided & captures),
      .write_addr_i(after_addr),
      .write_data_i(after_flags[Rest] ? '0 : after[(Links+n)*Width+:Width]),
      .read_i      (host_read_i & host_fields_i),
      .read_addr_i (host_addr_i),
      .read_data_o (fields[n*Width+:Width])
    );
  end

  always_ff @(posedge clk_i) begin
    fields_read_q <= host_read_i & host_fields_i;
    host_data_o   <= fields_read_q ? fields : state_beat;
  end

endmodule
