#pragma once

#include <string>
#include <vector>

namespace eddyline::mpi {

/// The words, up to the program's name, with which this build's MPI starts that many ranks on this host.
/// Throws MachineError if it cannot.
std::vector<std::string> launcher_command(int ranks);

}  // namespace eddyline::mpi
