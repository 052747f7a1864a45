#pragma once

#include "sweeps/moments/cuda/sweep_parts.cuh"

// How the sweeps turn a lane's new states into the words that they store.

namespace eddyline::cuda {

/// Leaves each number as a float that has its count in the low 16 bits (see Coding). `counter` is the pair of
/// cells' dither counter. Returns whether all counts are in range.
template <int D, int N>
EDDYLINE_DEVICE bool round_to_counts(const Coding& coding, std::uint32_t counter,
                                     physics::Array<float, N> (&s)[2]) {
  const std::uint32_t seed = physics::dither_seed(counter);
  unsigned all_bits = 0;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const auto noise = static_cast<float>(static_cast<int>(physics::dither_noise(seed, k)));
#pragma unroll
    for (int cell = 0; cell < 2; ++cell) {
      s[cell][k] = fmaf(physics::dithered<D>(s[cell][k], k, cell == 0 ? noise : -noise, coding.fixed),
                        coding.write_scale[physics::quantity_of<D>(k)], Coding::kZero);
      all_bits |= __float_as_uint(s[cell][k]);
    }
  }
  return (all_bits & ~__float_as_uint(Coding::kMost)) == 0;
}

/// Clears the cells that have a bit in `solid`, and clamps counts to their range. Returns whether all were
/// within it.
template <class F, int N, int Count>
EDDYLINE_DEVICE bool clear_and_clamp(physics::Array<typename F::Real, N> (&s)[Count], unsigned solid) {
  bool is_within = true;
#pragma unroll
  for (int cell = 0; cell < Count; ++cell) {
#pragma unroll
    for (int k = 0; k < N; ++k) {
      auto& number = s[cell][k];
      if ((solid >> cell & 1U) != 0) number = F::kFixed ? Coding::kZero : 0;
      if constexpr (F::kFixed) {
        const float held = fminf(fmaxf(number, Coding::kLeast), Coding::kMost);
        if (held != number) is_within = false;
        number = held;
      }
    }
  }
  return is_within;
}

/// Ends the rare one of two branches that finish alike. If the compiler joined them, the common one would
/// have to move its numbers to where the rare one leaves them.
EDDYLINE_DEVICE void keep_apart() { asm volatile("// Keeps two branches apart."); }

/// In 16 bits it takes what round_to_counts() leaves.
template <class F, int D, int N, int Count>
EDDYLINE_DEVICE auto packed(const physics::Array<typename F::Real, N> (&s)[Count]) {
  typename Cells<F, D, ViscosityLaw::constant>::Words words;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if constexpr (F::kFixed) {
      words.word[k] = __byte_perm(__float_as_uint(s[0][k]), __float_as_uint(s[1][k]), 0x5410);
    } else {
#pragma unroll
      for (int cell = 0; cell < Count; ++cell) words.word[k].cell[cell] = s[cell][k];
    }
  }
  return words;
}

}  // namespace eddyline::cuda
