#pragma once

#include <span>
#include <vector>

#include "geometry/geometry.hpp"
#include "state/quantities.hpp"

namespace eddyline {

/// Makes each pressure opening hold its mean pressure (method.md, equation 16). The copy that its links take
/// is off by a little wherever the flow still develops, and a mismatch of 0.2% in the flow would shift the
/// pressure by a tenth of the dynamic one. So an integral controller adds to the imposed density.
class PressureTrim {
 public:
  /// Both are those of the whole grid.
  PressureTrim(const Flow& flow, const Geometry& geometry);

  /// One for each opening.
  [[nodiscard]] const std::vector<double>& trims() const { return trims_; }

  /// Takes up a share of an opening's error, as it was measured before step `time`.
  void follow(std::size_t opening, const OpeningFlow& flow, Index time, double share);

  /// Takes the trims, or with none starts afresh.
  void restore(std::span<const double> trims);

 private:
  /// Where a link ends, and the area that it stands for.
  struct Point {
    Vec3 position;
    double area;
  };

  [[nodiscard]] double imposed_mean(std::size_t opening, double time) const;

  std::vector<Opening> openings_;
  Index ramp_steps_;
  std::vector<std::vector<Point>> points_;  ///< One is enough where the pressure is uniform.
  std::vector<double> trims_;
};

}  // namespace eddyline
