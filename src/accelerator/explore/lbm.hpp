#pragma once

#include <optional>
#include <string>
#include <vector>

#include "accelerator/explore/search.hpp"
#include "accelerator/rtl/design.hpp"

// The search over the lattice Boltzmann accelerator's designs.

namespace eddyline::explore {

struct Link {
  std::vector<Index> chips{1, 2, 4, 8, 64};
  double bandwidth_gbs = 0;  ///< Out of each chip, and as much into it.
  double latency_ns = 0;
};

struct Lbm {
  Index3 cells{};  ///< On one chip.
  std::vector<Precision> precisions{};
  std::vector<hardware::PeKind> kinds{hardware::PeKind::two_pass, hardware::PeKind::one_pass,
                                      hardware::PeKind::streaming};
  std::optional<Index3> pes{};
  std::vector<int> folds{};  ///< Every one, if it is empty.
  Index drain_every = 1000;  ///< Steps between copies of density and velocity to the DRAM.
  std::optional<Link> link{};

  // Of streaming PEs. An empty list is searched.
  std::vector<Index> channels{};
  std::vector<int> cascades{};
  std::vector<Index> tile_rows{};
  bool has_smagorinsky = false;
  bool has_body_force = false;
  double wall_share = 0;  ///< Of the busiest channel's cells, those that touch a body.

  [[nodiscard]] double cell_count() const { return 1.0 * cells[0] * cells[1] * cells[2]; }
};

/// Those of a step, by cause.
struct StepCycles {
  double passes = 0;   ///< Over the cells.
  double overlap = 0;  ///< Over cells that a streaming PE takes twice: in halos, and at walls that lag.
  double fill = 0;     ///< Waiting for pipelines and halos.
  double drain = 0;    ///< Waiting for the drain's stream, on average.
  double dram = 0;     ///< And further for the DRAM.

  [[nodiscard]] double total() const { return passes + overlap + fill + drain + dram; }
};

struct LbmDesign {
  hardware::Design hardware;
  Supply supply{};
  StepCycles cycles{};
  double bound_mlups = 0;  ///< With the passes alone.
  double mlups = 0;
  int latency = 0;  ///< Of a PE's arithmetic.
  RooflinePoint roofline{};
  Footprint footprint{};

  [[nodiscard]] double speed() const { return mlups; }
  [[nodiscard]] double mlups_per_watt() const { return mlups / footprint.watts; }
  [[nodiscard]] Index3 extents() const { return hardware.tile; }
  [[nodiscard]] std::string name() const;
};

/// The numbers of PEs that can share an axis.
std::vector<Index> even_shares(Index cells);

/// Throws InputError, naming `source`, if nothing fits.
Search<LbmDesign> search(const Lbm& work, const Platform& platform, std::string_view source);

Circuit circuit_of(const Lbm& work, const LbmDesign& design);

}  // namespace eddyline::explore
