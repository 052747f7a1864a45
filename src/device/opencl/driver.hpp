#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdint>
#include <string>
#include <vector>

#include "device/opencl/limits.hpp"

// The OpenCL loader and the devices that it finds. Nothing links to it, so the program starts without one.

namespace eddyline::opencl {

/// The loader's function of that name. Throws MachineError, with the fix, if there is no loader.
void* find_function(const char* name);

/// As in EDDYLINE_CL(clFinish)(queue).
#define EDDYLINE_CL(function)                                                                          \
  ([] {                                                                                                \
    static const auto entry_point = reinterpret_cast<decltype(&(function))>(find_function(#function)); \
    return entry_point;                                                                                \
  }())

/// Throws MachineError unless a call succeeded. `doing` goes on from "OpenCL failed to".
void check(cl_int status, std::string_view doing);

enum class Maker : std::uint8_t { amd, intel, nvidia, other };

struct Hardware {
  cl_device_id id = nullptr;
  std::string name;
  std::string driver;        ///< With its versions.
  std::string vendor;        ///< As the driver spells it.
  std::string architecture;  ///< Such as "gfx1102" or "sm_90", if the driver tells.
  std::string
      pci_bus_id;    ///< Empty if it has no memory of its own, and "unknown" if the driver does not tell.
  std::string uuid;  ///< As in DeviceInfo.
  Maker maker = Maker::other;
  bool is_processor = false;
  bool shares_host_memory = false;
  bool is_nvidia = false;  ///< Under NVIDIA's own driver.
  int compute_units = 1;
  int megahertz = 0;
  Index memory_bytes = 0;
  Limits limits;

  /// AMD's family for computing, from the MI100 on.
  [[nodiscard]] bool is_instinct() const {
    return architecture == "gfx908" || architecture == "gfx90a" || architecture.starts_with("gfx94") ||
           architecture.starts_with("gfx95");
  }
};

/// Every device that can compile OpenCL C 1.2, in the loader's order. Throws MachineError if there is none.
std::vector<Hardware> find_hardware();

/// The device that EDDYLINE_OPENCL_DEVICE numbers, or else the best of those that it names, or of all, with
/// the others of its model. Cards come before built-in GPUs and those before processors, and more memory
/// before less. Throws MachineError if none matches.
std::vector<const Hardware*> best_hardware(const std::vector<Hardware>& all);

/// That of card_number() among those.
Hardware choose_hardware(const std::vector<Hardware>& all);

/// As in "0 (NVIDIA H100), 1 (gfx1100)".
std::string list_hardware(const std::vector<Hardware>& all);

}  // namespace eddyline::opencl
