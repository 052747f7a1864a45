#include "geometry/wall_layer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>

#include "geometry/wall_edges.hpp"
#include "geometry/wall_windows.hpp"
#include "physics/wall_balance.hpp"

namespace eddyline {
namespace {

/// How far a cell may be from a patch's normal, and still count as above it.
constexpr double kMostAside = 2;

/// Slivers fade out over this many cells before an inlet or outlet, which feeds only whole cells. To fill
/// them at once would take a pressure as large as the dynamic one.
constexpr double kSliverFade = 32;

/// The balance acts late, and so can stand in only for a flux that is a small share of a gap's. With more,
/// sound grows in the gap. No sliver is so thick that this limits it in a gap of kWidestGap cells.
constexpr double kMostShareOfGap = 1.0 / 24;
constexpr double kWidestGap = 16;

/// In the open, sound leaves a wall before it can grow, and the inertia of slivers would only add to the
/// error. There it is allowed for in gaps of up to so many cells, and not at all from twice that.
constexpr double kNarrowGap = 6;

/// A cell, and where it is as seen from the foot of a patch's normal.
struct Station {
  Index cell;
  Vec3 offset;
};

double aside(const Vec3& offset, const Vec3& normal) { return norm(cross(offset, normal)); }

/// The next cell up a patch's normal.
std::optional<Station> step_up(const WallHits& hits, const Station& from, const Vec3& normal) {
  std::optional<Station> best;
  double least = kMostAside;
  for (int direction = 0; direction < kDirections; ++direction) {
    const Vec3 c = link_vector_of(direction);
    const Vec3 offset = from.offset + c;
    if (dot(c, normal) < 0.5 || aside(offset, normal) >= least) continue;
    const auto next = hits.neighbour(from.cell, direction);
    if (!next) continue;
    best = {*next, offset};
    least = aside(offset, normal);
  }
  return best;
}

/// The cells up a patch's normal, as far as the widest gap or until something is in the way.
std::vector<Station> path_from(const WallHits& hits, const WallPatch& patch) {
  std::vector<Station> path{{patch.cell, patch.distance * patch.normal}};
  while (dot(path.back().offset, patch.normal) < kWidestGap) {
    const auto next = step_up(hits, path.back(), patch.normal);
    if (!next) break;
    path.push_back(*next);
  }
  return path;
}

/// To the opposite wall, in cells, if the path ends at one. A mirror shows one twice as far away.
double gap_along(const WallHits& hits, const WallPatch& patch, std::span<const Station> path) {
  const double reached = dot(path.back().offset, patch.normal) + 0.5;
  if (reached > kWidestGap || hits.is_at_interface(path.back().cell)) return HUGE_VAL;
  return hits.find(path.back().cell) ? reached : 2 * reached;
}

/// Between two walls the matching point is no higher than half way.
WallLayer::Match find_match(const WallHits& hits, const WallPatch& patch, std::span<const Station> path) {
  const auto height_of = [&](const Station& station) { return dot(station.offset, patch.normal); };
  double height = physics::kMatchingHeight;
  if (const double reached = height_of(path.back()); reached < 2 * physics::kMatchingHeight)
    height = std::min({height, reached, hits.find(path.back().cell) ? (reached + 0.5) / 2 : reached});
  height = std::max(height, 0.5);
  const auto upper = std::ranges::find_if(path, [&](const Station& s) { return height_of(s) >= height; });
  if (upper == path.begin()) return {patch.distance, patch.cell, patch.cell, 0};
  if (upper == path.end()) return {height, path.back().cell, path.back().cell, 0};
  const Station& lower = upper[-1];
  return {height, lower.cell, upper->cell,
          (height - height_of(lower)) / (height_of(*upper) - height_of(lower))};
}

/// Spreads out from the patches through the sides of cells. Each cell goes to the nearest foot.
std::vector<WallLayer::Cell> find_cells(const WallHits& hits, const WallLayer& layer) {
  struct Claim {
    std::uint32_t patch;
    Vec3 offset;
  };
  std::unordered_map<Index, Claim> claims;
  std::deque<Index> waiting;
  for (std::uint32_t i = 0; const WallPatch& patch : layer.patches) {
    claims[patch.cell] = {i++, patch.distance * patch.normal};
    waiting.push_back(patch.cell);
  }
  const auto is_own = [&](Index cell, const Claim& claim) { return layer.patches[claim.patch].cell == cell; };
  for (; !waiting.empty(); waiting.pop_front()) {
    const Claim from = claims[waiting.front()];
    const Vec3& normal = layer.patches[from.patch].normal;
    for (int axis = 0; axis < 3; ++axis) {
      if (std::abs(normal[axis]) < 1e-3) continue;
      std::array<int, 3> c{};
      c[axis] = normal[axis] > 0 ? 1 : -1;
      const Claim claim{from.patch, from.offset + link_vector_of(direction_number(c))};
      if (dot(claim.offset, normal) >= layer.matches[from.patch].height - 1e-6 ||
          aside(claim.offset, normal) > kMostAside)
        continue;
      const auto next = hits.neighbour(waiting.front(), direction_number(c));
      if (!next) continue;
      const auto [held, is_new] = claims.try_emplace(*next, claim);
      if (!is_new && (is_own(*next, held->second) || norm(held->second.offset) <= norm(claim.offset)))
        continue;
      held->second = claim;
      waiting.push_back(*next);
    }
  }

  std::vector<WallLayer::Cell> cells;
  for (const auto& [cell, claim] : claims) {
    if (!is_own(cell, claim))
      cells.push_back({cell, claim.patch, dot(claim.offset, layer.patches[claim.patch].normal)});
  }
  std::ranges::sort(cells, {}, &WallLayer::Cell::cell);
  return cells;
}

/// From a point to the nearest opening, or face through which fluid passes.
double distance_to_ports(const Flow& flow, const Vec3& point) {
  double least = HUGE_VAL;
  for (int face = 0; face < 2 * flow.grid.dimensions; ++face) {
    const FaceKind kind = flow.faces[face].kind;
    if (kind != FaceKind::velocity && kind != FaceKind::pressure && kind != FaceKind::outflow) continue;
    const double plane = face % 2 == 0 ? 0 : static_cast<double>(flow.grid.cells[face / 2]);
    least = std::min(least, std::abs(point[face / 2] - plane));
  }
  for (const Opening& opening : flow.openings) {
    const double beyond_rim = std::max(opening.off_axis(point) - opening.radius, 0.0);
    least = std::min(least, std::hypot(dot(point - opening.center, opening.normal), beyond_rim));
  }
  return least;
}

/// Whether a stream passes through a domain that has a side with no wall.
bool is_open_air(const Flow& flow) {
  const auto count = [&](FaceKind kind) { return std::popcount(faces_of_kind(flow, kAllFaces, kind)); };
  const int closed = count(FaceKind::wall) + count(FaceKind::periodic);
  return flow.openings.empty() && count(FaceKind::velocity) > 0 && 2 * flow.grid.dimensions - closed > 2;
}

}  // namespace

WallLayer find_wall_layer(const Flow& flow, const Geometry& geometry) {
  const WallHits hits(flow, geometry);
  WallLayer layer;
  layer.patches = find_wall_patches(hits);
  for (WallPatch& patch : layer.patches) {
    const double distance = distance_to_ports(flow, Grid::center(flow.grid.cell(patch.cell)));
    const double kept = std::clamp(distance / kSliverFade, 0.0, 1.0);
    patch.sliver *= kept;
    patch.bypass =
        std::lerp(patch.outer_bypass, patch.bypass, kept);  // A port takes just those links at its rim.
  }
  layer.matches.resize(layer.patches.size());
  const bool is_open = is_open_air(domain_of(flow));
#pragma omp parallel for schedule(dynamic, 256)
  for (std::size_t i = 0; i < layer.patches.size(); ++i) {
    WallPatch& patch = layer.patches[i];
    const std::vector<Station> path = path_from(hits, patch);
    layer.matches[i] = find_match(hits, patch, path);
    const double gap = gap_along(hits, patch, path);
    patch.bypass -= std::max(patch.unlinked_volume() - kMostShareOfGap * gap * patch.area, 0.0);
    patch.enclosure = is_open ? std::clamp(2 - gap / kNarrowGap, 0.0, 1.0) : 1;
  }

  find_windows(hits, layer);
  layer.cells = find_cells(hits, layer);
  free_edges(layer);
  return layer;
}

}  // namespace eddyline
