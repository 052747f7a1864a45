#include "case/estimate.hpp"

#include "case/stages.hpp"

namespace eddyline::casefile {
namespace {

/// On the thickness of Stokes's layer. Below this the peaks of a pulsing flow are too brief to turn
/// turbulent.
constexpr double kTurbulentPulseReynolds = 550;
/// A small body's drag over viscosity, speed and size: from 9.4 for a lone sphere to 100 in a narrow channel.
constexpr double kCreepingDrag = 25;

/// The pressure, per unit density, that a steady flow loses along a route.
class Resistance {
 public:
  Resistance(const Stream& stream, double viscosity, const Plan& plan)
      : sections_(stream.route.sections),
        axis_(stream.axis),
        viscosity_(viscosity),
        is_flat_(plan.units.dimensions == 2) {
    const Grid& grid = plan.flow.grid;
    for (const Face& face : plan.flow.faces)
      roughness_ = std::max(roughness_, face.roughness * plan.units.length);
    double sizes = 0;
    for (const Body& body : plan.bodies) {
      roughness_ = std::max(roughness_, body.is_duct ? body.roughness * plan.units.length : 0);
      if (!is_obstacle(body, grid, stream.axis)) continue;
      const Cuboid box = intersection(bounds(body.shape), domain_box(grid));
      sizes += is_flat_ ? 1 : std::ranges::max(box.max - box.min) * plan.units.length;
    }
    const auto [narrowest, widest] = std::ranges::minmax(sections_, {}, &Section::area);
    linear_ = kCreepingDrag * viscosity * sizes / (widest.area * widest.area);
    // Borda and Carnot's loss, where the jet from a throat spreads again.
    quadratic_ = std::pow(1 / narrowest.area - 1 / sections_.back().area, 2) / 2;
    for (const Section& section : sections_) quadratic_ += section.frontal / (2 * std::pow(section.area, 3));
    for (const PorousZone& zone : plan.flow.porous_zones) add_zone(zone, widest.area, plan);
  }

  [[nodiscard]] double drop(double flow_rate, bool turbulent) const {
    double sum = (linear_ + quadratic_ * flow_rate) * flow_rate;
    for (const Section& section : sections_) {
      if (section.wetted > 0)
        sum += wall_stress(section, flow_rate / section.area, turbulent) * section.wetted / section.area;
    }
    return sum;
  }

  /// The flow rate that loses this much, which is infinite if there is no resistance.
  [[nodiscard]] double flow_rate(double pressure, bool turbulent) const {
    double low = 1e-100;
    double high = 1e100;
    if (drop(high, turbulent) < pressure) return HUGE_VAL;
    while (high > 1.0001 * low) {
      const double middle = std::sqrt(low * high);
      (drop(middle, turbulent) < pressure ? low : high) = middle;
    }
    return high;
  }

 private:
  /// The flow goes round one that leaves a good part of the section free, and loses little.
  void add_zone(const PorousZone& zone, double section, const Plan& plan) {
    const Cuboid domain = domain_box(plan.flow.grid);
    Cuboid box{zone.min, zone.max};
    if (is_flat_) box = {{box.min[0], box.min[1], 0}, {box.max[0], box.max[1], 1}};
    box = intersection(box, domain);
    const Vec3 sides = box.max - box.min;
    const double face = sides[0] * sides[1] * sides[2] / sides[axis_] * plan.units.area();
    if (face < 0.8 * std::ranges::min(sections_, {}, &Section::area).area) return;
    const double area = std::min(face, section);
    linear_ += viscosity_ * zone.darcy[axis_] * sides[axis_] / plan.units.length / area;
    quadratic_ += zone.forchheimer[axis_] * sides[axis_] / (area * area);
  }

  [[nodiscard]] double wall_stress(const Section& section, double speed, bool turbulent) const {
    const double width = section.hydraulic_diameter();
    // Darcy's friction factor times the Reynolds number: in grains by Kozeny and Carman, between plates, in a
    // pipe.
    const double poiseuille = section.frontal > 0.1 * section.wetted ? 160 : is_flat_ ? 96 : 64;
    const double laminar = poiseuille * viscosity_ * speed / (8 * width);
    if (!turbulent) return laminar;
    const double reynolds = std::max(speed * width / viscosity_, kTurbulentDuctReynolds);
    const double rough = std::pow(std::min(roughness_ / width, 0.5) / 3.7, 1.11);
    const double friction = std::pow(1.8 * std::log10(6.9 / reynolds + rough), -2);  // Haaland's.
    return std::max(laminar, friction * speed * speed / 8);
  }

  std::span<const Section> sections_;
  int axis_;
  double viscosity_;
  bool is_flat_;
  double roughness_ = 0;  ///< Of the roughest wall.
  double linear_ = 0;
  double quadratic_ = 0;
};

class Estimator {
 public:
  Estimator(const Passage& passage, const Fluid& fluid, const Horizon& horizon, const Plan& plan)
      : passage_(passage), ports_(passage.ports()), fluid_(fluid), horizon_(horizon), plan_(plan) {}

  /// From the port that imposes the most, with all that work the same way.
  [[nodiscard]] std::optional<Stream> imposed(double top_speed) const {
    std::vector<double> rates(ports_.size());
    for (std::size_t i = 0; i < ports_.size(); ++i) {
      if (ports_[i].holds_pressure() || ports_[i].area == 0) continue;
      const Waveform wave = sample(flow_rate_of(ports_, std::array{i}), 0, horizon_.end);
      double sum = 0;
      for (const auto& each : wave.samples) sum += each.value;
      if (wave.peak() > 1e-3 * top_speed * ports_[i].area) rates[i] = std::copysign(wave.peak(), sum);
    }
    const auto main = std::ranges::max_element(rates, {}, [](double rate) { return std::abs(rate); });
    if (*main == 0) return std::nullopt;
    Stream stream;
    stream.inlets.push_back(main - rates.begin());
    for (std::size_t i = 0; i < ports_.size(); ++i) {
      if (ports_[i].holds_pressure() || rates[i] / *main < -0.3) stream.outlets.push_back(i);
      if (rates[i] / *main > 0.3 && i != stream.inlets.front()) stream.inlets.push_back(i);
    }
    if (!find_route(stream)) return std::nullopt;
    const Waveform rate = sample(flow_rate_of(ports_, stream.inlets), 0, horizon_.end);
    stream.is_turbulent = turns_turbulent(stream, rate);
    describe(stream, rate);
    return stream;
  }

  /// From the first port that holds a pressure to the one that differs most from it.
  [[nodiscard]] std::optional<Stream> between_pressures() {
    const auto is_open = [](const Port& port) { return port.holds_pressure() && port.area > 0; };
    const auto plain = std::ranges::find_if(
        ports_, [&](const Port& port) { return is_open(port) && !port.condition->outlet; });
    if (plain == ports_.end()) return std::nullopt;
    const auto first = static_cast<std::size_t>(plain - ports_.begin());
    Stream stream;
    Waveform strongest;
    for (std::size_t i = 0; i < ports_.size(); ++i) {
      if (!is_open(ports_[i]) || (ports_[i].condition->outlet && ports_[i].condition->outlet->share))
        continue;
      const Signal from = pressure_of(ports_[first]);
      const Signal to = pressure_of(ports_[i]);
      const double head = dot(fluid_.acceleration, ports_[i].center - ports_[first].center);
      const auto difference = [&](double time) {
        return (from.at(time) - to.at(time)) / plan_.units.density + head;
      };
      Waveform wave = sample({difference, i != first && (from.varies || to.varies)}, 0, horizon_.end);
      if (wave.peak() <= strongest.peak()) continue;
      strongest = std::move(wave);
      stream.inlets = {first};
      stream.outlets = {i};
    }
    if (stream.inlets.empty() || !find_route(stream)) return std::nullopt;
    return driven(std::move(stream), strongest);
  }

  [[nodiscard]] std::optional<Stream> periodic() {
    Vec3 force;
    for (int axis = 0; axis < 3; ++axis) {
      if (ports_[face_number(axis, false)].condition->kind == FaceKind::periodic)
        force[axis] = fluid_.acceleration[axis];
    }
    if (norm(force) == 0) return std::nullopt;
    Stream stream;
    stream.axis = dominant_axis(force);
    stream.route = passage_.along(stream.axis);
    const double head = norm(force) * stream.route.sections.front().length;
    return driven(std::move(stream), {{{0, head, 0}}});
  }

  [[nodiscard]] bool found_no_limit() const { return found_no_limit_; }

 private:
  bool find_route(Stream& stream) const {
    stream.axis = dominant_axis(ports_[stream.inlets.front()].normal);
    stream.route = passage_.route(stream.inlets, stream.outlets);
    return std::ranges::min(stream.route.sections, {}, &Section::area).area > 0;
  }

  /// A jet from an opening has hardly any wall round it, and is no wider for that.
  [[nodiscard]] double width_of(const Section& section) const {
    const double across = plan_.units.dimensions == 2 ? section.area : std::sqrt(section.area);
    return std::min(section.hydraulic_diameter(), ports_.size() > kFaces ? 2 * across : HUGE_VAL);
  }

  /// The narrowest section. Those of a plain duct differ only by the grid, and the median stands for them.
  [[nodiscard]] static Section throat_of(const Stream& stream) {
    std::vector<Section> sections = stream.route.sections;
    std::ranges::sort(sections, {}, [](const Section& each) { return std::pair(each.area, each.wetted); });
    const Section& median = sections[sections.size() / 2];
    return sections.front().area < 0.8 * median.area ? sections.front() : median;
  }

  [[nodiscard]] bool turns_turbulent(const Stream& stream, const Waveform& rate) const {
    const Section throat = throat_of(stream);
    const double width = width_of(throat);
    return std::isfinite(width) && is_turbulent(rate, throat.area, width, fluid_.viscosity);
  }

  /// Follows inertance * dQ/dt = head - drop(Q) from rest.
  [[nodiscard]] Waveform response(const Stream& stream, const Waveform& head, bool turbulent) const {
    if (ends_in_windkessel(stream)) return response_of_windkessels(stream, head, turbulent);
    const Resistance resistance(stream, fluid_.viscosity, plan_);
    const double inertance = stream.inertance();
    const double terminal = resistance.flow_rate(head.peak(), turbulent);
    if (head.samples.size() == 1) {
      // The terminal rate keeps the settings free of the run's length, unless the run ends far short of it.
      const double reached =
          horizon_.is_exact && horizon_.end > 0 ? head.peak() * horizon_.end / inertance : HUGE_VAL;
      return {{{0, reached < terminal / 2 ? reached : terminal, 0}}};
    }
    Waveform rate;
    Waveform::Sample now;
    for (const auto& [time, pressure, slope] : head.samples) {
      const double step = time - now.time;
      const double size = std::max(std::abs(now.value), 1e-100);
      const double damping = 1 + step * resistance.drop(size, turbulent) / (size * inertance);
      const double next =
          std::clamp((now.value + step * pressure / inertance) / damping, -terminal, terminal);
      now = {time, next, (next - now.value) / step};
      rate.samples.push_back(now);
    }
    return rate;
  }

  /// The same behind Windkessels, which count as one of the outlet's kind with the conductance of all.
  [[nodiscard]] Waveform response_of_windkessels(const Stream& stream, Waveform head, bool turbulent) const {
    const LumpedOutlet& own = *ports_[stream.outlets.front()].condition->outlet;
    double copies = 0;
    for (const Port& port : ports_) {
      const auto& other = port.condition->outlet;
      if (other && !other->share) copies += (own.proximal + own.distal) / (other->proximal + other->distal);
    }
    const double scale = 1 / (copies * plan_.units.density);
    if (head.samples.size() == 1) {
      const double pressure = head.samples.front().value;
      head.samples.resize(256);
      for (double i = 1; auto& each : head.samples)
        each = {(horizon_.end > 0 ? horizon_.end : 1e9) * i++ / 256, pressure, 0};
    }
    const Resistance resistance(stream, fluid_.viscosity, plan_);
    Waveform rate;
    Waveform::Sample now;
    double charge = own.charge / plan_.units.density;
    for (const auto& [time, pressure, slope] : head.samples) {
      const double step = time - now.time;
      const double kept = 1 - step / (step + own.distal * own.compliance);
      const double charging = scale * own.distal * (1 - kept);
      const double size = std::max(std::abs(now.value), 1e-100);
      const double inertia = stream.inertance() / step;
      const double next =
          (inertia * now.value + pressure - kept * charge) /
          (inertia + scale * own.proximal + charging + resistance.drop(size, turbulent) / size);
      charge = kept * charge + charging * next;
      now = {time, next, (next - now.value) / step};
      rate.samples.push_back(now);
    }
    return rate;
  }

  [[nodiscard]] bool ends_in_windkessel(const Stream& stream) const {
    return stream.is_driven && !stream.outlets.empty() && ports_[stream.outlets.front()].condition->outlet;
  }

  std::optional<Stream> driven(Stream stream, const Waveform& head) {
    stream.is_driven = true;
    Waveform rate = response(stream, head, false);
    if (std::isinf(rate.peak())) {
      found_no_limit_ = true;
      return std::nullopt;
    }
    // A flow that turbulent friction would slow to below the transition stays laminar.
    if (turns_turbulent(stream, rate)) {
      Waveform slower = response(stream, head, true);
      stream.is_turbulent = turns_turbulent(stream, slower);
      if (stream.is_turbulent) rate = std::move(slower);
    }
    if (!(rate.peak() > 0)) return std::nullopt;
    describe(stream, rate);
    return stream;
  }

  void describe(Stream& stream, const Waveform& rate) const {
    const Resistance resistance(stream, fluid_.viscosity, plan_);
    const Section throat = throat_of(stream);
    stream.flow_rate = rate.peak();
    stream.speed = stream.flow_rate / throat.area;
    stream.width = width_of(throat);
    stream.reynolds = stream.speed * stream.width / fluid_.viscosity;
    const double drop = resistance.drop(stream.flow_rate, stream.is_turbulent);
    stream.settling_time = drop > 0 ? stream.inertance() * stream.flow_rate / drop : HUGE_VAL;
    if (stream.is_driven && !ends_in_windkessel(stream))
      return;  // The pressures that drive it are known, and a force needs none.
    double steepest = 0;
    for (const auto& each : rate.samples) {
      if (each.time >= horizon_.watched_from) steepest = std::max(steepest, std::abs(each.slope));
    }
    const double slowest =
        stream.flow_rate / std::ranges::max(stream.route.sections, {}, &Section::area).area;
    const double bernoulli = (stream.speed * stream.speed - slowest * slowest) / 2;
    stream.pressure = std::hypot(std::max(drop, bernoulli), stream.inertance() * steepest);
  }

  const Passage& passage_;
  std::span<const Port> ports_;
  const Fluid& fluid_;
  const Horizon& horizon_;
  const Plan& plan_;
  bool found_no_limit_ = false;
};

/// In cells: along the flow, or across it if that is more. A rod's length does not count.
double obstacle_size(const Body& body, const Grid& grid, int axis) {
  const Cuboid box = bounds(body.shape);
  Vec3 extents = box.max - box.min;
  for (int i = 0; i < 3; ++i) extents[i] = std::min(extents[i], static_cast<double>(grid.cells[i]));
  if (grid.dimensions == 2) return std::max(extents[0], extents[1]);
  const double along = extents[axis];
  std::ranges::sort(extents);
  return std::max(along, extents[1]);
}

void describe_surroundings(const Passage& passage, const Plan& plan, Estimate& estimate) {
  const Grid& grid = plan.flow.grid;
  const int axis = estimate.stream ? estimate.stream->axis : 0;
  const auto kind = [&](int face) { return passage.ports()[face].condition->kind; };
  double room = longest_side(grid);
  estimate.has_walls = !plan.bodies.empty();
  estimate.is_confined = passage.is_shaped();
  for (int i = 0; i < grid.dimensions; ++i) {
    const int walls = (kind(2 * i) == FaceKind::wall ? 1 : 0) + (kind(2 * i + 1) == FaceKind::wall ? 1 : 0);
    if (kind(2 * i) != FaceKind::periodic) room = std::min(room, static_cast<double>(grid.cells[i]));
    estimate.has_walls = estimate.has_walls || walls > 0;
    estimate.is_confined = estimate.is_confined || walls == 2;
  }
  for (const Body& body : plan.bodies) {
    if (body.is_duct) room = std::min(room, duct_width(body.shape, grid.dimensions));
    if (is_obstacle(body, grid, axis))
      estimate.obstacle_size =
          std::max(estimate.obstacle_size, obstacle_size(body, grid, axis) * plan.units.length);
  }
  estimate.room = std::max(room, 1.0) * plan.units.length;
}

}  // namespace

double Stream::inertance() const {
  double sum = 0;
  for (const Section& section : route.sections) sum += section.length / section.area;
  return sum;
}

double Stream::acoustic_length() const {
  double volume = 0;
  for (const Section& section : route.sections) volume += section.length * section.area;
  return std::max(route.reach, std::sqrt(inertance() * volume));  // The latter is Helmholtz's resonator.
}

double Estimate::viscous_length() const {
  return std::min({room, stream ? stream->width : HUGE_VAL, obstacle_size > 0 ? obstacle_size : HUGE_VAL});
}

bool is_turbulent(const Waveform& flow_rate, double area, double width, double viscosity) {
  const auto reynolds = [&](double rate, double length) { return rate / area * length / viscosity; };
  if (reynolds(flow_rate.peak(), width) <= kTurbulentDuctReynolds) return false;
  double sum = 0;
  for (const auto& each : flow_rate.samples) sum += each.value;
  const double mean = std::abs(sum) / static_cast<double>(flow_rate.samples.size());
  const double frequency = flow_rate.frequency(0);
  return frequency == 0 || flow_rate.is_monotonic() || reynolds(mean, width) > kTurbulentDuctReynolds ||
         reynolds(flow_rate.peak(), std::sqrt(2 * viscosity / frequency)) > kTurbulentPulseReynolds;
}

Estimate estimate_flow(const Passage& passage, const Survey& imposed, const Fluid& fluid,
                       const Horizon& horizon, const Plan& plan) {
  Estimator estimator(passage, fluid, horizon, plan);
  Estimate estimate;
  estimate.speed = estimate.top_speed = imposed.max_speed;
  estimate.pressure = imposed.pressure_spread / plan.units.density;
  for (const auto& stream :
       {estimator.imposed(imposed.max_speed), estimator.between_pressures(), estimator.periodic()}) {
    if (!stream) continue;
    estimate.pressure = std::max(estimate.pressure, stream->pressure);
    if (!estimate.stream || stream->speed > estimate.stream->speed) estimate.stream = stream;
  }
  estimate.is_unbounded = estimator.found_no_limit();
  describe_surroundings(passage, plan, estimate);
  if (const auto& stream = estimate.stream) {
    const double laminar_peak = plan.units.dimensions == 2 ? 1.5 : 2;
    const bool develops = stream->is_driven || estimate.is_confined;
    estimate.speed = std::max(estimate.speed, stream->speed);
    estimate.top_speed =
        std::max(estimate.top_speed, stream->speed * (!develops              ? 1
                                                      : stream->is_turbulent ? kTurbulentPeak
                                                                             : laminar_peak));
  }
  return estimate;
}

}  // namespace eddyline::casefile
