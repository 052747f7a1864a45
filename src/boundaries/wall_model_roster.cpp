#include "boundaries/wall_model_roster.hpp"

#include <algorithm>
#include <stdexcept>

#include "boundaries/moment_table.hpp"

namespace eddyline {

WallRoster::WallRoster(const Flow& flow, const WallLayer& layer)
    : patch_numbers(checked_count(layer.patches.size()), kAbsent), node_numbers(layer.nodes.size(), kAbsent) {
  Communicator& comm = comm_of(flow);
  const auto owner_of = [&](Index cell) {
    return flow.whole ? flow.whole->partition.owner(flow.whole->flow.grid.cell(cell)) : 0;
  };
  const auto enrol = [&](std::uint32_t patch) {
    patch_numbers[patch] = static_cast<std::uint32_t>(patches.size());
    patches.push_back(patch);
  };
  for (std::uint32_t patch = 0; patch < layer.patches.size(); ++patch) {
    if (owner_of(layer.patches[patch].cell) != comm.rank()) continue;
    enrol(patch);
    for (const WallLayer::WindowWeight& weighted : layer.weights_of(patch)) {
      if (weighted.weight > 0 && node_numbers[weighted.node] == kAbsent)
        node_numbers[weighted.node] = checked_count(nodes++);
    }
  }
  own_patches = patches.size();

  std::vector<bool> governs(layer.patches.size());
  for (const WallLayer::Cell& cell : layer.cells) {
    if (owner_of(cell.cell) == comm.rank()) governs[cell.patch] = true;
  }
  const auto is_shared = [&](const WallLayer::WindowWeight& weighted) {
    return node_numbers[weighted.node] != kAbsent;
  };
  std::vector<std::vector<std::uint32_t>> remote(comm.size());
  for (std::uint32_t patch = 0; patch < layer.patches.size(); ++patch) {
    if (patch_numbers[patch] == kAbsent &&
        (governs[patch] || std::ranges::any_of(layer.weights_of(patch), is_shared)))
      remote[owner_of(layer.patches[patch].cell)].push_back(patch);
  }

  // Ranks number their patches differently, so they ask for them by their cells.
  std::vector<std::vector<Index>> wanted(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    ExchangePattern::add(pattern.in, rank, std::ssize(remote[rank]));
    for (const std::uint32_t patch : remote[rank]) {
      enrol(patch);
      wanted[rank].push_back(layer.patches[patch].cell);
    }
  }
  for (int rank = 0; const std::vector<Index>& cells : comm.trade(wanted)) {
    ExchangePattern::add(pattern.out, rank++, std::ssize(cells));
    for (const Index cell : cells) {
      const auto found = std::ranges::lower_bound(layer.patches, cell, {}, &WallPatch::cell);
      if (found == layer.patches.end() || found->cell != cell)
        throw std::logic_error("two ranks see a wall differently");
      sent_patches.push_back(patch_numbers[found - layer.patches.begin()]);
    }
  }
}

}  // namespace eddyline
