#include "geometry/surface/repair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "geometry/surface/surface.hpp"
#include "geometry/surface/winding.hpp"

namespace eddyline::surface {
namespace {

/// Open edges this near, in cells, are welded.
constexpr double kWeldDistance = 0.01;
/// Open edges this near are the two lips of a crack, and their patches are parts of one shell.
constexpr double kCrackWidth = 1;
/// An open surface is a thin wall, or "sheet", if its projected area is over this fraction of its area. A
/// hemisphere has 0.5.
constexpr double kSheetFlatness = 0.6;
/// A hole is flat if its rim leaves a plane by less than this share of its radius.
constexpr double kHoleFlatness = 0.1;
/// A point is near a hole that fills this share of its view, as a disc does from about its radius away.
constexpr double kNearHole = 0.1;

std::vector<std::uint32_t> ends_of(std::span<const Edge> edges) {
  std::vector<bool> is_end;
  for (const auto& [from, to] : edges) {
    if (std::max(from, to) >= is_end.size()) is_end.resize(2 * std::size_t{std::max(from, to)} + 1);
    is_end[from] = is_end[to] = true;
  }
  std::vector<std::uint32_t> ends;
  for (std::uint32_t vertex = 0; vertex < is_end.size(); ++vertex) {
    if (is_end[vertex]) ends.push_back(vertex);
  }
  return ends;
}

/// Patches that together bound one part of the body.
struct Shell {
  std::vector<std::uint32_t> triangles;
  std::vector<std::uint32_t> border;  ///< A vertex of each edge at which one of its patches ends.
  /// Fans that close its holes, roughly. They only help to tell its inside.
  Mesh covers;
  double volume = 0;  ///< With those.
  bool is_sheet = false;
  bool is_inverted = false;
};

void measure(Shell& shell, const Mesh& mesh) {
  Vec3 center;
  Vec3 vector_area;
  double area = 0;
  for (const std::uint32_t index : shell.triangles) {
    const auto [a, b, c] = mesh.corners(mesh.triangles[index]);
    const Vec3 normal = cross(b - a, c - a);
    center += norm(normal) / 3 * (a + b + c);
    vector_area += normal;
    area += norm(normal);
  }
  shell.is_sheet = norm(vector_area) >= kSheetFlatness * area;
  if (area == 0) return;
  const auto add_cone = [&](const std::array<Vec3, 3>& corners) {
    const auto& [a, b, c] = corners;
    shell.volume += dot(a - center / area, cross(b - a, c - a)) / 6;
  };
  for (const std::uint32_t index : shell.triangles) add_cone(mesh.corners(mesh.triangles[index]));
  // Without them, a tube's flanges would outweigh the tube.
  for (const Triangle& triangle : shell.covers.triangles) add_cone(shell.covers.corners(triangle));
}

/// A fan from the middle of a hole to its edges. The lips of a crack enclose almost no area, and get none.
Mesh cover_of(std::span<const Edge> edges, std::span<const Vec3> vertices) {
  Vec3 center;
  for (const auto& [from, to] : edges) center += vertices[from] / static_cast<double>(edges.size());
  Vec3 normal;
  double radius = 0;
  for (const auto& [from, to] : edges) {
    normal += cross(vertices[from] - center, vertices[to] - center);
    radius = std::max(radius, norm(vertices[from] - center));
  }
  if (norm(normal) < kHoleFlatness * radius * radius) return {};
  Mesh fan{{center}, {}};
  for (const auto& [from, to] : edges) {
    const auto next = static_cast<std::uint32_t>(fan.vertices.size());
    fan.vertices.insert(fan.vertices.end(), {vertices[to], vertices[from]});
    fan.triangles.push_back({next, next + 1, 0});
  }
  return fan;
}

/// Adds a fan of triangles that closes a hole, if the hole is flat.
bool try_cap(std::span<const Edge> loop, RepairedMesh& mesh) {
  Vec3 center;
  for (const auto& [from, to] : loop) center += mesh.vertices[from] / static_cast<double>(loop.size());
  Vec3 normal;
  double radius = 0;
  for (const auto& [from, to] : loop) {
    normal += cross(mesh.vertices[from] - center, mesh.vertices[to] - center);
    radius = std::max(radius, norm(mesh.vertices[from] - center));
  }
  // The lips of a slit enclose almost no area, and a fan from its centre might leave the surface.
  if (norm(normal) < kHoleFlatness * radius * radius) return false;
  for (const auto& [from, to] : loop) {
    if (std::abs(dot(mesh.vertices[from] - center, normal)) > kHoleFlatness * radius * norm(normal))
      return false;
  }
  const auto apex = static_cast<std::uint32_t>(mesh.vertices.size());
  mesh.vertices.emplace_back(snap(center[0]), snap(center[1]), snap(center[2]));
  for (const auto& [from, to] : loop) mesh.triangles.push_back({to, from, apex});
  return true;
}

/// Caps each flat hole that is clear of the others, and takes it out of the rim. For one such hole the cap is
/// just where the winding number is a half, and it is far cheaper to find.
void cap_holes(RepairedMesh& mesh) {
  DisjointSets loops(mesh.vertices.size());
  for (const auto& [from, to] : mesh.rim) loops.join(from, to);
  std::vector<bool> crowded(mesh.vertices.size());
  for (const auto& [a, b] : near_pairs(mesh.vertices, ends_of(mesh.rim), kCrackWidth)) {
    if (loops.find(a) != loops.find(b)) crowded[loops.find(a)] = crowded[loops.find(b)] = true;
  }
  std::map<std::uint32_t, std::vector<Edge>> edges_of_loop;
  for (const Edge& edge : mesh.rim) edges_of_loop[loops.find(edge[0])].push_back(edge);
  mesh.rim.clear();
  for (const auto& [loop, edges] : edges_of_loop) {
    if (crowded[loop] || !try_cap(edges, mesh)) mesh.rim.insert(mesh.rim.end(), edges.begin(), edges.end());
  }
}

class Repair {
 public:
  Repair(Mesh mesh, std::vector<std::uint16_t> groups)
      : mesh_(std::move(mesh)), groups_(std::move(groups)), two_sided_(mesh_.triangles.size()) {}

  RepairedMesh run(bool is_duct) && {
    renumber(first_equal(mesh_.vertices));
    weld_cracks();
    count_bad_edges();
    set_inner_walls_aside();
    for (std::size_t i = 0; i < mesh_.triangles.size(); ++i) {
      if (topology_.opposed[i]) flip(i);
    }
    find_shells();
    adopt_lids();
    face_outwards();
    if (is_duct) count_buried_parts();
    RepairedMesh result = assemble();
    cap_holes(result);
    result.first_sheet = result.triangles.size();
    result.triangles.insert(result.triangles.end(), sheets_.begin(), sheets_.end());
    if (!groups_.empty() || !sheet_groups_.empty()) complete_groups(result);
    return result;
  }

 private:
  /// So far the result has the groups of its shells.
  void complete_groups(RepairedMesh& result) const {
    result.vertex_groups.resize(result.vertices.size());
    for (std::size_t i = 0; i < result.first_cap; ++i) {
      for (const std::uint32_t vertex : result.triangles[i]) result.vertex_groups[vertex] = result.groups[i];
    }
    for (std::size_t i = result.first_cap; i < result.first_sheet; ++i)
      result.groups.push_back(result.vertex_groups[result.triangles[i][0]]);
    result.groups.insert(result.groups.end(), sheet_groups_.begin(), sheet_groups_.end());
  }

  void keep_as_sheet(std::size_t triangle) {
    sheets_.push_back(mesh_.triangles[triangle]);
    if (!groups_.empty()) sheet_groups_.push_back(groups_[triangle]);
  }

  void flip(std::size_t triangle) { std::swap(mesh_.triangles[triangle][1], mesh_.triangles[triangle][2]); }

  void remove(const std::vector<bool>& unwanted) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < unwanted.size(); ++i) {
      if (unwanted[i]) continue;
      mesh_.triangles[kept] = mesh_.triangles[i];
      if (!groups_.empty()) groups_[kept] = groups_[i];
      two_sided_[kept++] = two_sided_[i];
    }
    mesh_.triangles.resize(kept);
    two_sided_.resize(kept);
    if (!groups_.empty()) groups_.resize(kept);
    topology_ = find_topology(mesh_.vertices, mesh_.triangles);
  }

  /// Replaces each vertex by another, and drops the triangles that then collapse or repeat.
  void renumber(std::span<const std::uint32_t> replacement) {
    std::vector<bool> unwanted(mesh_.triangles.size());
    std::vector<Vec3> keys;
    for (Triangle& triangle : mesh_.triangles) {
      for (std::uint32_t& vertex : triangle) vertex = replacement[vertex];
      std::ranges::rotate(triangle, std::ranges::min_element(triangle));
      keys.emplace_back(triangle[0], std::min(triangle[1], triangle[2]), std::max(triangle[1], triangle[2]));
    }
    const auto first = first_equal(keys);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const bool collapsed = keys[i][0] == keys[i][1] || keys[i][1] == keys[i][2];
      unwanted[i] = collapsed || first[i] != i;
      if (collapsed || first[i] == i) continue;
      ++defects_.duplicate_triangles;
      if (mesh_.triangles[i] != mesh_.triangles[first[i]]) two_sided_[first[i]] = true;
    }
    remove(unwanted);
  }

  [[nodiscard]] std::vector<Edge> open_edges() const {
    std::vector<Edge> edges;
    for_each_edge(topology_.loose, [&](std::span<const Side> sides) {
      if (sides.size() == 1) edges.push_back(sides[0].edge);
    });
    return edges;
  }

  void weld_cracks() {
    DisjointSets welded(mesh_.vertices.size());
    for (const auto& [a, b] : near_pairs(mesh_.vertices, ends_of(open_edges()), kWeldDistance)) {
      // Without this test, a finely divided edge would be welded step by step into one point.
      const Vec3 gap = mesh_.vertices[welded.find(a)] - mesh_.vertices[welded.find(b)];
      if (norm(gap) <= 2 * kWeldDistance) welded.join(a, b);
    }
    std::vector<std::uint32_t> replacement(mesh_.vertices.size());
    for (std::uint32_t vertex = 0; vertex < replacement.size(); ++vertex) {
      replacement[vertex] = welded.find(vertex);
      if (replacement[vertex] != vertex) ++defects_.welded_vertices;
    }
    if (defects_.welded_vertices > 0) renumber(replacement);
  }

  void count_bad_edges() {
    for_each_edge(topology_.loose, [&](std::span<const Side> sides) {
      if (sides.size() == 1)
        defects_.open_edges.push_back((mesh_.vertices[sides[0].edge[0]] + mesh_.vertices[sides[0].edge[1]]) /
                                      2);
      if (sides.size() > 2) ++defects_.branching_edges;
    });
  }

  /// Where two parts touch, each has its own copy of the wall between them, and the two face opposite ways.
  /// Such a wall is no part of the outside.
  void set_inner_walls_aside() {
    std::vector<bool> is_wall(topology_.patches);
    for_each_edge(topology_.loose, [&](std::span<const Side> sides) {
      if (sides.size() < 3) return;
      for (const Side& side : sides) is_wall[topology_.patch[side.triangle]] = true;
    });
    bool all_two_sided = true;
    for (std::size_t i = 0; i < two_sided_.size(); ++i) {
      if (!two_sided_[i]) is_wall[topology_.patch[i]] = all_two_sided = false;
    }
    if (all_two_sided) return;
    std::vector<bool> unwanted(mesh_.triangles.size());
    for (std::size_t i = 0; i < unwanted.size(); ++i) {
      unwanted[i] = is_wall[topology_.patch[i]];
      if (unwanted[i]) keep_as_sheet(i);
    }
    if (!sheets_.empty()) remove(unwanted);
  }

  /// The loose sides that no other side of the same patch runs back along.
  [[nodiscard]] std::vector<Side> patch_borders() const {
    std::vector<Side> borders;
    std::vector<int> net(topology_.patches);
    for_each_edge(topology_.loose, [&](std::span<const Side> sides) {
      for (const Side& side : sides) net[topology_.patch[side.triangle]] += side.ascends ? 1 : -1;
      for (const Side& side : sides) {
        if (std::exchange(net[topology_.patch[side.triangle]], 0) != 0) borders.push_back(side);
      }
    });
    return borders;
  }

  /// Joins the vertices of each hole, and of each net of cracks.
  [[nodiscard]] DisjointSets join_gaps(std::span<const Side> borders) const {
    DisjointSets gaps(mesh_.vertices.size());
    std::vector<Edge> edges;
    for (const Side& side : borders) {
      edges.push_back(side.edge);
      gaps.join(side.edge[0], side.edge[1]);
    }
    for (const auto& [a, b] : near_pairs(mesh_.vertices, ends_of(edges), kCrackWidth)) gaps.join(a, b);
    return gaps;
  }

  void find_shells() {
    const std::vector<Side> borders = patch_borders();
    struct Gap {
      std::uint32_t triangle;   ///< One at its border.
      std::vector<Edge> edges;  ///< As their triangles run along them.
    };
    std::map<std::uint32_t, Gap> gaps;
    DisjointSets gap_at = join_gaps(borders);
    DisjointSets joined(topology_.patches);
    for (const Side& side : borders) {
      const auto [low, high] = side.edge;
      Gap& gap = gaps.try_emplace(gap_at.find(low), Gap{side.triangle, {}}).first->second;
      gap.edges.push_back(side.ascends ? Edge{low, high} : Edge{high, low});
      joined.join(topology_.patch[gap.triangle], topology_.patch[side.triangle]);
    }
    for (std::uint32_t patch = 0; patch < topology_.patches; ++patch) {
      const std::uint32_t first = joined.find(patch);
      shell_of_patch_.push_back(first == patch ? shells_.size() : shell_of_patch_[first]);
      if (first == patch) shells_.emplace_back();
    }
    for (std::uint32_t i = 0; i < mesh_.triangles.size(); ++i) shell_of(i).triangles.push_back(i);
    for (const Side& side : borders) shell_of(side.triangle).border.push_back(side.edge[0]);
    for (const auto& [vertex, gap] : gaps)
      append(shell_of(gap.triangle).covers, cover_of(gap.edges, mesh_.vertices));
    for (Shell& shell : shells_) measure(shell, mesh_);
  }

  template <class Test>
  [[nodiscard]] WindingNumber winding_of_shells(const Test& is_wanted) const {
    std::vector<Triangle> triangles;
    for (const Shell& shell : shells_) {
      if (!is_wanted(shell)) continue;
      for (const std::uint32_t index : shell.triangles) triangles.push_back(mesh_.triangles[index]);
    }
    return {mesh_.vertices, triangles};
  }

  /// A sheet whose border lies in another shell, or in a hole of one, is a blister or a lid on that solid.
  /// One that is buried in it stays a sheet, since in a duct it is a baffle.
  void adopt_lids() {
    if (std::ranges::none_of(shells_, &Shell::is_sheet)) return;
    const WindingNumber winding = winding_of_shells([](const Shell& shell) { return !shell.is_sheet; });
    const auto is_covered = [&](std::uint32_t vertex) {
      return std::abs(winding(mesh_.vertices[vertex])) > 0.2;
    };
    const auto is_buried = [&](std::uint32_t triangle) {
      const auto [a, b, c] = mesh_.corners(mesh_.triangles[triangle]);
      return std::abs(winding((a + b + c) / 3)) > 0.75;
    };
    for (Shell& shell : shells_) {
      if (!shell.is_sheet) continue;
      shell.is_sheet = 4 * std::ranges::count_if(shell.border, is_covered) <= 3 * std::ssize(shell.border) ||
                       std::ranges::all_of(shell.triangles, is_buried);
      if (shell.is_sheet) shell.volume = 0;
    }
  }

  Shell& shell_of(std::uint32_t triangle) { return shells_[shell_of_patch_[topology_.patch[triangle]]]; }

  void invert(Shell& shell) {
    for (const std::uint32_t triangle : shell.triangles) flip(triangle);
    for (Triangle& triangle : shell.covers.triangles) std::swap(triangle[1], triangle[2]);
    shell.volume = -shell.volume;
    shell.is_inverted = !shell.is_inverted;
  }

  /// Turns every shell to face outwards, but for those that face inwards within another: they are cavities.
  void face_outwards() {
    double volume = 0;
    for (const Shell& shell : shells_) volume += shell.volume;
    if (volume < 0) std::ranges::for_each(shells_, [&](Shell& shell) { invert(shell); });
    if (std::ranges::none_of(shells_, [](const Shell& shell) { return shell.volume < 0; })) return;

    const WindingNumber winding = winding_of_shells([](const Shell& shell) { return shell.volume > 0; });
    Mesh covers;
    for (const Shell& shell : shells_) {
      if (shell.volume > 0) append(covers, shell.covers);
    }
    const WindingNumber of_covers(covers.vertices, covers.triangles);
    for (Shell& shell : shells_) {
      if (shell.volume < 0 && !is_enclosed(shell, winding, of_covers)) invert(shell);
    }
  }

  /// An open shell, such as the bore of a pipe, may end in the others' holes or stick out through them.
  [[nodiscard]] bool is_enclosed(const Shell& shell, const WindingNumber& winding,
                                 const WindingNumber& of_covers) const {
    const bool is_open = !shell.covers.triangles.empty();
    const auto is_inside = [&](const Vec3& point) { return winding(point) + of_covers(point) >= 0.75; };
    const std::size_t stride = 1 + shell.triangles.size() / 1000;
    int balance = 0;
    for (std::size_t i = 0; i < shell.triangles.size(); i += stride) {
      const auto corners = mesh_.corners(mesh_.triangles[shell.triangles[i]]);
      const Vec3 middle = (corners[0] + corners[1] + corners[2]) / 3;
      balance += is_inside(middle) ? 1 : -1;
      for (const Vec3& corner : corners) {
        const Vec3 point = is_open ? corner + 0.01 * (middle - corner) : corner;  // Off the plane of a hole.
        if (!is_inside(point) && !(is_open && std::abs(of_covers(point)) > kNearHole)) return false;
      }
    }
    return balance > 0;
  }

  /// Such a part may have been meant as an obstacle.
  void count_buried_parts() {
    const auto faces_out = [](const Shell& shell) { return shell.volume > 0; };
    if (std::ranges::count_if(shells_, faces_out) < 2) return;
    const WindingNumber winding = winding_of_shells([](const Shell& shell) { return !shell.is_sheet; });
    const auto is_covered = [&](std::uint32_t triangle) {
      const auto [a, b, c] = mesh_.corners(mesh_.triangles[triangle]);
      const Vec3 normal = cross(b - a, c - a);
      return norm(normal) == 0 || winding((a + b + c) / 3 + kWeldDistance / norm(normal) * normal) > 0.75;
    };
    for (const Shell& shell : shells_) {
      if (faces_out(shell) && std::ranges::all_of(shell.triangles, is_covered)) ++defects_.buried_parts;
    }
  }

  /// The edges that the shells run along more often one way than the other.
  std::vector<Edge> find_rim() {
    std::vector<Edge> rim;
    for_each_edge(topology_.loose, [&](std::span<const Side> sides) {
      int net = 0;
      for (const Side& side : sides) {
        const Shell& shell = shell_of(side.triangle);
        if (!shell.is_sheet) net += side.ascends != shell.is_inverted ? 1 : -1;
      }
      const auto [low, high] = sides[0].edge;
      rim.insert(rim.end(), std::abs(net), net > 0 ? Edge{low, high} : Edge{high, low});
    });
    return rim;
  }

  RepairedMesh assemble() {
    RepairedMesh result;
    result.inner_walls = sheets_.size();
    for (std::uint32_t i = 0; i < mesh_.triangles.size(); ++i) {
      const Shell& shell = shell_of(i);
      if (shell.is_sheet) {
        keep_as_sheet(i);
        ++defects_.sheet_triangles;
        continue;
      }
      result.triangles.push_back(mesh_.triangles[i]);
      if (!groups_.empty()) result.groups.push_back(groups_[i]);
      if (topology_.opposed[i] != shell.is_inverted && !two_sided_[i]) ++defects_.flipped_triangles;
    }
    result.first_cap = result.triangles.size();
    result.rim = find_rim();
    result.vertices = std::move(mesh_.vertices);
    result.defects = defects_;
    return result;
  }

  Mesh mesh_;
  std::vector<std::uint16_t> groups_;  ///< Of each triangle, or empty.
  std::vector<bool> two_sided_;        ///< Of each triangle: whether a copy of it faced the other way.
  Topology topology_;
  std::vector<Shell> shells_;
  std::vector<std::size_t> shell_of_patch_;
  std::vector<Triangle> sheets_;
  std::vector<std::uint16_t> sheet_groups_;
  Defects defects_;
};

}  // namespace

std::string Defects::describe() const {
  std::string list;
  const auto add = [&](std::size_t count, std::string_view one, std::string_view many,
                       std::string_view rest) {
    if (count > 0)
      list += fmt::format("{}{} {}{}", list.empty() ? "" : ", ", count, count == 1 ? one : many, rest);
  };
  add(open_edges.size(), "open edge", "open edges", "");
  add(branching_edges, "edge", "edges", " shared by more than two triangles");
  add(duplicate_triangles, "duplicate triangle", "duplicate triangles", " (dropped)");
  add(flipped_triangles, "flipped triangle", "flipped triangles", " (turned)");
  add(welded_vertices, "vertex", "vertices", " on hairline cracks (welded)");
  add(sheet_triangles, "triangle", "triangles", " enclosing nothing (kept as a thin wall)");
  add(buried_parts, "part", "parts",
      " wholly inside others (taken as fluid; make an obstacle a body of its own)");
  if (list.empty()) return list;
  const bool has_holes = !open_edges.empty() && sheet_triangles == 0;
  return fmt::format("its mesh has {}. {}", list,
                     has_holes ? "Holes are bridged; check that the body's volume is as you expect."
                               : "Check that the body's volume is as you expect.");
}

RepairedMesh repair(Mesh mesh, bool is_duct, std::vector<std::uint16_t> groups) {
  return Repair(std::move(mesh), std::move(groups)).run(is_duct);
}

}  // namespace eddyline::surface
