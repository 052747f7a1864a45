#pragma once

#include <cstdint>

#include "grid/grid.hpp"
#include "physics/wall_model.hpp"

namespace eddyline {

/// A physics::Slip for each boundary cell, in the order of for_each_boundary_cell(), on the device. The wall
/// model sets them, and sweeps read them. Without the model the arrays are null.
struct SlipArrays {
  /// Entries are padded to a multiple of this, which is the widest batch of any device.
  static constexpr Index kPadding = 32;

  const std::uint32_t* links = nullptr;  ///< For each entry, a bit for each link that slips.
  void* numbers = nullptr;               ///< In the scheme's reals, each for all entries in turn.
  Index stride = 0;

  template <class Real>
  [[nodiscard]] EDDYLINE_INLINE Real& number(Index entry, int k) const {
    return static_cast<Real*>(numbers)[k * stride + entry];
  }

  template <class Real>
  [[nodiscard]] EDDYLINE_INLINE physics::Slip<Real> at(Index entry) const {
    return physics::Slip<Real>::from([&](int k) { return number<Real>(entry, k); });
  }

  template <class Real>
  [[nodiscard]] EDDYLINE_INLINE Real share(Index entry) const {
    return number<Real>(entry, physics::Slip<Real>::kShare);
  }

  /// Stores all that follows the plane.
  template <class Real>
  EDDYLINE_INLINE void hold(Index entry, const physics::Slip<Real>& slip) const {
    const Real held[] = {slip.share,       slip.mass,    slip.momentum[0], slip.momentum[1],
                         slip.momentum[2], slip.blowing, slip.spill_depth};
    for (int k = 0; k < 7; ++k) number<Real>(entry, physics::Slip<Real>::kShare + k) = held[k];
  }
};

}  // namespace eddyline
