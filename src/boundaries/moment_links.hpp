#pragma once

#include <cstdint>

#include "boundaries/slip_arrays.hpp"
#include "boundaries/time_coefficients.hpp"
#include "grid/grid.hpp"
#include "physics/wall_rules.hpp"
#include "state/segment.hpp"

// The moment engine's boundary cells as kernels read them. An "entry" is a cell's position in the sorted
// list.

namespace eddyline {

/// Entries are taken in batches as wide as the device's vectors.
struct LinkBatch {
  std::uint32_t interpolated = 0;  ///< A bit for each link that some cell has cut elsewhere than half way.
  std::uint32_t first_row = 0;     ///< Each such link has a row of leans, one for each cell.
};

/// Cells and those of their links that take the wall rule.
template <class Real>
struct LinkView {
  const Index* padded_indices;
  const std::uint32_t* cut;  ///< A bit for each link.
  const LinkBatch* batches;
  const Real* interpolations;
};

/// The links of one entry, as physics::reflect() reads them.
template <class Real>
class CellLinks {
 public:
  EDDYLINE_INLINE CellLinks(const LinkView<Real>& view, Index entry, int width)
      : cut_(view.cut[entry]),
        interpolated_(view.batches[entry / width].interpolated),
        next_(view.interpolations + Index{view.batches[entry / width].first_row} * width + entry % width),
        width_(width) {}

  [[nodiscard]] EDDYLINE_INLINE bool any_interpolated() const { return interpolated_ != 0; }
  [[nodiscard]] EDDYLINE_INLINE bool is_interpolated(int link) const {
    return (interpolated_ >> link & 1U) != 0;
  }
  EDDYLINE_INLINE Real interpolation(int /*link*/) {
    const Real value = *next_;
    next_ += width_;
    return value;
  }
  [[nodiscard]] EDDYLINE_INLINE Real where_cut(int link, Real value) const {
    return (cut_ >> link & 1U) != 0 ? value : 0;
  }

 private:
  std::uint32_t cut_;
  std::uint32_t interpolated_;
  const Real* next_;
  int width_;
};

/// Whether a source is the motion of a modelled wall, which slip takes the place of. A face keeps the mass
/// that its motion brings.
inline constexpr int kNoSlide = 0, kFaceSlides = 1, kBodySlides = 2;

/// What a face or a spinning body adds to a cell, for each unit of a BoundaryForcing signal.
template <class Real, int D, int Order>
struct Source {
  int time_coefficient;
  int slides;
  physics::BoundaryCorrection<Real, D, Order> correction;
};

/// A share of a population of a cell nearby. It is -1 for one that the sweep carries through a wall, and that
/// must be taken back; a pressure opening borrows the others.
struct NeighbourCorrection {
  Index padded;            ///< Where it comes from,
  std::int8_t row_step;    ///< which is this many rows
  std::int8_t plane_step;  ///< and planes away, as if the grid went on past a periodic face.
  std::uint8_t leaves_along;
  std::uint8_t arrives_along;
  float share;
};

template <class Real, int D, int Order>
struct BoundaryView {
  LinkView<Real> walls;
  const std::uint32_t* first_source;  ///< For each entry, and one past the last.
  const Source<Real, D, Order>* sources;
  const std::uint32_t* first_neighbour;
  const NeighbourCorrection* neighbours;
  const physics::Sensor<Real>* sensors;
  SlipArrays slips{};

  /// The entries' links that slip.
  [[nodiscard]] EDDYLINE_INLINE LinkView<Real> slipping() const {
    return {walls.padded_indices, slips.links, walls.batches, walls.interpolations};
  }

  /// Adds an entry's sources and leaks. `state_of` gives the old state of a NeighbourCorrection's cell.
  template <class StateOf>
  EDDYLINE_INLINE void finish_correction(physics::BoundaryCorrection<Real, D, Order>& correction, Index entry,
                                         const physics::State<Real, D, Order>& own,
                                         const Real* time_coefficients, const physics::Fluid<Real>& fluid,
                                         const StateOf& state_of) const {
    for (auto i = first_source[entry]; i < first_source[entry + 1]; ++i) {
      const Real value = value_of(sources[i].time_coefficient, own, time_coefficients, fluid);
      const Real slipped =
          slips.links != nullptr && sources[i].slides != kNoSlide ? slips.share<Real>(entry) * value : 0;
      add_scaled(correction, value - slipped, sources[i].correction);
      if (slipped != 0 && sources[i].slides == kFaceSlides)
        correction[0] += slipped * sources[i].correction[0];
    }
    for (auto i = first_neighbour[entry]; i < first_neighbour[entry + 1]; ++i) {
      const NeighbourCorrection neighbour = neighbours[i];
      const auto moments = physics::collide<D>(state_of(neighbour), fluid.rate, fluid.law);
      add_scaled(correction, neighbour.share * physics::population<D>(moments, neighbour.leaves_along),
                 physics::unit_correction<D, Order, Real>(neighbour.arrives_along));
    }
  }

 private:
  EDDYLINE_INLINE Real value_of(int time_coefficient, const physics::State<Real, D, Order>& own,
                                const Real* time_coefficients, const physics::Fluid<Real>& fluid) const {
    if (time_coefficient >= 0) return time_coefficients[time_coefficient];
    if (time_coefficient == kOwnDensity) return own[0];
    const auto [sensor, stress] = SensorName::named(time_coefficient);
    const Real reading = sensors[sensor].read(own[0], {own[1], own[2], D == 3 ? own[3] : 0},
                                              time_coefficients[kAgeCoefficient]);
    if (stress == 0) return reading;
    return physics::one_minus_omega_of_cell<D>(own, fluid.rate, fluid.law) *
           physics::damped_stress<D>(reading, own, stress);
  }

  EDDYLINE_INLINE static void add_scaled(physics::BoundaryCorrection<Real, D, Order>& sum, Real factor,
                                         const physics::BoundaryCorrection<Real, D, Order>& part) {
    EDDYLINE_UNROLL
    for (int k = 0; k < physics::kCorrectionSize<D, Order>; ++k)
      sum[k] = physics::mul_add(factor, part[k], sum[k]);
  }
};

}  // namespace eddyline
