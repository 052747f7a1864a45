#pragma once

#include <functional>
#include <span>
#include <vector>

#include "geometry/chambers.hpp"

// What the paragraph "Mass" of docs/method.md says of chambers.

namespace eddyline::reference {

class ChamberSources {
 public:
  ChamberSources(const Flow& flow, const Geometry& geometry);

  /// Call it at the start of every step.
  void begin_step(Index step, const std::function<double(Index cell)>& excess_density);

  /// What the resting population of a cell with cut links gains, if those have lost this mass.
  [[nodiscard]] double given_back(Index cell, double lost) const;
  [[nodiscard]] bool keeps_own_mass(Index cell) const { return chambers_.keeps_own_mass(cell); }

  /// Whether it has started, and each chamber's target, excess and rate, padded to an odd count. Any other
  /// list starts it afresh.
  [[nodiscard]] const std::vector<double>& memory() const { return memory_; }
  void restore(std::span<const double> memory);

 private:
  Chambers chambers_;
  Index interval_ = 32;
  std::vector<double> memory_;
};

}  // namespace eddyline::reference
