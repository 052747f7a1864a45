#pragma once

#include "case/plan.hpp"

// A plan is made before its back end is known, so it may have chosen a scheme that the back end cannot run.

namespace eddyline {

/// Whether it chose a collision, a model or a precision that not every back end has, or that takes more
/// memory.
bool has_demanding_choices(const Plan& plan);

/// The same plan without those, which says so in its choices.
Plan with_plain_choices(const Plan& plan);

}  // namespace eddyline
