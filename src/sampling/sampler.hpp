#pragma once

#include "sampling/grid_sampler.hpp"
#include "sampling/probe_set.hpp"

namespace eddyline {

/// The fields of the present flow, or of its time average, by name and in SI.
///
/// Whatever shows the flow reads it here, and so need not know how it is stored, in which units, or on which
/// level or rank. All ranks must make the same calls. A name that is not one of fields() is a
/// std::logic_error.
class Sampler {
 public:
  Sampler(const Plan& plan, std::span<const PlacedGrid> grids, Solver& solver, Of state);

  /// The grids and the bodies at one step, with those that move frozen in place.
  struct Snapshot {
    std::vector<PlacedGrid> grids;
    std::vector<Body> bodies;  ///< In the coarsest lattice.
  };
  Sampler(const Plan& plan, const std::shared_ptr<const Snapshot>& snapshot, Solver& solver);

  [[nodiscard]] const std::vector<Body>& bodies() const { return *bodies_; }

  /// "velocity", "pressure", "solid", "vorticity" and "q_criterion", and then those that stages keep.
  [[nodiscard]] std::vector<FieldPart> fields() const { return on_.front().fields(); }
  /// Those that at() takes, which are all but "solid" and the derivatives.
  [[nodiscard]] std::vector<FieldPart> point_fields() const { return on_.front().point_fields(); }

  /// A field's numbers for each point in turn. They are NaN inside a body.
  [[nodiscard]] std::vector<double> at(std::string_view name, const ProbeSet& points) const;
  /// The same for one position, in metres.
  [[nodiscard]] std::vector<double> at(std::string_view name, const Vec3& position) const;
  /// The flow before it is converted by si_flow(), for readings that a checkpoint must keep exactly.
  [[nodiscard]] std::vector<CellFlow> lattice_flow_at(const ProbeSet& points) const;

  /// On the coarsest grid, whose cells under finer ones have the mean of those. Each rank names its own
  /// cells, or none. A row may go on past the fields that were named.
  [[nodiscard]] Resampling resample(const std::vector<std::string_view>& names,
                                    const StridedBox& cells) const;

  /// For each grid, from the coarsest.
  [[nodiscard]] const std::vector<GridSampler>& grids() const { return on_; }

 private:
  std::span<const PlacedGrid> grids_;
  const std::vector<Body>* bodies_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::vector<GridSampler> on_;
};

}  // namespace eddyline
