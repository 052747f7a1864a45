#pragma once

#include "case/plan.hpp"
#include "eddyline/summary.hpp"
#include "geometry/facets.hpp"
#include "sampling/flow_block.hpp"
#include "solver/solver.hpp"

namespace eddyline {

/// Some fields at evenly spaced points, in SI. It reads the solver when asked, and only the cells needed.
struct Resampling {
  StridedBox cells;
  int width = 0;  ///< Of a point's row, which has the numbers of each field in turn.
  /// Fills in the rows of a box of points.
  Reader<double> read;

  /// Calls visit(a point's number, its cell, its row) for every point, on several threads.
  template <class Visit>
  void for_each(const Visit& visit) const {
    if (cells.box.size() == 0) return;
    const Box points{{}, cells.points()};
    std::vector<double> rows;
    for (const Box& part : cells.parts(points)) {
      rows.resize(width * part.size());
      read(part, rows);
      for_each_point(cells, part, part,
                     [&, first = index_in(points, part.begin)](Index i, const Index3& cell) {
                       visit(first + i, cell, &rows[width * i]);
                     });
    }
  }
};

/// What the fluid does to a wall at one point, in SI.
struct WallValues {
  double pressure = 0;
  double cp = 0;
  Vec3 shear;
  double tawss = 0;  ///< Where has_shear_statistics(), the mean size of the shear,
  double osi = 0;    ///< and its oscillatory index.
};

/// Whether the mean speed near a wall shows its shear: it must be at rest, and resolved.
inline bool has_shear_statistics(const Flow& flow, const Spin& spin) {
  return flow.average_fields && !flow.wall_model && norm(spin.rate) + norm(spin.drift) == 0;
}

/// Whether fields are those of the present flow, or of its time average. That needs Flow::average_fields, and
/// is zero until the solver has taken a sample.
enum class Of : std::uint8_t { present, average };

/// The fields on one of a flow's grids. Positions and cells are that grid's, and the rest is as in Sampler.
class GridSampler {
 public:
  /// A field that the solver stores, with a reader of this rank's cells in lattice units.
  struct Stored {
    FieldPart part;
    Reader<double> read;
  };

  /// `solver` is that grid's own.
  GridSampler(const Plan& plan, const PlacedGrid& grid, Solver& solver, Of state);

  [[nodiscard]] const PlacedGrid& grid() const { return grid_; }
  [[nodiscard]] const Units& units() const { return units_; }

  [[nodiscard]] std::vector<FieldPart> fields() const;
  [[nodiscard]] std::vector<FieldPart> point_fields() const;
  [[nodiscard]] const Stored& stored(std::string_view name) const;
  /// Reads the numbers of a CellFlow.
  [[nodiscard]] const Reader<double>& flow_numbers() const { return flow_numbers_; }

  /// Each rank names its own cells, or none. Those that other ranks own are copied now. A hole under a finer
  /// grid is solid.
  [[nodiscard]] Resampling resample(const std::vector<std::string_view>& names,
                                    const StridedBox& cells) const;

  /// At the centre of each facet, of those in this rank's cells. One that is buried or in an opening has
  /// none.
  [[nodiscard]] std::vector<std::optional<WallValues>> on_wall(std::span<const Facet> facets,
                                                               const Spin& spin, Index step) const;

 private:
  void add(const FieldSpec& field, const Reader<double>& whole);

  /// As wall_flows() takes them.
  [[nodiscard]] CellReader swings() const;

  const PlacedGrid& grid_;
  Of state_;
  Units units_;
  double reference_velocity_;
  std::vector<Stored> stored_;
  // The density and the velocity together, in two forms.
  Reader<double> flow_numbers_;
  CellReader flow_;
};

/// A CellFlow as numbers: the pressure's, and then the velocity's.
inline constexpr int kFlowWidth = 4;

double number_in_si(const Units& units, Quantity quantity, double number, const Vec3& position);

/// The lattice position gives the hydrostatic pressure.
inline ProbeValues si_flow(const Units& units, const CellFlow& flow, const Vec3& position) {
  return {units.velocity() * flow.velocity,
          units.si_pressure(flow.excess_density) + units.hydrostatic_pressure(position)};
}

}  // namespace eddyline
