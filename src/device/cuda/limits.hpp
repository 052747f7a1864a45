#pragma once

namespace eddyline::cuda {

/// What a card has, as far as the shapes of its tiles depend on it.
struct CardLimits {
  int processors;
  int fp32_lanes;    ///< Of a multiprocessor.
  int shared_bytes;  ///< The most that a block may have.
  double hertz;
  double bytes_a_second;  ///< As sweep_bytes_a_second() gives it.
};

/// Of the card in use.
CardLimits card_limits();

}  // namespace eddyline::cuda
