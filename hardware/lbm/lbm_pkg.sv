// A design's parameters, the sizes that follow from them, and the lattice.
// Links are numbered (cx + 1) + 3 (cy + 1) + 9 (cz + 1), so the opposite of a link is 26 less its number.
package lbm_pkg;

  // Each kind of PE uses only some of these.
  /* verilator lint_off UNUSEDPARAM */

  // Eddyline sets these as it writes a design out, beside the modules of arithmetic that it generates for that Width
  // and Fold.
  localparam bit OnePass = 0;
  localparam bit Streaming = 0;
  localparam int Width = 32;
  localparam int Fold = 1;
  localparam int ArrayX = 1;
  localparam int ArrayY = 1;
  localparam int ArrayZ = 1;
  localparam int TileX = 16;
  localparam int TileY = 16;
  localparam int TileZ = 16;
  localparam int LinkDepth = 0;  // The flits that a link's receiver has room for, or 0 for a chip without links.
  localparam int CollideLatency = 0;
  localparam int CollideCoefficients = 0;
  localparam int SlideLatency = 0;
  localparam int GatherLatency = 0;
  localparam int GatherCoefficients = 0;

  localparam int Links     = 27;
  localparam int Rest      = 13;
  localparam int Diagonals = 20;

  localparam int TileCells = TileX * TileY * TileZ;
  localparam int AddrW     = TileCells > 1 ? $clog2(TileCells) : 1;
  localparam int Wider     = TileX > TileY ? TileX : TileY;
  localparam int CoordW    = TileCells > 1 ? $clog2(Wider > TileZ ? Wider : TileZ) : 1;
  localparam int CellW     = 3 * CoordW;  // A cell is {z, y, x}.
  localparam int Pes       = ArrayX * ArrayY * ArrayZ;
  localparam int PeW       = Pes > 1 ? $clog2(Pes) : 1;

  // A population. The one-pass PEs keep theirs in the fixed point of fixed_pkg, whose functions Yosys cannot call here.
  localparam int PopulationW = !OnePass ? Width : Width == 32 ? 37 : 61;

  // A cell's flags. Each link has a bit that says it is cut, and the resting link's says that the cell is solid.
  // Then each diagonal has two bits, which choose what a sliding wall adds to it. In the one-pass PE, a last bit says
  // on the way through it that the cell has diverged.
  localparam int FlagsW  = Links + 2 * Diagonals;
  localparam int PassedW = OnePass ? FlagsW + 1 : FlagsW;

  // The host's streams carry four words a beat. A cell's flags follow its state in a beat of their own.
  localparam int StateWords = OnePass ? 9 : Links;
  localparam int BeatW      = 4 * Width;
  localparam int StateBeats = (StateWords + 3) / 4;

  // A collision gives populations, and in the two-pass PE density and velocity too.
  localparam int CollidedWords = OnePass ? Links : Links + 4;

  // Where the host's settings lie. Each diagonal has four gains.
  localparam int SettingW     = Streaming ? 16 : 8;
  localparam int SettingDataW = PopulationW > Width ? PopulationW : Width;
  localparam int FirstGain    = 0;
  localparam int FirstCollide = 128;
  localparam int FirstGather  = 192;

  // Two buses cross each face between PEs. The first leads down its axis. The second leads up in the two-pass PE,
  // and down in the other.
  localparam int FirstBusW  = OnePass ? 18 * (PopulationW + 1) + PassedW : 9 * (Width + 1);
  localparam int SecondBusW = OnePass ? 9 * PopulationW : 9 * (Width + 1);

  // Between chips of two-pass PEs, a flit has the nine populations that leave a cell along x, each under its cut bit.
  // A PE offers one for each way, under a bit that says whether it leaves the tile.
  localparam int FlitW = LinkDepth > 0 ? 9 * (Width + 1) : 1;
  localparam int FaceW = 2 * (FlitW + 1);

  localparam logic [Width-1:0] NotANumber = Width'(Width == 32 ? 64'h7fc0_0000 : 64'h7ff8_0000_0000_0000);
  /* verilator lint_on UNUSEDPARAM */

  function automatic int component(input int link, input int axis);
    component = (axis == 0 ? link : axis == 1 ? link / 3 : link / 9) % 3 - 1;
  endfunction

  // Its place among the nine links that have the same component along an axis.
  function automatic int lane(input int link, input int axis);
    lane = axis == 0 ? link / 3 : axis == 1 ? link % 3 + link / 9 * 3 : link % 9;
  endfunction

  // Fixed point has no infinity to show that a flow has blown up. So a cell counts as diverged once one of its nine
  // moments is 1/2 or more in size, and from then on its density is NaN.
  function automatic logic has_diverged(input logic [9*Width-1:0] state);
    has_diverged = 1'b0;
    for (int n = 0; n < 9; n++) begin
      has_diverged = has_diverged | state[n*Width+Width-2] | (&state[n*Width+Width-3-:(Width == 32 ? 6 : 9)]);
    end
  endfunction

endpackage
