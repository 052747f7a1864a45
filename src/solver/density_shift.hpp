#pragma once

#include "solver/pointwise.hpp"

namespace eddyline {

/// Adds its one parameter to the density. That changes only the level of pressure in a closed domain.
struct DensityShift {
  static constexpr std::string_view kName = "density shift";
  static constexpr int kOwn = 0;
  static constexpr int kLookups = 0;
  static constexpr bool kChangesFlow = true;

  template <class T>
  EDDYLINE_INLINE static void apply(CellPoint<T>& point) {
    point.flow.excess_density = point.flow.excess_density + point.parameters[0];
  }
};

}  // namespace eddyline
