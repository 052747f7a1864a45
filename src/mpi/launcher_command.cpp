#include "mpi/launcher_command.hpp"

#include <unistd.h>

#include "eddyline/error.hpp"
#include "mpi/environment.hpp"
#include "mpi/library.hpp"

namespace eddyline::mpi {
namespace {

/// That of the build comes before the PATH's, which may belong to another MPI.
std::string launcher_program() {
  if (const std::string_view named = variable("EDDYLINE_MPIEXEC"); !named.empty()) return std::string(named);
  return access(EDDYLINE_BUILD_MPIEXEC, X_OK) == 0 ? EDDYLINE_BUILD_MPIEXEC : "mpiexec";
}

}  // namespace

std::vector<std::string> launcher_command(int ranks) {
  const std::string count = std::to_string(ranks);
  if (this_library() != Library::open_mpi) return {launcher_program(), "-n", count, "-hosts", "localhost"};
  if (geteuid() == 0 &&
      (variable("OMPI_ALLOW_RUN_AS_ROOT") != "1" || variable("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM") != "1")) {
    throw MachineError(
        "several GPUs need ranks, which Open MPI does not start as root. Run as another user, or set "
        "OMPI_ALLOW_RUN_AS_ROOT=1 and OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1.");
  }
  // Left alone, it would bind a rank to one core, and add a page of its own to each error.
  return {launcher_program(), "-n", count, "--host", "localhost:" + count, "--bind-to", "none", "--quiet"};
}

}  // namespace eddyline::mpi
