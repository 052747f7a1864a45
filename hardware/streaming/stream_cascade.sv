// PEs one behind another, of which a pass uses as many as it takes steps. The first also gives the forces.
module stream_cascade #(
  localparam int Pes    = stream_pkg::Cascade,
  localparam int CellW  = stream_pkg::CellW,
  localparam int MarksW = stream_pkg::MarksW
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic [Pes-1:0]                   setting_write_i,
  input  logic [lbm_pkg::SettingW-1:0]     setting_addr_i,
  input  logic [lbm_pkg::SettingDataW-1:0] setting_data_i,
  input  logic [stream_pkg::BodyW+4:0]     sum_index_i,
  output logic [31:0]                      sum_o,

  input  logic [stream_pkg::StepsW-1:0]    steps_i,     // With none, the pass only sums the forces.
  input  logic                             start_i,
  output logic                             summed_o,
  output logic                             working_o,   // The first PE.

  input  logic                             valid_i,
  output logic                             ready_o,
  input  logic [MarksW-1:0]                marks_i,
  input  logic [CellW-1:0]                 cell_i,
  input  logic                             counts_i,

  output logic                             valid_o,
  input  logic                             ready_i,
  output logic [MarksW-1:0]                marks_o,
  output logic [CellW-1:0]                 cell_o
);

  localparam int Links  = lbm_pkg::Links;
  localparam int StepsW = stream_pkg::StepsW;
  localparam int ItemW  = 1 + MarksW + CellW;
  localparam int IndexW = Pes > 1 ? $clog2(Pes) : 1;

  // What lies before each PE, and behind the last: a cell under its marks and its valid bit.
  logic [(Pes+1)*ItemW-1:0] items;
  logic [Pes:0]             is_taken;

  assign items[0+:ItemW] = {valid_i, marks_i, cell_i};
  assign ready_o         = is_taken[0];
  assign is_taken[Pes]   = ready_i;

  for (genvar n = 0; n < Pes; n++) begin : gen_pe
    logic [(stream_pkg::Smagorinsky ? 2 : 1)*Links*lbm_pkg::PopulationW-1:0] wall;
    logic [stream_pkg::BodyW+3*stream_pkg::PlaceW-1:0]                       owner;
    logic [Links-1:0]                                                        links;
    logic is_used, ready, working, at_wall, counts, is_last;

    assign is_used     = n == 0 || steps_i > StepsW'(n);
    assign is_taken[n] = is_used ? ready : ready_i;

    stream_pe u_pe (
      .clk_i, .rst_ni, .setting_addr_i, .setting_data_i, .counts_i,
      .setting_write_i(setting_write_i[n]),
      .streams_i      (steps_i != '0),
      .working_o      (working),
      .valid_i        (items[n*ItemW+MarksW+CellW] & is_used),
      .ready_o        (ready),
      .marks_i        (items[n*ItemW+CellW+:MarksW]),
      .cell_i         (items[n*ItemW+:CellW]),
      .valid_o        (items[(n+1)*ItemW+MarksW+CellW]),
      .ready_i        (is_taken[n+1]),
      .marks_o        (items[(n+1)*ItemW+CellW+:MarksW]),
      .cell_o         (items[(n+1)*ItemW+:CellW]),
      .wall_valid_o   (at_wall),
      .wall_counts_o  (counts),
      .wall_is_last_o (is_last),
      .wall_owner_o   (owner),
      .wall_links_o   (links),
      .wall_o         (wall)
    );

    if (n == 0) begin : gen_first
      assign working_o = working;

      stream_forces u_forces (
        .clk_i, .rst_ni,
        .clear_i  (start_i),
        .done_o   (summed_o),
        .valid_i  (at_wall),
        .counts_i (counts),
        .is_last_i(is_last),
        .owner_i  (owner),
        .links_i  (links),
        .wall_i   (wall),
        .index_i  (sum_index_i),
        .word_o   (sum_o)
      );
    end else begin : gen_later
      logic unused_wall;
      assign unused_wall = ^{working, at_wall, counts, is_last, owner, links, wall};
    end
  end

  select #(.Width(ItemW), .Count(Pes)) u_last (
    .all_i(items[ItemW+:Pes*ItemW]), .index_i(IndexW'(steps_i - 1'b1)), .one_o({valid_o, marks_o, cell_o})
  );

endmodule
