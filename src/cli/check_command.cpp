#include <fmt/format.h>

#include "backends/schedule.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/gpu_arguments.hpp"
#include "cli/out_file.hpp"
#include "cli/ranks.hpp"
#include "cli/rtl_arguments.hpp"
#include "io/separators.hpp"
#include "perf/roofline/local.hpp"
#include "results/overview.hpp"
#include "setup/wording.hpp"

namespace eddyline::cli {
namespace {

std::string describe(const Overview::BodySize& body, int dimensions) {
  return fmt::format("volume {:.5g} {} ({} cells), reference area {:.5g} {}", body.volume,
                     dimensions == 3 ? "m^3" : "m^2", body.solid_cells, body.reference_area,
                     dimensions == 3 ? "m^2" : "m");
}

std::string describe_fluid(const Overview& run) {
  const double cell = std::pow(run.cell_size, run.dimensions);
  double volume = static_cast<double>(Box{{}, run.cells}.size()) * cell;
  for (const auto& body : run.bodies) volume -= body.volume;
  return fmt::format("volume {:.5g} m^{}{}", volume, run.dimensions,
                     run.levels.size() > 1 ? "" : fmt::format(" ({:.0f} cells)", volume / cell));
}

std::string describe_levels(const Overview& run) {
  std::string text;
  for (std::size_t level = 0; run.levels.size() > 1 && level < run.levels.size(); ++level) {
    const auto& [size, bytes, share] = run.levels[level];
    text +=
        entry(fmt::format("Level {}", level),
              fmt::format("{} cells of {:g} m; {}; about {:.0f}% of the time", with_separators(size.cells),
                          size.cell_size, describe_bytes(bytes), 100 * share));
  }
  return text;
}

std::string describe_steps(const Overview& run) {
  return fmt::format("{:g} s; {}{} steps to t = {:g} s", run.time_step,
                     run.stops_when_steady ? "until steady, and at most " : "", run.steps, run.time);
}

std::string describe_time(const Overview& run, bool is_probed) {
  const std::string expected = describe_duration(run.estimated_seconds);
  if (run.expected_steps < run.steps)
    return fmt::format("{} (a rough estimate, for about {:.2g} steps to settle)", expected,
                       static_cast<double>(run.expected_steps));
  return fmt::format("{} ({})", expected, is_probed ? "from the device's probe" : "a rough estimate");
}

std::string describe_choices(const Overview& run) {
  std::string text;
  for (const auto& [key, value, reason] : run.choices)
    text += entry(text.empty() ? "Chosen" : "", fmt::format("{} = {}: {}", key, value, reason));
  return text;
}

std::string describe(const Overview& run, bool is_probed) {
  std::string text =
      entry("Grid", fmt::format("{} of {:g} m", describe_grid(run.cells, run.dimensions), run.cell_size)) +
      describe_levels(run) + entry("Time step", describe_steps(run)) +
      entry("Reynolds number", fmt::format("{:.6g}", run.reynolds)) +
      entry("Mach number",
            fmt::format("{:.3g} on the lattice ({:.3g} cells a step)", run.mach, run.lattice_velocity)) +
      entry("Relaxation time", fmt::format("{:.8g}", run.relaxation_time)) +
      entry("Back end", fmt::format("{} ({})", run.backend, run.device)) +
      entry("Memory", fmt::format("{} of {} available{}", describe_bytes(run.memory_bytes),
                                  describe_bytes(run.available_bytes),
                                  run.sparse_memory    ? ", for the fluid cells alone"
                                  : run.compact_memory ? ", in compact memory"
                                                       : "")) +
      entry("Estimated time", describe_time(run, is_probed)) + describe_choices(run);
  if (!run.has_density) text += entry("Density", "not given, so pressures and forces are per unit density");
  for (const auto& body : run.bodies) text += entry("Body " + body.name, describe(body, run.dimensions));
  if (!run.bodies.empty()) text += entry("Fluid", describe_fluid(run));
  for (const std::string& line : run.schedule)
    text += entry(&line == run.schedule.data() ? "Schedule" : "", line);
  if (run.preview) text += entry("Preview", run.preview->string());
  return text + entry("Warnings", run.warnings.empty() ? "none" : std::to_string(run.warnings.size()));
}

class CheckCommand : public ParallelCommand {
 public:
  [[nodiscard]] std::string help() const override {
    return "Checks a case and describes its run, without running it";
  }

  std::vector<Option> options() override {
    auto all = case_.options();
    all.push_back(gpus_.option());
    all.push_back({"--preview", "Draws the domain, its boundaries and the bodies' cells as NAME-preview.png",
                   &preview_});
    all.push_back({"--out", "The folder for the preview; that of NAME.toml by default", &out_});
    all.push_back(
        {"--verbose", "Also lists what is done to the flow in a time step, and how often", &verbose_});
    all.push_back(overwrite_option(overwrite_));
    return rtl_.after(all);
  }

  Outcome execute() override {
    if (out_ && !preview_) throw InputError("--out is where the preview goes; add --preview, or remove it");
    if (overwrite_ && !preview_)
      throw InputError("--overwrite is for the preview; add --preview, or remove it");
    gpus_.apply(case_.backend, world());
    rtl_.apply(case_.backend);
    const Case flow_case = Case::load(case_.file, case_.overrides);
    Communicator* comm = comm_for(flow_case, world());
    if (comm == nullptr) return {};
    perf::StepEstimate step;
    std::vector<std::string> schedule;
    const auto step_seconds = [&](const Backend& backend, const Flow& flow) {
      step = perf::estimate_step(backend, flow);
      if (verbose_ && schedule.empty()) schedule = describe_schedule(backend, flow);
      return step.seconds;
    };
    const auto preview = preview_path();
    if (preview && comm->leads()) require_replaceable(*preview, SealedFormat::png, overwrite_);
    Overview overview = survey(flow_case, case_.backend, *comm, step_seconds, preview);
    overview.schedule = std::move(schedule);
    warn(overview.warnings);
    return {to_json(overview), describe(overview, step.is_probed)};
  }

 private:
  [[nodiscard]] std::optional<std::filesystem::path> preview_path() const {
    if (!preview_) return std::nullopt;
    const auto beside_case = std::filesystem::path(case_.file).replace_extension() += "-preview.png";
    return out_ ? *out_ / beside_case.filename() : beside_case;
  }

  CaseArguments case_;
  GpuArguments gpus_;
  RtlArguments rtl_;
  std::optional<std::string> out_;
  bool preview_ = false;
  bool verbose_ = false;
  bool overwrite_ = false;
};

const Registration<CheckCommand> kCheck("check");

}  // namespace
}  // namespace eddyline::cli
