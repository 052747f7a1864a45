#pragma once

#include <tuple>

#include "boundaries/moment_links.hpp"
#include "state/codec.hpp"
#include "state/layout.hpp"
#include "state/sums.hpp"

// What the moment engine asks of its vector kernels. A row is stored as chunks, each one vector of cells
// wide, with the state's numbers one vector after another: so a sweep reads one stream and writes one.

namespace eddyline::cpu {

/// What stays the same for all rows of a tile in one step.
template <class F>
struct SweepSetting {
  using Real = typename F::Real;

  physics::Fluid<Real> fluid;
  physics::FixedPoint<Real> fixed;
  physics::Array<Real, 3> force_increment;
  Index nx;
  Index first_chunk;  ///< All cells before this chunk are solid,
  Index last_chunk;   ///< and all from this one on.
  Ghost left;
  Ghost right;
  bool past_cache;
};

template <class F>
struct RowSource {
  const typename F::Stored* cells;
  bool mirrored;  ///< Along y.
};

template <class F, int D>
struct RowTarget {
  typename F::Stored* cells;  ///< Null while the planes before are still missing.
  const Segment* segments;
  const physics::BoundaryCorrection<typename F::Real, D, F::kOrder>*
      correction;  ///< From the row's first entry on.
  std::uint32_t dither_counter;
};

/// A row's moments wait, split along x and y, until the rows on both sides are split too. In 3D that takes
/// three rows of what moves up, two of what stays and one of what moves down.
template <int D>
inline constexpr int kWaitingRows = D == 3 ? 6 : 1;
inline constexpr int kWaitingNumbers = 9;  ///< Of a cell in such a row.

/// Collides a tile's rows in one plane, or in 2D in several, and streams them. That completes each one's
/// neighbour in the plane before.
template <class F, int D>
struct PlaneJob {
  using Real = typename F::Real;

  Index rows;
  const RowSource<F>* sources;  ///< In 3D with one more at each end; and then one to prefetch.
  const RowTarget<F, D>* targets;
  bool mirrored;  ///< Along z.
  Real* march;    ///< A March for each chunk of a plane.
  Real* waiting;  ///< The waiting rows, each with a spare chunk at both ends.
};

template <class F, int D>
struct MomentKernels {
  using Real = typename F::Real;
  using Stored = typename F::Stored;

  /// Returns whether a number saturated.
  bool (*sweep_plane)(const SweepSetting<F>& setting, const PlaneJob<F, D>& job);

  /// The wall rule's corrections for a batch of entries, whose first stored numbers are at `cells`.
  void (*reflect_batch)(const SweepSetting<F>& setting, const LinkView<Real>& links, const SlipArrays& slips,
                        Index batch, const Stored* const* cells,
                        physics::BoundaryCorrection<Real, D, F::kOrder>* correction);

  /// The tally of the fluid in whole segments, but for which cell is the fastest.
  Tally (*tally)(const Codec<F, D>& codec, const Stored* cells, const Segment* segments,
                 Index padded_indices);
};

template <class... F>
using KernelsOfFormats = std::tuple<MomentKernels<F, 2>..., MomentKernels<F, 3>...>;
using MomentKernelSet = KernelsOfFormats<Fp32<2>, Fp64<2>, Fixed16<2>, Fp32<3>, Fp64<3>, Fixed16<3>>;

/// The kernels for vectors of this size.
template <int Bytes>
MomentKernelSet moment_kernels();

}  // namespace eddyline::cpu
