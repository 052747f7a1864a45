#pragma once

#include <fmt/format.h>

#include "case/plan.hpp"
#include "cli/agreement.hpp"
#include "cli/console.hpp"
#include "mpi/world.hpp"
#include "parallel/partition.hpp"

namespace eddyline::cli {

/// The ranks among which a case's grid can be shared out, or null on a rank that is left over. Throws
/// InputError unless all ranks have the same case.
inline Communicator* comm_for(const Case& flow_case, mpi::World& world) {
  require_same_case(world.everyone(), flow_case.plan());
  const int started = world.everyone().size();
  const int usable = usable_ranks(flow_case.plan().flow, flow_case.plan().nests(), started);
  if (usable < started)
    note(fmt::format("warning: the grid is too small to cut into {} blocks, so {} ranks run it.", started,
                     usable));
  return world.first(usable);
}

}  // namespace eddyline::cli
