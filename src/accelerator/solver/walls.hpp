#pragma once

#include <array>
#include <span>
#include <vector>

#include "accelerator/rtl/accelerator.hpp"
#include "accelerator/solver/machine.hpp"
#include "boundaries/forcing.hpp"

namespace eddyline::rtl {

/// What no PE can run, with the fix.
inline constexpr const char* kSlipAtABody =
    "a body within two cells of a sliding wall, at a relaxation time below 0.53 (move it, or use smaller "
    "cells)";

/// A flow's boundaries as PEs that hold their grid take them: flags for each cell, and a few gains for each
/// link.
class Walls {
 public:
  Walls(const Flow& flow, const Geometry& geometry);

  /// Whether the hardware has enough gains, and no sliding face must slip beside a body.
  [[nodiscard]] bool fits() const;

  [[nodiscard]] std::span<const hardware::CellFlags> flags() const { return flags_; }

  /// Those whose force a body takes, in the grid's order.
  [[nodiscard]] std::span<const HostLink> body_links() const { return body_links_; }

  void set_gains(hardware::Accelerator& accelerator, Index step) const;

 private:
  using Gain = std::vector<ForcingTerm>;

  /// Zero for none.
  int number_of(int link, const Gain& gain);

  BoundaryForcing forcing_;
  bool slips_ = false;
  std::vector<HostLink> body_links_;
  std::vector<hardware::CellFlags> flags_;
  std::array<std::vector<Gain>, kDirections> gains_;
};

}  // namespace eddyline::rtl
