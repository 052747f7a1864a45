#include "accelerator/explore/synthesis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "accelerator/explore/tool_output.hpp"
#include "eddyline/error.hpp"
#include "io/file.hpp"
#include "io/results_folder.hpp"
#include "system/spelling.hpp"

namespace eddyline::explore {
namespace {

namespace fs = std::filesystem;

constexpr double kPeriodNs = 10'000;  // Any will do, as the slack is taken from it.

/// What the tools write, and so what a later run may replace.
const std::set<std::string> kXilinxOutputs{"yosys.log", "cells.txt"};
const std::set<std::string> kLibertyOutputs{"yosys.log", "cells.txt", "memories.txt", "areas.txt",
                                            "netlist.v", "sta.tcl",   "sta.log"};

/// ABC buffers a register's load only if it is told which cell drives it, so this finds a plain one.
std::string driving_cell(const fs::path& liberty) {
  std::error_code unused;
  std::ifstream file;
  if (fs::is_regular_file(liberty, unused)) file.open(liberty);
  if (!file.is_open())
    throw InputError(fmt::format("{}: cannot read the library; check the path", liberty.string()));
  for (std::string line; std::getline(file, line);) {
    std::ranges::replace_if(line, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
    const std::vector<std::string> words = words_of(line);
    if (words.size() < 2 || words[0] != "cell") continue;
    const std::string name =
        lower_case(words[1].substr(words[1].find("__") == std::string::npos ? 0 : words[1].rfind("__") + 2));
    if (name.starts_with("buf") || name.starts_with("inv")) return words[1];
  }
  throw InputError(
      fmt::format("{}: found no cell whose name begins with BUF or INV; give --liberty an uncompressed .lib "
                  "file of standard cells",
                  liberty.string()));
}

std::string xilinx_script(const SynthesisJob& job) {
  // LUTs of more than six inputs make the count larger, and erratic.
  const std::string synth =
      "synth_xilinx -family xcup -uram -nowidelut -noiopad -noclkbuf -top " + job.rtl.top + " -run ";
  const auto style = [](std::string_view name, Index least_depth) {
    return fmt::format("setattr -set ram_style \"{}\" t:$mem_v2 r:WR_PORTS>0 %i r:SIZE>={} %i\n", name,
                       least_depth);
  };
  // Only the multipliers get DSPs, and not the products of an address and a constant stride.
  const std::string coarse =
      synth + ":map_dsp\nalumacc * *fp_mul* %d *dsp_product* %d *fixed_mul* %d *stream_forces* %d\n" + synth +
      "map_dsp:map_memory\n";
  return reading(job.rtl) + coarse + style("distributed", 1) + style("block", kDeepestLutRam + 1) +
         (job.uram_depth != kNoUram ? style("ultra", job.uram_depth) : "") + synth +
         "map_memory:\ntee -o cells.txt stat\n";
}

std::string liberty_script(const Rtl& rtl) {
  return reading(rtl) + fmt::format(R"(tee -o memories.txt stat
blackbox m:words %m
synth -noabc -top {}
dfflibmap -liberty cells.lib
abc -liberty cells.lib -constr abc.constr -script +strash;dch;map;topo;buffer,-p;upsize;dnsize
splitnets
opt_clean -purge
tee -o cells.txt stat
tee -o areas.txt stat -liberty cells.lib
write_verilog -noattr -noexpr -simple-lhs netlist.v
)",
                                    rtl.top);
}

void add_up(const SynthesisJob& job, const Netlist& netlist, Synthesis& result) {
  const Netlist areas = job.liberty ? read_statistics(job.folder / "areas.txt") : Netlist{};
  std::map<std::string, ModuleCost> by_name;
  for (const auto& [name, instances] : instances_below(netlist, job.rtl.top)) {
    Resources own;
    if (job.liberty) {
      own.cell_um2 = areas.at(name).area;
    } else {
      for (const auto& [type, count] : netlist.at(name).cells) own += count * primitive_cost(type);
    }
    ModuleCost& cost = by_name[plain_name(name)];
    cost = {plain_name(name), cost.instances + instances, cost.resources + instances * own};
    result.total += instances * own;
  }
  for (const auto& entry : by_name) result.modules.push_back(entry.second);
  std::ranges::sort(result.modules, std::greater(), [](const ModuleCost& cost) {
    return std::pair(cost.resources.lut + cost.resources.cell_um2, cost.name);
  });
}

/// The largest modules that OpenSTA can flatten in a gigabyte or two.
void find_timed(const Netlist& netlist, const std::string& name, std::set<std::string>& timed) {
  double cells = 0;
  for (const auto& [module, instances] : instances_below(netlist, name)) {
    for (const auto& entry : netlist.at(module).cells) cells += instances * entry.second;
  }
  if (cells <= kMostTimedCells) {
    if (cells > 0) timed.insert(name);
    return;
  }
  for (const auto& entry : netlist.at(name).cells) {
    if (netlist.contains(entry.first)) find_timed(netlist, entry.first, timed);
  }
}

void time_paths(const SynthesisJob& job, const Netlist& netlist, const std::string& sta, Synthesis& result) {
  std::set<std::string> timed;
  find_timed(netlist, job.rtl.top, timed);
  std::string script;  // OpenSTA forgets a netlist once it has linked one of its modules.
  for (const std::string& name : timed) {
    std::string escaped;
    for (const char letter : name) escaped += std::string(letter == '\\' ? 2 : 1, letter);
    script += fmt::format(R"(read_verilog netlist.v
link_design {{{0}}}
create_clock -name clock -period {1} [get_ports -quiet clk_i]
set_input_delay 0 -clock clock [all_inputs]
set_output_delay 0 -clock clock [all_outputs]
puts "module {2}"
report_checks -digits 3
)",
                          escaped, kPeriodNs, plain_name(name));
  }
  write_file(job.folder / "sta.tcl", "read_liberty cells.lib\nset_cmd_units -time ns\n" + script);
  std::string module;
  for (const std::string& line :
       run_tool({sta, "-no_init", "-no_splash", "-exit", "sta.tcl"}, job.folder, "sta.log")) {
    const std::vector<std::string> words = words_of(line);
    if (words.size() == 2 && words[0] == "module") module = words[1];
    const auto slack = words.size() == 3 && words[1] == "slack" ? number_in(words[0]) : std::nullopt;
    if (!slack || kPeriodNs - *slack <= result.critical_path_ns) continue;
    result.critical_path_ns = std::round(1e3 * (kPeriodNs - *slack)) / 1e3;
    result.critical_module = module;
  }
  result.is_timed_whole = timed.contains(job.rtl.top);
  if (result.critical_path_ns == 0)
    throw MachineError(fmt::format("OpenSTA timed no path. See {}.", (job.folder / "sta.log").string()));
}

void run_tools(const SynthesisJob& job, const std::string& yosys, const std::string& sta, Synthesis& result) {
  for (const std::string& line : run_tool({yosys, "-s", "synthesize.ys"}, job.folder, "yosys.log")) {
    if (const auto words = words_of(line.substr(0, 40)); words.size() > 1 && words[0] == "Yosys")
      result.yosys = words[1];
  }
  const Netlist netlist = read_statistics(job.folder / "cells.txt");
  add_up(job, netlist, result);
  if (!job.liberty) return;
  const Netlist before = read_statistics(job.folder / "memories.txt");
  for (const auto& [name, instances] : instances_below(before, job.rtl.top))
    result.memory_bits += instances * before.at(name).memory_bits;
  time_paths(job, netlist, sta, result);
}

}  // namespace

std::string reading(const Rtl& rtl) {
  std::string script = "# Run with yosys in this folder.\n";
  for (const auto& file : rtl.files)
    script += fmt::format("read_verilog -sv -noautowire -defer {}\n", file.name);
  return script + fmt::format("hierarchy -check -top {}\n", rtl.top);
}

void write_job(const SynthesisJob& job, const std::vector<hardware::SourceFile>& files,
               std::set<std::string> outputs, const std::function<void()>& run) {
  for (const auto& file : files) outputs.insert(file.name);
  using enum ResultsFolder::Earlier;
  ResultsFolder folder(job.folder,
                       {"synthesize", [&](const std::string& name) { return outputs.contains(name); },
                        job.overwrite ? remove : renew, job.input});
  for (const std::string& name : outputs) folder.claim(name);
  for (const auto& [name, text] : files) write_file(job.folder / name, text);
  run();
}

Synthesis synthesize(const SynthesisJob& job) {
  std::vector<hardware::SourceFile> files = job.rtl.files;
  files.push_back({"synthesize.ys", job.liberty ? liberty_script(job.rtl) : xilinx_script(job)});
  if (job.liberty) files.push_back({"abc.constr", "set_driving_cell " + driving_cell(*job.liberty) + "\n"});
  const fs::path liberty = job.liberty ? fs::canonical(*job.liberty) : "";
  const std::string yosys = job.export_only ? "" : find_tool({"yosys"}, "apt install yosys");
  const std::string sta = job.export_only || !job.liberty ? "" : find_tool({"sta"}, "apt install opensta");

  std::set<std::string> names = job.liberty ? kLibertyOutputs : kXilinxOutputs;
  if (job.liberty) names.insert("cells.lib");
  Synthesis result;
  for (const auto& file : files) result.files.push_back(file.name);
  write_job(job, files, names, [&] {
    // A link keeps the user's path out of the scripts, and the library where its licence wants it.
    if (job.liberty) fs::create_symlink(liberty, job.folder / "cells.lib");
    if (!job.export_only) run_tools(job, yosys, sta, result);
  });
  return result;
}

}  // namespace eddyline::explore
