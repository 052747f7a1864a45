#include "accelerator/rtl/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>
#include <stdexcept>

#include "accelerator/rtl/arithmetic.hpp"
#include "accelerator/rtl/circuit.hpp"
#include "eddyline/error.hpp"

namespace eddyline::hardware {
namespace {

const std::map<std::string_view, std::string_view>& built_in() {
  static const std::map<std::string_view, std::string_view> texts{
#include "hardware_texts.inc"
  };
  return texts;
}

using Parameters = std::map<std::string, Index>;

Parameters parameters_of(const Design& design, const std::vector<DatapathCost>& costs) {
  Parameters all{{"OnePass", design.kind != PeKind::two_pass},
                 {"Streaming", design.streams()},
                 {"Width", design.width()},
                 {"Fold", design.fold},
                 {"LinkDepth", design.link_depth},
                 {"Channels", design.channels()},
                 {"Cascade", design.cascade},
                 {"Smagorinsky", design.has_smagorinsky},
                 {"BodyForce", design.has_body_force},
                 {"QueueDepth", queue_depth(design, total_latency(costs))}};
  // A streaming design's planes are in its registers alone.
  for (int axis = 0; axis < (design.streams() ? 2 : 3); ++axis) {
    all[fmt::format("Array{}", "XYZ"[axis])] = design.array[axis];
    all[fmt::format("Tile{}", "XYZ"[axis])] = design.tile[axis];
  }
  for (const DatapathCost& cost : costs) {
    std::string name = cost.module.substr(std::string_view("lbm_").size());
    name[0] = static_cast<char>(std::toupper(name[0]));
    all[name + "Latency"] = cost.latency;
    all[name + "Coefficients"] = cost.coefficients;
  }
  return all;
}

void add_modules(std::string_view folder, std::vector<SourceFile>& files) {
  for (const auto& [path, text] : built_in()) {
    if (path.starts_with(folder) && path.ends_with(".sv") && !path.ends_with("_pkg.sv"))
      files.push_back(built_in_source(path));
  }
}

/// Those of hardware/ that a design is made of, besides its operators.
std::vector<std::string_view> folders_of(const Design& design) {
  std::vector<std::string_view> folders{"link/", "lbm/"};
  if (design.streams()) {
    folders.emplace_back("streaming/");
  } else {
    folders.insert(folders.end(), {"array/", design.kind == PeKind::two_pass ? "two_pass/" : "one_pass/"});
  }
  return folders;
}

}  // namespace

void set_parameter(SourceFile& package, std::string_view name, Index value) {
  const std::string key = fmt::format(" {} = ", name);
  const std::size_t found = package.text.find(key);
  if (found == std::string::npos) return;
  const std::size_t start = found + key.size();
  const std::size_t length = package.text.find_first_not_of("0123456789", start) - start;
  if (length > 0) package.text.replace(start, length, std::to_string(value));
}

std::vector<SourceFile> operator_sources() {
  std::vector<SourceFile> files{built_in_source("fp/fp_pkg.sv"), built_in_source("fixed/fixed_pkg.sv")};
  for (const std::string_view folder : {"common/", "fp/", "fpga/", "fixed/"}) add_modules(folder, files);
  return files;
}

SourceFile built_in_source(std::string_view path) {
  const auto found = built_in().find(path);
  if (found == built_in().end()) throw std::logic_error(fmt::format("hardware/{} is not built in", path));
  return {std::string(path.substr(path.rfind('/') + 1)), std::string(found->second)};
}

std::vector<SourceFile> rtl_sources(const Design& design) {
  if (const auto fault = find_fault(design)) throw InputError(*fault);
  std::vector<SourceFile> generated;
  std::vector<DatapathCost> costs;
  for (const Arithmetic& arithmetic : arithmetic_of(design)) {
    auto [cost, text] = make_circuit(arithmetic, design.fold);
    generated.push_back({cost.module + ".sv", std::move(text)});
    costs.push_back(std::move(cost));
  }
  std::vector<SourceFile> packages{built_in_source("lbm/lbm_pkg.sv")};
  if (design.streams()) packages.push_back(built_in_source("streaming/stream_pkg.sv"));
  for (const auto& [name, value] : parameters_of(design, costs)) {
    for (SourceFile& package : packages) set_parameter(package, name, value);
  }
  std::vector<SourceFile> files = operator_sources();
  files.insert(
      std::ranges::find_if(files, [](const SourceFile& file) { return !file.name.ends_with("_pkg.sv"); }),
      packages.begin(), packages.end());
  files.insert(files.end(), generated.begin(), generated.end());
  for (const std::string_view folder : folders_of(design)) add_modules(folder, files);
  return files;
}

void write_sources(const std::vector<SourceFile>& files, const std::filesystem::path& folder) {
  std::error_code unused;  // Writing a file says what is wrong.
  std::filesystem::create_directories(folder, unused);
  for (const auto& [name, text] : files) {
    std::ofstream out(folder / name, std::ios::binary);
    if (!(out << text).flush()) {
      throw MachineError(fmt::format("cannot write {}; is the folder writable, and has the disk room?",
                                     (folder / name).string()));
    }
  }
}

}  // namespace eddyline::hardware
