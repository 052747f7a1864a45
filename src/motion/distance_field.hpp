#pragma once

#include <vector>

#include "geometry/geometry.hpp"
#include "motion/inertia.hpp"
#include "motion/placed_field.hpp"

namespace eddyline {

/// In cells. Thinner parts of a moving body are thickened to this, so that links cannot miss them, and no
/// cell passes through one between two steps.
inline constexpr double kLeastThickness = 0.7;

/// In cells: the distances up to which the field is known, without the wall model and with it.
inline constexpr double kNarrowBand = 2;
inline constexpr double kWideBand = 3.5;

/// A moving body's signed distance, sampled once where it is drawn, and what follows from that.
class DistanceField {
 public:
  /// Throws InputError if the body is too large to sample.
  DistanceField(const Body& body, const Grid& grid, double band);

  /// It points into this object.
  template <class Real>
  [[nodiscard]] PlacedField<Real> placed(const Pose& pose) const;

  /// Where a PlacedField's offsets start, as drawn.
  [[nodiscard]] const Vec3& center() const { return center_; }

  [[nodiscard]] const std::vector<std::int32_t>& bricks() const { return bricks_; }
  [[nodiscard]] const std::vector<FieldFormat::Quad>& quads() const { return quads_; }

  /// No pose has more cells within a link of the surface.
  [[nodiscard]] Index most_cells_at_surface() const { return most_cells_at_surface_; }

  /// Of the shape at a density of 1, without the thickening. An endless one counts across the domain.
  [[nodiscard]] const Inertia& volume() const { return volume_; }
  /// Likewise of its surface.
  [[nodiscard]] const Inertia& area() const { return area_; }

  /// Points about half a cell apart on the surface, in runs that each lie within a brick. An endless body has
  /// those of one section. Only a free body keeps any.
  [[nodiscard]] const std::vector<std::vector<Vec3>>& surface_points() const { return surface_points_; }

  /// As ShapeDistance gives them.
  [[nodiscard]] const std::string& defects() const { return defects_; }

 private:
  class Sampler;

  Grid grid_;
  Vec3 pivot_;
  Vec3 center_;
  std::array<Vec3, 3> axes_;
  bool is_endless_;
  bool is_duct_;
  double band_;
  Index3 brick_counts_{};
  std::vector<std::int32_t> bricks_;
  std::vector<FieldFormat::Quad> quads_;
  Index most_cells_at_surface_ = 0;
  std::string defects_;
  Inertia volume_;
  Inertia area_;
  std::vector<std::vector<Vec3>> surface_points_;
};

}  // namespace eddyline
