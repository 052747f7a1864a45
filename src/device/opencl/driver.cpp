#include "device/opencl/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <span>
#include <tuple>

#include "device/device.hpp"
#include "eddyline/error.hpp"
#include "system/spelling.hpp"

namespace eddyline::opencl {
namespace {

constexpr std::string_view kDrivers =
    "your GPU maker's OpenCL driver (such as nvidia-opencl-icd, rocm-opencl-icd or intel-opencl-icd), or "
    "pocl-opencl-icd to run on the processor";

#ifdef __APPLE__
constexpr const char* kLoader = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
constexpr const char* kLoader = "libOpenCL.so.1";
#endif

/// It is never closed: drivers leave threads running.
void* open_loader() {
  const char* named = std::getenv("EDDYLINE_OPENCL_LOADER");
  if (void* library = dlopen(named != nullptr ? named : kLoader, RTLD_NOW)) return library;
  throw MachineError(
      fmt::format("there is no OpenCL loader ({}); install ocl-icd-libopencl1, and {}", dlerror(), kDrivers));
}

// Questions from extensions, which older headers lack.
constexpr cl_device_info kUuid = 0x106A;         // cl_khr_device_uuid
constexpr cl_device_info kPciAddress = 0x410F;   // cl_khr_pci_bus_info
constexpr cl_device_info kAmdTopology = 0x4037;  // cl_amd_device_attribute_query
constexpr cl_device_info kAmdBoardName = 0x4038;
constexpr cl_device_info kNvidiaMajor = 0x4000;  // cl_nv_device_attribute_query
constexpr cl_device_info kNvidiaMinor = 0x4001;
constexpr cl_device_info kNvidiaBus = 0x4008;
constexpr cl_device_info kNvidiaSlot = 0x4009;
constexpr cl_device_info kNvidiaDomain = 0x400A;

template <class T>
std::optional<T> answer(cl_device_id device, cl_device_info name) {
  T value{};
  if (EDDYLINE_CL(clGetDeviceInfo)(device, name, sizeof value, &value, nullptr) == CL_SUCCESS) return value;
  return std::nullopt;
}

/// Zeros if the device does not know it.
template <class T>
T property(cl_device_id device, cl_device_info name) {
  return answer<T>(device, name).value_or(T{});
}

template <class Query, class Handle>
std::string text_of(Query query, Handle handle, cl_uint name) {
  std::size_t size = 0;
  if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  query(handle, name, size, text.data(), nullptr);
  text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
  return text;
}

std::string text_of(cl_device_id device, cl_device_info name) {
  return text_of(EDDYLINE_CL(clGetDeviceInfo), device, name);
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// As NVML wants it. That has the only meter of a card's power that we read.
std::string bus_id(cl_uint domain, cl_uint bus, cl_uint slot, cl_uint function) {
  return fmt::format("{:08x}:{:02x}:{:02x}.{}", domain, bus, slot, function);
}

/// Nothing unless the driver tells all of it.
std::optional<std::string> whole_bus_id(const Hardware& card) {
  if (card.is_nvidia) {
    return bus_id(property<cl_uint>(card.id, kNvidiaDomain), property<cl_uint>(card.id, kNvidiaBus),
                  property<cl_uint>(card.id, kNvidiaSlot) >> 3, 0);
  }
  const auto address = answer<std::array<cl_uint, 4>>(card.id, kPciAddress);
  return address ? std::optional(std::apply(bus_id, *address)) : std::nullopt;
}

/// Ranks know by these whether they share a card's memory. `before` are those that its driver listed earlier.
void identify(Hardware& card, std::span<const Hardware> before) {
  const std::optional<std::string> whole = whole_bus_id(card);
  card.pci_bus_id = whole.value_or("unknown");
  // AMD's own answer ends with the bus, the slot and the function, and leaves out the domain.
  if (const auto topology = answer<std::array<cl_uchar, 24>>(card.id, kAmdTopology); topology && !whole)
    card.pci_bus_id = bus_id(0, (*topology)[21], (*topology)[22], (*topology)[23]);

  if (const auto uuid = property<std::array<char, 16>>(card.id, kUuid); uuid != decltype(uuid){})
    card.uuid.assign(uuid.begin(), uuid.end());
  // Where that is not enough, a card is known by its turn among its likes, and by which the rank may see.
  const auto is_alike = [&](const Hardware& other) {
    return other.pci_bus_id == card.pci_bus_id && other.uuid.starts_with(card.uuid);
  };
  const bool is_sure = whole || !card.uuid.empty();
  card.uuid += std::to_string(std::ranges::count_if(before, is_alike));
  if (is_sure) return;
  for (const char* name : {"ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"})
    card.uuid += ' ' + variable(name);
}

Maker maker_of(const Hardware& device) {
  const std::string words = lower_case(device.vendor + ' ' + device.name);
  const auto has = [&](std::string_view word) { return words.find(word) != std::string::npos; };
  if (has("advanced micro") || has("amd")) return Maker::amd;
  if (has("intel")) return Maker::intel;
  return has("nvidia") ? Maker::nvidia : Maker::other;
}

/// AMD's driver gives the chip as the name, as in "gfx90a:sramecc+:xnack-", and what is on the box apart.
void name_model(Hardware& device) {
  if (device.is_nvidia) {
    device.architecture = fmt::format("sm_{}{}", property<cl_uint>(device.id, kNvidiaMajor),
                                      property<cl_uint>(device.id, kNvidiaMinor));
  }
  if (!device.name.starts_with("gfx")) return;
  device.architecture = device.name.substr(0, device.name.find(':'));
  std::string board = text_of(device.id, kAmdBoardName);
  if (board.empty()) board = device.is_instinct() ? "AMD Instinct" : "AMD Radeon";
  device.name = fmt::format("{} ({})", board, device.name);
}

Hardware describe(cl_platform_id platform, cl_device_id id, std::span<const Hardware> before) {
  const std::string extensions = text_of(id, CL_DEVICE_EXTENSIONS);
  const auto bytes = [&](cl_device_info name) { return static_cast<Index>(property<cl_ulong>(id, name)); };
  Hardware found;
  found.id = id;
  found.name = text_of(id, CL_DEVICE_NAME);
  found.driver = text_of(EDDYLINE_CL(clGetPlatformInfo), platform, CL_PLATFORM_NAME) + " " +
                 text_of(id, CL_DRIVER_VERSION);
  found.is_processor = (property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  found.shares_host_memory = found.is_processor || property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  found.is_nvidia = extensions.find("cl_nv_compiler_options") != std::string::npos;
  found.vendor = text_of(id, CL_DEVICE_VENDOR);
  name_model(found);
  found.maker = maker_of(found);
  // Each MI300A has its own HBM, although the host uses that too.
  if (!found.shares_host_memory || found.is_instinct()) identify(found, before);
  found.megahertz = static_cast<int>(property<cl_uint>(id, CL_DEVICE_MAX_CLOCK_FREQUENCY));
  found.compute_units = static_cast<int>(std::max(property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS), 1U));
  found.memory_bytes = bytes(CL_DEVICE_GLOBAL_MEM_SIZE);
  const std::size_t along_x = property<std::array<std::size_t, 16>>(id, CL_DEVICE_MAX_WORK_ITEM_SIZES)[0];
  found.limits = {
      bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE), bytes(CL_DEVICE_LOCAL_MEM_SIZE),
      static_cast<Index>(std::min(along_x, property<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE))),
      extensions.find("cl_khr_fp64") != std::string::npos};
  return found;
}

bool is_usable(cl_device_id id) {
  return property<cl_bool>(id, CL_DEVICE_AVAILABLE) != 0 &&
         property<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) != 0 &&
         property<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE) != 0 &&
         text_of(id, CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 1.2";
}

/// What query(count, handles, &count) lists. One broken driver must not hide the others, so a failure is an
/// empty list.
template <class Handle, class Query>
std::vector<Handle> listed(const Query& query) {
  cl_uint count = 0;
  if (query(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> handles(count);
  return query(count, handles.data(), nullptr) == CL_SUCCESS ? handles : std::vector<Handle>{};
}

}  // namespace

void* find_function(const char* name) {
  static void* const library = open_loader();
  if (void* function = dlsym(library, name)) return function;
  throw MachineError(fmt::format("the OpenCL loader lacks {}; install one for OpenCL 1.2 or later", name));
}

void check(cl_int status, std::string_view doing) {
  if (status == CL_SUCCESS) return;
  const bool is_full = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
                       status == CL_OUT_OF_RESOURCES;
  throw MachineError(fmt::format(
      "OpenCL failed to {} (error {}){}", doing, status,
      is_full ? "; the device may be out of memory, so close what else uses it or make the grid smaller"
              : ""));
}

std::vector<Hardware> find_hardware() {
  std::vector<Hardware> all;
  for (cl_platform_id platform : listed<cl_platform_id>(EDDYLINE_CL(clGetPlatformIDs))) {
    const auto devices = [&](cl_uint room, cl_device_id* ids, cl_uint* count) {
      return EDDYLINE_CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, room, ids, count);
    };
    const std::size_t first = all.size();
    for (cl_device_id id : listed<cl_device_id>(devices)) {
      if (is_usable(id)) all.push_back(describe(platform, id, std::span(all).subspan(first)));
    }
  }
  if (all.empty())
    throw MachineError(fmt::format("no driver offers a device for OpenCL 1.2; install {}", kDrivers));
  return all;
}

std::vector<const Hardware*> best_hardware(const std::vector<Hardware>& all) {
  const std::string wanted = variable(kDeviceVariable);
  // A longer number is a model's, such as 7600.
  const bool is_number =
      !wanted.empty() && wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string::npos;
  std::vector<const Hardware*> named;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::string words = lower_case(fmt::format("{} {} {}", all[i].name, all[i].driver, all[i].vendor));
    if (is_number ? std::stoul(wanted) == i : words.find(lower_case(wanted)) != std::string::npos)
      named.push_back(&all[i]);
  }
  if (named.empty()) {
    throw MachineError(
        fmt::format("{} is \"{}\", which names no device; give the number or part of the name of one of {}",
                    kDeviceVariable, wanted, list_hardware(all)));
  }
  const Hardware* best = std::ranges::max(named, {}, [](const Hardware* h) {
    return std::tuple(!h->is_processor, !h->pci_bus_id.empty(), h->memory_bytes);
  });
  std::erase_if(named, [&](const Hardware* h) { return h->name != best->name || h->driver != best->driver; });
  return named;
}

Hardware choose_hardware(const std::vector<Hardware>& all) {
  const std::vector<const Hardware*> best = best_hardware(all);
  return *best[card_number() % best.size()];
}

std::string list_hardware(const std::vector<Hardware>& all) {
  std::string list;
  for (std::size_t i = 0; i < all.size(); ++i)
    list += fmt::format("{}{} ({})", i == 0 ? "" : ", ", i, all[i].name);
  return list;
}

}  // namespace eddyline::opencl
