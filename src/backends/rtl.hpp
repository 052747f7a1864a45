#pragma once

#include <optional>

#include "backends/backend.hpp"

// The accelerator of hardware/, simulated by Verilator (docs/accelerator.md).

namespace eddyline {

const Backend& rtl_backend();

namespace rtl {

/// What a flow leaves open. Its collision and its boundaries choose the kind of PE, and its grid the tile.
struct Options {
  std::optional<Index3> pes{};
  int fold = 1;
  double clock_mhz = 250;
  Index chips = 1;
  double link_gbs = 121;
  double link_ns = 500;

  // Any of these asks for streaming PEs.
  std::optional<Index> channels{};
  std::optional<int> cascade{};
  std::optional<Index> tile_rows{};
  std::optional<double> dram_gbs{};  ///< Of each channel.
  std::optional<double> dram_ns{};
};

/// For all solvers that are made from now on.
void use_options(const Options& options);

}  // namespace rtl
}  // namespace eddyline
