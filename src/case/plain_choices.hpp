#pragma once

#include "case/plan.hpp"

// A plan is made before its back end is known, so it may have chosen a scheme that the back end cannot run.

namespace eddyline {

/// Whether any of its choices is left to give up.
bool has_plainer_choices(const Plan& plan);

/// The same plan with one choice that needs less memory or fewer features, and that says so. Third cumulants
/// go first, as the answer depends less on them than on the models.
Plan with_plainer_choices(const Plan& plan);

}  // namespace eddyline
