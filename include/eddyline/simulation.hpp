#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "eddyline/case.hpp"
#include "eddyline/error.hpp"
#include "eddyline/summary.hpp"

namespace eddyline {

class ResultsFolder;
class Sampler;
class Communicator;

struct Progress {
  std::int64_t step = 0;
  std::int64_t last_step = 0;
  double time = 0;  ///< Of the flow, in seconds.
  double mlups = 0;
  double seconds_left = 0;
  Status status = Status::running;
  /// While the coarser twin runs, after the run or for it to start from: how much of that is done, from 0
  /// to 1.
  std::optional<double> twin_done{};
};

struct RunOptions {
  /// Where results and checkpoints go. Without it nothing is written.
  std::optional<std::filesystem::path> folder{};
  /// Whether an earlier run's results there are removed. If not they are an error, unless this Simulation was
  /// resumed from them or wrote them.
  bool overwrite = false;
  /// Called several times a second, or after each step if steps are slower. Return false to interrupt the
  /// run.
  std::function<bool(const Progress&)> keep_going{};
  /// Where Summary::wall_seconds starts, if not at the making of the Simulation.
  std::optional<std::chrono::steady_clock::time_point> started{};
  /// The run is interrupted early enough for its checkpoint to be written by then.
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  /// If positive, `keep_going` is also called at each step that is a multiple of this.
  std::int64_t call_every = 0;
  /// For Eddyline's own commands: whose results the folder's list calls them.
  const char* author = "run";
  /// Likewise: what makes the page that the folder's report.html shows while the run goes on.
  std::string (*report)(const Case&, const Summary&, const ResultsFolder&) = nullptr;
};

/// In m/s, and in radians a second about the body's axis. What is left out stays as it is.
struct MotionRates {
  std::optional<Vector> velocity{};
  std::optional<double> rate{};
};

/// A case on a device. Everything here may throw InputError or MachineError; divergence is a Status.
class Simulation {
 public:
  /// Places the bodies and sets the initial flow. The back end is "auto", "cuda", "opencl", "cpu" or
  /// "reference".
  explicit Simulation(const Case& flow_case, std::string_view backend = "auto");
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  /// Takes the state of the latest sound checkpoint in a run's folder, which run() then adds to. Settings
  /// that the case leaves to the program become the checkpoint's. After an error the Simulation is of no
  /// further use.
  void resume(const std::filesystem::path& folder);

  /// Writes a checkpoint of the present state for resume(). `overwrite` is as for run().
  void save(const std::filesystem::path& folder, bool overwrite = false);

  /// Takes that many steps, or fewer if the case ends first, and writes nothing. `keep_going` is as for
  /// run().
  Status step(std::int64_t steps = 1, const std::function<bool(const Progress&)>& keep_going = {});

  /// Goes on from the present step to the case's end, and then runs the twin that gives the grid's error.
  Summary run(const RunOptions& options = {});

  /// Measures the present state.
  [[nodiscard]] Summary summary() const;
  /// Those of summary()'s bodies, without a pass over the whole grid.
  [[nodiscard]] std::vector<BodyLoad> loads() const;
  /// For each of summary()'s bodies. One that has no motion gets nothing.
  [[nodiscard]] std::vector<std::optional<BodyMovement>> movements() const;
  /// From the next step on, these replace the formulas of a body's motion. Where it is free, it starts anew
  /// from them.
  void set_motion(std::string_view body, const MotionRates& rates);
  /// Unlike summary(), this costs nothing.
  [[nodiscard]] Progress progress() const;

  /// For Eddyline's own layers; Communicator and Sampler are not part of the public interface.
  Simulation(const Case& flow_case, std::string_view backend, Communicator& comm);
  [[nodiscard]] Sampler fields() const;
  [[nodiscard]] std::optional<Sampler> mean_fields() const;  ///< Nothing until they have been sampled.
  /// As it is run, with what was chosen for the back end or taken from a checkpoint.
  [[nodiscard]] const Case& flow_case() const;
  /// A checkpoint in a file of any name. The second returns whether the case is still just as it was.
  void save_file(const std::filesystem::path& file);
  bool resume_file(const std::filesystem::path& file);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace eddyline
