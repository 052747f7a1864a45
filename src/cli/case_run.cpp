#include "cli/case_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checkpoint/checkpoint.hpp"
#include "checkpoint/earlier_run.hpp"
#include "cli/answers.hpp"
#include "cli/console.hpp"
#include "cli/ranks.hpp"
#include "cli/stop_signals.hpp"
#include "io/separators.hpp"
#include "report/report.hpp"
#include "results/file_names.hpp"
#include "results/summary_json.hpp"

namespace eddyline::cli {
namespace {

namespace fs = std::filesystem;

std::string describe_accelerator(const Summary& summary) {
  if (!summary.accelerator) return "";
  const auto& [design, cycles, stalls, clock_mhz, mlups] = *summary.accelerator;
  return entry("Accelerator", design) +
         entry("Cycles", fmt::format("{}, of which {} are stalls; {:.1f} MLUPS if clocked at {:g} MHz",
                                     cycles, stalls, mlups, clock_mhz));
}

std::string describe_finer_levels(const Summary& summary) {
  Index cells = 0;
  for (const LevelSize& level : std::span(summary.levels).subspan(1)) cells += level.cells;
  return cells == 0 ? ""
                    : fmt::format(", and {} finer ones down to {:g} m,", with_separators(cells),
                                  summary.levels.back().cell_size);
}

std::string describe_files(const fs::path& folder) {
  return entry("Results", folder.string()) + entry("Report", (folder / kReportName).string());
}

std::string describe(const Plan& plan, const Summary& summary, const fs::path& folder) {
  return entry("Status", fmt::format("{} at step {}, t = {:g} s", name_of(summary.status), summary.steps,
                                     summary.time)) +
         entry("Speed", fmt::format("{} on {}{}; {} in all", describe_speed(summary.mlups), summary.backend,
                                    summary.sparse_memory    ? " on a sparse grid"
                                    : summary.compact_memory ? " in compact memory"
                                                             : "",
                                    describe_duration(summary.wall_seconds))) +
         describe_accelerator(summary) +
         (summary.status == Status::diverged ? "" : describe_answers(plan, summary)) + describe_files(folder);
}

class CaseRun {
 public:
  explicit CaseRun(const RunRequest& request) : request_(request), folder_(*request.options.folder) {}

  Outcome execute(mpi::World& world) const {
    Case flow_case = Case::load(request_.arguments.file, request_.arguments.overrides);
    if (request_.resumes) flow_case = case_as_checkpointed(flow_case, folder_).value_or(flow_case);
    Communicator* comm = comm_for(flow_case, world);
    if (comm == nullptr) {
      catch_stop_signals();
      return {};
    }
    if (!request_.resumes && !request_.options.overwrite) EarlierRun(folder_).refuse();
    Simulation simulation(flow_case, request_.arguments.backend, *comm);
    if (request_.resumes) {
      if (auto outcome = take_up_earlier_run(simulation, *comm)) return std::move(*outcome);
    }
    // The ranks meet in summary(), so none writes a result while a signal could still kill another.
    catch_stop_signals();
    const Summary first = simulation.summary();
    announce(first);

    const Summary last = run(simulation, request_.options);
    std::vector<std::string> news = last.warnings;
    std::erase_if(news,
                  [&](const std::string& text) { return std::ranges::count(first.warnings, text) > 0; });
    warn(news);
    if (last.status == Status::interrupted)
      note("To go on from its checkpoint, run the same command with --resume.");
    const bool diverged = last.status == Status::diverged;
    if (diverged) report_error(last.divergence);
    if (comm->leads()) write_report(simulation.flow_case(), last, folder_);
    return {to_json(last), describe(simulation.flow_case().plan(), last, folder_),
            diverged ? ExitStatus::diverged : ExitStatus::done};
  }

 private:
  /// Gives the outcome if that run has finished already.
  std::optional<Outcome> take_up_earlier_run(Simulation& simulation, Communicator& comm) const {
    const EarlierRun earlier(folder_);
    if (comm.any(comm.leads() && earlier.needs_restart())) {
      if (!comm.leads()) return std::nullopt;
      note("The earlier run was cut off before it had a checkpoint, so it starts again.");
      if (const auto warning = earlier.clear(simulation.flow_case().plan())) warn(std::array{*warning});
      return std::nullopt;
    }
    // First, as it refuses the results of another case, whose meshes may be all that differs.
    simulation.resume(folder_);
    const auto summary = earlier.summary_if_done(simulation.flow_case().plan(), simulation.progress().step);
    if (!comm.any(comm.leads() && summary)) return std::nullopt;
    return Outcome{
        summary.value_or(Json()),
        entry("Status", "finished already, so its results stay as they are") + describe_files(folder_)};
  }

  void announce(const Summary& summary) const {
    warn(summary.warnings);
    note(fmt::format("Running {} on {} ({}){}{}",
                     describe_grid(summary.cells, summary.dimensions) + describe_finer_levels(summary),
                     summary.backend, summary.device,
                     request_.arguments.backend == "auto" ? ", the fastest back end here" : "",
                     summary.ranks > 1 ? fmt::format(", in {} ranks", summary.ranks) : ""));
    if (request_.resumes && summary.steps > 0)
      note(fmt::format("Resuming at step {}, t = {:g} s", summary.steps, summary.time));
  }

  static Summary run(Simulation& simulation, RunOptions options) {
    ProgressLine line;
    options.report = report_so_far;
    options.keep_going = [&](const Progress& progress) {
      line.show(progress);
      return !is_asked_to_stop();
    };
    return simulation.run(options);
  }

  const RunRequest& request_;
  const fs::path& folder_;
};

}  // namespace

Outcome run_case(const RunRequest& request, mpi::World& world) { return CaseRun(request).execute(world); }

}  // namespace eddyline::cli
