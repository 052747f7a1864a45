// Streams a raster of cells in two halves. After the first, the two populations of each link are side by side at its
// middle, where they change places if the link is cut: that is half-way bounce-back. The output's first cell is
// the input's (1, 1, 1), and it is 2 (plane + row + 1) cells and 7 cycles behind.
module lbm_streaming #(
  localparam int Links   = lbm_pkg::Links,
  localparam int Width   = lbm_pkg::PopulationW,
  localparam int FlagsW  = lbm_pkg::PassedW,
  localparam int FirstW  = lbm_pkg::FirstBusW,
  localparam int SecondW = lbm_pkg::SecondBusW
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [lbm_pkg::CellW-1:0] last_i,

  input  logic                      valid_i,
  input  logic [Links*Width-1:0]    populations_i,
  input  logic [FlagsW-1:0]         flags_i,
  output logic                      valid_o,
  output logic [Links*Width-1:0]    populations_o,
  output logic [FlagsW-1:0]         flags_o,

  output logic [3*FirstW-1:0]       first_bus_o,
  input  logic [3*FirstW-1:0]       first_bus_i,
  output logic [3*SecondW-1:0]      second_bus_o,
  input  logic [3*SecondW-1:0]      second_bus_i
);

  localparam int MarkedW = Width + 1;  // A population under its link's cut bit.

  logic [Links*MarkedW-1:0] leaving, meeting;
  logic [Links*Width-1:0]   parting;

  for (genvar link = 0; link < Links; link++) begin : gen_link
    assign leaving[link*MarkedW+:MarkedW] = {flags_i[link], populations_i[link*Width+:Width]};
    assign parting[link*Width+:Width] =
        meeting[link*MarkedW+Width] ? meeting[(Links-1-link)*MarkedW+:Width] : meeting[link*MarkedW+:Width];
  end

  for (genvar n = 0; n < 6; n++) begin : gen_stage
    localparam int Axis  = n % 3;
    localparam int LaneW = n < 3 ? MarkedW : Width;
    localparam int BusW  = n < 3 ? FirstW : SecondW;

    logic                   valid_in, valid;
    logic [Links*LaneW-1:0] lanes_in, lanes;
    logic [FlagsW-1:0]      flags_in, flags;
    logic [BusW-1:0]        bus_in, bus;

    if (n == 0) begin : gen_start
      assign valid_in = valid_i;
      assign flags_in = flags_i;
      assign lanes_in = leaving;
    end else if (n == 3) begin : gen_middle
      assign valid_in = gen_stage[2].valid;
      assign flags_in = gen_stage[2].flags;
      assign lanes_in = parting;
    end else begin : gen_next
      assign valid_in = gen_stage[n-1].valid;
      assign flags_in = gen_stage[n-1].flags;
      assign lanes_in = gen_stage[n-1].lanes;
    end

    if (n < 3) begin : gen_first_bus
      assign first_bus_o[Axis*BusW+:BusW] = bus;
      assign bus_in                       = first_bus_i[Axis*BusW+:BusW];
    end else begin : gen_second_bus
      assign second_bus_o[Axis*BusW+:BusW] = bus;
      assign bus_in                        = second_bus_i[Axis*BusW+:BusW];
    end

    lbm_shift #(.Axis(Axis), .LaneW(LaneW), .StayLeads(n < 3)) u_shift (
      .clk_i, .rst_ni, .last_i,
      .valid_i(valid_in),
      .lanes_i(lanes_in),
      .flags_i(flags_in),
      .valid_o(valid),
      .lanes_o(lanes),
      .flags_o(flags),
      .bus_o  (bus),
      .bus_i  (bus_in)
    );
  end
  assign meeting = gen_stage[2].lanes;

  always_ff @(posedge clk_i) begin
    valid_o       <= rst_ni & gen_stage[5].valid;
    populations_o <= gen_stage[5].lanes;
    flags_o       <= gen_stage[5].flags;
  end

endmodule
