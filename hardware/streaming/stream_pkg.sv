// The parameters of a streaming design beside those of lbm_pkg, and how a cell lies in its memory.
package stream_pkg;

  /* verilator lint_off UNUSEDPARAM */

  // Eddyline sets these as it writes a design out. The first three repeat lbm_pkg's, which Yosys cannot read from here.
  localparam int Width = 32;
  localparam int TileX = 16;
  localparam int TileY = 16;
  localparam int Channels = 1;
  localparam int Cascade = 1;
  localparam bit Smagorinsky = 0;
  localparam bit BodyForce = 0;
  localparam int RelaxLatency = 0;
  localparam int RelaxCoefficients = 0;
  localparam int LagLatency = 0;
  localparam int LagCoefficients = 0;
  localparam int MomentumLatency = 0;
  localparam int QueueDepth = 512;  // Behind each PE: at least twice the cells in its pipeline.

  // A pass of n steps needs 2 n more rows and planes than it gives, so the buffers hold that many more than a tile.
  localparam int Halo       = 2 * Cascade;
  localparam int RowCells   = TileX;
  localparam int PlaneCells = TileX * (TileY + Halo);
  localparam int CountW     = 14;  // Of cells along an axis, with the halo.
  localparam int StepsW     = $clog2(Cascade + 1);

  localparam int LongestLine = 65;  // A longer delay beside a datapath is a ring in a memory.

  // A cell's flags, from the lowest bit. The first 27 say which links are cut, and the resting link's that it is solid.
  localparam int Pressure = 27;  // 6 bits: it touches that face, which is a pressure face.
  localparam int Seam     = 33;  // 3 bits: it is the first along that axis, which is not periodic.
  localparam int Lags     = 36;  // Its links to bodies lag.
  localparam int Body     = 37;  // The sums that their force goes to.
  localparam int BodyW    = 4;
  localparam int Class    = 41;  // Its row in the tables of what faces add, and of the links that they cut.
  localparam int ClassW   = 10;
  localparam int Place    = 51;  // Its x, y and z in the whole grid.
  localparam int PlaceW   = 12;
  localparam int FlagsW   = 87;
  localparam int CellW    = 9 * Width + FlagsW;
  localparam int NoBody   = (1 << BodyW) - 1;

  // In memory a cell takes 12 words and a beat 16, and a row starts with a beat. Addresses count beats.
  localparam int QuadW    = 4 * Width;
  localparam int BeatW    = 4 * QuadW;
  localparam int AddrW    = 32;
  localparam int BurstMax = 32;  // Of a burst, which never crosses a multiple of this, nor so of 4 KB.
  localparam int BeatsW   = 6;

  // Marks travel with each cell, so that a PE needs to know no sizes. Each implies those before it.
  localparam int EndsRow   = 0;
  localparam int EndsPlane = 1;
  localparam int EndsTile  = 2;
  localparam int EndsPass  = 3;
  localparam int MarksW    = 4;

  // Settings from Tables on are 16 for each class: 9 corrections of the moments, and the links that faces cut.
  localparam int FirstRelax = 0;
  localparam int FirstLag   = 64;
  localparam int Tables     = 1 << 15;

  // A force in the inner fixed point, times a coordinate, summed over up to 2^27 cells.
  localparam int ForceW = Width == 32 ? 40 : 64;
  localparam int SumW   = ForceW + PlaceW + 28;
  /* verilator lint_on UNUSEDPARAM */

endpackage
