#pragma once

#include <optional>

#include "case/plan.hpp"

// A plan is made before its back end is known, so it may have chosen a scheme that the back end cannot run.

namespace eddyline {

/// The same plan with one choice that needs less memory or fewer features, and that says so. Third cumulants
/// go first, as the answer depends less on them than on the models. None, if nothing is left to give up.
std::optional<Plan> with_plainer_choices(const Plan& plan);

}  // namespace eddyline
