#pragma once

#include <string>

#include "case/plan.hpp"
#include "eddyline/summary.hpp"

namespace eddyline::cli {

/// The lines that tell what a run has found: the figures that its job is about, each with its errors.
std::string describe_answers(const Plan& plan, const Summary& summary);

}  // namespace eddyline::cli
