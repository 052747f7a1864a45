// Packs four cells into three beats, and fills up the last beat of a row. It says which beats lie in a tile's first
// planes, as the channel below needs those too.
module stream_packer #(
  localparam int BeatW = stream_pkg::BeatW
) (
  input  logic                          clk_i,
  input  logic                          rst_ni,

  input  logic                          valid_i,
  output logic                          ready_o,
  input  logic [stream_pkg::MarksW-1:0] marks_i,
  input  logic [stream_pkg::CellW-1:0]  cell_i,

  input  logic                          has_room_i,  // For a beat.
  output logic                          valid_o,
  output logic                          is_shared_o,
  output logic [BeatW-1:0]              beat_o
);

  localparam int QuadW  = stream_pkg::QuadW;
  localparam int Halo   = stream_pkg::Halo;
  localparam int PlaneW = $clog2(Halo + 1);

  // The first cell of four fills no beat, so the end of the last row can go out beside it.
  logic [3*QuadW-1:0] record, before_q;
  logic [1:0]         place_q, phase_q;
  logic [PlaneW-1:0]  plane_q;
  logic               moves, has_rest_q, is_shared_q, unused_mark;

  assign record      = (3 * QuadW)'(cell_i);
  assign ready_o     = has_room_i;
  assign moves       = valid_i & has_room_i;
  assign valid_o     = has_room_i & (has_rest_q || (valid_i && place_q != '0));
  assign is_shared_o = is_shared_q;
  assign unused_mark = marks_i[stream_pkg::EndsPass];

  always_comb begin
    unique case (phase_q)
      2'd0:    beat_o = {record[0+:QuadW], before_q};
      2'd1:    beat_o = {record[0+:2*QuadW], before_q[QuadW+:2*QuadW]};
      default: beat_o = {record, before_q[2*QuadW+:QuadW]};
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (moves) {before_q, phase_q, is_shared_q} <= {record, place_q, plane_q != PlaneW'(Halo)};
    if (!rst_ni) begin
      {place_q, plane_q, has_rest_q} <= '0;
    end else if (has_room_i) begin
      has_rest_q <= valid_i && marks_i[stream_pkg::EndsRow] && place_q != 2'd3;
      if (valid_i) place_q <= marks_i[stream_pkg::EndsRow] ? '0 : place_q + 1'b1;
      if (valid_i && marks_i[stream_pkg::EndsPlane])
        plane_q <= marks_i[stream_pkg::EndsTile] ? '0 : plane_q + PlaneW'(plane_q != PlaneW'(Halo));
    end
  end

endmodule
