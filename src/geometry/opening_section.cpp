#include "geometry/opening_section.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "geometry/link_weights.hpp"
#include "numerics/dense_solve.hpp"
#include "physics/wall_balance.hpp"

namespace eddyline {
namespace {

/// It bounds a dense system of equations.
constexpr std::size_t kMostPoles = 600;
/// Between poles, in cells.
constexpr double kLeastSpacing = 0.7;
/// In cells. Fractions are single-precision numbers.
constexpr double kSlack = 1e-3;
/// Not zero, so that a cap too small to show a profile gets a uniform one.
constexpr double kLeastSpeed = 1e-9;

Vec3 across(const Vec3& normal, const Vec3& offset) { return offset - dot(offset, normal) * normal; }

/// Where a link of a cell at the opening ends.
struct End {
  Vec3 point;
  Vec3 middle;
  bool on_cap;
  double area;          ///< What the link lets through at a unit velocity along the normal.
  bool would_cross;     ///< Whether it would reach the cap's plane if no wall stopped it,
  bool short_of_plane;  ///< and whether it ends before that.
};

/// The fluid that a cell beside a duct's wall stands for, over a whole cell: each line of links holds as much
/// more as its cut lies beyond half way. A link that heads for the cap may meet no wall, so its opposite
/// counts for both.
double fill_of(const Grid& grid, std::span<const CutLink> cuts, const Vec3& normal, double depth) {
  const auto weight = [&](int direction) {
    const Vec3 aside = across(normal, link_vector_of(direction));
    return weight_of(direction, grid.dimensions) * dot(aside, aside) * 6 / (grid.dimensions - 1);
  };
  double fill = 1;
  for (const CutLink& cut : cuts) {
    const double rise = dot(link_vector_of(cut.direction), normal);
    const double count = std::abs(rise) <= depth - kSlack ? 1 : rise > 0 ? 2 : 0;
    if (cut.opening == 0) fill += count * weight(cut.direction) * (cut.fraction - 0.5);
  }
  return fill;
}

/// What a link counts for, so far inside the edge of a disc. Whole links would make the area jump as the edge
/// passes them, so this rises from zero, and overshoots by as much as it has left out.
double feathered(double depth) {
  constexpr double kWidth = 2;
  const double x = std::clamp(depth / kWidth, 0.0, 1.0);
  return 1 - (1 - x) * (1 - 3 * x);
}

/// Whether the wall model applies to a flow at the reference velocity.
bool walls_slip(const Flow& flow) {
  return flow.wall_model && physics::modelled_share(flow.velocity_scale, flow.viscosity) > 0.5;
}

/// The links of one cell that end on a surface or on a closed face.
void add_ends(const Grid& grid, std::span<const CutLink> cuts, const Vec3& normal, int mark,
              std::vector<End>& ends) {
  const auto fall = [&](int direction) { return -dot(link_vector_of(direction), normal); };
  double depth = 0;
  const auto taken = static_cast<double>(std::ranges::count(cuts, mark, &CutLink::opening));
  for (const CutLink& cut : cuts)
    depth += cut.opening == mark ? cut.fraction * fall(cut.direction) / taken : 0;

  const Index3 cell = grid.cell(cuts.front().cell);
  const double fill = fill_of(grid, cuts, normal, depth);
  for (int direction = 0; direction < kDirections; ++direction) {
    const Vec3 c = link_vector_of(direction);
    if (grid.dimensions == 2 && c[2] != 0) continue;
    const auto cut = std::ranges::find(cuts, direction, &CutLink::direction);
    if (cut == cuts.end() && grid.follow(cell, direction)) continue;
    const double fraction = cut == cuts.end() ? 0.5 : cut->fraction;
    ends.push_back({Grid::center(cell) + fraction * c, Grid::center(cell) + 0.5 * c,
                    cut != cuts.end() && cut->opening == mark,
                    fill * area_of(direction, grid.dimensions, normal), fall(direction) > depth - kSlack,
                    fraction * fall(direction) < depth - kSlack});
  }
}

std::vector<End> link_ends(const Grid& grid, std::span<const CutLink> links, const Vec3& normal, int mark) {
  std::vector<End> ends;
  for (auto link = links.begin(); link != links.end();) {
    if (link->opening != mark) {
      ++link;
      continue;
    }
    const auto cuts = std::ranges::equal_range(links, link->cell, {}, &CutLink::cell);
    add_ends(grid, cuts, normal, mark, ends);
    link = cuts.end();
  }
  return ends;
}

/// The areas of the links that walls stop on their way to the cap's plane.
struct StoppedLinks {
  double through_rim = 0;
  double beyond_disc = 0;  ///< By a wall that goes on in that plane.

  /// `radius` takes in the whole cap.
  StoppedLinks(const Opening& opening, double radius, std::span<const End> walls) {
    for (const End& end : walls) {
      const bool is_within = end.short_of_plane || opening.off_axis(end.point) < radius + kSlack;
      if (end.would_cross) (is_within ? through_rim : beyond_disc) += end.area;
    }
  }

  [[nodiscard]] bool show_a_hole() const { return beyond_disc > through_rim / 4; }
};

double section_area(const Opening& opening, int dimensions, double radius, std::span<const End> cap,
                    const StoppedLinks& stopped) {
  const bool is_in_wall = stopped.show_a_hole() && radius > 4;
  const auto depth_of = [&](const End& end) {  // Measured so that equal steps take in equal areas.
    const double aside = opening.off_axis(end.point);
    return dimensions == 3 ? (radius * radius - aside * aside) / (2 * radius) : radius - aside;
  };
  // A link that would come in through the rim from a solid cell does not exist. For each of those, another
  // leaves through the rim. A wall that goes on in the cap's plane takes no link from it.
  double area = stopped.through_rim;
  for (const End& end : cap) area += end.area * (is_in_wall ? feathered(depth_of(end)) : 1);
  return area;
}

/// Adds the points' images in the mirror and periodic faces of an axis, out to `reach` beyond them.
void add_images(const Grid& grid, int axis, std::array<bool, 2> touches, double reach,
                std::vector<Vec3>& points) {
  const auto length = static_cast<double>(grid.cells[axis]);
  const auto is_open = [&](bool upper) {
    return touches[upper ? 1 : 0] && grid.seams[face_number(axis, upper)] != Seam::closed;
  };
  const bool mirrors = grid.seams[face_number(axis, is_open(true))] == Seam::mirror;
  const int most = is_open(false) && is_open(true) ? static_cast<int>(std::ceil(reach / length)) : 1;
  const std::size_t count = points.size();
  for (int image = is_open(false) ? -most : 0; image <= (is_open(true) ? most : 0); ++image) {
    for (std::size_t i = 0; image != 0 && i < count; ++i) {
      Vec3 point = points[i];
      point[axis] = image * length + (mirrors && image % 2 != 0 ? length - point[axis] : point[axis]);
      points.push_back(point);
    }
  }
}

/// Keeps each point that is `spacing` or more from those kept before, until there are too many.
std::vector<Vec3> thinned(const std::vector<Vec3>& points, const Vec3& normal, double spacing) {
  Vec3 side = cross(normal, std::abs(normal[2]) > 0.9 ? Vec3(1, 0, 0) : Vec3(0, 0, 1));
  side = side / norm(side);
  const Vec3 up = cross(normal, side);
  std::vector<Vec3> kept;
  using Place = std::pair<double, double>;  // In the cap's plane.
  std::vector<Place> sorted;
  Place latest(HUGE_VAL, HUGE_VAL);  // Of the kept point that was last in the way, as it often is again.
  for (auto point = points.begin(); point != points.end() && kept.size() <= kMostPoles; ++point) {
    const Place place(dot(*point, side), dot(*point, up));
    const auto is_near = [&](const Place& other) {
      const double aside = other.first - place.first;
      const double above = other.second - place.second;
      return aside * aside + above * above < spacing * spacing;
    };
    if (is_near(latest)) continue;
    const auto first = std::ranges::lower_bound(sorted, Place(place.first - spacing, 0.0));
    const auto is_beyond = [&](const Place& other) { return other.first - place.first > spacing; };
    const auto found = std::find_if(first, sorted.end(),
                                    [&](const Place& other) { return is_beyond(other) || is_near(other); });
    const bool is_crowded = found != sorted.end() && !is_beyond(*found);
    latest = is_crowded ? *found : place;
    if (is_crowded) continue;
    kept.push_back(*point);
    sorted.insert(std::ranges::lower_bound(sorted, place), place);
  }
  return kept;
}

}  // namespace

OpeningSection::OpeningSection(const Flow& flow, const Geometry& geometry, int number)
    : dimensions_(flow.grid.dimensions),
      is_turbulent_(flow.openings[number].profile == Profile::turbulent),
      normal_(flow.openings[number].normal) {
  const Opening& opening = flow.openings[number];
  std::vector<End> ends = link_ends(flow.grid, geometry.links, normal_, number + 1);
  // The cap comes first, and then the walls from the nearest on.
  std::ranges::sort(ends, {}, [&](const End& end) {
    return std::tuple(!end.on_cap, dot(end.point, normal_), end.point[0], end.point[1], end.point[2]);
  });
  const std::span walls(std::ranges::find(ends, false, &End::on_cap), ends.end());
  const auto cap = std::span(ends).first(ends.size() - walls.size());

  double radius = opening.radius;
  for (const End& end : cap) {
    middle_ += end.point / static_cast<double>(cap.size());
    radius = std::max(radius, opening.off_axis(end.point));
  }
  const StoppedLinks stopped(opening, radius, walls);
  area_ = section_area(opening, dimensions_, radius, cap, stopped);
  ends_a_duct_ = stopped.through_rim > 0 && !stopped.show_a_hole();
  std::vector<Vec3> rim;
  for (const End& end : walls) {
    const Vec3 offset = across(normal_, end.point - opening.center);
    rim.push_back(end.point - (1 - radius / std::max(radius, norm(offset))) * offset);
  }
  const bool is_uniform =
      opening.kind == OpeningKind::pressure ? walls_slip(flow) : opening.profile == Profile::uniform;
  if (rim.empty() || is_uniform) return;

  double extent = 0;
  for (const Vec3& point : rim) extent = std::max(extent, 2 * norm(across(normal_, point - middle_)));
  for (int axis = 0; axis < dimensions_; ++axis) {
    const auto touches = [&](double face) {
      return std::ranges::any_of(cap, [&](const End& end) { return std::abs(end.point[axis] - face) < 1; });
    };
    add_images(flow.grid, axis, {touches(0), touches(static_cast<double>(flow.grid.cells[axis]))}, 2 * extent,
               rim);
  }
  double spacing = dimensions_ == 3 ? std::max(kLeastSpacing, extent / 50) : kLeastSpacing;
  std::vector<Vec3> poles = thinned(rim, normal_, spacing);
  while (poles.size() > kMostPoles) poles = thinned(rim, normal_, spacing *= 1.5);
  fit_to(poles, spacing);
  peak_ = kLeastSpeed;
  for (const End& end : cap) peak_ = std::max(peak_, continued_profile(end.middle));
}

// Developed flow has a uniform Laplacian, and is zero on the rim. So it is a paraboloid plus a harmonic
// function, which poles on the rim can make for a section of any shape.
void OpeningSection::fit_to(const std::vector<Vec3>& rim, double spacing) {
  // A row of wires acts as a solid wall if their girth is their distance, which is 1.25 spacings on average.
  core_ = 1.25 * spacing / (2 * std::numbers::pi);
  std::vector<std::vector<double>> rows;
  for (const Vec3& point : rim) {
    auto& row = rows.emplace_back();
    for (const Vec3& pole : rim) row.push_back(potential(point, pole));
    row.insert(row.end(), {1, -paraboloid(point)});
  }
  auto& no_net_strength = rows.emplace_back(rim.size(), 1);
  no_net_strength.insert(no_net_strength.end(), {0, 0});

  const std::vector<double> unknowns = solve_dense(std::move(rows));
  for (std::size_t i = 0; i < rim.size(); ++i) poles_.push_back({rim[i], unknowns[i]});
  level_ = unknowns.back();
}

double OpeningSection::potential(const Vec3& a, const Vec3& b) const {
  const Vec3 offset = across(normal_, a - b);
  return dimensions_ == 3 ? std::log(dot(offset, offset) + core_ * core_) : norm(offset);
}

double OpeningSection::paraboloid(const Vec3& point) const {
  const Vec3 offset = across(normal_, point - middle_);
  return -dot(offset, offset);
}

double OpeningSection::continued_profile(const Vec3& point) const {
  if (poles_.empty()) return 1;
  double sum = level_ + paraboloid(point);
  for (const Pole& pole : poles_) sum += pole.strength * potential(point, pole.position);
  return sum;
}

double OpeningSection::profile(const Vec3& point) const {
  const double laminar = std::max(continued_profile(point), kLeastSpeed);
  return is_turbulent_ ? std::pow(laminar, 1.0 / 7) : laminar;
}

double OpeningSection::pressure_weight(const Vec3& point) const {
  return ends_a_duct_ ? profile(point) / (is_turbulent_ ? std::pow(peak_, 1.0 / 7) : peak_) : 1;
}

double OpeningSection::contour_gap(int k) const {
  const double laplacian = 2 * (dimensions_ - 1);  // Of the paraboloid.
  return peak_ / laplacian * (contour_level(k) - contour_level(k - 1));
}

OpeningSection::Between OpeningSection::between_contours(const Vec3& point) const {
  const double level = std::max(continued_profile(point), kLeastSpeed) / peak_;
  const int inner = static_cast<int>(std::min(kContours * std::sqrt(level), kContours - 1.0));
  return {inner, (level - contour_level(inner - 1)) / (contour_level(inner) - contour_level(inner - 1))};
}

}  // namespace eddyline
