#pragma once

#include "solver/sweep.hpp"
#include "state/listed_slots.hpp"

namespace eddyline {

/// Finds them for a level, and takes them to its device. The layout is the host's.
Partners make_partners(const LevelContext& level, const Layout& layout);

}  // namespace eddyline
