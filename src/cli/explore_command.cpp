#include "accelerator/explore/report.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/out_file.hpp"
#include "eddyline/error.hpp"

// The two commands that take a design file.

namespace eddyline::cli {
namespace {

struct DesignArguments {
  std::string file;
  std::vector<std::string> overrides;

  std::vector<Option> options(std::initializer_list<Option> others) {
    std::vector<Option> all{
        {"DESIGN", "The design file", &file},
        {"--set", "Overrides a key of the design, as in --set lbm.fold=2; may be repeated", &overrides}};
    all.insert(all.end(), others);
    return all;
  }
};

class ExploreCommand : public Command {
 public:
  [[nodiscard]] std::string help() const override {
    return "Searches an accelerator's design space for the best design and the Pareto front";
  }

  std::vector<Option> options() override {
    return design_.options({{"--out", "The picture's file", &out_}, overwrite_option(overwrite_)});
  }

  Outcome execute() override {
    const explore::Study study = explore::load_study(design_.file, design_.overrides);
    if (std::error_code unused; std::filesystem::equivalent(design_.file, out_, unused))
      throw InputError("--out names the design file; give the picture a name of its own, as in explore.svg");
    OutFile picture(out_, SealedFormat::svg, overwrite_);
    const explore::Report report = explore::explore(study);
    picture.write(to_svg(report.charts));
    note("Drew " + out_);
    return {report.json, report.text};
  }

 private:
  DesignArguments design_;
  std::string out_ = "explore.svg";
  bool overwrite_ = false;
};

class SynthesizeCommand : public Command {
 public:
  [[nodiscard]] std::string help() const override {
    return "Writes the RTL of a design that `explore` finds, and synthesizes it with Yosys";
  }

  std::vector<Option> options() override {
    return design_.options(
        {{"--pick", "Which design of the Pareto front; 1 is the best", &pick_},
         {"--liberty", "A cell library, for area and critical path in place of an FPGA's resources",
          &liberty_},
         {"--route", "Places and routes the `design`, or its `operators`, on an ECP5, for a clock", &route_},
         {"--out", "The folder for the RTL and the tools' files; by default DESIGN's name with -results",
          &out_},
         {"--overwrite", "Replaces an earlier run's files there even if you have edited them", &overwrite_},
         {"--export-only", "Writes the RTL and the script, and needs no tools", &export_only_}});
  }

  Outcome execute() override {
    if (out_ && out_->empty()) throw InputError("--out cannot be empty; name a folder");
    if (route_ && *route_ != "design" && *route_ != "operators")
      throw InputError("--route takes `design` or `operators`, not \"" + *route_ + '"');
    if (route_ && liberty_)
      throw InputError("--route is for an FPGA and --liberty for an ASIC; give one of them");
    const explore::Study study = explore::load_study(design_.file, design_.overrides);
    const explore::Choice choice = explore::choose(study, pick_, liberty_.has_value());
    if (!export_only_) note("Synthesizing " + choice.name);
    const explore::SynthesisJob job{
        .rtl = {},
        .folder =
            out_.value_or(std::filesystem::path(design_.file).replace_extension().string() + "-results"),
        .input = design_.file,
        .liberty = liberty_,
        .export_only = export_only_,
        .overwrite = overwrite_};
    using enum explore::Routed;
    const explore::Report report = route_
                                       ? explore::route(choice, *route_ == "design" ? design : operators, job)
                                       : explore::synthesize(study, choice, job);
    return {report.json, report.text};
  }

 private:
  DesignArguments design_;
  std::int64_t pick_ = 1;
  std::optional<std::string> liberty_;
  std::optional<std::string> route_;
  std::optional<std::string> out_;
  bool export_only_ = false;
  bool overwrite_ = false;
};

const Registration<ExploreCommand> kExplore("explore");
const Registration<SynthesizeCommand> kSynthesize("synthesize");

}  // namespace
}  // namespace eddyline::cli
