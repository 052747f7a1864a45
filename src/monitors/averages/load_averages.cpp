#include "monitors/averages/load_averages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "case/text.hpp"
#include "monitors/averages/frequency.hpp"
#include "monitors/averages/mean_error.hpp"
#include "monitors/readings.hpp"

namespace eddyline {
namespace {

/// As a share of the force on the body.
constexpr double kNegligibleOscillation = 0.001;

constexpr double kFewIndependentSamples = 10;
constexpr int kMostBodiesNamed = 3;

/// What was recorded of one body, or of several together, in lattice units.
struct Recorded {
  Load mean;
  std::vector<Load> batch_means;
  LoadRecord::SideForces side_forces;
  MotionLoad of_motion{};
  std::vector<MotionLoad> batches_of_motion{};
};

Recorded of_body(const LoadRecord& record, std::size_t body) {
  const auto& signal = record.means.signals[body];
  Recorded own{record.means.mean(signal), record.means.batch_means(signal), record.side_forces[body]};
  if (!record.of_motion.signals.empty()) {
    own.of_motion = record.of_motion.mean(record.of_motion.signals[body]);
    own.batches_of_motion = record.of_motion.batch_means(record.of_motion.signals[body]);
  }
  own.batches_of_motion.resize(own.batch_means.size());
  return own;
}

Recorded of_solids(const Plan& plan, const LoadRecord& record) {
  Recorded sum;
  for (std::size_t body = 0; body < plan.bodies.size(); ++body) {
    if (plan.bodies[body].is_duct) continue;
    const Recorded part = of_body(record, body);
    sum.batch_means.resize(part.batch_means.size());
    sum.side_forces.resize(part.side_forces.size());
    sum.mean = sum.mean + part_of_total(plan, body, part.mean, part.of_motion);
    sum.of_motion.power += part.of_motion.power;
    sum.batches_of_motion.resize(part.batch_means.size());
    for (std::size_t i = 0; i < part.batch_means.size(); ++i) {
      sum.batch_means[i] =
          sum.batch_means[i] + part_of_total(plan, body, part.batch_means[i], part.batches_of_motion[i]);
      sum.batches_of_motion[i].power += part.batches_of_motion[i].power;
    }
    for (std::size_t i = 0; i < part.side_forces.size(); ++i) sum.side_forces[i] += part.side_forces[i];
  }
  return sum;
}

class BodyAverage {
 public:
  BodyAverage(const Plan& plan, Recorded recorded, double area)
      : plan_(plan),
        side_forces_(std::move(recorded.side_forces)),
        mean_(si_load(plan, recorded.mean, area, recorded.of_motion.power)) {
    double squares = 0;
    for (const Load& load : recorded.batch_means) {
      batches_.push_back(si_load(plan, load, area, recorded.batches_of_motion[batches_.size()].power));
      squares += dot(load.force, load.force);
    }
    force_ = std::sqrt(squares / static_cast<double>(std::max<std::size_t>(batches_.size(), 1)));
    coefficient_ = si_load(plan, {force_ * plan.reference.drag_direction, {}}, area).cd;
  }

  void describe(BodyResult& result, bool with_errors) const {
    result.mean = mean_;
    if (!with_errors || !has_error()) return;
    result.mean_error = error();
    result.strouhal = strouhal();
  }

  [[nodiscard]] bool has_error() const { return batches_.size() >= kFewestValuesForError; }

  [[nodiscard]] BodyLoad error() const {
    BodyLoad error{.cd = estimate(&BodyLoad::cd).error,
                   .cl = estimate(&BodyLoad::cl).error,
                   .power = estimate(&BodyLoad::power).error};
    for (int axis = 0; axis < 3; ++axis) {
      error.force[axis] = estimate([&](const BodyLoad& load) { return load.force[axis]; }).error;
      error.torque[axis] = estimate([&](const BodyLoad& load) { return load.torque[axis]; }).error;
    }
    return error;
  }

  [[nodiscard]] std::optional<double> strouhal() const {
    const auto frequency = dominant_frequency(side_forces_, kNegligibleOscillation * force_);
    if (!frequency) return std::nullopt;
    const double interval = static_cast<double>(plan_.schedule.sample_every) * plan_.units.time;
    return *frequency / interval * plan_.reference.length / plan_.reference.velocity;
  }

  /// What is wrong with the mean, and the fix.
  [[nodiscard]] std::optional<std::string> doubt() const {
    const std::array estimates{std::pair{"Cd", estimate(&BodyLoad::cd)},
                               std::pair{"Cl", estimate(&BodyLoad::cl)}};
    for (const auto& [name, found] : estimates) {
      if (std::abs(found.drift) <= kNegligibleError * coefficient_) continue;
      return fmt::format(
          "still drifts: its mean {} changes by {:+.2g} from the first half of the average to the second. "
          "Raise run.average_from, and run for longer.",
          name, found.drift);
    }
    for (const auto& [name, found] : estimates) {
      if (found.independent_samples >= kFewIndependentSamples) continue;
      if (found.error <= kNegligibleError * coefficient_) continue;
      return fmt::format(
          "is averaged too briefly for how slowly its {} varies, so even the error of the mean is "
          "uncertain. Run for longer.",
          name);
    }
    return std::nullopt;
  }

  /// The same for a tank or a rotor, whose coefficients mean nothing.
  [[nodiscard]] std::optional<std::string> doubt_of_torque() const {
    const Vec3 torque{mean_.torque[0], mean_.torque[1], mean_.torque[2]};
    const int axis = dominant_axis(torque);
    const double drift = estimate([&](const BodyLoad& load) { return load.torque[axis]; }).drift;
    if (std::abs(drift) <= kNegligibleError * norm(torque)) return std::nullopt;
    return fmt::format(
        "still drifts: its mean torque changes by {:+.2g} from the first half of the average to the "
        "second. Raise run.average_from, and run for longer.",
        drift);
  }

 private:
  template <class Part>
  [[nodiscard]] MeanEstimate estimate(const Part& part) const {
    std::vector<double> values(batches_.size());
    std::ranges::transform(batches_, values.begin(), part);
    return estimate_mean(values, std::invoke(part, mean_));
  }

  const Plan& plan_;
  LoadRecord::SideForces side_forces_;
  BodyLoad mean_;
  std::vector<BodyLoad> batches_;
  double force_ = 0;        ///< The root mean square of the whole force, in lattice units.
  double coefficient_ = 0;  ///< The same, on the scale of Cd.
};

}  // namespace

void describe_averages(const Plan& plan, const LoadRecord& record, Summary& summary) {
  const bool has_errors =
      summary.status != Status::diverged && !record.means.spans_few_periods(plan.schedule.period);
  // Once a flow is steady its last loads are the answer, and how they got there does not matter.
  const bool wants_warnings = has_errors && summary.status != Status::steady;
  int doubts = 0;
  const MeanRecord<Load>& means = record.means;
  if (summary.total && !means.signals.empty())
    BodyAverage(plan, of_solids(plan, record), summary.total->reference_area)
        .describe(*summary.total, has_errors);
  for (std::size_t body = 0; body < means.signals.size(); ++body) {
    const BodyAverage average(plan, of_body(record, body), plan.reference.areas[body]);
    BodyResult& result = summary.bodies[body];
    average.describe(result, has_errors);
    const bool is_duct = plan.bodies[body].is_duct;
    // What a duct's flow is about has its own warning.
    if (!wants_warnings || !result.mean_error || (is_duct && (summary.pressure_drop || summary.permeability)))
      continue;
    const auto doubt = is_duct || is_rotor(plan.bodies[body]) ? average.doubt_of_torque() : average.doubt();
    if (doubt && ++doubts <= kMostBodiesNamed)
      summary.warnings.push_back(fmt::format("body {} {}", casefile::in_quotes(result.name), *doubt));
  }
  if (doubts > kMostBodiesNamed) {
    summary.warnings.push_back(
        fmt::format("{} more bodies have means that drift or are too brief.", doubts - kMostBodiesNamed));
  }
  const bool is_over = wants_warnings && summary.status != Status::running;
  if (is_over && !means.signals.empty() && !summary.bodies.front().mean_error) {
    summary.warnings.push_back(fmt::format(
        "the forces were averaged over {} steps, too few to give their error. Average over {} or more.",
        means.last_step - means.first_step, kFewestValuesForError * plan.schedule.sample_every));
  }
}

}  // namespace eddyline
