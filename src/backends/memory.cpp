#include "backends/memory.hpp"

#include <fmt/format.h>

#include <cmath>

#include "eddyline/error.hpp"
#include "parallel/host_memory.hpp"
#include "solver/transfer.hpp"
#include "stages/registry.hpp"
#include "system/checksum.hpp"

namespace eddyline {

Budget host_budget(Communicator& comm, double bytes) {
  return tightest_budget(comm, host_memory_limits(), bytes);
}

Budget device_budget(const DeviceInfo& device, Communicator& comm, double bytes) {
  const auto free_bytes = static_cast<double>(device.free_bytes);
  const std::uint64_t identity = checksum(device.pci_bus_id + ' ' + device.uuid);
  if (!device.pci_bus_id.empty())
    return tightest_budget(comm, std::array{ResourceLimit{free_bytes, identity}}, bytes);

  // A processor or a built-in GPU draws on the host's memory, of which its driver may offer only a part.
  std::vector<ResourceLimit> limits = host_memory_limits();
  limits.push_back({free_bytes});
  if (device.total_bytes < host_memory().total_bytes)
    limits.push_back({static_cast<double>(device.total_bytes), identity});
  return tightest_budget(comm, limits, bytes);
}

Budget flow_budget(const Backend& backend, const Flow& flow) { return flow_budget(backend, {&flow, 1}); }

Budget flow_budget(const Backend& backend, std::span<const Flow> blocks) {
  double bytes = 0;
  for (const Flow& flow : blocks) {
    const Index ghosts = flow.grid.subdomain ? flow.grid.size() - flow.grid.owned().size() : 0;
    const double a_cell =
        flow.scheme.stored_numbers() * stored_bytes(flow.scheme.precision) + Index{sizeof(Index)};
    const double halo =
        2 * a_cell * flow.fluid_share * static_cast<double>(ghosts);  // About as many go out as come in.
    bytes += backend.memory_needed(flow) + halo + transfer_bytes(flow);
  }
  return device_budget(backend.device(), comm_of(blocks.front()), bytes);
}

void require_memory(const Backend& backend, const Flow& flow) { require_memory(backend, {&flow, 1}); }

void require_memory(const Backend& backend, std::span<const Flow> blocks) {
  const Flow& flow = blocks.front();
  const DeviceInfo device = backend.device();
  const auto [needed, available] = flow_budget(backend, blocks);
  if (needed <= available) return;
  const Index3& cells = whole_of(flow).grid.cells;
  const double factor = std::pow(needed / std::max(available, 1.0), 1.0 / flow.grid.dimensions);
  std::map<std::string_view, double> by_setting;
  double volume = 0;
  for (const Flow& block : blocks) volume += stored_cells(block);
  for (const StageSpec& stage : stages_of(flow)) {
    for (const FieldSpec& field : stage.fields)
      by_setting[stage.setting] += volume * field.width() * real_bytes(backend.precision(flow));
  }
  std::string fields;
  for (const auto& [setting, bytes] : by_setting)
    fields += fmt::format("; {} takes {:.1f} GB of it", setting, bytes / 1e9);
  throw MachineError(fmt::format(
      "{} x {} x {} cells{} need {:.1f} GB of memory, and {:.1f} GB are available on {} ({}); make "
      "domain.cell_size at least {:.1f} times as large, or the domain smaller{}{}",
      cells[0], cells[1], cells[2], blocks.size() > 1 ? " and their finer levels" : "", needed / 1e9,
      available / 1e9, device.name, backend.name(), std::ceil(10 * factor) / 10,
      flow.whole ? ", or use more nodes" : "", fields));
}

}  // namespace eddyline
