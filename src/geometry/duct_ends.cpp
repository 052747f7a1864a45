#include "geometry/duct_ends.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "geometry/primitives.hpp"
#include "geometry/shape.hpp"
#include "geometry/surface/repair.hpp"
#include "system/spelling.hpp"

namespace eddyline {
namespace {

using surface::DisjointSets;
using surface::Edge;

/// The mesh is repaired as on a grid with so many cells along its longest side.
constexpr double kCellsForRepair = 300;
/// Cosines between normals: within a flat cap, and at most across its rim.
constexpr double kFlatCap = 0.999;
constexpr double kBluntestRim = 0.7;
/// An end has at least this share of the area of a disc with its perimeter. A crack has less.
constexpr double kLeastRoundness = 0.08;
/// And at least this share of the largest end's area. A missing triangle has less.
constexpr double kLeastAreaOfEnd = 2e-3;
/// Behind a cap, the duct goes on for this many of its radii. Behind a flat side wall it does not.
constexpr double kLeastDepthBehindCap = 1.5;
constexpr std::size_t kMostCapsTried = 600;

bool has_word(std::string_view name, std::initializer_list<std::string_view> parts, std::string_view whole) {
  std::string word;
  for (const char c : lower_case(name) + ' ') {
    if (c >= 'a' && c <= 'z') {
      word += c;
      continue;
    }
    const auto is_in_word = [&](std::string_view part) { return word.find(part) != std::string::npos; };
    if (word == whole || std::ranges::any_of(parts, is_in_word))
      return lower_case(name).find("wall") == std::string::npos;
    word.clear();
  }
  return false;
}

bool is_named_end(std::string_view name) {
  return is_named_inlet(name) || has_word(name, {"outlet", "outflow", "exit"}, "out") ||
         has_word(name, {"opening"}, "cap");
}

/// A closed surface, or nearly, whose triangles face outwards.
class Shell {
 public:
  explicit Shell(const surface::RepairedMesh& repaired)
      : mesh_{repaired.vertices,
              {repaired.triangles.begin(),
               repaired.triangles.begin() + static_cast<std::ptrdiff_t>(repaired.first_cap)}} {
    for (std::uint32_t i = 0; i < mesh_.triangles.size(); ++i) {
      for (const Edge& side : sides_of(i)) sides_.emplace_back(side, i);
    }
    std::ranges::sort(sides_);
  }

  [[nodiscard]] std::vector<DuctEnd> open_ends() const {
    DisjointSets loops(mesh_.vertices.size());
    std::vector<Edge> open;
    for (const auto& [side, triangle] : sides_) {
      if (across(side)) continue;
      loops.join(side[0], side[1]);
      open.push_back({side[1], side[0]});  // As a cap would run along it.
    }
    std::map<std::uint32_t, std::vector<Edge>> rims;
    for (const Edge& side : open) rims[loops.find(side[0])].push_back(side);
    std::vector<DuctEnd> ends;
    ends.reserve(rims.size());
    for (const auto& [vertex, rim] : rims) ends.push_back(end_within(rim, DuctEnd::Found::open));
    return ends;
  }

  /// The connected sets of triangles that `are_alike`.
  [[nodiscard]] std::vector<std::vector<std::uint32_t>> regions(const auto& are_alike) const {
    DisjointSets sets(mesh_.triangles.size());
    for (const auto& [side, triangle] : sides_) {
      if (const auto other = across(side); other && are_alike(triangle, *other)) sets.join(triangle, *other);
    }
    std::vector<std::vector<std::uint32_t>> all(mesh_.triangles.size());
    for (std::uint32_t i = 0; i < all.size(); ++i) all[sets.find(i)].push_back(i);
    std::erase_if(all, [](const auto& region) { return region.empty(); });
    return all;
  }

  [[nodiscard]] std::vector<Edge> rim_of(std::span<const std::uint32_t> region) const {
    std::vector<Edge> rim;
    for (const std::uint32_t triangle : region) {
      for (const Edge& side : sides_of(triangle)) {
        if (const auto other = across(side); !other || !std::ranges::binary_search(region, *other))
          rim.push_back(side);
      }
    }
    return rim;
  }

  /// `rim` runs anticlockwise when seen from outside.
  [[nodiscard]] DuctEnd end_within(std::span<const Edge> rim, DuctEnd::Found found) const {
    DuctEnd end{found, {}, {}, {}};
    if (rim.empty()) return end;
    const Vec3 pole = mesh_.vertices[rim[0][0]];
    const auto swept = [&](const Edge& side) {
      return cross(mesh_.vertices[side[0]] - pole, mesh_.vertices[side[1]] - pole) / 2;
    };
    for (const Edge& side : rim) end.normal = end.normal - swept(side);
    end.area = norm(end.normal);
    if (end.area == 0) return end;
    end.normal = end.normal / end.area;
    for (const Edge& side : rim) {
      const Vec3& from = mesh_.vertices[side[0]];
      const Vec3& to = mesh_.vertices[side[1]];
      end.center += -dot(swept(side), end.normal) / end.area * (pole + from + to) / 3;
      end.perimeter += norm(to - from);
    }
    for (const Edge& side : rim)
      end.radius = std::max(end.radius, norm(mesh_.vertices[side[0]] - end.center));
    return end;
  }

  [[nodiscard]] std::vector<DuctEnd> flat_caps() const {
    const auto is_flat = [&](std::uint32_t a, std::uint32_t b) {
      return dot(normal_of(a), normal_of(b)) > kFlatCap;
    };
    std::vector<std::pair<DuctEnd, std::vector<std::uint32_t>>> tried;
    for (auto& region : regions(is_flat)) {
      const std::vector<Edge> rim = rim_of(region);
      const DuctEnd end = end_within(rim, DuctEnd::Found::flat_cap);
      if (end.area > 0 && sharp_length(rim, end) > 0.9 * end.perimeter)
        tried.emplace_back(end, std::move(region));
    }
    std::ranges::sort(tried, {},
                      [](const auto& one) { return std::pair(-one.first.area, one.second.front()); });
    std::vector<DuctEnd> caps;
    for (const auto& [end, region] : std::span(tried).first(std::min(tried.size(), kMostCapsTried))) {
      if (has_tube_behind(region, end)) caps.push_back(end);
    }
    return caps;
  }

 private:
  [[nodiscard]] std::array<Edge, 3> sides_of(std::uint32_t triangle) const {
    const auto [a, b, c] = mesh_.triangles[triangle];
    return {{{a, b}, {b, c}, {c, a}}};
  }

  /// The triangle that runs along a side the other way.
  [[nodiscard]] std::optional<std::uint32_t> across(const Edge& side) const {
    const Edge back{side[1], side[0]};
    const auto found = std::ranges::lower_bound(sides_, back, {}, [](const auto& one) { return one.first; });
    return found != sides_.end() && found->first == back ? std::optional(found->second) : std::nullopt;
  }

  [[nodiscard]] Vec3 area_of(std::uint32_t triangle) const {
    const auto [a, b, c] = mesh_.corners(mesh_.triangles[triangle]);
    return cross(b - a, c - a) / 2;
  }
  [[nodiscard]] Vec3 normal_of(std::uint32_t triangle) const {
    return area_of(triangle) / std::max(norm(area_of(triangle)), 1e-300);
  }

  /// Of the sides along which the wall turns sharply away, as round a lid.
  [[nodiscard]] double sharp_length(std::span<const Edge> rim, const DuctEnd& end) const {
    double length = 0;
    for (const Edge& side : rim) {
      const auto wall = across(side);
      const Vec3 along = mesh_.vertices[side[1]] - mesh_.vertices[side[0]];
      if (wall && -dot(normal_of(*wall), end.normal) < kBluntestRim &&
          dot(normal_of(*wall), cross(end.normal, along)) > 0)
        length += norm(along);
    }
    return length;
  }

  /// A tube may be cut at a slant, or bend.
  [[nodiscard]] bool has_tube_behind(std::span<const std::uint32_t> region, const DuctEnd& end) const {
    const auto [u, v] = perpendiculars(end.normal);
    return std::ranges::any_of(
        std::array{Vec3(), u, v, -1 * u, -1 * v, u + v, u - v, v - u, -1 * u - v}, [&](const Vec3& aside) {
          return depth_behind(region, end, end.normal + 0.5 * aside) > kLeastDepthBehindCap * end.radius;
        });
  }

  /// The median over points spread on the region, of how many times `direction` it is to the opposite wall.
  [[nodiscard]] double depth_behind(std::span<const std::uint32_t> region, const DuctEnd& end,
                                    const Vec3& direction) const {
    std::array<double, 15> depths{};
    std::size_t next = 0;
    double passed = 0;
    for (const std::uint32_t triangle : region) {
      passed += norm(area_of(triangle)) / end.area * depths.size();
      const auto [a, b, c] = mesh_.corners(mesh_.triangles[triangle]);
      for (; next < depths.size() && static_cast<double>(next) + 0.5 < passed; ++next) {
        const double out = std::sqrt(std::fmod((static_cast<double>(next) + 1) * std::numbers::sqrt2, 1.0));
        const double side = std::fmod((static_cast<double>(next) + 1) * std::numbers::phi, 1.0);
        depths[next] = first_hit(a + out * (b - a + side * (c - b)), direction);
      }
    }
    std::ranges::sort(depths);
    return depths[depths.size() / 2];
  }

  /// Of the triangles through which a ray leaves the duct. It is infinite at an open end.
  [[nodiscard]] double first_hit(const Vec3& from, const Vec3& direction) const {
    double least = HUGE_VAL;
    for (const Triangle& triangle : mesh_.triangles) {
      const auto [a, b, c] = mesh_.corners(triangle);
      const auto passes = [&](const Vec3& p, const Vec3& q) {
        return dot(cross(p - from, q - from), direction) >= 0;
      };
      if (!passes(a, b) || !passes(b, c) || !passes(c, a)) continue;
      const Vec3 normal = cross(b - a, c - a);
      const double distance = dot(a - from, normal) / dot(direction, normal);
      if (distance > 0) least = std::min(least, distance);
    }
    return least;
  }

  Mesh mesh_;
  std::vector<std::pair<Edge, std::uint32_t>> sides_;  ///< In order, each with its triangle.
};

void drop_holes_and_cracks(std::vector<DuctEnd>& ends) {
  std::erase_if(ends, [](const DuctEnd& end) {
    return !(4 * std::numbers::pi * end.area > kLeastRoundness * end.perimeter * end.perimeter);
  });
  double largest = 0;
  for (const DuctEnd& end : ends) largest = std::max(largest, end.area);
  std::erase_if(ends, [&](const DuctEnd& end) { return end.area < kLeastAreaOfEnd * largest; });
}

}  // namespace

bool is_named_inlet(std::string_view name) { return has_word(name, {"inlet", "inflow", "intake"}, "in"); }

DuctSurvey survey_duct(GroupedMesh file) {
  std::vector<std::string> names{""};  // Of the ends, after one for all other parts.
  std::vector<std::uint16_t> groups(file.mesh.triangles.size());
  for (const auto& [name, first] : file.sections) {
    if (is_named_end(name) && std::ranges::count(names, name) == 0 && names.size() < UINT16_MAX)
      names.push_back(name);
    const auto found = std::ranges::find(names, name);
    std::fill(groups.begin() + static_cast<std::ptrdiff_t>(first), groups.end(),
              found == names.end() ? 0 : found - names.begin());
  }
  const Cuboid box = bounds(file.mesh);
  const double cell = std::ranges::max(box.max - box.min) / kCellsForRepair;
  if (!(cell > 0)) return {};
  transform(file.mesh, Vec3(1, 1, 1) / cell, {}, -1 * box.min / cell);
  const surface::RepairedMesh repaired = surface::repair(std::move(file.mesh), true, std::move(groups));

  const Shell shell(repaired);
  DuctSurvey survey{shell.open_ends()};
  const auto share_a_name = [&](std::uint32_t a, std::uint32_t b) {
    return repaired.groups[a] == repaired.groups[b];
  };
  for (const auto& region : shell.regions(share_a_name)) {
    if (repaired.groups[region[0]] == 0) continue;
    survey.ends.push_back(shell.end_within(shell.rim_of(region), DuctEnd::Found::by_name));
    survey.ends.back().name = names[repaired.groups[region[0]]];
  }
  drop_holes_and_cracks(survey.ends);
  const auto is_open = [](const DuctEnd& end) { return end.found == DuctEnd::Found::open; };
  if (survey.ends.size() < 2 || std::ranges::all_of(survey.ends, is_open)) {
    // Open ends may be mere holes in a mesh that has caps.
    std::vector<DuctEnd> all = survey.ends;
    for (const DuctEnd& cap : shell.flat_caps()) {
      const auto is_same = [&](const DuctEnd& end) {
        return norm(end.center - cap.center) < 0.1 * cap.radius;
      };
      if (std::ranges::none_of(all, is_same)) all.push_back(cap);
    }
    drop_holes_and_cracks(all);
    survey.ends = std::move(all);
  }

  const Mesh closed{repaired.vertices,
                    {repaired.triangles.begin(),
                     repaired.triangles.begin() + static_cast<std::ptrdiff_t>(repaired.first_sheet)}};
  survey.volume = std::abs(signed_volume(closed)) * std::pow(cell, 3);
  for (DuctEnd& end : survey.ends) {
    end.center = box.min + cell * end.center;
    end.area *= cell * cell;
    end.radius *= cell;
    end.perimeter *= cell;
  }
  return survey;
}

}  // namespace eddyline
