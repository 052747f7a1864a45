#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "accelerator/explore/platform.hpp"
#include "accelerator/rtl/sources.hpp"

// Exports RTL, and runs Yosys and OpenSTA on it. The hierarchy is kept, so each module is synthesized once.

namespace eddyline::explore {

struct Rtl {
  std::vector<hardware::SourceFile> files;
  std::string top;
  hardware::OperatorSet operators = hardware::OperatorSet::fp32;
};

struct SynthesisJob {
  Rtl rtl;
  std::filesystem::path folder;
  std::filesystem::path input{};                   ///< The design file, which must not be replaced.
  std::optional<std::filesystem::path> liberty{};  ///< Without one, the target is an UltraScale+ FPGA.
  Index uram_depth = kNoUram;
  bool export_only = false;
  bool overwrite = false;  ///< Whether an earlier job's files give way even if they have been edited.
};

/// All instances of one module, whatever their parameters, less the modules inside them.
struct ModuleCost {
  std::string name;
  double instances = 0;
  Resources resources{};  ///< Its area is in the given library.
};

struct Synthesis {
  std::vector<std::string> files;  ///< That were written.
  std::string yosys{};             ///< Its version.
  Resources total{};
  std::vector<ModuleCost> modules{};

  // With a library.
  double memory_bits = 0;  ///< Which are left out of the area and the timing.
  double critical_path_ns = 0;
  std::string critical_module{};
  bool is_timed_whole = true;  ///< Or else only the modules of at most kMostTimedCells.
};

inline constexpr double kMostTimedCells = 1e6;

/// The start of a Yosys script.
std::string reading(const Rtl& rtl);

/// Writes files to the job's folder, and holds that while `run` has tools write their outputs there.
void write_job(const SynthesisJob& job, const std::vector<hardware::SourceFile>& files,
               std::set<std::string> outputs, const std::function<void()>& run);

/// Throws MachineError if a tool is missing or fails, and InputError for a bad library or folder.
Synthesis synthesize(const SynthesisJob& job);

}  // namespace eddyline::explore
