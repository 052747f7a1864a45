#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perf/roofline/machine.hpp"

// The model of docs/roofline.md: what a kernel asks of a machine, and the speed that follows.

namespace eddyline::perf {

/// A block of the cuda back end's sweep of two steps. The probe's build checks them against the kernel's.
inline constexpr int kDoubleSweepWidth = 60;
inline constexpr int kDoubleSweepRows = 14;
inline constexpr int kDoubleSweepBytesARow = 6144;
inline constexpr int kDoubleSweepBytesBesides = 13856;

/// A roof is the highest figure that the machine has, whether measured or from its data sheet.
double roof_gbs(const Machine& machine);
double roof_gflops(const Machine& machine, Precision precision);

/// A kernel under a machine's roofs. Its work is for one update, with what tiles repeat round their edges.
struct Placement {
  Scheme scheme;
  Sweep sweep;
  double flops = 0;
  double instructions = 0;
  double bytes = 0;
  double memory_roof_mlups = 0;
  double compute_roof_mlups = 0;
  double predicted_mlups = 0;
  std::string bound;  ///< What sets the prediction: "memory", "instructions" or the name of a cache.
  std::optional<double> measured_mlups{};

  [[nodiscard]] double intensity() const { return flops / bytes; }
  [[nodiscard]] double roof_mlups() const { return std::min(memory_roof_mlups, compute_roof_mlups); }
};

/// The machine must have a roof for the precision. A grid of `cells` may fit in one of its caches; without
/// that number it does not.
Placement place(const Machine& machine, const Scheme& scheme, const Sweep& sweep,
                std::optional<double> cells = {});

/// The sweep that the machine's back end would most likely take through a large grid.
Sweep usual_sweep(const Machine& machine, const Scheme& scheme);

}  // namespace eddyline::perf
