#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "numerics/vec3.hpp"

namespace eddyline::formats {

/// How far short of the trailing edge a side may end, in chords.
inline constexpr double kTrailingSlack = 0.02;

struct AirfoilPoint {
  Vec3 at;
  std::size_t line = 0;
};

/// Finds an airfoil's points among the titles, other columns and other tables of a file. They come as Selig
/// lists them, or after Lednicer's two counts. Throws InputError with the line.
std::vector<AirfoilPoint> airfoil_points_in(std::string_view text);

/// Whether a first point may be Lednicer's counts.
bool may_be_counts(const AirfoilPoint& point);

}  // namespace eddyline::formats
