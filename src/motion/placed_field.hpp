#pragma once

#include <cstdint>

#include "grid/grid.hpp"
#include "physics/motion.hpp"

// A body's signed distance at one pose, as loops on any device take it by value. It is negative in the solid.

namespace eddyline {

/// Samples lie half a cell apart in the body's frame, in cubic bricks. Only bricks near the surface have any.
struct FieldFormat {
  static constexpr double kSpacing = 0.5;
  static constexpr int kBrick = 8;  ///< Intervals along each side.
  static constexpr double kUnit = 1.0 / 8192;

  // The numbers of bricks with no samples.
  static constexpr std::int32_t kInFluid = -1;
  static constexpr std::int32_t kFarInFluid = -2;  ///< No brick that touches it has any, or is in the solid.
  static constexpr std::int32_t kInSolid = -3;
  static constexpr double kDeep = -1;  ///< The distance that all bricks in the solid have.

  /// Four neighbours along the first two axes, so that two loads give all the corners of a cube.
  struct alignas(8) Quad {
    std::int16_t sample[4];
  };
};

template <class Real>
physics::Vector<Real> as_array(const Vec3& v) {
  return {static_cast<Real>(v[0]), static_cast<Real>(v[1]), static_cast<Real>(v[2])};
}
inline Vec3 as_vec3(const physics::Vector<double>& v) { return {v[0], v[1], v[2]}; }

/// A fraction of a link that says that it is not cut.
inline constexpr double kUncut = 2;

template <class Real>
struct PlacedField {
  using Vector = physics::Vector<Real>;

  const std::int32_t* bricks;
  const FieldFormat::Quad* quads;
  physics::Array<int, 3> brick_counts;
  Vector half_extent;  ///< Of all bricks, in samples.
  int layers;          ///< Of quads in a brick: one if the body is the same all along its third axis.
  Real band;           ///< Greater distances count as this.
  Real beyond;         ///< The distance outside all bricks.

  physics::Array<int, 3> center_cell;  ///< The cell of the whole grid that holds the centre of the samples,
  Vector to_cell_center;               ///< and the way from that centre to the cell's.
  physics::Array<int, 3> period;       ///< Zero along an axis that has none.
  physics::Array<Vector, 3> to_samples;

  /// From the centre to a cell of the whole grid. It is the same for all periodic copies of the cell.
  [[nodiscard]] EDDYLINE_INLINE Vector offset_of(const Index3& cell) const {
    Vector offset;
    EDDYLINE_UNROLL
    for (int a = 0; a < 3; ++a) {
      int apart = static_cast<int>(cell[a]) - center_cell[a];
      if (2 * apart > period[a]) apart -= period[a];
      if (2 * apart <= -period[a]) apart += period[a];
      offset[a] = static_cast<Real>(apart) + to_cell_center[a];
    }
    return offset;
  }

  /// `normal`, if given, gets the gradient scaled to unit length, or zero.
  [[nodiscard]] EDDYLINE_INLINE Real distance(Vector offset, Vector* normal = nullptr) const {
    constexpr unsigned kBrick = FieldFormat::kBrick;
    if (normal != nullptr) *normal = {};
    if ((period[0] | period[1] | period[2]) != 0) {
      EDDYLINE_UNROLL
      for (int a = 0; a < 3; ++a) {
        const auto length = static_cast<Real>(period[a]);
        if (2 * std::fabs(offset[a]) > length) offset[a] -= std::copysign(length, offset[a]);
      }
    }
    physics::Array<unsigned, 3> node;
    Vector t;
    bool is_within = true;
    EDDYLINE_UNROLL
    for (int a = 0; a < 3; ++a) {
      const Real place = physics::inner_product(to_samples[a], offset) + half_extent[a];
      const Real whole = std::floor(place);
      node[a] = static_cast<unsigned>(static_cast<int>(whole));
      t[a] = place - whole;
      is_within &= node[a] / kBrick < static_cast<unsigned>(brick_counts[a]);
    }
    if (!is_within) return beyond;
    const std::int32_t brick =
        bricks[node[0] / kBrick +
               brick_counts[0] * (node[1] / kBrick + brick_counts[1] * (node[2] / kBrick))];
    if (brick < 0) return brick == FieldFormat::kInSolid ? Real(FieldFormat::kDeep) : band;

    const unsigned rise = layers > 1 ? kBrick * kBrick : 0;
    const FieldFormat::Quad* first = quads + Index{brick} * (layers * kBrick * kBrick) +
                                     (node[0] % kBrick + node[1] % kBrick * kBrick + node[2] % kBrick * rise);
    const FieldFormat::Quad below = first[0];
    const FieldFormat::Quad above = first[rise];
    const auto between = [](Real from, Real to, Real share) { return from + share * (to - from); };
    physics::Array<Real, 4> square;
    physics::Array<Real, 4> slope;
    EDDYLINE_UNROLL
    for (int k = 0; k < 4; ++k) {
      slope[k] = static_cast<Real>(above.sample[k] - below.sample[k]);
      square[k] = static_cast<Real>(below.sample[k]) + t[2] * slope[k];
    }
    const Real near = between(square[0], square[1], t[0]);
    const Real far = between(square[2], square[3], t[0]);
    if (normal != nullptr) {
      const Vector gradient{
          between(square[1] - square[0], square[3] - square[2], t[1]), far - near,
          between(between(slope[0], slope[1], t[0]), between(slope[2], slope[3], t[0]), t[1])};
      Vector sum{};
      EDDYLINE_UNROLL
      for (int a = 0; a < 3; ++a) sum = physics::plus_scaled(sum, gradient[a], to_samples[a]);
      const Real length = std::sqrt(physics::inner_product(sum, sum));
      if (length > 0) *normal = physics::plus_scaled(Vector{}, 1 / length, sum);
    }
    return Real(FieldFormat::kUnit) * between(near, far, t[1]);
  }

  /// Whether every point within a brick's side of this one is in the fluid, and beyond the band.
  [[nodiscard]] EDDYLINE_INLINE bool is_far(const Vector& offset) const {
    if (beyond < 0) return false;
    physics::Array<int, 3> brick;
    EDDYLINE_UNROLL
    for (int a = 0; a < 3; ++a) {
      const Real place =
          (physics::inner_product(to_samples[a], offset) + half_extent[a]) / FieldFormat::kBrick;
      if (place < -1 || place > static_cast<Real>(brick_counts[a] + 1)) return true;
      brick[a] = static_cast<int>(
          physics::smaller(physics::larger(place, Real(0)), static_cast<Real>(brick_counts[a] - 1)));
    }
    return bricks[brick[0] + brick_counts[0] * (brick[1] + brick_counts[1] * brick[2])] ==
           FieldFormat::kFarInFluid;
  }

  /// The distance at the far end of a link, or kOutOfReach if the distances at its ends show that no surface
  /// lies between them. `own` is that at its start, which is in the fluid.
  [[nodiscard]] EDDYLINE_INLINE Real far_distance(const Vector& offset, Real own, const Vector& link) const {
    const Real reach = std::sqrt(physics::inner_product(link, link)) + Real(kSlack);
    if (own > reach) return Real(kOutOfReach);
    const Real other = distance(physics::plus_scaled(offset, Real(1), link));
    return own + other > reach + Real(kSlack) ? Real(kOutOfReach) : other;
  }

  /// How far along a link the surface first lies, or kUncut.
  [[nodiscard]] EDDYLINE_INLINE Real cut_fraction(const Vector& offset, Real own, const Vector& link) const {
    const Real other = far_distance(offset, own, link);
    return other == Real(kOutOfReach) ? Real(kUncut) : cut_fraction(offset, own, other, link);
  }

  /// The same, given its far_distance(). The link is probed at the same points from either end, at most 0.29
  /// cells apart.
  [[nodiscard]] EDDYLINE_INLINE Real cut_fraction(const Vector& offset, Real own, Real other,
                                                  const Vector& link) const {
    const Real square = physics::inner_product(link, link);
    const Real length = std::sqrt(square);
    const auto at = [&](Real fraction) { return distance(physics::plus_scaled(offset, fraction, link)); };
    const int pieces = 3 + static_cast<int>(square);
    Real from = 0;
    Real outside = own;
    Real to = 1;
    Real inside = other;
    for (int k = 1; k < pieces; ++k) {
      const Real fraction = static_cast<Real>(k) / static_cast<Real>(pieces);
      if (own > fraction * length + Real(kSlack) || other > (1 - fraction) * length + Real(kSlack)) continue;
      const Real there = at(fraction);
      if (there < 0) {
        to = fraction;
        inside = there;
        break;
      }
      from = fraction;
      outside = there;
    }
    if (inside >= 0) return Real(kUncut);
    // Two steps of the rule of false position.
    const Real guess = from + (to - from) * outside / (outside - inside);
    const Real there = at(guess);
    return there < 0 ? from + (guess - from) * outside / (outside - there)
                     : guess + (to - guess) * there / (there - inside);
  }

  /// By how much interpolation may overstate a distance.
  static constexpr double kSlack = 0.1;
  static constexpr double kOutOfReach = 8;
};

}  // namespace eddyline
