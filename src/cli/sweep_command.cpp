#include <fmt/format.h>

#include <set>

#include "case/text.hpp"
#include "checkpoint/checkpoint.hpp"
#include "checkpoint/earlier_run.hpp"
#include "cli/case_run.hpp"
#include "cli/console.hpp"
#include "cli/gpu_arguments.hpp"
#include "cli/stop_signals.hpp"
#include "cli/wall_time.hpp"
#include "report/sweep_table.hpp"
#include "results/file_names.hpp"
#include "system/file_contents.hpp"

namespace eddyline::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostValues = 1000;

/// At the commas that lie outside brackets and quotes.
std::vector<std::string> split_values(std::string_view list) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = '\0';
  for (const char letter : list) {
    if (quote != '\0') {
      quote = letter == quote ? '\0' : quote;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else {
      depth += std::string_view("([{").find(letter) != std::string_view::npos ? 1 : 0;
      depth -= std::string_view(")]}").find(letter) != std::string_view::npos ? 1 : 0;
    }
    letter == ',' && depth == 0 && quote == '\0' ? void(values.emplace_back())
                                                 : values.back().push_back(letter);
  }
  for (std::string& value : values) value = std::string(casefile::trimmed(value));
  return values;
}

SweepTable table_for(std::span<const std::string> varied) {
  constexpr std::string_view kExample = "as in --vary body.0.angle_of_attack=0,5,10";
  if (varied.size() != 1)
    throw InputError(fmt::format("--vary: give it once, with a key and its values, {}", kExample));
  const std::size_t equals = varied[0].find('=');
  if (equals == std::string::npos)
    throw InputError(fmt::format("--vary: has no values; write them after =, {}", kExample));
  SweepTable table{std::string(casefile::trimmed(std::string_view(varied[0]).substr(0, equals))), {}};
  std::set<std::string> seen;
  for (const std::string& value : split_values(std::string_view(varied[0]).substr(equals + 1))) {
    if (value.empty())
      throw InputError(fmt::format("--vary: has an empty value; put one comma between two, {}", kExample));
    if (!seen.insert(value).second)
      throw InputError(fmt::format("--vary: has {} twice; give it once", casefile::in_quotes(value)));
    table.runs.push_back({value, "at_" + file_name_for(value), {}});
  }
  if (table.runs.size() > kMostValues)
    throw InputError(fmt::format("--vary: has over {} values; give fewer", kMostValues));
  return table;
}

class SweepCommand : public ParallelCommand {
 public:
  [[nodiscard]] std::string help() const override {
    return "Runs a case for each value of a key, and charts the results";
  }

  std::vector<Option> options() override {
    auto all = case_.options();
    all.push_back(gpus_.option());
    all.push_back({"--vary", "The key and its values, as in body.0.angle_of_attack=0,5,10", &varied_});
    all.push_back({"--out", "The folder for results; NAME-sweep beside NAME.toml by default", &out_});
    all.push_back({"--overwrite", "Runs again what an earlier sweep has run there", &overwrite_});
    all.push_back({"--resume", "Goes on from those runs even though the case has changed", &resume_});
    all.push_back(wall_time_option(max_wall_time_));
    return all;
  }

  Outcome execute() override {
    if (resume_ && overwrite_)
      throw InputError("--resume keeps the results and --overwrite removes them; give one");
    RunOptions options{.overwrite = overwrite_};
    if (max_wall_time_)
      options.deadline = std::chrono::steady_clock::now() + parse_wall_time(*max_wall_time_);
    SweepTable table = table_for(varied_);
    gpus_.apply(case_.backend, world());
    Communicator& comm = world().everyone();
    if (comm.leads()) check_sweep_folder(folder(), overwrite_);
    for (const SweepTable::Run& run : table.runs) check(table.key, run);

    ExitStatus status = ExitStatus::done;
    for (std::size_t number = 1; SweepTable::Run & run : table.runs) {
      note(fmt::format("Run {} of {}: {} = {}", number++, table.runs.size(), table.key, run.value));
      options.folder = folder() / run.folder;
      const bool goes_on = comm.any(comm.leads() && !overwrite_ && EarlierRun(*options.folder).has_results());
      const Outcome outcome = run_case({arguments_for(table.key, run), options, goes_on}, world());
      run.summary = outcome.json;
      if (outcome.status != ExitStatus::done) status = outcome.status;
      if (comm.leads()) write_sweep(table, folder(), overwrite_);
      if (comm.any(is_asked_to_stop() || run.status() == "interrupted")) break;
    }
    if (comm.leads() && !table.has_ended())
      note("To go on with the sweep, run the same command again, without --overwrite.");
    return {to_json(table), describe(table) + entry("Results", folder().string()), status};
  }

 private:
  [[nodiscard]] CaseArguments arguments_for(const std::string& key, const SweepTable::Run& run) const {
    CaseArguments arguments = case_;
    arguments.overrides.push_back(key + "=" + run.value);
    return arguments;
  }

  /// A bad value must not wait for the runs before it, and one table must not mix two cases.
  void check(const std::string& key, const SweepTable::Run& run) const {
    const Case flow_case = Case::load(case_.file, arguments_for(key, run).overrides);
    const fs::path own = folder() / run.folder;
    const std::string earlier = contents_of(own / kCaseAsRunName);
    if (overwrite_ || resume_ || earlier.empty()) return;
    if (earlier == flow_case.plan().text ||
        earlier == case_as_checkpointed(flow_case, own).value_or(flow_case).plan().text)
      return;
    throw InputError(fmt::format(
        "{} holds a run of another case. Choose another --out, replace it with --overwrite, or go on "
        "from it with --resume.",
        own.string()));
  }

  [[nodiscard]] fs::path folder() const {
    return out_ ? fs::path(*out_) : fs::path(case_.file).replace_extension() += "-sweep";
  }

  CaseArguments case_;
  GpuArguments gpus_;
  std::vector<std::string> varied_;
  std::optional<std::string> out_;
  std::optional<std::string> max_wall_time_;
  bool overwrite_ = false;
  bool resume_ = false;
};

const Registration<SweepCommand> kSweep("sweep");

}  // namespace
}  // namespace eddyline::cli
