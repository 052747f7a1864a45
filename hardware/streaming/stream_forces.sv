// Sums the momentum that a pass's first step gives to each body, and its moment about the centre of cell (0, 0, 0).
// The sums are of integers, so they do not depend on the order of the cells.
module stream_forces #(
  localparam int Links  = lbm_pkg::Links,
  localparam int BodyW  = stream_pkg::BodyW,
  localparam int PlaceW = stream_pkg::PlaceW,
  localparam int WallW  = (stream_pkg::Smagorinsky ? 2 : 1) * Links * lbm_pkg::PopulationW
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic                      clear_i,
  output logic                      done_o,    // A pulse, once the pass's last cell is in the sums.

  input  logic                      valid_i,
  input  logic                      counts_i,
  input  logic                      is_last_i,
  input  logic [3*PlaceW+BodyW-1:0] owner_i,
  input  logic [Links-1:0]          links_i,
  input  logic [WallW-1:0]          wall_i,

  input  logic [BodyW+4:0]          index_i,   // A body, one of its six sums, and one of that's four words.
  output logic [31:0]               word_o     // A cycle later, between passes.
);

  localparam int ForceW = stream_pkg::ForceW;
  localparam int SumW   = stream_pkg::SumW;
  localparam int TermW  = ForceW + PlaceW + 1;

  logic [3*ForceW-1:0] momentum;
  logic [3*PlaceW-1:0] place;
  logic [BodyW-1:0]    body, body1_q, body2_q;
  logic                valid, counts, is_last;
  logic [2:1]          adds_q, ends_q;

  lbm_momentum u_momentum (.clk_i, .valid_i, .flags_i(links_i), .words_i(wall_i), .words_o(momentum));

  stream_stages #(.TagW(2 + 3 * PlaceW + BodyW), .Depth(stream_pkg::MomentumLatency)) u_stages (
    .clk_i, .rst_ni, .valid_i,
    .tag_i  ({counts_i, is_last_i, owner_i}),
    .valid_o(valid),
    .tag_o  ({counts, is_last, place, body})
  );

  logic [(1<<BodyW)-1:0] is_begun_q;
  logic [BodyW-1:0]      row;
  logic [24*32-1:0]      words;
  logic [31:0]           word;

  assign row = adds_q[2] ? body2_q : index_i[5+:BodyW];

  always_ff @(posedge clk_i) begin
    adds_q             <= rst_ni ? {adds_q[1], valid && counts && body != BodyW'(stream_pkg::NoBody)} : '0;
    ends_q             <= rst_ni ? {ends_q[1], valid & is_last} : '0;
    done_o             <= rst_ni & ends_q[2];
    {body2_q, body1_q} <= {body1_q, body};
    word_o             <= is_begun_q[row] ? word : '0;
    if (!rst_ni || clear_i) is_begun_q <= '0;
    else if (adds_q[2]) is_begun_q[body2_q] <= 1'b1;
  end

  for (genvar n = 0; n < 6; n++) begin : gen_sum
    localparam int Next = (n + 1) % 3;
    localparam int Last = (n + 2) % 3;

    logic signed [TermW-1:0] plus_q, minus_q, term_q;
    logic [SumW-1:0]         sums[1<<BodyW];
    logic [SumW-1:0]         sum;

    if (n < 3) begin : gen_force
      always_ff @(posedge clk_i) plus_q <= {{(TermW - ForceW){momentum[n*ForceW+ForceW-1]}}, momentum[n*ForceW+:ForceW]};
      assign minus_q = '0;
    end else begin : gen_torque
      always_ff @(posedge clk_i) begin
        plus_q  <= $signed({1'b0, place[Next*PlaceW+:PlaceW]}) * $signed(momentum[Last*ForceW+:ForceW]);
        minus_q <= $signed({1'b0, place[Last*PlaceW+:PlaceW]}) * $signed(momentum[Next*ForceW+:ForceW]);
      end
    end

    assign sum               = sums[row];
    assign words[n*128+:128] = {{(128 - SumW){sum[SumW-1]}}, sum};

    always_ff @(posedge clk_i) begin
      term_q <= plus_q - minus_q;
      if (adds_q[2]) sums[row] <= (is_begun_q[row] ? sum : '0) + {{(SumW - TermW){term_q[TermW-1]}}, term_q};
    end
  end

  select #(.Width(32), .Count(24)) u_select (.all_i(words), .index_i(index_i[4:0]), .one_o(word));

endmodule
