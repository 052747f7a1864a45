#include "cli/case_run.hpp"
#include "cli/gpu_arguments.hpp"
#include "cli/rtl_arguments.hpp"
#include "cli/wall_time.hpp"

namespace eddyline::cli {
namespace {

namespace fs = std::filesystem;

class RunCommand : public ParallelCommand {
 public:
  [[nodiscard]] std::string help() const override { return "Runs a case"; }

  std::vector<Option> options() override {
    auto all = case_.options();
    all.push_back(gpus_.option());
    all.push_back({"--out", "The folder for results; NAME-results beside NAME.toml by default", &out_});
    all.push_back({"--overwrite", "Replaces the results of an earlier run in that folder", &overwrite_});
    all.push_back({"--resume", "Goes on from the latest checkpoint in that folder", &resume_});
    all.push_back(wall_time_option(max_wall_time_));
    return rtl_.after(all);
  }

  Outcome execute() override {
    const auto started = std::chrono::steady_clock::now();
    if (resume_ && overwrite_)
      throw InputError("--resume keeps the results and --overwrite removes them; give one");
    RunOptions options{.folder = folder(), .overwrite = overwrite_, .started = started};
    if (max_wall_time_) options.deadline = started + parse_wall_time(*max_wall_time_);
    gpus_.apply(case_.backend, world());
    rtl_.apply(case_.backend);
    return run_case({case_, options, resume_}, world());
  }

 private:
  [[nodiscard]] fs::path folder() const {
    return out_ ? fs::path(*out_) : fs::path(case_.file).replace_extension() += "-results";
  }

  CaseArguments case_;
  GpuArguments gpus_;
  RtlArguments rtl_;
  std::optional<std::string> out_;
  std::optional<std::string> max_wall_time_;
  bool overwrite_ = false;
  bool resume_ = false;
};

const Registration<RunCommand> kRun("run");

}  // namespace
}  // namespace eddyline::cli
