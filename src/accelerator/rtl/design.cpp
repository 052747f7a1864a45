#include "accelerator/rtl/design.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "flow/scheme.hpp"

namespace eddyline::hardware {
namespace {

std::optional<std::string> find_streaming_fault(const Design& design) {
  if (design.array[0] != 1 || design.array[1] != 1 || design.channels() < 1 ||
      design.channels() > kMostChannels)
    return fmt::format("a streaming design must have from 1 to {} channels, along z", kMostChannels);
  if (design.cascade < 1 || design.cascade > kDeepestCascade)
    return fmt::format("the cascade is {} deep, and must be from 1 to {}", design.cascade, kDeepestCascade);
  if (std::ranges::min(design.tile) < 1 || std::ranges::max(design.tile) > kLongestTileSide)
    return fmt::format("a streaming design takes from 1 to {} cells along each axis", kLongestTileSide);
  if (design.tile[2] < design.halo()) {
    return fmt::format(
        "a channel would have {} planes along z, and a cascade of {} needs {}; use fewer channels or chips, "
        "or "
        "a shorter cascade",
        design.tile[2], design.cascade, design.halo());
  }
  return std::nullopt;
}

}  // namespace

Index power_of_two_from(Index least) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::max<Index>(least, 2))));
}

std::optional<std::string> find_fault(const Design& design) {
  const auto is_within = [](const Index3& counts, Index most) {
    return std::ranges::min(counts) >= 1 && std::ranges::max(counts) <= most;
  };
  const std::string tile = fmt::format("{}", fmt::join(design.tile, " x "));
  if (design.precision == Precision::fixed16) return "the hardware has no 16-bit storage; use fp32 or fp64";
  if (design.fold < 1 || design.fold > kMostFold)
    return fmt::format("the fold is {}, and must be from 1 to {}", design.fold, kMostFold);
  if (design.link_depth > 0 && design.kind == PeKind::one_pass)
    return "links join chips of two-pass or streaming PEs, and not of one-pass PEs";
  if (design.streams()) return find_streaming_fault(design);
  if (!is_within(design.array, kMostPesAlongAxis)) {
    return fmt::format("an array of {} PEs must have from 1 to {} along each axis",
                       fmt::join(design.array, " x "), kMostPesAlongAxis);
  }
  if (!is_within(design.tile, kLongestTileSide) || design.tile_cells() > kMostTileCells) {
    return fmt::format("a tile of {} cells must have from 1 to {} along each axis, and at most {} in all",
                       tile, kLongestTileSide, kMostTileCells);
  }
  if (design.kind == PeKind::one_pass && design.tile_cells() <= streaming_lag(design.tile)) {
    return fmt::format(
        "a tile of {} cells is too thin for the one-pass PE, which needs more than 2 planes, 2 rows and 2 "
        "cells; make it longer along z",
        tile);
  }
  return std::nullopt;
}

std::string describe(const Design& design) {
  if (design.streams()) {
    return fmt::format("{} channel{} of {} streaming PE{} in {}, tile {}x{}, fold {}", design.channels(),
                       design.channels() > 1 ? "s" : "", design.cascade, design.cascade > 1 ? "s" : "",
                       name_of(design.precision), design.tile[0], design.tile[1], design.fold);
  }
  return fmt::format("{} {} PE{} in {}, tile {}, fold {}", fmt::join(design.array, "x"), name_of(design.kind),
                     design.pes() > 1 ? "s" : "", name_of(design.precision), fmt::join(design.tile, "x"),
                     design.fold);
}

Index dram_bytes(const Design& design, Index rows) {
  if (!design.streams()) return 0;
  return 2 * design.channels() * (design.tile[2] + design.halo()) * rows * beats_of_row(design.tile[0]) *
         design.beat_bytes();
}

Index queue_depth(const Design& design, int latency) {
  constexpr int kOtherStages = 20;
  return power_of_two_from(Index{2} * ((latency + kOtherStages) / design.fold + 4));
}

std::vector<Memories> shared_memories(const Design& design) {
  std::vector<Memories> all;
  if (design.streams()) {
    const auto channels = static_cast<int>(design.channels());
    all.push_back({"ports", 3 * channels, kPortQueueDepth, design.flit_bits()});
    all.push_back({"sums", 6 * channels, kSummedBodies + 1, inner_bits(design.width()) + 40});
  }
  if (design.link_depth == 0) return all;
  all.push_back({"link", design.streams() ? 1 : 2, design.link_depth, design.flit_bits()});
  if (design.streams()) return all;
  const auto face_pes = static_cast<int>(design.array[1] * design.array[2]);
  const Index rows = design.tile[1] * design.tile[2];
  all.push_back({"face", 2, power_of_two_from(rows), face_pes * design.flit_bits()});
  all.push_back({"face", 18 * face_pes, rows, design.width() + 1});
  return all;
}

std::vector<Memories> memories_of_pe(const Design& design) {
  const auto [x, y, z] = design.tile;
  const int width = design.width();
  const int population = design.population_bits();
  if (design.streams()) {
    std::vector<Memories> all{{"classes", 9, kCellClasses, population},
                              {"classes", 1, kCellClasses, kDirections}};
    for (const Index depth : {x, x * (y + design.halo())}) {
      all.push_back({"buffers", 1, depth, 9 * (population + 1)});
      all.push_back({"buffers", 1, depth, 19 * population + kStreamFlagBits + 1});
    }
    return all;
  }
  std::vector<Memories> all{{"state", design.state_words(), design.tile_cells(), width},
                            {"flags", 1, design.tile_cells(), kFlagBits},
                            {"wall gains", 20, 4, population},
                            {"fields", 4, design.tile_cells(), width}};
  if (design.kind == PeKind::two_pass) {
    for (const Index depth : {y * z, x * z, x * y}) all.push_back({"halo", 2, depth, width + 1});
    for (const Index depth : {(y + x) * z, (z + x) * y, (z + y) * x})
      all.push_back({"halo", 4, depth, width + 1});
    all.push_back({"halo", 8, y * z + x * z + x * y, width + 1});
    return all;
  }
  for (const Index depth : {Index{1}, x, x * y}) {
    for (const int lane : {population + 1, population}) {
      all.push_back({"streaming", 1, depth, 9 * lane});
      all.push_back({"streaming", 1, depth, 18 * lane + kFlagBits + 1});
    }
  }
  return all;
}

}  // namespace eddyline::hardware
