#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "eddyline/error.hpp"
#include "geometry/airfoil.hpp"
#include "geometry/formats/airfoil_table.hpp"
#include "geometry/formats/bytes.hpp"
#include "geometry/formats/formats.hpp"
#include "geometry/formats/scanner.hpp"
#include "system/text_encoding.hpp"

// Selig's layout lists points from the trailing edge over the upper side and back along the lower. Lednicer's
// gives the number on each side, and then each side from the leading edge.

namespace eddyline {
namespace {

using namespace formats;

/// In square chords. The rounded coordinates of a cusp often make its two sides cross by less.
constexpr double kHarmlessLoop = 1e-4;

using Points = std::vector<AirfoilPoint>;

Points in_selig_order(Points points) {
  if (points.empty() || !may_be_counts(points[0])) return points;
  const auto [counts, line] = points[0];
  const auto rest = static_cast<double>(points.size() - 1);
  if (counts[0] + counts[1] != rest) {
    // Or else this is a blunt trailing edge in whole millimetres, and the next point is beside it.
    if (rest > 1 && points[1].at[0] <= counts[0] && points[1].at[0] > counts[0] / 2) return points;
    fail_at_line(
        line, fmt::format("it announces {} points on the upper side and {} on the lower, and {} follow. Mend "
                          "the counts, or copy the file again if it is cut off.",
                          counts[0], counts[1], rest));
  }
  points.erase(points.begin());
  std::reverse(points.begin(), points.begin() + static_cast<std::ptrdiff_t>(counts[0]));
  return points;
}

void normalize(Points& points) {
  const auto [least, most] =
      std::ranges::minmax(points, {}, [](const AirfoilPoint& point) { return point.at[0]; });
  const double chord = most.at[0] - least.at[0];
  if (chord < 1 / kMaxCoordinate) throw InputError("all its points have the same x. Give x first, then y.");
  for (const AirfoilPoint& end : {points.front(), points.back()}) {
    if (most.at[0] - end.at[0] <= kTrailingSlack * chord) continue;
    fail_at_line(
        end.line,
        fmt::format("the outline ends at x = {:g}, and the trailing edge is at {:g}. List one element from "
                    "its trailing edge round to there again, or copy the file again if it is cut off.",
                    end.at[0], most.at[0]));
  }
  int passes = 0;  // Into the front quarter, where no section has a cove.
  const auto is_fore = [&](const AirfoilPoint& point) { return point.at[0] < least.at[0] + chord / 4; };
  for (std::size_t i = 1; i < points.size(); ++i) {
    if (is_fore(points[i]) && !is_fore(points[i - 1]) && ++passes > 1)
      fail_at_line(points[i].line,
                   "the outline goes round more than once. Keep one airfoil, and check this x.");
  }
  const Vec3 trailing_edge(most.at[0], (points.front().at[1] + points.back().at[1]) / 2, 0);
  const Vec3 quarter = 0.75 * least.at + 0.25 * trailing_edge;
  for (AirfoilPoint& point : points) {
    point.at = (point.at - quarter) / chord;
    if (std::abs(point.at[1]) > 1)
      fail_at_line(point.line,
                   "the point is over a chord above or below the others. Check its decimal point.");
  }
}

double wedge(const Vec3& a, const Vec3& b) { return cross(a, b)[2] / 2; }

/// Item i is the signed area that the first i edges sweep, seen from the origin.
std::vector<double> swept_areas(const Points& points) {
  std::vector<double> areas{0};
  for (std::size_t i = 0; i < points.size(); ++i)
    areas.push_back(areas.back() + wedge(points[i].at, points[(i + 1) % points.size()].at));
  return areas;
}

void refuse_loops(const Points& points, const std::vector<double>& areas) {
  for (std::size_t i = 0; i + 1 < points.size(); ++i) {
    const Vec3& a = points[i].at;
    const Vec3& b = points[i + 1].at;
    for (std::size_t j = i + 2; j + 1 < points.size(); ++j) {
      const Vec3& c = points[j].at;
      const Vec3& d = points[j + 1].at;
      const double before = wedge(d - c, a - c);
      const double after = wedge(d - c, b - c);
      if (before * after >= 0 || wedge(b - a, c - a) * wedge(b - a, d - a) >= 0) continue;
      const Vec3 crossing = a + before / (before - after) * (b - a);
      const double loop = wedge(crossing, b) + areas[j] - areas[i + 1] + wedge(c, crossing);
      if (std::min(std::abs(loop), std::abs(areas.back() - loop)) <= kHarmlessLoop) continue;
      fail_at_line(
          points[i + 1].line,
          fmt::format("the outline crosses itself between here and line {}. Check the order of the points "
                      "and their signs.",
                      points[j + 1].line));
    }
  }
}

}  // namespace

Airfoil parse_airfoil(std::string_view bytes) {
  if (bytes.size() > kMaxAirfoilBytes)
    throw InputError(fmt::format("the file has over {} bytes, which is the limit.", kMaxAirfoilBytes));
  Points points = in_selig_order(airfoil_points_in(without_padding(to_utf8(bytes))));
  if (points.size() > kMaxAirfoilPoints) {
    throw InputError(
        fmt::format("it has {} points, and the limit is {}. Keep fewer.", points.size(), kMaxAirfoilPoints));
  }
  if (points.size() < 3) throw InputError("it holds no outline. Give each point's x and y on a line.");
  normalize(points);
  const std::vector<double> areas = swept_areas(points);
  refuse_loops(points, areas);
  if (std::abs(areas.back()) < 1e-9) throw InputError("its outline encloses nothing. Give both sides.");

  Airfoil airfoil;
  for (const AirfoilPoint& point : points) {
    if (airfoil.empty() || point.at != airfoil.back()) airfoil.push_back(point.at);
  }
  if (areas.back() < 0) std::ranges::reverse(airfoil);
  if (airfoil.front() == airfoil.back()) airfoil.pop_back();
  return airfoil;
}

Airfoil read_airfoil(const std::filesystem::path& path) try {
  return parse_airfoil(read_unpacked(path, "airfoil", kMaxAirfoilBytes));
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", path.string(), error.what()));
}

}  // namespace eddyline
