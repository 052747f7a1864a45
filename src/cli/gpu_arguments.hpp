#pragma once

#include "cli/command.hpp"

namespace eddyline::cli {

/// `--gpus`, which gives each of several GPUs of this host a rank.
class GpuArguments {
 public:
  Option option() {
    return {"--gpus", "How many of this machine's GPUs share the grid, or all; one by default", &gpus_};
  }

  [[nodiscard]] bool is_given() const { return gpus_.has_value(); }

  /// Does nothing unless the option was given. Turns a `backend` of "auto" into that of the GPUs. A process
  /// on its own that needs several starts their ranks, and does not return. Throws InputError or
  /// MachineError.
  void apply(std::string& backend, mpi::World& world) const;

 private:
  std::optional<std::string> gpus_;
};

}  // namespace eddyline::cli
