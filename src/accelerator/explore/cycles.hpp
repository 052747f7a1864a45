#pragma once

#include "accelerator/explore/lbm.hpp"
#include "accelerator/rtl/board.hpp"

// The cycles that the lattice Boltzmann accelerator takes. `latency` is that of a PE's arithmetic.

namespace eddyline::explore {

/// One chip, with the speed of its link and of the DRAM that each of its channels has.
hardware::Board board_of(const Lbm& work, const Platform& platform, const Supply& supply,
                         const hardware::Design& design);

/// Of a chip that holds its grid, with a DRAM that keeps up.
StepCycles array_cycles(const hardware::Design& design, int latency, double drain_every);

/// What such a chip's PEs pass on along an axis, for each cell of a face.
double halo_bits(const hardware::Design& design);

/// The cycles that each of its steps waits for other chips, which lie in such an array.
double link_wait(const hardware::Design& design, const Index3& chips, const hardware::PortSpeed& link);

/// Of a streaming chip, in a ring of as many as the board has.
StepCycles streaming_cycles(const Lbm& work, const hardware::Design& design, int latency,
                            const hardware::Board& board);

/// What all its channels read and write in a pass.
double streamed_beats(const Lbm& work, const hardware::Design& design);

/// Several chips, each with the whole of `Lbm::cells`, in the periodic array that is fastest.
struct Scaling {
  Index3 array{};
  double link_gbs = 0;  ///< That a chip sends, on average, at its own full speed.
  double mlups = 0;
  double efficiency = 0;
  bool has_rtl = false;

  [[nodiscard]] Index chips() const { return array[0] * array[1] * array[2]; }
};

std::vector<Scaling> weak_scaling(const Lbm& work, const Platform& platform, const LbmDesign& design);

}  // namespace eddyline::explore
