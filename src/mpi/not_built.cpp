#include <fmt/format.h>

#include "mpi/launcher_command.hpp"
#include "mpi/world.hpp"

namespace eddyline::mpi {

std::unique_ptr<World> start_mpi(const Launch& launch) {
  throw CannotJoin(fmt::format(
      "{}, but MPI is not built in (the wheel has none), so each would do all the work alone. Start one "
      "process, or install your MPI's headers (such as libopenmpi-dev) and build from source with `./dev "
      "build`. {}",
      launch.describe(), kHowToKeepMpiOff));
}

std::vector<std::string> launcher_command(int ranks) {
  throw MachineError(fmt::format(
      "--gpus asks for {} GPUs, which needs MPI, and that is not built in (the wheel has none). Leave --gpus "
      "out, or "
      "install your MPI's headers (such as libopenmpi-dev) and build from source with `./dev build`.",
      ranks));
}

}  // namespace eddyline::mpi
