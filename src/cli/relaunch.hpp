#pragma once

namespace eddyline::cli {

/// Runs this process's command line again as that many MPI ranks of this host, and exits with their status.
/// Throws MachineError if they cannot be started.
[[noreturn]] void relaunch_as_ranks(int ranks);

}  // namespace eddyline::cli
