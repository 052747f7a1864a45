// Gives each link the population of its mirror image across some of the axes.
module stream_flip #(
  localparam int Links = lbm_pkg::Links,
  localparam int Width = lbm_pkg::PopulationW
) (
  input  logic [Links*Width-1:0] populations_i,
  input  logic [Links*3-1:0]     flips_i,       // For each link and axis.
  output logic [Links*Width-1:0] populations_o
);

  for (genvar link = 0; link < Links; link++) begin : gen_link
    // Reversing a component changes a link's number by this.
    localparam int X = -2 * lbm_pkg::component(link, 0);
    localparam int Y = -6 * lbm_pkg::component(link, 1);
    localparam int Z = -18 * lbm_pkg::component(link, 2);

    logic [2:0]         flips;
    logic [4*Width-1:0] along_x;
    logic [2*Width-1:0] along_y;

    assign flips = flips_i[3*link+:3];

    for (genvar n = 0; n < 4; n++) begin : gen_x
      localparam int From = link + n % 2 * Y + n / 2 * Z;
      assign along_x[n*Width+:Width] = flips[0] ? populations_i[(From+X)*Width+:Width] : populations_i[From*Width+:Width];
    end
    for (genvar n = 0; n < 2; n++) begin : gen_y
      assign along_y[n*Width+:Width] = flips[1] ? along_x[(2*n+1)*Width+:Width] : along_x[2*n*Width+:Width];
    end
    assign populations_o[link*Width+:Width] = flips[2] ? along_y[Width+:Width] : along_y[0+:Width];
  end

endmodule
