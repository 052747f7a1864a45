#include "accelerator/explore/lbm.hpp"

#include <algorithm>
#include <set>

#include "accelerator/explore/costs.hpp"
#include "accelerator/explore/cycles.hpp"
#include "flow/scheme.hpp"

namespace eddyline::explore {
namespace {

using hardware::Design;
using hardware::PeKind;

constexpr double kMostDesigns = 500'000;
constexpr int kDrainedWords = 4;

/// Reads and writes of one of these memories, while a PE takes so many cells.
double accesses_of(const Design& design, const hardware::Memories& memories, double cells) {
  if (design.streams()) return memories.name == "classes" ? cells : memories.name == "link" ? 0 : 2 * cells;
  if (memories.name == "state") return (design.kind == PeKind::two_pass ? 4 : 2) * cells;
  if (memories.name == "flags") return 2 * cells;
  if (memories.name == "fields") return 0;  // Only at a drain.
  if (memories.name == "halo" || memories.name == "face") return 2.0 * memories.depth;
  if (memories.name == "link")
    return 2.0 * design.array[1] * design.array[2] * design.tile[1] * design.tile[2];
  // Half of these delay every cell, and half keep a tile's first plane, row or cell.
  if (memories.name == "streaming") return cells + memories.depth;
  return cells;
}

Circuit circuit_of(const Lbm& work, const Design& design, const Arithmetic& arithmetic,
                   const StepCycles& cycles) {
  const auto [x, y, z] = design.tile;
  const double cells =
      (design.streams() ? (cycles.passes + cycles.overlap) / design.fold : design.tile_cells());
  const Resources glue = arithmetic.glue + pe_logic(design, arithmetic);
  Circuit circuit{.blocks = design.pes(),
                  .logic = arithmetic.operators + glue,
                  .operator_pj = arithmetic.pj * cells / cycles.total(),
                  .glue_pj = glue_pj(glue),
                  .dram_gb = 1e-9 * static_cast<double>(dram_bytes(design, work.cells[1]))};
  if (!design.streams()) {
    circuit.halo_wires = 3 * halo_bits(design);
    circuit.halo_bits = (x * y + y * z + z * x) * halo_bits(design) / cycles.total();
  }
  const auto add = [&](const std::vector<hardware::Memories>& all, double share) {
    for (const hardware::Memories& memories : all) {
      const double count = share * memories.count;
      circuit.rams.push_back({count, memories.depth, memories.width,
                              count * accesses_of(design, memories, cells) / cycles.total()});
    }
  };
  add(memories_of_pe(design), 1);
  add(arithmetic.memories, 1);
  add(shared_memories(design), 1.0 / static_cast<double>(design.pes()));
  return circuit;
}

/// Its cycles, and the bytes that it moves to and from the DRAM in a step.
std::pair<StepCycles, double> step_of(const Lbm& work, const Design& hardware, const hardware::Board& board,
                                      int latency) {
  if (hardware.streams()) {
    return {streaming_cycles(work, hardware, latency, board),
            streamed_beats(work, hardware) * hardware.beat_bytes() / hardware.cascade};
  }
  const auto drain_every = static_cast<double>(work.drain_every);
  const double bytes = work.cell_count() * kDrainedWords * hardware.width() / 8 / drain_every;
  StepCycles cycles = array_cycles(hardware, latency, drain_every);
  cycles.dram = std::max(0.0, bytes / board.memory.bytes_a_cycle - cycles.total());
  return {cycles, bytes};
}

LbmDesign evaluate(const Lbm& work, const Platform& platform, const Supply& supply, Design hardware,
                   const Arithmetic& arithmetic) {
  const hardware::Board board = board_of(work, platform, supply, hardware);
  if (work.link && std::ranges::max(work.link->chips) > 1 && hardware.kind != PeKind::one_pass) {
    hardware.link_depth = hardware::link_depth_for(hardware, board.link);
  }
  const double cells = work.cell_count();
  const auto [cycles, bytes] = step_of(work, hardware, board, arithmetic.latency);
  // Ghost planes hold a channel up for a while even where its DRAM has bandwidth to spare.
  const double in_dram = bytes / board.memory.bytes_a_cycle / (hardware.streams() ? hardware.channels() : 1);
  const double on_chip = cycles.total() - cycles.dram;
  const double compute_mlups = supply.clock_mhz * cells / (in_dram > on_chip ? on_chip : cycles.total());
  const double mlups = supply.clock_mhz * cells / cycles.total();
  return {.hardware = hardware,
          .supply = supply,
          .cycles = cycles,
          .bound_mlups = supply.clock_mhz * cells / cycles.passes,
          .mlups = mlups,
          .latency = arithmetic.latency,
          .roofline = {arithmetic.flops * cells / bytes, 1e-3 * compute_mlups * arithmetic.flops,
                       1e-3 * mlups * arithmetic.flops, 1e-3 * mlups * bytes / cells},
          .footprint = assess(platform, supply, circuit_of(work, hardware, arithmetic, cycles))};
}

std::vector<Index3> arrays_of(const Lbm& work) {
  if (work.pes) return {*work.pes};
  std::vector<Index3> arrays;
  for (const Index x : even_shares(work.cells[0])) {
    for (const Index y : even_shares(work.cells[1])) {
      for (const Index z : even_shares(work.cells[2])) arrays.push_back({x, y, z});
    }
  }
  return arrays;
}

/// Up to `most`: every count at first, and then ever fewer.
template <class T>
std::vector<T> ladder(const std::vector<T>& given, Index most) {
  if (!given.empty()) return given;
  std::vector<T> counts;
  for (const T count : {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 48, 64}) {
    if (count <= most) counts.push_back(count);
  }
  return counts;
}

/// Each has its own datapath.
std::vector<Design> pes_of(const Lbm& work, const Platform& platform) {
  std::vector<Design> pes;
  for (const PeKind kind : work.kinds) {
    std::vector<int> folds = work.folds;
    for (int fold = 1; work.folds.empty() && fold <= hardware::kMostFold;
         fold += kind == PeKind::streaming ? fold : 1)
      folds.push_back(fold);
    for (const Precision precision : work.precisions) {
      for (const int fold : folds) {
        pes.push_back({.kind = kind,
                       .precision = precision,
                       .fold = fold,
                       .is_for_fpga = platform.fpga() != nullptr,
                       .has_smagorinsky = work.has_smagorinsky,
                       .has_body_force = work.has_body_force});
      }
    }
  }
  return pes;
}

/// Tiles of equal height whose planes just fit buffers of the depths that memories come in.
std::set<Index> tile_rows_of(const Lbm& work, const Design& design) {
  const auto [nx, ny, nz] = work.cells;
  std::set<Index> rows;
  for (const Index given : work.tile_rows) rows.insert(std::min(given, ny));
  if (!rows.empty()) return rows;
  constexpr Index kUramDepth = 4096;
  for (Index cells = 512; rows.empty() || *rows.rbegin() < ny;
       cells += cells < 8 * kUramDepth ? std::min(cells, kUramDepth) : cells) {
    if (const Index most = cells / nx - design.halo(); most >= 1)
      rows.insert(divide_up(ny, divide_up(ny, most)));
  }
  return rows;
}

class Searcher {
 public:
  Searcher(const Lbm& work, const Platform& platform)
      : work_(work), platform_(platform), supplies_(supplies(platform)) {}

  void try_arrays(Design design, const std::vector<Index3>& arrays) {
    const Arithmetic arithmetic = arithmetic_of(design);
    for (const Index3& array : arrays) {
      design.array = array;
      std::ranges::transform(work_.cells, array, design.tile.begin(), std::divides());
      add(design, arithmetic);
    }
  }

  /// A cascade that does not fit rules out the deeper ones.
  void try_channels(Design design) {
    const Arithmetic arithmetic = arithmetic_of(design);
    for (const Index channels :
         ladder(work_.channels, std::min(platform_.dram.channels, hardware::kMostChannels))) {
      design.array = {1, 1, channels};
      for (const int cascade : ladder(work_.cascades, hardware::kDeepestCascade)) {
        design.cascade = cascade;
        bool fits = false;
        for (const Index rows : tile_rows_of(work_, design)) {
          design.tile = {work_.cells[0], rows, work_.cells[2] / channels};
          fits = add(design, arithmetic) || fits;
        }
        if (!fits && work_.cascades.empty()) break;
      }
    }
  }

  Search<LbmDesign> finish(std::string_view source) && {
    if (found_.tried() == 0)
      throw InputError(fmt::format("{}: no design can be built: {}", source, first_fault_));
    found_.finish(
        source,
        "Use a larger platform, fewer cells or a lower precision, or leave pe, pes and fold to the search.");
    return std::move(found_);
  }

 private:
  /// Whether it fits at any supply.
  bool add(Design design, const Arithmetic& arithmetic) {
    if (const auto fault = hardware::find_fault(design)) {
      if (first_fault_.empty()) first_fault_ = *fault;
      return false;
    }
    if (design.streams()) design.tile[2] = divide_up(work_.cells[2], design.channels());
    const std::size_t before = found_.legal().size();
    for (const Supply& supply : supplies_) found_.add(evaluate(work_, platform_, supply, design, arithmetic));
    return found_.legal().size() > before;
  }

  const Lbm& work_;
  const Platform& platform_;
  std::vector<Supply> supplies_;
  Search<LbmDesign> found_;
  std::string first_fault_;
};

}  // namespace

std::string LbmDesign::name() const {
  return fmt::format("{} {} {} PE{}, fold {}", hardware.pes(), name_of(hardware.kind),
                     name_of(hardware.precision), hardware.pes() > 1 ? "s" : "", hardware.fold);
}

std::vector<Index> even_shares(Index cells) {
  std::vector<Index> shares;
  for (Index pes = 1; pes <= hardware::kMostPesAlongAxis; ++pes) {
    if (cells % pes == 0) shares.push_back(pes);
  }
  return shares;
}

Search<LbmDesign> search(const Lbm& work, const Platform& platform, std::string_view source) {
  const std::vector<Design> pes = pes_of(work, platform);
  const std::vector<Index3> arrays = arrays_of(work);
  const auto streaming = static_cast<std::size_t>(std::ranges::count(pes, PeKind::streaming, &Design::kind));
  const std::size_t shapes = ladder(work.channels, platform.dram.channels).size() *
                             ladder(work.cascades, hardware::kDeepestCascade).size() *
                             tile_rows_of(work, {.kind = PeKind::streaming}).size();
  if (const auto count = static_cast<double>(((pes.size() - streaming) * arrays.size() + streaming * shapes) *
                                             supplies(platform).size());
      count > kMostDesigns) {
    throw InputError(
        fmt::format("{}: the search would try {} designs, and its limit is {}; narrow it with lbm.fold, "
                    "lbm.pe, lbm.pes or lbm.channels",
                    source, figure(count), figure(kMostDesigns)));
  }
  Searcher searcher(work, platform);
  for (const Design& design : pes) {
    if (design.streams()) {
      searcher.try_channels(design);
    } else {
      searcher.try_arrays(design, arrays);
    }
  }
  return std::move(searcher).finish(source);
}

Circuit circuit_of(const Lbm& work, const LbmDesign& design) {
  return circuit_of(work, design.hardware, arithmetic_of(design.hardware), design.cycles);
}

}  // namespace eddyline::explore
