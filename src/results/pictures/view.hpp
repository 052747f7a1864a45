#pragma once

#include <filesystem>
#include <string>

#include "results/pictures/flow_sample.hpp"

namespace eddyline {

/// Whether a case is thick enough to be seen in 3D.
bool has_view(const Plan& plan);

/// The shaded 3D picture of the bodies and the flow's vortices, or else its streamlines.
class View {
 public:
  static constexpr Index kMostPoints = 25'000'000;
  /// With the surface of a flow that is all vortices, and room to spare.
  static constexpr Index kBytesAPoint = 80;

  /// All ranks must make it, and take each sample.
  explicit View(const Setup& setup);

  [[nodiscard]] FlowSample sample(const Sampler& sampler) const {
    FlowSample taken = sample_flow(setup_, sampler, cells_, level_);
    taken.bodies = sampler.bodies();
    return taken;
  }

  /// On the first rank, from any thread. `when` goes in the caption. Throws MachineError.
  void write(const std::filesystem::path& path, const FlowSample& sample, const std::string& when) const;

 private:
  const Setup& setup_;
  StridedBox cells_;
  int level_ = 0;
};

}  // namespace eddyline
