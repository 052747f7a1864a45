#pragma once

#include "accelerator/rtl/design.hpp"
#include "accelerator/rtl/verilator.hpp"

namespace eddyline::hardware {

/// A design that holds the same grids and more, so that one model serves many.
Design with_room(Design design);

/// The whole design, behind hardware/harness. Its PE is compiled on its own, so another array, or another
/// count of channels, costs little more.
Model model_of(const Design& design);

}  // namespace eddyline::hardware
