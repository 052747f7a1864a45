#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "backends/distributed_solver.hpp"
#include "backends/sparse_choice.hpp"
#include "geometry/voxels.hpp"
#include "grid/boxes.hpp"
#include "grid/slabs.hpp"
#include "perf/scenes.hpp"

namespace eddyline::perf {
namespace {

using std::numbers::pi;

constexpr double kViscosity = 0.1;
constexpr double kStartingSpeed = 0.02;
constexpr int kBalancedSteps = 8;
/// Of the impulse on the walls. The balance is exact but for rounding, which is coarse in 16 bits.
constexpr double kBalanceTolerance = 0.01;

/// A periodic flow along x through bodies.
class DrivenScene final : public Workload {
 public:
  DrivenScene(const Backend& backend, const Flow& base, Communicator& comm, std::span<const Body> bodies,
              double acceleration)
      : grid_{base, Partition(base.grid, comm)} {
    grid_.geometry = voxelize(base.grid, bodies, {}, grid_.partition, geometry_margin(base));
    fluid_cells_ = base.grid.size() - grid_.geometry.solid_cells();
    flow_.viscosity = kViscosity;
    flow_.acceleration = {acceleration, 0, 0};
    choose_sparse(backend, grid_);
    slabs_ = stored_slabs(grid_);
    solver_ = make_distributed_solver(backend, block_of(flow_, grid_.partition, backend), grid_.geometry);
  }

  [[nodiscard]] Facts facts() const override {
    return {.cells = flow_.grid.size(),
            .fluid_cells = fluid_cells_,
            .memory_bytes = solver_->memory_bytes(),
            .most_steps = life()};
  }

  /// The fluid must lose what the walls take up, less what the force gives it.
  void start() override {
    set_moving();
    double taken = 0;
    double given = 0;
    const double first = momentum();
    for (int step = 0; step < kBalancedSteps; ++step) {
      for (const Load& load : solver_->loads()) taken += load.force[0];
      given += flow_.acceleration[0] * (static_cast<double>(fluid_cells_) + solver_->totals().excess_mass);
      advance(1);
    }
    finding_ = require_near("momentum balance", momentum() - first, given - taken, taken, kBalanceTolerance);
  }

  void prepare(Index steps) override {
    if (age_ + steps > life()) set_moving();
  }

  void advance(Index steps) override {
    solver_->advance(steps);
    age_ += steps;
  }

  std::string finish() override {
    require_sound(solver_->totals());
    return finding_;
  }

 private:
  /// Interpolated walls leak mass in proportion to the force, and a sealed pore has nowhere to make it up
  /// from. So the flow is started afresh before the force could have added a tenth of a cell a step to its
  /// speed.
  [[nodiscard]] Index life() const { return std::llround(0.1 / flow_.acceleration[0]); }

  void set_moving() {
    std::vector<CellState> cells;
    for (const Box& slab : slabs_) {
      cells.resize(slab.size(), {{0, {kStartingSpeed, 0, 0}}});
      solver_->write(slab, cells);
    }
    age_ = 0;
  }

  double momentum() {
    double sum = 0;
    std::vector<CellFlow> cells;
    for (const Box& slab : slabs_) {
      cells.resize(slab.size());
      solver_->read(slab, cells);
      for (const CellFlow& cell : cells) sum += (1 + cell.excess_density) * cell.velocity[0];
    }
    return grid_.partition.comm().sum(sum);
  }

  PlacedGrid grid_;
  Flow& flow_ = grid_.flow;
  Index fluid_cells_ = 0;
  std::vector<Box> slabs_;
  std::unique_ptr<Solver> solver_;
  Index age_ = 0;  ///< Steps since the fluid was set moving.
  std::string finding_;
};

/// A drum round the whole domain, with a bore that winds once about its axis.
Mesh bored_block(const Vec3& size, double radius, double winding_radius) {
  constexpr std::uint32_t kSides = 96;
  constexpr int kStations = 96;
  Mesh mesh;
  const auto add_ring = [&](int station, double ring_radius) {
    const double turn = 2 * pi * station / kStations;
    const Vec3 center{size[0] * station / kStations, size[1] / 2 + winding_radius * std::cos(turn),
                      size[2] / 2 + winding_radius * std::sin(turn)};
    for (std::uint32_t side = 0; side < kSides; ++side) {
      const double angle = 2 * pi * side / kSides;
      mesh.vertices.push_back(center + ring_radius * Vec3(0, std::cos(angle), std::sin(angle)));
    }
  };
  // Backwards through the bore and forwards along the outside, both ends being beyond the periodic faces.
  for (int station = kStations + 8; station >= -8; --station) add_ring(station, radius);
  for (const int station : {-8, kStations + 8}) add_ring(station, size[1] + size[2]);

  const auto count = static_cast<std::uint32_t>(mesh.vertices.size());
  for (std::uint32_t a = 0; a < count; ++a) {
    const std::uint32_t b = a - a % kSides + (a + 1) % kSides;
    mesh.triangles.push_back({a, b, (b + kSides) % count});
    mesh.triangles.push_back({a, (b + kSides) % count, (a + kSides) % count});
  }
  return mesh;
}

/// Adds a sphere, and those of its periodic images that reach into the domain.
void add_periodic_sphere(const Sphere& sphere, const Vec3& size, std::vector<Body>& bodies) {
  for (int image = 0; image < kDirections; ++image) {
    Vec3 center;
    Vec3 beyond;
    for (int axis = 0; axis < 3; ++axis) {
      center[axis] = sphere.center[axis] + direction_vector(image)[axis] * size[axis];
      beyond[axis] = center[axis] - std::clamp(center[axis], 0.0, size[axis]);
    }
    // One that barely dips into the domain might touch no cell, which is refused.
    if (norm(beyond) < sphere.radius - 1) bodies.push_back({"grain", Sphere{center, sphere.radius}, center});
  }
}

std::vector<Body> random_spheres(const Vec3& size, double radius, double porosity) {
  const double volume = 4 * pi / 3 * std::pow(radius, 3);
  const Index count = std::llround(-std::log(porosity) * size[0] * size[1] * size[2] / volume);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run is to see the same sample
  std::vector<Body> bodies;
  for (Index i = 0; i < count; ++i) {
    Vec3 center;
    for (int axis = 0; axis < 3; ++axis) center[axis] = size[axis] * 0x1p-32 * static_cast<double>(random());
    add_periodic_sphere({center, radius}, size, bodies);
  }
  return bodies;
}

/// One for each cell of the grid.
Voxels voxels_of(std::span<const Body> spheres, const Grid& grid) {
  Voxels voxels{.counts = grid.cells,
                .bits = std::vector<std::uint64_t>(divide_up(grid.size(), 64)),
                .occupied = grid.box(),
                .origin = {}};
  for (const Body& body : spheres) {
    const auto [center, radius] = std::get<Sphere>(body.shape);
    const Index3 middle{std::llround(center[0]), std::llround(center[1]), std::llround(center[2])};
    const Box round = overlap(grown({middle, middle}, std::llround(radius) + 1, 3), grid.box());
    for (Index i = 0; i < round.size(); ++i) {
      const Index3 cell = cell_in(round, i);
      if (norm(Grid::center(cell) - center) <= radius)
        voxels.bits[grid.index(cell) / 64] |= std::uint64_t{1} << grid.index(cell) % 64;
    }
  }
  return voxels;
}

/// `bore` is the pipe's radius over the side of the domain.
std::unique_ptr<Workload> make_helix(const Backend& backend, const Flow& base, Communicator& comm,
                                     double bore) {
  const Vec3 size = to_point(base.grid.cells);
  const double side = std::min(size[1], size[2]);
  const double radius = bore * side;
  const Body block{"duct", std::make_shared<const Mesh>(bored_block(size, radius, side / 5)), size / 2};
  // What keeps up the starting speed in a straight pipe.
  const double acceleration = 8 * kViscosity * kStartingSpeed / (radius * radius);
  return std::make_unique<DrivenScene>(backend, base, comm, std::span(&block, 1), acceleration);
}

/// It keeps up about a twentieth of the starting speed.
double acceleration_among_grains(double radius) {
  return 3 * kViscosity * kStartingSpeed / (radius * radius);
}

}  // namespace

std::unique_ptr<Workload> make_duct(const Backend& backend, const Flow& base, Communicator& comm) {
  return make_helix(backend, base, comm, 0.2);
}

std::unique_ptr<Workload> make_vessel(const Backend& backend, const Flow& base, Communicator& comm) {
  return make_helix(backend, base, comm, std::sqrt(0.01 / pi));
}

std::unique_ptr<Workload> make_rock(const Backend& backend, const Flow& base, Communicator& comm) {
  const Vec3 size = to_point(base.grid.cells);
  const double radius = std::min(12.0, std::ranges::min(size) / 4);
  const Body rock{"rock",
                  std::make_shared<const Voxels>(voxels_of(random_spheres(size, radius, 0.2), base.grid)),
                  size / 2};
  return std::make_unique<DrivenScene>(backend, base, comm, std::span(&rock, 1),
                                       acceleration_among_grains(radius));
}

std::unique_ptr<Workload> make_porous(const Backend& backend, const Flow& base, Communicator& comm) {
  const Vec3 size = to_point(base.grid.cells);
  const double radius =
      std::min(std::max(5.0, std::cbrt(size[0] * size[1] * size[2]) / 16), std::ranges::min(size) / 2);
  return std::make_unique<DrivenScene>(backend, base, comm, random_spheres(size, radius, 0.4),
                                       acceleration_among_grains(radius));
}

}  // namespace eddyline::perf
