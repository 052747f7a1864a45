// The double sweep never stores its middle state, which the second step's boundary corrections need. So the
// boundary cells also take the first step on their own, each from its 27 neighbours, with the sweep's
// operations in its order.

#include "device/cuda/loops.cuh"
#include "sweeps/moments/cuda/one_cell.cuh"
#include "sweeps/moments/cuda/rounding.cuh"

namespace eddyline::cuda {
namespace {

using State = physics::State<float, 3>;
using Moments = physics::Moments<float, 3>;
using Lines = physics::Array<physics::Parts<float>, physics::kLines<3>>;

/// Streams along an axis into the middle one of three neighbours, whose moments are moments_of(their Ghost).
template <int Axis, class F, class MomentsOf>
EDDYLINE_DEVICE Moments streamed(const SweepArguments<F>& a, int at, Index length,
                                 const MomentsOf& moments_of) {
  Lines lines;
#pragma unroll
  for (int step = -1; step <= 1; ++step) {
    const Ghost layer = layer_at(at + step, length, a.ghosts[Axis]);
    const Moments m = layer.from < 0 ? Moments{} : moments_of(layer.from);
#pragma unroll
    for (int line = 0; line < physics::kLines<3>; ++line) {
      const auto parts = physics::split<Axis>(m, line, static_cast<float>(layer.sign));
      if (step == -1) lines[line].up = parts.up;
      if (step == 0) lines[line].stay = parts.stay;
      if (step == 1) lines[line].down = parts.down;
    }
  }
  Moments m;
#pragma unroll
  for (int line = 0; line < physics::kLines<3>; ++line) physics::merge<Axis>(m, line, lines[line]);
  return m;
}

/// A cell after its collision, read as the sweep reads it.
template <class F>
EDDYLINE_DEVICE Moments collided(const SweepArguments<F>& a, const char* plane, Index padded,
                                 physics::ViscosityLaw law) {
  using Own = Cells<F, 3, ViscosityLaw::constant>;
  const auto stored = stored_at<F, 3>(reinterpret_cast<const typename F::Stored*>(plane), padded);
  const State s = Own::decode(a, [&](int k) -> float {
    if constexpr (F::kFixed) {
      return Own::count_in(stored[k], Own::selector_of(0));
    } else {
      return stored[k];
    }
  });
  return physics::collide<3>(s, Own::rate(a), law);
}

/// The state that a single sweep would store, as `codec` would then decode it.
template <class F>
EDDYLINE_DEVICE State as_stored(const SweepArguments<F>& a, const Codec<F, 3>& codec, const State& s, int x,
                                int y, int z) {
  if constexpr (F::kFixed) {
    State pair[2] = {s, s};
    round_to_counts<3>(a.coding, dither_counter(*a.first_time + a.step + 1, a.layout, y, z) + x / 2, pair);
    clear_and_clamp<F>(pair, 0);
    StoredCell<Codec<F, 3>> stored;
#pragma unroll
    for (int k = 0; k < physics::kStateSize<3>; ++k)
      stored[k] =
          flipped<F>(static_cast<std::int16_t>(__float_as_uint(x % 2 == 0 ? pair[0][k] : pair[1][k])));
    return decoded(codec, stored);
  } else {
    return s;
  }
}

template <class F>
EDDYLINE_DEVICE State after_first_step(const SweepArguments<F>& a, const Codec<F, 3>& codec,
                                       const State* correction, Index padded, physics::ViscosityLaw law) {
  const Layout& layout = a.layout;
  const auto x = static_cast<int>(padded % layout.pitch);
  const auto y = static_cast<int>(padded / layout.pitch % layout.rows);
  const auto z = static_cast<int>(padded / layout.pitch / layout.rows);
  physics::March<float, 3> march{};
  Moments m;
#pragma unroll 1
  for (int step = -1; step <= 1; ++step) {
    const Ghost layer = layer_at(z + step, layout.planes, a.ghosts[2]);
    const char* plane = layer.from < 0 ? a.zeros : a.from + layer.from * a.plane_bytes;
    m = streamed<0>(a, x, layout.nx, [&](Index column) {
      return streamed<1>(a, y, layout.rows,
                         [&](Index row) { return collided(a, plane, row * layout.pitch + column, law); });
    });
    march.push(m, static_cast<float>(layer.sign));
  }
  physics::add_correction<3>(m, *correction);
  const State s = physics::to_state<3, 2, F::kFixed>(
      m, {a.time_coefficients[0][0], a.time_coefficients[0][1], a.time_coefficients[0][2]});
  return as_stored(a, codec, s, x, y, z);
}

EDDYLINE_DEVICE Index entry_at(const Segment* segments, Index padded) {
  const Segment segment = segments[padded / Segment::kCells];
  return segment.first_entry + __popc(segment.boundary & ((1U << padded % Segment::kCells) - 1));
}

}  // namespace

template <class F>
void DoubleSweep::find_corrections(const SweepArguments<F>& a, const BoundaryView<float, 3, 2>& boundary,
                                   Index entries, const Codec<F, 3>& codec,
                                   const physics::Fluid<float>& fluid, float* middle,
                                   const std::array<float*, 2>& corrections, cudaStream_t stream) {
  auto* states = reinterpret_cast<State*>(middle);
  auto* first = reinterpret_cast<State*>(corrections[0]);
  auto* second = reinterpret_cast<State*>(corrections[1]);
  // The cells are scattered, so they are fetched once for both jobs.
  const auto step = [=] __device__(Index entry) {
    const auto old = [&](Index padded) {
      return decoded(codec, numbers_at<F, 3>(reinterpret_cast<const typename F::Stored*>(a.from), padded));
    };
    const Index padded = boundary.walls.padded_indices[entry];
    first[entry] = correction_of(entry, CellLinks<float>(boundary.walls, entry, kWarp), old(padded), boundary,
                                 fluid, a.time_coefficients[0],
                                 [&](const NeighbourCorrection& neighbour) { return old(neighbour.padded); });
    states[entry] = after_first_step(a, codec, first + entry, padded, fluid.law);
  };
  // A neighbour correction reads a cell whose own link is cut too, or one that is listed as a donor.
  const auto reflect = [=] __device__(Index entry) {
    second[entry] = correction_of(
        entry, CellLinks<float>(boundary.walls, entry, kWarp), states[entry], boundary, fluid,
        a.time_coefficients[1],
        [&](const NeighbourCorrection& neighbour) { return states[entry_at(a.segments, neighbour.padded)]; });
  };
  for_each(entries, step, stream);
  for_each(entries, reflect, stream);
}

template void DoubleSweep::find_corrections(const SweepArguments<Fp32<2>>&, const BoundaryView<float, 3, 2>&,
                                            Index, const Codec<Fp32<2>, 3>&, const physics::Fluid<float>&,
                                            float*, const std::array<float*, 2>&, cudaStream_t);
template void DoubleSweep::find_corrections(const SweepArguments<Fixed16<2>>&,
                                            const BoundaryView<float, 3, 2>&, Index,
                                            const Codec<Fixed16<2>, 3>&, const physics::Fluid<float>&, float*,
                                            const std::array<float*, 2>&, cudaStream_t);

}  // namespace eddyline::cuda
