#pragma once

#include "loops/cells.hpp"

namespace eddyline::cpu {

/// A state in the planes of a sweep, whose cells have their numbers `lanes` apart.
template <class Stored, int N>
struct PlaneStorage {
  Stored* const* planes;
  Index plane_size;
  Index lanes;

  [[nodiscard]] Stored* first_number(Index padded) const {
    const Index in_plane = padded % plane_size;
    return planes[padded / plane_size] + in_plane + (in_plane & -lanes) * (N - 1);
  }
  [[nodiscard]] physics::Array<Stored, N> load(Index padded) const {
    const Stored* cell = first_number(padded);
    physics::Array<Stored, N> numbers;
    EDDYLINE_UNROLL
    for (int k = 0; k < N; ++k) numbers[k] = cell[k * lanes];
    return numbers;
  }
  void store(Index padded, const physics::Array<Stored, N>& numbers) const {
    Stored* cell = first_number(padded);
    EDDYLINE_UNROLL
    for (int k = 0; k < N; ++k) cell[k * lanes] = numbers[k];
  }
  template <int First, int End, class Function>
  void change(Index padded, const Function& function) const {
    Stored* cell = first_number(padded);
    EDDYLINE_UNROLL
    for (int k = First; k < End; ++k) cell[k * lanes] = function(cell[k * lanes]);
  }
};

template <class F, int D>
using PlaneCells = MomentCells<F, D, PlaneStorage<typename F::Stored, Codec<F, D>::kNumbers>>;

}  // namespace eddyline::cpu
