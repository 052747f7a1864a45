#include "cli/gpu_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "backends/cuda.hpp"
#include "backends/opencl.hpp"
#include "cli/relaunch.hpp"
#include "mpi/environment.hpp"
#include "system/checksum.hpp"

namespace eddyline::cli {
namespace {

/// Nothing for "all".
std::optional<int> parse_gpu_count(const std::string& text) {
  if (text == "all") return std::nullopt;
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc{} && end == text.data() + text.size() && count > 0) return count;
  throw InputError(fmt::format("--gpus must be a whole number from 1, or all, not \"{}\"", text));
}

/// It opens no CUDA card, as a process that only starts the ranks must leave the cards' memory to them.
const Backend& backend_with_gpus(const std::string& name) {
  const Backend& cuda = cuda_backend();
  const Backend& opencl = opencl_backend();
  if (name == "auto") {
    if (cuda.device_count() > 0) return cuda;
    if (!opencl.device().pci_bus_id.empty()) return opencl;
    throw MachineError(
        "--gpus finds no GPU card here. See what `eddyline devices` says, or leave --gpus out.");
  }
  if (name != cuda.name() && name != opencl.name())
    throw InputError(
        fmt::format("--gpus is for the cuda and opencl back ends, not {}; leave one of them out", name));
  const Backend& backend = name == cuda.name() ? cuda : opencl;
  if (backend.device_count() > 0) return backend;
  throw MachineError(fmt::format("the {} back end cannot run: {}", name, backend.device().detail));
}

/// A card on which the kernels do not load is passed over only once it is tried, and its rank then shares
/// another.
void require_own_cards(const Backend& backend, Communicator& comm) {
  const DeviceInfo device = backend.device();
  const auto cards =
      comm.gather(checksum(fmt::format("{} {} {}", comm.node(), device.pci_bus_id, device.uuid)));
  if (device.pci_bus_id.empty() || std::ranges::count(cards, cards[comm.rank()]) == 1) return;
  throw MachineError(
      fmt::format("--gpus wants a GPU for each of {} ranks, and two have the same {} ({}). Ask for fewer.",
                  comm.size(), device.name, device.detail));
}

}  // namespace

void GpuArguments::apply(std::string& backend, mpi::World& world) const {
  if (!gpus_) return;
  const std::optional<int> asked = parse_gpu_count(*gpus_);
  const Backend& chosen = backend_with_gpus(backend);
  backend = chosen.name();
  const int present = chosen.device_count();
  const int wanted = asked.value_or(present);
  if (wanted > present) {
    throw MachineError(
        fmt::format("--gpus {} is more than the {} that the {} back end can use together here. See `eddyline "
                    "devices`, or give --gpus all.",
                    wanted, present, backend));
  }
  Communicator& comm = world.everyone();
  if (wanted == comm.size()) return require_own_cards(chosen, comm);
  if (const auto launch = mpi::find_launch()) {
    throw InputError(
        fmt::format("--gpus {} needs {} ranks that work together, and {}. Leave out the launcher, or --gpus.",
                    *gpus_, wanted, launch->describe()));
  }
  if (mpi::switch_in("EDDYLINE_MPI") == false)
    throw InputError(fmt::format("--gpus {} needs MPI, and EDDYLINE_MPI is off; unset it", *gpus_));
  relaunch_as_ranks(wanted);
}

}  // namespace eddyline::cli
