#include "accelerator/explore/cycles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace eddyline::explore {
namespace {

using hardware::Design;
using hardware::PeKind;

// The cycles that registers outside the datapaths add.
constexpr int kTwoPassTurnaround = 6;
constexpr int kDrainTurnaround = 2;
constexpr int kOnePassTurnaround = 9;
constexpr int kLinkTurnaround = 4;
constexpr int kStreamingPeStages = 14;
constexpr int kPassTurnaround = 14;

/// Density and velocity leave, a cell a cycle, while it goes on. They must be gone before the next are
/// collided.
StepCycles two_pass_cycles(const Design& design, int latency, double drain_every) {
  const auto cells = static_cast<double>(design.tile_cells());
  StepCycles cycles{.passes = cells * (design.fold + 1),
                    .fill = 1.0 * latency + kTwoPassTurnaround - (design.fold - 1)};
  const double collision = cycles.total() - cells;
  const double drain = cells * design.pes() + kDrainTurnaround;
  cycles.drain = std::max(0.0, (collision + drain) / drain_every - cycles.total());
  return cycles;
}

/// Steps overlap, but a cell cannot be read before the last step has written it. So the pipeline holds at
/// most the cells that the streaming buffers do not, and a small tile goes in bursts. A drain is hidden
/// unless the next falls due before it has ended. The PE then empties, and starts again once both are done.
StepCycles one_pass_cycles(const Design& design, int latency, double drain_every) {
  const auto cells = static_cast<double>(design.tile_cells());
  const auto lag = static_cast<double>(hardware::streaming_lag(design.tile));
  const int trip = latency + kOnePassTurnaround;
  const double burst = cells - lag;
  const double pause = std::max(0.0, design.fold * (divide_up(trip, design.fold) - burst));
  StepCycles cycles{.passes = cells * design.fold, .fill = pause * cells / burst};
  const double drain = cells * design.pes() + kDrainTurnaround + 5;
  if (drain <= (drain_every - 1) * cycles.total()) return cycles;

  const double later = (drain_every - 1) * cells + lag;
  const double emptying = later * design.fold + std::ceil(later / burst) * pause + trip;
  const double period = (cells - 1) * design.fold + 1 + std::max(drain + 1, emptying);
  cycles.drain = period / drain_every - cycles.total();
  return cycles;
}

/// The most flits a cycle that credits allow.
double credit_limit(const Design& design, const hardware::PortSpeed& link) {
  return std::min(1.0, static_cast<double>(design.link_depth) / (2.0 * link.latency + 2 * kLinkTurnaround));
}

/// What a streaming channel moves in a pass, in rows of the grid.
struct Traffic {
  double planes, tiles, read_rows, written_rows;

  Traffic(const Lbm& work, const Design& design, Index own_planes)
      : planes(static_cast<double>(own_planes + design.halo())),
        tiles(static_cast<double>(divide_up(work.cells[1], design.tile[1]))),
        read_rows(static_cast<double>(work.cells[1]) + tiles * static_cast<double>(design.halo())),
        written_rows(static_cast<double>(work.cells[1])) {}
};

std::vector<Index3> arrays_of(Index chips) {
  std::vector<Index> divisors;
  for (Index n = 1; n <= chips; ++n) {
    if (chips % n == 0) divisors.push_back(n);
  }
  std::vector<Index3> arrays;
  for (const Index z : divisors) {
    for (const Index y : divisors) {
      if (chips % (y * z) == 0) arrays.push_back({chips / (y * z), y, z});
    }
  }
  return arrays;
}

/// What leaves a chip that holds its grid in a step.
double sent_bytes(const Design& design, const Index3& chips) {
  const auto cells = static_cast<double>(design.pes() * design.tile_cells());
  double bytes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (chips[axis] > 1) bytes += cells / (design.array[axis] * design.tile[axis]) * halo_bits(design) / 8;
  }
  return bytes;
}

}  // namespace

hardware::Board board_of(const Lbm& work, const Platform& platform, const Supply& supply,
                         const Design& design) {
  const auto speed = [&](double gbs, double ns) {
    return hardware::PortSpeed::of(gbs, ns, supply.clock_mhz);
  };
  const DramSystem& dram = platform.dram;
  const Index own = design.streams() ? dram.channels / design.channels() : dram.channels;
  return {1, speed(dram.bandwidth_gbs * own / dram.channels, dram.latency_ns),
          work.link ? speed(work.link->bandwidth_gbs, work.link->latency_ns) : hardware::PortSpeed{}};
}

StepCycles array_cycles(const Design& design, int latency, double drain_every) {
  return (design.kind == PeKind::two_pass ? two_pass_cycles : one_pass_cycles)(design, latency, drain_every);
}

/// The one-pass PE's grid drifts, so all of it passes.
double halo_bits(const Design& design) {
  const int bits = design.population_bits();
  return design.kind == PeKind::two_pass ? 18 * (bits + 1) : 27 * bits + 19 + hardware::kFlagBits;
}

double link_wait(const Design& design, const Index3& chips, const hardware::PortSpeed& link) {
  const auto cuts = std::ranges::count_if(chips, [](Index count) { return count > 1; });
  if (cuts == 0) return 0;
  const auto cells = static_cast<double>(design.tile_cells());
  const double collision = cells * design.fold;
  // Edges and corners go by one hop for each axis.
  const auto delay = static_cast<double>(cuts * (link.latency + kLinkTurnaround));
  double transfer = sent_bytes(design, chips) / link.bytes_a_cycle;
  if (design.kind == PeKind::one_pass) return std::max(0.0, transfer + delay - collision);

  // A plane leaves as it is collided, and must have come before the plane below it is streamed.
  transfer = std::max(
      {transfer, collision,
       8 * sent_bytes(design, chips) / (2.0 * cuts * design.flit_bits()) / credit_limit(design, link)});
  const auto planes = static_cast<double>(design.tile[2]);
  const auto wait_at = [&](double plane) {
    return std::min(plane + 2, planes) / planes * transfer + delay - collision - plane / planes * cells;
  };
  return std::max({0.0, wait_at(0), wait_at(std::max(planes - 2, 0.0))});
}

StepCycles streaming_cycles(const Lbm& work, const Design& design, int latency,
                            const hardware::Board& board) {
  const Traffic pass(work, design, design.tile[2]);
  const auto halo = static_cast<double>(design.halo());
  const Index whole_beats = hardware::beats_of_row(work.cells[0]);
  const auto beats = static_cast<double>(whole_beats);
  const double bursts =
      1 + static_cast<double>(whole_beats - std::gcd<Index, Index>(whole_beats, hardware::kLongestBurst)) /
              hardware::kLongestBurst;

  // The cycles of a row: in the PEs, in the read queue, on the write channel, in the DRAM and on the link.
  const double in_pes = static_cast<double>(work.cells[0] * design.fold) * (1 + work.wall_share);
  const double in_flight = hardware::kPortQueueDepth - hardware::kLongestBurst;
  const double reading =
      std::max(1 + 2 * bursts, beats * static_cast<double>(board.memory.latency + 6) / in_flight);
  const double writing = beats + 2 * bursts;
  const double in_dram = beats * design.beat_bytes() / board.memory.bytes_a_cycle;
  const double on_link = board.chips == 1 ? 0
                                          : beats * std::max(design.beat_bytes() / board.link.bytes_a_cycle,
                                                             1 / credit_limit(design, board.link));

  // A tile's first planes give nothing, the next also bring ghosts, and the rest are plain.
  const auto in_memory = [&](double planes, double written) {
    const double rows = written * pass.written_rows;
    return std::max(rows * writing, (planes * pass.read_rows + rows) * in_dram);
  };
  const auto time_of = [&](double planes, double written) {
    return std::max(planes * pass.read_rows * std::max(in_pes, reading), in_memory(planes, written));
  };
  const double plain = pass.planes - 2 * halo;
  const double with_ghosts = time_of(halo, 2 * halo);

  // The write queue carries some of the ghosts' delay into the planes that follow, where those have time to
  // spare. The next tile's first planes always have, unless the DRAM binds there too.
  const double queued = hardware::kPortQueueDepth / beats * std::max(writing, in_dram);
  const double spare = (time_of(plain, plain) - in_memory(plain, plain)) / pass.tiles;
  const double spare_between = (time_of(halo, 0) - in_memory(halo, 0)) / pass.tiles;
  const double carried = std::min(queued, spare) + (pass.tiles - 1) * std::min(queued, spare + spare_between);
  const double at_least =
      halo * std::max(pass.read_rows * std::max(in_pes, reading), pass.written_rows * on_link);
  const double streaming =
      time_of(halo, 0) + std::max(with_ghosts - carried, at_least) + time_of(plain, plain);

  const double in_all = pass.planes * pass.read_rows * in_pes;
  const double passes = work.cell_count() * design.fold / static_cast<double>(design.channels());
  const double fill = design.cascade * (latency + kStreamingPeStages + 2.0 * design.fold) +
                      2.0 * static_cast<double>(board.memory.latency) + writing / bursts + kPassTurnaround;
  const double steps = design.cascade;
  return {.passes = passes / steps,
          .overlap = (in_all - passes) / steps,
          .fill = fill / steps,
          .dram = std::max(0.0, streaming - in_all) / steps};
}

double streamed_beats(const Lbm& work, const Design& design) {
  const Traffic ghosts(work, design, 0);
  const auto planes = static_cast<double>(work.cells[2] + design.channels() * design.halo());
  return planes * (ghosts.read_rows + ghosts.written_rows) *
         static_cast<double>(hardware::beats_of_row(work.cells[0]));
}

std::vector<Scaling> weak_scaling(const Lbm& work, const Platform& platform, const LbmDesign& design) {
  const Design& hardware = design.hardware;
  hardware::Board board = board_of(work, platform, design.supply, hardware);
  const double step = design.cycles.total();
  const double gbs_a_byte = 1e-3 * design.supply.clock_mhz / step;
  const auto scaling_of = [&](const Index3& array) {
    Scaling row{array};
    board.chips = row.chips();
    if (hardware.streams()) {
      const Index ghost_beats = 2 * work.cells[1] * hardware::beats_of_row(work.cells[0]);
      row.link_gbs =
          board.chips > 1 ? gbs_a_byte * static_cast<double>(ghost_beats * hardware.beat_bytes()) : 0;
      row.efficiency = step / streaming_cycles(work, hardware, design.latency, board).total();
    } else {
      row.link_gbs = gbs_a_byte * sent_bytes(hardware, array);
      row.efficiency = step / (step + link_wait(hardware, array, board.link));
    }
    row.mlups = static_cast<double>(row.chips()) * design.mlups * row.efficiency;
    row.has_rtl = row.chips() == 1 || hardware.streams() ||
                  (hardware.kind == PeKind::two_pass && array[0] == row.chips());
    return row;
  };
  std::vector<Scaling> rows;
  for (const Index chips : work.link->chips) {
    std::vector<Scaling> cuts;
    for (const Index3& array : hardware.streams() ? std::vector{Index3{1, 1, chips}} : arrays_of(chips))
      cuts.push_back(scaling_of(array));
    rows.push_back(std::ranges::max(cuts, {}, &Scaling::efficiency));
  }
  return rows;
}

}  // namespace eddyline::explore
