#pragma once

#include <span>
#include <vector>

#include "backends/common/developed_flow.hpp"
#include "backends/solver.hpp"
#include "core/flow.hpp"
#include "physics/open_boundaries.hpp"

namespace eddyline {

/// Keeps what comes in through a pressure opening from breaking up into jets, by resisting its departures
/// from developed flow (docs/method.md). It samples the flow rates between sweeps.
class BackflowGuard {
 public:
  /// An opening's first reads R u.n, and the others R times the developed speed on each contour.
  static constexpr int kSensors = 1 + DevelopedFlow::kContours;
  static_assert(kSensors % 2 == 1, "FaceMemory counts on it");

  explicit BackflowGuard(const Flow& flow);

  void add_opening(const Flow& flow, const Opening& opening, double area, const DevelopedFlow& developed);

  [[nodiscard]] Index sensors() const { return kSensors * std::ssize(openings_); }
  [[nodiscard]] Index steps_to_next_sample(Index time) const;

  /// If a sample is due before step `time`, takes it, sets the sensors and returns true.
  template <class Real>
  bool sample(Solver& solver, Index time, std::span<physics::Sensor<Real>> sensors);

  /// All the guard's state: each opening's developed speeds, and then each one's mean speed.
  [[nodiscard]] std::vector<double> memory() const;

  /// Takes such a list, and sets the sensors. With the mean speeds alone the profiles start as steady ones,
  /// and with neither at rest.
  template <class Real>
  void restore(std::span<const double> memory, std::span<physics::Sensor<Real>> sensors);

 private:
  struct Watched {
    bool holds_pressure;
    Vec3 normal;
    double area;
    double safe_speed;
    DevelopedFlow developed;
    double speed = 0;  ///< The mean at the latest sample.
  };

  void follow(std::span<const OpeningFlow> flows);
  template <class Real>
  void set_sensors(std::span<physics::Sensor<Real>> sensors) const;

  double viscosity_;
  double uptake_ = 1;         ///< The share of a new sample in a pressure opening's mean speed.
  double pressure_area_ = 0;  ///< Of all pressure openings.
  std::vector<Watched> openings_;
};

}  // namespace eddyline
