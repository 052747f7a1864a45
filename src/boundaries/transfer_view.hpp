#pragma once

#include <cstdint>

#include "grid/grid.hpp"
#include "physics/level_transfer.hpp"

// How cells of one level get their state from the next, as loops read it. The donors are first copied to a
// buffer, which may pass between ranks.

namespace eddyline {

/// The corners of a cube. A 2D square has the first four.
inline constexpr int kMostDonors = 8;

template <class Real>
struct TransferStencil {
  physics::Array<physics::DonorWeights<Real>, kMostDonors> donors;
  physics::Vector<Real> curvature;
};

/// A cell that gets a state.
struct Receiver {
  Index padded;
  physics::Array<std::uint32_t, kMostDonors> donors;  ///< Their places in the buffer.
  std::uint32_t stencil;
};

/// `Cells` is a view of loops/cells.hpp: of the donors' level to gather, and of the receivers' to fill.
template <class Real>
struct TransferView {
  const Index* donors;  ///< Padded indices.
  Index donor_count;
  Real* sent;
  const Real* received;
  Index cell_stride;  ///< In both buffers, as is the next.
  Index number_stride;

  const Receiver* receivers;
  Index receiver_count;
  const TransferStencil<Real>* stencils;
  physics::LevelChange<Real> change;

  /// One item a donor.
  template <class Cells>
  EDDYLINE_INLINE void gather(Index i, const Cells& cells) const {
    const auto state = cells.get(donors[i]);
    EDDYLINE_UNROLL
    for (int k = 0; k < Cells::kNumbers; ++k) sent[i * cell_stride + k * number_stride] = state[k];
  }

  /// One item a receiver.
  template <class Cells>
  EDDYLINE_INLINE void fill(Index i, const Cells& cells, Index dither_time) const {
    constexpr int kD = Cells::kDimensions;
    const Receiver& receiver = receivers[i];
    const TransferStencil<Real>& stencil = stencils[receiver.stencil];
    typename Cells::Cell sum{};
    for (int corner = 0; corner < 1 << kD; ++corner) {
      const Real* numbers = received + receiver.donors[corner] * cell_stride;
      typename Cells::Cell donor;
      EDDYLINE_UNROLL
      for (int k = 0; k < Cells::kNumbers; ++k) donor[k] = numbers[k * number_stride];
      physics::add_donor<kD>(sum, donor, stencil.donors[corner], stencil.curvature);
    }
    cells.set(receiver.padded, physics::on_other_level<kD>(sum, change), dither_time);
  }
};

}  // namespace eddyline
