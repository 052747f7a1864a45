#include "motion/distance_field.hpp"

#include <fmt/format.h>

#include "eddyline/error.hpp"
#include "geometry/primitives.hpp"
#include "geometry/surface/parallel.hpp"
#include "grid/boxes.hpp"
#include "grid/slabs.hpp"
#include "motion/envelope.hpp"
#include "motion/shape_distance.hpp"

namespace eddyline {
namespace {

constexpr double kSpacing = FieldFormat::kSpacing;
constexpr int kBrick = FieldFormat::kBrick;
constexpr double kBrickSide = kBrick * kSpacing;
constexpr double kMostBricks = 1 << 28;
constexpr double kLargestSample = 32767 * FieldFormat::kUnit;

/// Every cell within a link of the surface lies wholly between these distances, or nearly.
constexpr double kInnerShell = -1.5;
constexpr double kOuterShell = 2.7;

/// What the samples of one brick add up to.
struct BrickSums {
  Inertia volume;
  Inertia area;
  double shell = 0;  ///< The volume between the two shells.
  std::vector<Vec3> points;
};

/// The length that the domain has of an endless body.
double length_within(const Grid& grid, const Vec3& direction) {
  const int axis = dominant_axis(direction);
  return static_cast<double>(grid.cells[axis]) / std::abs(direction[axis]);
}

}  // namespace

class DistanceField::Sampler {
 public:
  Sampler(const Body& body, DistanceField& field)
      : field_(field),
        shape_(make_distance(body, field.grid_.dimensions)),
        keeps_points_(body.motion->is_free()),
        nodes_{{}, {kBrick + 1, kBrick + 1, field.is_endless_ ? 1 : kBrick + 1}},
        depth_(field.is_endless_ ? length_within(field.grid_, field.axes_[2]) : kSpacing) {}

  void run() {
    field_.defects_ = shape_->defects();
    const Box all{{}, field_.brick_counts_};
    field_.bricks_.resize(all.size());
    surface::parallel_for(row_count(all), [&](Index row) { classify_row(all, row); });
    std::vector<Index3> sampled;
    for (Index i = 0; std::int32_t& brick : field_.bricks_) {
      if (brick == (field_.is_duct_ ? FieldFormat::kInFluid : FieldFormat::kInSolid))
        add_whole_brick(cell_in(all, i));
      if (brick == 0) {
        brick = static_cast<std::int32_t>(sampled.size());
        sampled.push_back(cell_in(all, i));
      }
      ++i;
    }

    surface::parallel_for(row_count(all),
                          [&, near = field_.bricks_](Index row) { mark_far_bricks(near, row); });

    const Index quads_a_brick = nodes_.extent(2) * kBrick * kBrick;
    field_.quads_.resize(std::ssize(sampled) * quads_a_brick);
    std::vector<BrickSums> sums(sampled.size());
    surface::parallel_for(std::ssize(sampled), [&](Index i) {
      const std::vector<double> exact = exact_distances(sampled[i]);
      const std::vector<double> thick = thickened(sampled[i], exact);
      pack(thick, std::span(field_.quads_).subspan(i * quads_a_brick));
      sums[i] = sums_of(sampled[i], exact, thick);
    });
    double shell = 0;
    for (BrickSums& brick : sums) {
      field_.volume_.add(1, brick.volume);
      field_.area_.add(1, brick.area);
      shell += brick.shell;
      if (!brick.points.empty()) field_.surface_points_.push_back(std::move(brick.points));
    }
    field_.most_cells_at_surface_ = std::llround(shell) + 64;
  }

 private:
  /// `node` counts samples from the brick's corner.
  [[nodiscard]] Vec3 position(const Index3& brick, const Vec3& node) const {
    Vec3 point = field_.center_;
    for (int a = 0; a < (field_.is_endless_ ? 2 : 3); ++a) {
      const double bricks = static_cast<double>(brick[a]) - static_cast<double>(field_.brick_counts_[a]) / 2;
      point += (kBrickSide * bricks + kSpacing * node[a]) * field_.axes_[a];
    }
    return point;
  }
  [[nodiscard]] Vec3 middle(const Index3& brick) const {
    return position(brick, kBrick / 2.0 * Vec3(1, 1, 1));
  }

  [[nodiscard]] bool is_solid(const Vec3& point) const { return shape_->encloses(point) != field_.is_duct_; }

  /// Marks the bricks that need samples with 0.
  void classify_row(const Box& all, Index row) {
    const double to_corner = kBrickSide / 2 * std::sqrt(field_.is_endless_ ? 2 : 3);
    const double far = to_corner + field_.band_ + kLeastThickness / 2;
    for (Index3 brick = row_start(all, row); brick[0] < all.end[0]; ++brick[0]) {
      const double distance = shape_->to(middle(brick), far);
      const bool solid = is_solid(middle(brick));
      const bool is_near = distance < (solid ? to_corner - FieldFormat::kDeep : far);
      field_.bricks_[index_in(all, brick)] = is_near ? 0
                                             : solid ? FieldFormat::kInSolid
                                                     : FieldFormat::kInFluid;
    }
  }

  void mark_far_bricks(std::span<const std::int32_t> bricks, Index row) {
    const Box all{{}, field_.brick_counts_};
    for (Index3 brick = row_start(all, row); brick[0] < all.end[0]; ++brick[0]) {
      const Box round = overlap(grown({brick, shifted(brick, {1, 1, 1})}, 1, 3), all);
      Index clear = 0;
      while (clear < round.size() && bricks[index_in(all, cell_in(round, clear))] == FieldFormat::kInFluid)
        ++clear;
      if (clear == round.size()) field_.bricks_[index_in(all, brick)] = FieldFormat::kFarInFluid;
    }
  }

  /// A sample takes its side from a neighbour, unless the surface may lie between them.
  [[nodiscard]] std::vector<double> exact_distances(const Index3& brick) const {
    std::vector<double> distances(nodes_.size());
    for (Index i = 0; i < nodes_.size(); ++i) {
      const Index3 node = cell_in(nodes_, i);
      const Vec3 point = position(brick, to_point(node));
      const double distance = shape_->to(point, field_.band_ + kLeastThickness / 2);
      std::optional<bool> solid;
      for (int a = 0; a < 3; ++a) {
        Index3 before = node;
        if (--before[a] < 0) continue;
        const double known = distances[index_in(nodes_, before)];
        if (std::abs(known) > 1e-3 && std::abs(known) + distance > 1.01 * kSpacing) solid = known < 0;
      }
      distances[i] = (solid ? *solid : is_solid(point)) ? -distance : distance;
    }
    return distances;
  }

  [[nodiscard]] std::vector<double> thickened(const Index3& brick, std::vector<double> distances) const {
    for (Index i = 0; double& distance : distances) {
      const Vec3 point = position(brick, to_point(cell_in(nodes_, i++)));
      // A surface within the solid, where parts overlap, must not show as one.
      const bool solid = distance < 0;
      if (distance > FieldFormat::kDeep && distance < field_.band_ + kLeastThickness / 2 && !field_.is_duct_)
        distance -= (kLeastThickness - shape_->thickness_near(point, kLeastThickness)) / 2;
      distance = std::clamp(distance, -kLargestSample, solid ? -FieldFormat::kUnit : field_.band_);
    }
    return distances;
  }

  void pack(std::span<const double> distances, std::span<FieldFormat::Quad> quads) const {
    const Box firsts{{}, {kBrick, kBrick, nodes_.extent(2)}};
    for (Index i = 0; i < firsts.size(); ++i) {
      const auto [x, y, z] = cell_in(firsts, i);
      for (int k = 0; k < 4; ++k) {
        const double distance = distances[index_in(nodes_, {x + k % 2, y + k / 2, z})];
        quads[i].sample[k] = static_cast<std::int16_t>(std::lround(distance / FieldFormat::kUnit));
      }
    }
  }

  /// Over the samples that the brick does not share with the next.
  [[nodiscard]] BrickSums sums_of(const Index3& brick, std::span<const double> exact,
                                  std::span<const double> thick) const {
    const double volume = kSpacing * kSpacing * depth_;
    BrickSums sums;
    for (Index i = 0; i < nodes_.size(); ++i) {
      const Index3 node = cell_in(nodes_, i);
      if (std::ranges::max(node) == kBrick) continue;
      const Vec3 point = position(brick, to_point(node));
      sums.volume.add(volume * std::clamp(0.5 + (field_.is_duct_ ? 1 : -1) * exact[i] / kSpacing, 0.0, 1.0),
                      point - field_.pivot_);
      if (thick[i] > kInnerShell && thick[i] < kOuterShell) sums.shell += volume;
      if (thick[i] < -kSpacing / 2 || thick[i] >= kSpacing / 2) continue;
      sums.area.add(volume / kSpacing, point - field_.pivot_);
      if (keeps_points_) sums.points.push_back(point - std::abs(exact[i]) * shape_->away(point));
    }
    return sums;
  }

  /// As the eight corners of a cube that has the same second moments.
  void add_whole_brick(const Index3& brick) {
    const double volume = kBrickSide * kBrickSide * (field_.is_endless_ ? depth_ : kBrickSide);
    const double half = kBrick / std::sqrt(12.0);
    for (unsigned corner = 0; corner < 8; ++corner) {
      const auto along = [&](unsigned a) {
        return (kBrick - 1) / 2.0 + ((corner >> a & 1U) != 0 ? half : -half);
      };
      field_.volume_.add(volume / 8, position(brick, {along(0), along(1), along(2)}) - field_.pivot_);
    }
  }

  DistanceField& field_;
  std::shared_ptr<const ShapeDistance> shape_;
  bool keeps_points_;
  Box nodes_;
  double depth_;  ///< The length along the third axis that a sample stands for.
};

DistanceField::DistanceField(const Body& body, const Grid& grid, double band)
    : grid_(grid),
      pivot_(body.motion->pivot),
      axes_{Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1)},
      is_endless_(endless_direction(body.shape, grid.dimensions)),
      is_duct_(body.is_duct),
      band_(band) {
  Cuboid box = bounds(body.shape);
  if (grid.dimensions == 2) box.min[2] = box.max[2] = 0.5;
  center_ = (box.min + box.max) / 2;
  Vec3 sides = box.max - box.min;
  if (const auto rod = as_cylinder(body.shape); rod && grid.dimensions == 3) {
    const auto [first, second] = perpendiculars(rod->direction);
    axes_ = {first, second, rod->direction};
    center_ = rod->center;
    sides = {2 * rod->radius, 2 * rod->radius, is_endless_ ? 0 : rod->length};
  }
  double bricks = 1;
  for (int a = 0; a < 3; ++a) {
    const double count = a == 2 && is_endless_ ? 1 : std::ceil((sides[a] + 2 * band + 1) / kBrickSide);
    bricks *= count;
    brick_counts_[a] = static_cast<Index>(std::min(count, kMostBricks));
  }
  if (bricks > kMostBricks) {
    throw InputError(
        fmt::format("body \"{}\" moves, and the box round it has {:.3g} cells, where the limit is {:.3g}. "
                    "Check its unit, "
                    "or leave out what never enters the domain.",
                    body.name, bricks * std::pow(kBrickSide, 3), kMostBricks * std::pow(kBrickSide, 3)));
  }
  Sampler(body, *this).run();
}

template <class Real>
PlacedField<Real> DistanceField::placed(const Pose& pose) const {
  PlacedField<Real> field{};
  field.bricks = bricks_.data();
  field.quads = quads_.data();
  field.layers = is_endless_ ? 1 : kBrick + 1;
  field.band = static_cast<Real>(band_);
  field.beyond = static_cast<Real>(is_duct_ ? FieldFormat::kDeep : band_);
  const Vec3 center = pose.moved(center_, pivot_);
  for (int a = 0; a < 3; ++a) {
    const bool wraps = a < grid_.dimensions && grid_.wraps(a);
    const auto cells = static_cast<double>(grid_.cells[a]);
    const double place = wraps ? center[a] - cells * std::floor(center[a] / cells) : center[a];
    const double cell = std::isfinite(place) ? std::clamp(std::floor(place), -1e9, 1e9) : 0;
    field.brick_counts[a] = static_cast<int>(brick_counts_[a]);
    field.half_extent[a] = static_cast<Real>(FieldFormat::kBrick * brick_counts_[a]) / 2;
    field.center_cell[a] = static_cast<int>(cell);
    field.to_cell_center[a] = static_cast<Real>(cell + 0.5 - place);
    field.period[a] = wraps ? static_cast<int>(grid_.cells[a]) : 0;
    const Vec3 row = a == 2 && is_endless_ ? Vec3() : pose.orientation.turned(axes_[a]) / kSpacing;
    for (int b = 0; b < 3; ++b) field.to_samples[a][b] = static_cast<Real>(row[b]);
  }
  return field;
}

template PlacedField<float> DistanceField::placed(const Pose&) const;
template PlacedField<double> DistanceField::placed(const Pose&) const;

}  // namespace eddyline
