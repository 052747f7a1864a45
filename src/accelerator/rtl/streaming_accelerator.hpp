#pragma once

#include <map>
#include <span>
#include <vector>

#include "accelerator/rtl/arithmetic.hpp"
#include "accelerator/rtl/bus.hpp"
#include "accelerator/rtl/measure.hpp"

namespace eddyline::hardware {

/// The byte addresses of hardware/streaming/stream_registers.sv, besides those of `Register` that it shares.
enum StreamRegister : std::uint32_t {
  kTileRows = 0x18,
  kPlaneBeats = 0x20,
  kSettingPes = 0x40,
  kSettingIndex = 0x44,
  kSettingLow = 0x48,
  kSettingHigh = 0x4c,
  kSumIndex = 0x50,
  kPlanes = 0x800,  ///< From here on, for each channel.
  kOwnBeats = 0x804,
  kGrids = 0x808,
  kSum = 0x810,
  kChannelStride = 0x20
};

enum StreamStatus : std::uint32_t { kBusy = 1, kSecondGrid = 4, kMemoryFailed = 8 };

/// What a streaming PE knows of a cell's boundaries.
struct StreamFlags {
  std::uint32_t cut = 0;  ///< A bit for each link. A solid cell has them all.
  std::uint8_t pressure_faces = 0;
  std::uint8_t seams = 0;  ///< A bit for each axis that is not periodic, and along which it is the first.
  bool lags = false;
  std::uint8_t body = kSummedBodies;  ///< Whose sums take its force. This is none.
  std::uint16_t cell_class = 0;
};

/// What a class's faces add to the streamed moments of its cells: a physics::BoundaryCorrection.
using Correction = std::array<double, 9>;

/// The momentum that a body takes in a step, and its moment about the centre of the first cell.
struct BodySums {
  Vec3 force;
  Vec3 moment;
};

/// The driver of simulated streaming chips. Arrays of cells are in the order of the whole grid, whose planes
/// it shares out among all channels of all chips.
class StreamingAccelerator {
 public:
  /// A tile gives `tile_rows`, which may be fewer than the design has room for.
  StreamingAccelerator(const Design& design, const Index3& cells, Index tile_rows, const Board& board = {});

  void set_fluid(const FluidSettings& fluid);
  /// The cut links of a class that belong to no body.
  void set_face_links(int cell_class, std::uint32_t links);
  /// Those of every class, for each step of the passes to come. Any after those keep theirs.
  void set_corrections(std::span<const std::vector<Correction>> steps);

  /// Nine numbers for each cell.
  void load(std::span<const double> state, std::span<const StreamFlags> flags);
  std::vector<double> dump();

  /// In passes of as many steps as the cascade has PEs, and then one of the rest. With none, a pass only
  /// sums the forces.
  void run(Index steps);

  /// Those of the first step of the latest pass.
  std::vector<BodySums> sums(int bodies);

  Counters counters();
  Bus& bus() { return bus_; }

 private:
  /// A channel's part of the grid.
  struct Slab {
    Index chip, channel, first_plane, planes;
    Index grid_beats;
  };

  void set(int setting, std::span<const std::uint64_t> for_each_pe);
  void set_register(std::uint32_t address, std::uint32_t value);
  [[nodiscard]] Index plane_beats() const { return cells_[1] * beats_of_row(cells_[0]); }
  /// Calls visit(its 12 words in memory, its true place) for each cell of the latest grid.
  template <class Visit>
  void for_each_record(Index ghost_planes, const Visit& visit);

  Design design_;
  Index3 cells_;
  Bus bus_;
  std::vector<Slab> slabs_;
  std::map<std::pair<int, int>, std::uint64_t> settings_;  ///< By setting and PE.
  std::map<std::uint32_t, std::uint32_t> registers_;
  Index steps_ = 0;  ///< Since the grid was loaded.
  Index patience_;
};

}  // namespace eddyline::hardware
