// For each link of a cell that is not cut, the axes along which it crosses a pressure face.
module stream_pressure_links #(
  localparam int Links = lbm_pkg::Links
) (
  input  logic [Links-1:0]   cut_i,
  input  logic [5:0]         faces_i,
  output logic [Links*3-1:0] crosses_o
);

  for (genvar link = 0; link < Links; link++) begin : gen_link
    for (genvar axis = 0; axis < 3; axis++) begin : gen_axis
      localparam int Step = lbm_pkg::component(link, axis);
      assign crosses_o[3*link+axis] = Step != 0 && !cut_i[link] && faces_i[2*axis+(Step > 0 ? 1 : 0)];
    end
  end

endmodule
