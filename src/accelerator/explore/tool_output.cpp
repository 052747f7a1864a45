#include "accelerator/explore/tool_output.hpp"

#include <fmt/format.h>

#include <charconv>
#include <fstream>
#include <iterator>
#include <sstream>

#include "accelerator/rtl/process.hpp"
#include "eddyline/error.hpp"

namespace eddyline::explore {
namespace {

namespace fs = std::filesystem;

void count_instances(const Netlist& netlist, const std::string& name, double count,
                     std::map<std::string, double>& instances) {
  const auto module = netlist.find(name);
  if (module == netlist.end()) return;
  instances[name] += count;
  for (const auto& [type, each] : module->second.cells)
    count_instances(netlist, type, count * each, instances);
}

}  // namespace

std::vector<std::string> lines_of(const fs::path& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::optional<double> number_in(std::string_view word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

/// Versions of Yosys put a count before its name or after.
Netlist read_statistics(const fs::path& path) {
  Netlist netlist;
  Module* module = nullptr;
  for (const std::string& line : lines_of(path)) {
    const std::vector<std::string> words = words_of(line);
    if (!words.empty() && words[0] == "===") module = words[1] == "design" ? nullptr : &netlist[words[1]];
    if (module == nullptr || words.size() < 2) continue;
    const auto first = number_in(words.front());
    const auto count = first ? first : number_in(words.back());
    if (!count) continue;
    if (line.find("memory bits") != std::string::npos) module->memory_bits = *count;
    if (line.find("Chip area for module") != std::string::npos) module->area = *count;
    if (words.size() == 2) module->cells[words[first ? 1 : 0]] = *count;
  }
  for (auto& entry : netlist) {
    for (const char* total : {"wires", "ports", "memories", "processes", "cells", "submodules"})
      entry.second.cells.erase(total);
  }
  return netlist;
}

std::map<std::string, double> instances_below(const Netlist& netlist, const std::string& top) {
  std::map<std::string, double> instances;
  count_instances(netlist, top, 1, instances);
  if (instances.empty())
    throw MachineError("cannot read the statistics of this Yosys; versions 0.23 and 0.69 are known to work.");
  return instances;
}

std::string find_tool(const std::vector<std::string_view>& programs, std::string_view command) {
  for (const std::string_view program : programs) {
    if (const auto path = hardware::find_program(program)) return path->string();
  }
  throw MachineError(
      fmt::format("synthesis needs {}, which is not on the PATH. Install it, as with `{}`, or add "
                  "--export-only to write the RTL alone.",
                  programs.front(), command));
}

std::vector<std::string> run_tool(const std::vector<std::string>& arguments,
                                  const std::filesystem::path& folder, const std::string& log) {
  const int status = hardware::run_program(arguments, folder, folder / log);
  std::vector<std::string> lines = lines_of(folder / log);
  const auto error = std::ranges::find_if(lines, [](const std::string& line) {
    return line.find("ERROR:") != std::string::npos || line.starts_with("Error");
  });
  if (status == 0 && error == lines.end()) return lines;
  throw MachineError(fmt::format("{} failed ({}). See {}.", arguments[0],
                                 error != lines.end() ? *error : fmt::format("status {}", status),
                                 (folder / log).string()));
}

std::string plain_name(const std::string& name) {
  const std::size_t begin = name.find('\\') + 1;
  return name.substr(begin, name.find('\\', begin) - begin);
}

/// Inverters are left out, as a vendor's tool folds them into their neighbours.
Resources primitive_cost(const std::string& type) {
  static const std::map<std::string, double> kLutRams{
      {"RAM32M", 4},    {"RAM64M", 4},   {"RAM32M16", 8}, {"RAM64M8", 8},   {"RAM32X16DR8", 8},
      {"RAM64X8SW", 8}, {"RAM32X1S", 1}, {"RAM64X1S", 1}, {"RAM128X1S", 2}, {"RAM256X1S", 4},
      {"RAM512X1S", 8}, {"RAM32X1D", 2}, {"RAM64X1D", 2}, {"RAM128X1D", 4}, {"RAM256X1D", 8}};
  if (const auto ram = kLutRams.find(type); ram != kLutRams.end()) return {.lut = ram->second};
  if (type.starts_with("LUT") || type.starts_with("SRL")) return {.lut = 1};
  if (type.starts_with("FD")) return {.ff = 1};
  if (type.starts_with("DSP")) return {.dsp = 1};
  if (type.starts_with("RAMB")) return {.bram = type.starts_with("RAMB18") ? 0.5 : 1};
  if (type.starts_with("URAM")) return {.uram = 1};
  return {};
}

}  // namespace eddyline::explore
