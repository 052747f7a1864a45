#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "case/arrays.hpp"
#include "case/conditions.hpp"

namespace eddyline::casefile {
namespace {

constexpr int kSampleTimes = 32;

struct Range {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void include(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  [[nodiscard]] double width() const { return std::max(most - least, 0.0); }
};

/// One condition at one time.
struct Snapshot {
  Vec3 mean_velocity;
  Vec3 max_components;  ///< Of the absolute values.
  double max_speed = 0;
  double mean_pressure = 0;
  Range pressures;
};

using History = std::vector<Snapshot>;

double checked(const Expression& formula, const Condition& condition, std::string_view key, const Vec3& at,
               double time) {
  const double value = formula(at, time);
  if (std::abs(value) <= kLargestNumber) return value;
  condition.source.find(key)->fail(fmt::format(
      "the formula is not finite at x = {:g}, y = {:g}, z = {:g}, t = {:g}; look for a division by zero, or "
      "a root, power or logarithm of a negative number, and guard it with max(0, ...)",
      at[0], at[1], at[2], time));
}

/// Where some components are formulas, the speed is a bound.
void include_arrays(const FlowArrays& arrays, Snapshot& snapshot) {
  snapshot.max_speed = std::hypot(snapshot.max_speed, arrays.top_speed);
  if (!arrays.pressure) return;
  snapshot.mean_pressure = arrays.mean_pressure;
  snapshot.pressures = {arrays.least_pressure, arrays.most_pressure};
}

Snapshot snapshot_of(const Condition& condition, double time) {
  Snapshot snapshot;
  const auto count = static_cast<double>(condition.samples.size());
  for (const Vec3& point : condition.samples) {
    Vec3 velocity;
    for (int axis = 0; axis < 3; ++axis) {
      velocity[axis] = checked(condition.velocity[axis], condition, condition.velocity_key, point, time);
      snapshot.max_components[axis] = std::max(snapshot.max_components[axis], std::abs(velocity[axis]));
    }
    snapshot.mean_velocity += velocity / count;
    snapshot.max_speed = std::max(snapshot.max_speed, norm(velocity));
    if (!condition.pressure) continue;
    const double pressure = checked(*condition.pressure, condition, "pressure", point, time);
    snapshot.mean_pressure += pressure / count;
    snapshot.pressures.include(pressure);
  }
  // So that the mean of a uniform pressure is exact.
  if (condition.pressure) {
    snapshot.mean_pressure =
        std::clamp(snapshot.mean_pressure, snapshot.pressures.least, snapshot.pressures.most);
  }
  if (condition.arrays) include_arrays(*condition.arrays, snapshot);
  return snapshot;
}

History history_of(const Condition& condition, double duration) {
  History history{snapshot_of(condition, 0)};
  const bool varies = std::ranges::any_of(condition.velocity, &Expression::depends_on_time) ||
                      (condition.pressure && condition.pressure->depends_on_time());
  if (!varies) return history;
  // Steps of the golden ratio fall in with no period that a formula may have.
  for (int i = 1; i < kSampleTimes; ++i) {
    history.push_back(snapshot_of(condition, duration * std::fmod(i * std::numbers::phi, 1.0)));
  }
  history.push_back(snapshot_of(condition, duration));
  return history;
}

void check_wall(const Condition& wall, const History& history, int axis) {
  for (const Snapshot& snapshot : history) {
    if (snapshot.max_components[axis] <= 1e-9 * snapshot.max_speed) continue;
    wall.source.find("velocity")
        ->fail(fmt::format(
            "a wall can only slide along itself; make the {} component 0, or use type = \"velocity\"",
            kAxisNames[axis]));
  }
}

Vec3 inward_normal(int face) {
  Vec3 normal;
  normal[face / 2] = face % 2 == 0 ? 1 : -1;
  return normal;
}

/// A face or an opening.
struct SurveyedPort {
  History history;
  Vec3 normal;  ///< Into the fluid.
  double area;  ///< In cells.
  double peak = 1;
  bool is_lumped = false;  ///< Its pressure is then one beyond the lattice.

  [[nodiscard]] double entering(const Snapshot& snapshot) const {
    return dot(snapshot.mean_velocity, normal);
  }
  [[nodiscard]] bool holds_pressure() const {
    return history[0].pressures.least <= history[0].pressures.most;
  }

  [[nodiscard]] double mean_entering() const {
    double sum = 0;
    for (const Snapshot& snapshot : history) sum += entering(snapshot);
    return sum / static_cast<double>(history.size());
  }
};

/// An inflow that turns with time, as when it is disturbed to start shedding, counts as along its normal.
Vec3 direction_of(const SurveyedPort& port) {
  const History& history = port.history;
  const Snapshot& strongest = *std::ranges::max_element(
      history, {}, [&](const Snapshot& snapshot) { return port.entering(snapshot); });
  Vec3 direction = strongest.mean_velocity;
  for (int axis = 0; axis < 3; ++axis) {
    // Samples of a swirl do not quite cancel.
    const bool cancels = std::abs(direction[axis]) < 0.1 * strongest.max_components[axis];
    if (cancels && port.normal[axis] == 0) direction[axis] = 0;
  }
  direction = direction / norm(direction);
  const bool turns = std::ranges::any_of(history, [&](const Snapshot& snapshot) {
    return norm(cross(snapshot.mean_velocity, direction)) > 1e-6 * strongest.max_speed;
  });
  return history.size() > 1 && turns ? port.normal : direction;
}

void add_correction(Survey& result, std::span<const SurveyedPort> ports) {
  double in = 0;
  double out = 0;
  double strongest = 0;
  bool steady = true;
  for (const SurveyedPort& port : ports) {
    if (std::abs(port.mean_entering()) <= 1e-9 * result.max_speed) continue;
    const double inflow = port.mean_entering() * port.area;
    (inflow > 0 ? in : out) += std::abs(inflow);
    steady = steady && port.history.size() == 1;
    if (inflow <= strongest) continue;
    strongest = inflow;
    result.inflow_direction = direction_of(port);
  }
  if (steady && in != out) result.surplus_inflow = (in - out) / std::max(in, out);
}

/// The mean speed through the openings that hold a pressure, if all that the others let in must pass there.
double outlet_speed(std::span<const SurveyedPort> faces, std::span<const SurveyedPort> openings) {
  if (std::ranges::any_of(faces, &SurveyedPort::holds_pressure)) return 0;
  double area = 0;
  for (const SurveyedPort& port : openings) area += port.holds_pressure() ? port.area : 0;
  double fastest = 0;
  for (std::size_t time = 0; time <= kSampleTimes && area > 0; ++time) {
    double inflow = 0;
    for (const SurveyedPort& port : openings)
      inflow += port.area * port.entering(port.history[std::min(time, port.history.size() - 1)]);
    fastest = std::max(fastest, std::abs(inflow) / area);
  }
  return fastest;
}

/// Without a pressure boundary, an initial pressure far from zero, such as 101325 + ..., sets the level.
double pressure_zero(std::span<const SurveyedPort> ports, const Snapshot& initial) {
  for (const SurveyedPort& port : ports) {
    if (port.holds_pressure() && !port.is_lumped) return port.history[0].mean_pressure;
  }
  return std::abs(initial.mean_pressure) > initial.pressures.width() ? initial.mean_pressure : 0;
}

}  // namespace

Survey survey(const Conditions& conditions, const Grid& grid, double duration) {
  const Snapshot initial = conditions.initial ? snapshot_of(*conditions.initial, 0) : Snapshot{};
  std::vector<SurveyedPort> ports;
  for (int face = 0; face < kFaces; ++face) {
    const Condition& condition = conditions.faces[face];
    const double area = static_cast<double>(grid.size()) / static_cast<double>(grid.cells[face / 2]);
    ports.push_back({history_of(condition, duration), inward_normal(face), area});
    if (condition.kind == FaceKind::wall) check_wall(condition, ports.back().history, face / 2);
  }
  for (const OpeningCondition& given : conditions.openings)
    ports.push_back({history_of(given.condition, duration), given.opening.normal, given.area, given.peak,
                     given.condition.outlet.has_value()});

  Survey result;
  result.pressure_zero = pressure_zero(ports, initial);
  result.max_speed = outlet_speed(std::span(ports).first(kFaces), std::span(ports).subspan(kFaces));
  Range pressures{result.pressure_zero, result.pressure_zero};
  const auto include = [&](const Snapshot& snapshot, double peak) {
    result.max_speed = std::max(result.max_speed, peak * snapshot.max_speed);
    pressures = {std::min(pressures.least, snapshot.pressures.least),
                 std::max(pressures.most, snapshot.pressures.most)};
  };
  include(initial, 1);
  for (const SurveyedPort& port : ports) {
    if (port.is_lumped) continue;
    for (const Snapshot& snapshot : port.history) include(snapshot, port.peak);
  }
  result.pressure_spread = pressures.width();
  add_correction(result, ports);
  return result;
}

}  // namespace eddyline::casefile
