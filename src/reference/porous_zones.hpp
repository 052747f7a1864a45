#pragma once

#include "reference/collision.hpp"

namespace eddyline::reference {

/// The section "Porous zones" of docs/method.md: the half of their force that acts before a step, or after
/// it.
void apply_porous_zones(Populations& f, const Index3& cell, const Flow& flow, bool is_after);

}  // namespace eddyline::reference
