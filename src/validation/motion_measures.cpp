#include <fmt/format.h>

#include <numbers>

#include "validation/measures.hpp"

// The measures of bodies that move.

namespace eddyline::validation {
namespace {

/// Of a times b, over the times that they share.
double mean_product(Signal a, const Signal& b) {
  std::ranges::transform(a.values, b.values, a.values.begin(), std::multiplies());
  return a.mean();
}

/// The first body's force along x, in Morison's form: the drag of its speed, and the inertia of the fluid
/// that it displaces.
struct MorisonFit {
  explicit MorisonFit(const Ended& ended) {
    const std::string& name = ended.summary.bodies.at(0).name;
    const Signal whole = ended.history[name + ".velocity_x"];
    const Signal velocity = settled(whole, ended);
    const double moment = whole.times.at(1) - whole.times.at(0);
    force = settled(ended.history[name + ".force_x"], ended);
    Signal drag = velocity;
    Signal inertia = velocity;
    for (std::size_t i = 0; const double time : velocity.times) {
      drag.values[i] *=
          -ended.plan().units.density * ended.plan().reference.length / 2 * std::abs(drag.values[i]);
      const double later = std::min(time + moment / 4, whole.times.back());
      inertia.values[i++] = -ended.plan().units.density * std::numbers::pi / 4 *
                            std::pow(ended.plan().reference.length, 2) *
                            (whole.at(later) - whole.at(later - moment / 2)) / (moment / 2);
    }
    // Projections on the velocity and the acceleration take only the fundamental.
    cd = mean_product(force, velocity) / mean_product(drag, velocity);
    ci = mean_product(force, inertia) / mean_product(inertia, inertia);
    for (std::size_t i = 0; i < force.values.size(); ++i)
      fitted.push_back(cd * drag.values[i] + ci * inertia.values[i]);
  }

  [[nodiscard]] Comparison of(double coefficient, const Check& check) const {
    return {{coefficient, check.reference[0]},
            Chart{check.quantity,
                  {"time (s)"},
                  {"force (N/m)"},
                  {{"Eddyline", force.times, force.values},
                   {"Morison's form", force.times, fitted, Mark::dashes}}}};
  }

  Signal force;
  std::vector<double> fitted;
  double cd = 0;
  double ci = 0;
};

}  // namespace

Comparison compare_morison_drag(const Check& check, std::span<const Ended> sweep) {
  const MorisonFit fit(sweep.front());
  return fit.of(fit.cd, check);
}

Comparison compare_morison_inertia(const Check& check, std::span<const Ended> sweep) {
  const MorisonFit fit(sweep.front());
  return fit.of(fit.ci, check);
}

Comparison compare_noise(const Check& check, std::span<const Ended> sweep) {
  const Signal smooth = settled(sweep.front().history[check.column], sweep.front());
  Signal noise = settled(sweep.back().history[check.column], sweep.back());
  for (std::size_t i = 0; const double time : noise.times) noise.values[i++] -= smooth.at(time);
  const double offset = noise.mean();
  const double scale = smooth.mean();
  double largest = 0;
  for (double& value : noise.values) {
    value = (value - offset) / scale;
    largest = std::max(largest, std::abs(value));
  }
  return {
      {largest, 0, fmt::format("root mean square {:.2g}", std::sqrt(mean_product(noise, noise)))},
      Chart{check.quantity, {"time (s)"}, {"share of the mean"}, {{"Eddyline", noise.times, noise.values}}}};
}

Comparison compare_balance(const Check& check, std::span<const Ended> sweep) {
  const Ended& ended = sweep.front();
  const Signal taken = settled(ended.history[check.column], ended);
  Signal given = settled(ended.history[check.minus], ended);
  for (double& value : given.values) value = -value;
  return {
      {taken.mean() / given.mean(), 1},
      Chart{check.quantity,
            {"time (s)"},
            {check.column},
            {{check.column, taken.times, taken.values}, {"less " + check.minus, given.times, given.values}}}};
}

Comparison compare_least(const Check& check, std::span<const Ended> sweep) {
  Chart chart{.title = check.quantity, .x = {"time (s)"}, .y = {check.column}};
  std::vector<Finding> findings;
  std::string errors;
  for (const Ended& ended : sweep) {
    const Signal signal = ended.history[check.column];
    findings.push_back(
        {std::ranges::min(signal.values), check.reference[findings.size() % check.reference.size()]});
    errors += fmt::format("{}{:+.1f}%", errors.empty() ? "of " : ", ",
                          100 * findings.back().error(Gauge::relative));
    chart.series.push_back({fmt::format("simulation {}", findings.size()), signal.times, signal.values});
  }
  Finding worst = worst_of(findings, Gauge::relative);
  worst.note = errors;
  return {worst, chart};
}

}  // namespace eddyline::validation
