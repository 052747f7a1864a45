#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "accelerator/explore/platform.hpp"

// Runs the synthesis tools, and reads what they print.

namespace eddyline::explore {

/// The path of the first of these programs that there is. Else a MachineError names the command to install
/// it.
std::string find_tool(const std::vector<std::string_view>& programs, std::string_view command);

/// Gives the log's lines, and throws MachineError if they tell of failure, as OpenSTA does only there.
std::vector<std::string> run_tool(const std::vector<std::string>& arguments,
                                  const std::filesystem::path& folder, const std::string& log);

std::vector<std::string> lines_of(const std::filesystem::path& path);
std::vector<std::string> words_of(const std::string& line);
std::optional<double> number_in(std::string_view word);

/// What Yosys's `stat` says of one module.
struct Module {
  std::map<std::string, double> cells;  ///< By type, which may be another module.
  double area = 0;
  double memory_bits = 0;
};

using Netlist = std::map<std::string, Module>;

Netlist read_statistics(const std::filesystem::path& path);

/// How often each module occurs in `top`, which is among them. Throws MachineError if that is unknown.
std::map<std::string, double> instances_below(const Netlist& netlist, const std::string& top);

/// "fp_add" from "$paramod\fp_add\Width=...".
std::string plain_name(const std::string& name);

/// What one cell takes of an FPGA.
Resources primitive_cost(const std::string& type);

}  // namespace eddyline::explore
