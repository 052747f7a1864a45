#pragma once

#include <cstdint>

// What a scheme is made of, as far as code that does no arithmetic needs to know.

namespace eddyline::physics {

/// The numbers that a cumulant collision stores for a cell: its cumulants up to this order, which is 2 or 3.
constexpr int state_size(int dimensions, int order) {
  if (dimensions == 2) return order == 2 ? 5 : 7;
  return order == 2 ? 9 : 16;
}

template <int D, int Order = 2>
inline constexpr int kStateSize = state_size(D, Order);

/// The order of a state of N numbers.
template <int D, int N>
inline constexpr int kOrderOf = N == kStateSize<D> ? 2 : 3;

/// How a cell's viscosity follows from its stress.
enum class ViscosityLaw : std::uint8_t { constant, smagorinsky, flow_curve };

}  // namespace eddyline::physics
