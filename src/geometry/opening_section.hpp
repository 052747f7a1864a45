#pragma once

#include <vector>

#include "geometry/geometry.hpp"

namespace eddyline {

/// The cap of an opening as its links show it, which need not be round or fill the stated radius.
class OpeningSection {
 public:
  /// Contours of the laminar profile, on which an unsteady one is given. They crowd towards the rim.
  static constexpr int kContours = 9;

  /// A place between two contours, or between the rim and the first.
  struct Between {
    int inner;
    double share;  ///< The interpolation weight of the inner contour.
  };

  /// `number` is the opening's index in Flow::openings.
  OpeningSection(const Flow& flow, const Geometry& geometry, int number);

  /// Across the opening's normal. In 2D a length.
  [[nodiscard]] double area() const { return area_; }

  /// Whether walls lead up to it, rather than spread round it as they do round a hole.
  [[nodiscard]] bool ends_a_duct() const { return ends_a_duct_; }

  /// How much a point counts in the opening's pressure, up to about 1. In a duct that goes with the profile,
  /// as cells at the wall have the wall rule's error.
  [[nodiscard]] double pressure_weight(const Vec3& point) const;

  /// The shape of the velocity, at any scale. A parabolic one is that of developed laminar flow along a duct
  /// of this section, and a turbulent one its seventh root. A pressure opening's is parabolic, or uniform
  /// between walls that the wall model lets slip.
  [[nodiscard]] double profile(const Vec3& point) const;

  /// The same, continued past the rim, where it is negative.
  [[nodiscard]] double continued_profile(const Vec3& point) const;

  /// A contour's speed in laminar flow, over the highest.
  static constexpr double contour_level(int k) { return (k + 1.0) * (k + 1) / (kContours * kContours); }
  /// How much faster a contour is than the next outside it, in a laminar flow whose Laplacian is -1.
  [[nodiscard]] double contour_gap(int k) const;
  [[nodiscard]] Between between_contours(const Vec3& point) const;

 private:
  /// Part of a harmonic function.
  struct Pole {
    Vec3 position;
    double strength;
  };

  [[nodiscard]] double potential(const Vec3& a, const Vec3& b) const;
  [[nodiscard]] double paraboloid(const Vec3& point) const;
  void fit_to(const std::vector<Vec3>& rim, double spacing);

  int dimensions_;
  bool is_turbulent_;
  bool ends_a_duct_ = false;
  Vec3 normal_;
  Vec3 middle_;
  double area_ = 0;
  double core_ = 0;  ///< The radius of a pole.
  double level_ = 0;
  double peak_ = 1;          ///< Of the laminar profile, at the middles of the links.
  std::vector<Pole> poles_;  ///< None if the profile is uniform.
};

}  // namespace eddyline
