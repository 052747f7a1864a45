// A torus of PEs, numbered x fastest. All get the same orders and so run in lockstep, and the buses between them need
// no handshake. Walls are cut links, so every face of the array is periodic, but that links to other chips take the
// place of the buses round x.
module lbm_array (
  input  logic                             clk_i,
  input  logic                             rst_ni,

  input  logic [lbm_pkg::CellW-1:0]        last_i,           // The last cell of a tile.
  input  logic                             setting_write_i,
  input  logic [lbm_pkg::SettingW-1:0]     setting_addr_i,
  input  logic [lbm_pkg::SettingDataW-1:0] setting_data_i,

  input  logic                             step_valid_i,
  output logic                             step_ready_o,
  input  logic                             step_captures_i,  // It keeps density and velocity as they are before it.
  input  logic                             step_is_dry_i,    // It leaves the state as it is.
  output logic                             captured_o,       // A pulse: from now on they can be read.
  output logic                             busy_o,
  output logic                             working_o,        // This cycle is spent on a cell, and is no stall.

  input  logic                             host_read_i,
  input  logic                             host_write_i,
  input  logic                             host_fields_i,    // Reads density and velocity instead of the state.
  input  logic [lbm_pkg::PeW-1:0]          host_pe_i,
  input  logic [lbm_pkg::AddrW-1:0]        host_addr_i,
  input  logic [2:0]                       host_beat_i,
  input  logic [lbm_pkg::BeatW-1:0]        host_data_i,
  output logic [lbm_pkg::BeatW-1:0]        host_data_o,      // Three cycles after a read.

  output logic [1:0]                       tx_valid_o,
  input  logic [1:0]                       tx_ready_i,
  output logic [2*lbm_pkg::FlitW-1:0]      tx_flit_o,
  input  logic [1:0]                       tx_credit_i,
  input  logic [1:0]                       rx_valid_i,
  input  logic [2*lbm_pkg::FlitW-1:0]      rx_flit_i,
  output logic [1:0]                       rx_credit_o
);

  localparam int Pes     = lbm_pkg::Pes;
  localparam int PeW     = lbm_pkg::PeW;
  localparam int BeatW   = lbm_pkg::BeatW;
  localparam int FirstW  = lbm_pkg::FirstBusW;
  localparam int SecondW = lbm_pkg::SecondBusW;
  localparam int ArrayX  = lbm_pkg::ArrayX;
  localparam int ArrayY  = lbm_pkg::ArrayY;
  localparam int ArrayZ  = lbm_pkg::ArrayZ;
  localparam int FlitW   = lbm_pkg::FlitW;
  localparam int FacePes = ArrayY * ArrayZ;
  localparam bit Linked  = lbm_pkg::LinkDepth > 0;

  logic [Pes-1:0] step_ready, captured, busy, working, streams;
  logic [1:0]     has_sent, has_received;  // Over each link.

  // What the PEs at the chip's faces offer to the links, and what they get from them. The first half goes down x.
  logic [2*FacePes*FlitW-1:0] leaving, arriving;
  logic [2*FacePes-1:0]       leaves;

  // What each PE sends. These are plain wires, and not a memory.
  (* mem2reg *) logic [3*FirstW-1:0]  first_out [Pes];
  (* mem2reg *) logic [3*SecondW-1:0] second_out[Pes];

  assign step_ready_o = (&step_ready) & (&has_sent);
  assign captured_o   = &captured;
  assign busy_o       = |busy;
  assign working_o    = &working;

  for (genvar pe = 0; pe < Pes; pe++) begin : gen_pe
    logic [3*FirstW-1:0]  first_in;
    logic [3*SecondW-1:0] second_in;
    logic [BeatW-1:0]     beat;
    logic [2*FlitW+1:0]   face;

    lbm_pe u_pe (
      .clk_i, .rst_ni, .last_i, .setting_write_i, .setting_addr_i, .setting_data_i,
      .step_captures_i, .step_is_dry_i, .host_fields_i, .host_addr_i, .host_beat_i, .host_data_i,
      .step_valid_i(step_valid_i & (&has_sent)),
      .step_ready_o(step_ready[pe]),
      .captured_o  (captured[pe]),
      .busy_o      (busy[pe]),
      .working_o   (working[pe]),
      .host_read_i (host_read_i && host_pe_i == PeW'(pe)),
      .host_write_i(host_write_i && host_pe_i == PeW'(pe)),
      .host_data_o (beat),
      .first_bus_o (first_out[pe]),
      .first_bus_i (first_in),
      .second_bus_o(second_out[pe]),
      .second_bus_i(second_in),
      .face_o      (face),
      .may_stream_i(&has_received),
      .streams_o   (streams[pe])
    );

    for (genvar up = 0; up < 2; up++) begin : gen_face
      localparam int Slot = up * FacePes + pe / ArrayX;

      if (pe % ArrayX == up * (ArrayX - 1)) begin : gen_outer
        assign {leaves[Slot], leaving[Slot*FlitW+:FlitW]} = face[up*(FlitW+1)+:FlitW+1];
      end else begin : gen_inner
        logic unused_face;
        assign unused_face = ^face[up*(FlitW+1)+:FlitW+1];
      end
    end

    for (genvar axis = 0; axis < 3; axis++) begin : gen_axis
      localparam int Stride = axis == 0 ? 1 : axis == 1 ? ArrayX : ArrayX * ArrayY;
      localparam int Count  = axis == 0 ? ArrayX : axis == 1 ? ArrayY : ArrayZ;
      localparam int Place  = pe / Stride % Count;
      localparam int Above  = pe + Stride * ((Place + 1) % Count - Place);
      localparam int Below  = pe + Stride * ((Place + Count - 1) % Count - Place);
      localparam int Second = lbm_pkg::OnePass ? Above : Below;

      if (Linked && axis == 0 && Place == Count - 1) begin : gen_from_chip_above
        assign first_in[0+:FirstW] = arriving[(pe/ArrayX)*FlitW+:FlitW];
      end else begin : gen_first
        assign first_in[axis*FirstW+:FirstW] = first_out[Above][axis*FirstW+:FirstW];
      end
      if (Linked && axis == 0 && Place == 0) begin : gen_from_chip_below
        assign second_in[0+:SecondW] = arriving[(FacePes+pe/ArrayX)*FlitW+:FlitW];
      end else begin : gen_second
        assign second_in[axis*SecondW+:SecondW] = second_out[Second][axis*SecondW+:SecondW];
      end
    end
  end

  if (Linked) begin : gen_linked
    for (genvar up = 0; up < 2; up++) begin : gen_way
      lbm_face_sender u_sender (
        .clk_i, .rst_ni,
        .leaves_i   (&leaves[up*FacePes+:FacePes]),
        .flits_i    (leaving[up*FacePes*FlitW+:FacePes*FlitW]),
        .has_sent_o (has_sent[up]),
        .tx_valid_o (tx_valid_o[up]),
        .tx_ready_i (tx_ready_i[up]),
        .tx_flit_o  (tx_flit_o[up*FlitW+:FlitW]),
        .tx_credit_i(tx_credit_i[up])
      );
      lbm_face_receiver #(.Up(up)) u_receiver (
        .clk_i, .rst_ni, .last_i,
        .rx_valid_i    (rx_valid_i[up]),
        .rx_flit_i     (rx_flit_i[up*FlitW+:FlitW]),
        .rx_credit_o   (rx_credit_o[up]),
        .has_received_o(has_received[up]),
        .streams_i     (&streams),
        .buses_o       (arriving[up*FacePes*FlitW+:FacePes*FlitW])
      );
    end
  end else begin : gen_alone
    logic unused_links;
    assign unused_links = ^{leaves, leaving, arriving, streams, tx_ready_i, tx_credit_i, rx_valid_i, rx_flit_i};
    assign {has_sent, has_received}                       = '1;
    assign {arriving, tx_valid_o, tx_flit_o, rx_credit_o} = '0;
  end

  // A PE that was not read gives zeros, so a tree of ORs picks the one that was.
  for (genvar node = 2 * Pes - 1; node > 0; node--) begin : gen_tree
    logic [BeatW-1:0] beat;

    if (node >= Pes) begin : gen_leaf
      assign beat = gen_pe[node-Pes].beat;
    end else begin : gen_fork
      assign beat = gen_tree[2*node].beat | gen_tree[2*node+1].beat;
    end
  end
  always_ff @(posedge clk_i) host_data_o <= gen_tree[1].beat;

endmodule
