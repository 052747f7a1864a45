// An outflow face lets sound leave (method.md, equations 8 and 9). Its density is w - s, where w is the
// density of the plane wave that leaves a cell, and s its slow part. This stage follows s, as a straight line
// in time for each cell, whose slope it sets from the lag w - s:
//
//     ds/dt = k_mean mean(w - s) + k_pattern (w - s - mean(w - s)).
//
// The sweep reads the lines through sensors, and so carries no state of its own.

#include "grid/boxes.hpp"
#include "grid/slabs.hpp"
#include "numerics/exact_sum.hpp"
#include "solver/level.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

constexpr double kWaveSpeed = 1 / physics::kImpedance;

/// The root of k exp(1 + k) = 1, which damps the lowest wave between an inlet and the face critically.
constexpr double kCriticalDamping = 0.278;

/// Reads w.
physics::Sensor<double> wave_sensor(int face) {
  physics::Sensor<double> sensor{0.5, {}, 0, 0};
  sensor.of_velocity[face / 2] = (face % 2 == 0 ? -0.5 : 0.5) * physics::kImpedance;
  return sensor;
}

class Outflow final : public Stage {
 public:
  explicit Outflow(Level& level)
      : level_(level), flow_(level.flow()), period_(static_cast<double>(outflow_period(flow_))) {
    const Grid& whole = whole_of(flow_).grid;
    mean_rate_ = kCriticalDamping * kWaveSpeed /
                 static_cast<double>(2 * std::ranges::max(domain_of(flow_).grid.cells));
    for (int face = 0; face < 2 * whole.dimensions; ++face) {
      if (whole_of(flow_).faces[face].kind == FaceKind::outflow)
        add_layer(face, beside(whole.cells, face, 1));
    }
  }

  void before_step() override {
    for (Layer& layer : layers_) follow(layer);
    has_started_ = true;
    set_sensors();
  }

  /// The start and slope of each line of the whole grid, or nothing before the first sample.
  void save(Memories& memories) const override {
    if (!has_started_) return;
    std::vector<Line> own;
    for (const Layer& layer : layers_)
      std::ranges::copy_if(layer.lines, std::back_inserter(own), &Line::is_owned);
    std::vector<double>& numbers = memories["outflow"] = std::vector<double>(2 * whole_lines_);
    for (const Line& line : comm_of(flow_).join(own)) {
      numbers[2 * line.in_whole] = line.start;
      numbers[2 * line.in_whole + 1] = line.slope;
    }
  }

  void restore(const Memories& memories) override {
    const auto numbers = memories.of("outflow");
    has_started_ = std::ssize(numbers) == 2 * whole_lines_;
    for (Layer& layer : layers_) {
      for (Line& line : layer.lines) {
        line.start = has_started_ ? numbers[2 * line.in_whole] : 0;
        line.slope = has_started_ ? numbers[2 * line.in_whole + 1] : 0;
      }
    }
    set_sensors();
  }

 private:
  /// A fluid cell's slow part, from the latest sample on.
  struct Line {
    Index in_layer;
    Index in_whole;  ///< Among the cells of all the whole grid's layers.
    bool is_owned;
    double start = 0;
    double slope = 0;
  };

  /// The cells beside one face.
  struct Layer {
    int face;
    Box box;  ///< Empty in a subdomain that does not reach the face.
    double pattern_rate;
    std::vector<Line> lines;
  };

  /// It is exact so that the flow does not depend on the partition.
  struct LagSum {
    ExactSum lag;
    Index cells = 0;

    void add(const LagSum& other) {
      lag.add(other.lag);
      cells += other.cells;
    }
  };

  void add_layer(int face, const Box& all) {
    const Grid& grid = flow_.grid;
    const auto width = static_cast<double>(std::max({all.extent(0), all.extent(1), all.extent(2)}));
    Layer layer{face, outflow_cells(flow_, face), std::min(kWaveSpeed / (2 * width), 0.25 / period_), {}};
    for (Index i = 0; i < layer.box.size(); ++i) {
      const Index3 cell = cell_in(layer.box, i);
      if (!level_.geometry().solid(cell))
        layer.lines.push_back(
            {i, whole_lines_ + index_in(all, grid.in_whole(cell)), grid.owned().contains(cell)});
    }
    layers_.push_back(std::move(layer));
    whole_lines_ += all.size();
  }

  void follow(Layer& layer) {
    cells_.resize(layer.box.size());
    if (!cells_.empty()) level_.read(layer.box, cells_);
    const auto wave = [&, sensor = wave_sensor(layer.face)](const Line& line) {
      const auto& [excess_density, u] = cells_[line.in_layer];
      return sensor.read(excess_density, {u[0], u[1], u[2]}, 0);
    };
    LagSum own;
    for (Line& line : layer.lines) {
      line.start = has_started_ ? line.start + period_ * line.slope : wave(line);
      if (!line.is_owned) continue;
      own.lag.add(wave(line) - line.start);
      ++own.cells;
    }
    const auto [lag, cells] = comm_of(flow_).sum(own);
    const double mean_lag = lag.value() / static_cast<double>(std::max<Index>(cells, 1));
    for (Line& line : layer.lines)
      line.slope = mean_rate_ * mean_lag + layer.pattern_rate * (wave(line) - line.start - mean_lag);
  }

  /// Until the first sample they read zero, and the face holds its pressure.
  void set_sensors() {
    for (const Layer& layer : layers_) {
      const auto sensors = level_.forcing().outflow_sensors(layer.face);
      physics::Sensor<double> sensor = wave_sensor(layer.face);
      // A sensor sees the velocity after the whole of the step's body force.
      const double half_force = sensor.of_velocity[layer.face / 2] * flow_.acceleration[layer.face / 2] / 2;
      for (const Line& line : layer.lines) {
        sensor.start = line.start + half_force;
        sensor.slope = line.slope;
        sensors[line.in_layer] = has_started_ ? sensor : physics::Sensor<double>{};
      }
    }
  }

  Level& level_;
  const Flow& flow_;
  double period_;
  double mean_rate_;
  Index whole_lines_ = 0;
  std::vector<Layer> layers_;
  bool has_started_ = false;
  std::vector<CellFlow> cells_;  ///< Of the layer that is being sampled.
};

}  // namespace

std::optional<StageSpec> outflow_stage(const Flow& flow) {
  if (faces_of_kind(whole_of(flow), kAllFaces, FaceKind::outflow) == 0) return std::nullopt;
  // Ghosts on the face have lines too.
  return StageSpec{.name = "outflow",
                   .period = outflow_period(flow),
                   .first = padded_to(flow.ramp_steps, outflow_period(flow)),
                   .reads = {{kStateField, 1}},
                   .is_implied = true,
                   .make = make_stage<Outflow>};
}

}  // namespace eddyline
