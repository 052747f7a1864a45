#include "geometry/wall_patches.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "geometry/face_contacts.hpp"
#include "geometry/link_weights.hpp"
#include "geometry/wall_stairs.hpp"
#include "grid/boxes.hpp"
#include "grid/slabs.hpp"

namespace eddyline {
namespace {

using Hit = WallHits::Hit;

/// A cell's hits show one wall if none is farther from their plane than this share of its distance from the
/// cell. A sphere of three cells' radius passes, and a corner of 30 degrees does not.
constexpr double kMostBend = 0.25;

/// A link that rises from that plane at a steeper sine than this ends on another wall, into which a slip
/// would drive the cell. The chords of a pipe of nine cells' radius pass.
constexpr double kMostRise = 0.1;

/// The sine of the least angle at which two walls are told apart.
constexpr double kLeastCorner = 0.3;

/// A wall through the very centre of a cell would leave its links no length.
constexpr double kLeastFraction = 1e-6;

Vec3 point_of(const Hit& hit) { return hit.fraction * link_vector_of(hit.direction); }

bool is_flat(const WallPatch& patch, std::span<const Hit> hits) {
  return patch.distance > 0 && std::ranges::all_of(hits, [&](const Hit& hit) {
           const Vec3 point = point_of(hit);
           return std::abs(dot(point, patch.normal) + patch.distance) <= kMostBend * norm(point) &&
                  dot(point, patch.normal) <= kMostRise * norm(point);
         });
}

/// The mean of the neighbours' planes, in which those that fit the cell's own hits count most. So the edge of
/// a box stays sharp.
std::optional<WallPatch> borrowed_plane(std::span<const Hit> hits, std::span<const WallPatch> planes) {
  Vec3 sum;
  for (const WallPatch& plane : planes) {
    double misfit = 1e-6;
    for (const Hit& hit : hits) misfit += std::pow(dot(point_of(hit), plane.normal) + plane.distance, 2);
    sum += plane.normal / misfit;
  }
  if (norm(sum) == 0) return std::nullopt;
  WallPatch patch{0, sum / norm(sum), {}};
  for (const Hit& hit : hits)
    patch.distance -= dot(point_of(hit), patch.normal) / static_cast<double>(hits.size());
  return is_flat(patch, hits) ? std::optional(patch) : std::nullopt;
}

/// For a cell in front of two of its neighbours' walls that make a sharp edge. Its plane halves their angle.
std::optional<WallPatch> off_edge(std::span<const Hit> hits, std::span<const WallFoot> feet) {
  const auto faces_cell = [](const WallFoot& foot) { return dot(foot.point, foot.normal) < 0; };
  double least_cosine = 1;
  Vec3 sum;
  for (const WallFoot& a : feet) {
    for (const WallFoot& b : feet) {
      const double cosine = dot(a.normal, b.normal);
      if (cosine >= least_cosine || !make_sharp_edge(a, b) || !faces_cell(a) || !faces_cell(b)) continue;
      least_cosine = cosine;
      sum = a.normal + b.normal;
    }
  }
  if (norm(sum) == 0) return std::nullopt;
  WallPatch patch{.normal = sum / norm(sum), .across = {}, .is_off_edge = true};
  for (const Hit& hit : hits) {
    const double depth = -dot(point_of(hit), patch.normal);
    if (depth <= 0) return std::nullopt;
    patch.distance += depth / static_cast<double>(hits.size());
  }
  return patch;
}

/// Where the neighbours' planes meet in one edge, the fluid slides along that alone. The wall then stands at
/// the centre of the hits that resist it.
std::optional<WallPatch> corner(std::span<const Hit> hits, std::span<const WallPatch> planes) {
  Vec3 edge;
  for (const WallPatch& a : planes) {
    for (const WallPatch& b : planes) {
      if (const Vec3 line = cross(a.normal, b.normal); norm(line) > norm(edge)) edge = line;
    }
  }
  if (norm(edge) < kLeastCorner) return std::nullopt;
  edge = edge / norm(edge);
  const auto blocks = [&](const WallPatch& plane) {
    return std::abs(dot(plane.normal, edge)) > kLeastCorner;
  };
  if (std::ranges::any_of(planes, blocks)) return std::nullopt;

  Vec3 sum;
  double total = 0;
  for (const Hit& hit : hits) {
    const double weight = weight_of(hit.direction, 3) * std::pow(dot(link_vector_of(hit.direction), edge), 2);
    sum += weight * (dot(point_of(hit), edge) * edge - point_of(hit));
    total += weight;
  }
  if (norm(sum) < 1e-9) return std::nullopt;
  const Vec3 normal = sum / norm(sum);
  return WallPatch{0, normal, cross(edge, normal), norm(sum) / total};
}

/// The fluid cells that have cut links or touch a wall face, in order.
std::vector<Index> cells_at_walls(const Flow& flow, const Geometry& geometry) {
  const Grid& grid = flow.grid;
  std::vector<Index> cells;
  for (const CutLink& link : geometry.links) {
    if (cells.empty() || cells.back() != link.cell) cells.push_back(link.cell);
  }
  for (int face = 0; face < 2 * grid.dimensions; ++face) {
    if (flow.faces[face].kind != FaceKind::wall) continue;
    for (const Box& box : geometry.known.empty() ? std::vector{grid.box()} : geometry.known) {
      const Box layer = overlap(box, beside(grid.cells, face, 1));
      for (Index i = 0; i < layer.size(); ++i) {
        const Index3 cell = cell_in(layer, i);
        if (!geometry.solid(cell)) cells.push_back(grid.index(cell));
      }
    }
  }
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  return cells;
}

/// 3 w |P c|^2, for each direction along the wall. Those of a flat wall's links add up to 1/6.
double bypass_of(int direction, int dimensions, const WallPatch& patch) {
  const int ways = dimensions - (norm(patch.across) > 0 ? 2 : 1);
  return std::abs(area_of(direction, dimensions, patch.along(link_vector_of(direction)))) / (2 * ways);
}

}  // namespace

/// A plane at the distance d with the normal n cuts a link c where 1/q = -c . n/d, which is linear in n/d.
std::optional<WallPatch> own_plane(std::span<const Hit> hits, int dimensions) {
  std::array<Vec3, 3> rows{};
  if (dimensions == 2) rows[2][2] = 1;
  Vec3 sum;
  for (const Hit& hit : hits) {
    const Vec3 c = link_vector_of(hit.direction);
    const double weight = weight_of(hit.direction, dimensions);
    for (int axis = 0; axis < 3; ++axis) rows[axis] += weight * c[axis] * c;
    sum += -weight / hit.fraction * c;
  }
  const double determinant = dot(rows[0], cross(rows[1], rows[2]));
  if (determinant < 1e-12) return std::nullopt;  // Three links that span space give 10^-6 or more.
  const Vec3 slope = (sum[0] * cross(rows[1], rows[2]) + sum[1] * cross(rows[2], rows[0]) +
                      sum[2] * cross(rows[0], rows[1])) /
                     determinant;
  if (norm(slope) == 0) return std::nullopt;
  const WallPatch patch{0, slope / norm(slope), {}, 1 / norm(slope)};
  return is_flat(patch, hits) ? std::optional(patch) : std::nullopt;
}

std::optional<std::size_t> patch_at(std::span<const WallPatch> patches, Index cell) {
  const auto found = std::ranges::lower_bound(patches, cell, {}, &WallPatch::cell);
  if (found == patches.end() || found->cell != cell) return std::nullopt;
  return found - patches.begin();
}

WallHits::WallHits(const Flow& flow, const Geometry& geometry)
    : grid_(flow.grid), pressure_faces_(faces_holding_pressure(flow, kAllFaces)), valid_(grid_.box()) {
  if (flow.nesting) {
    valid_ = overlap(grown(flow.nesting->interior, 1, grid_.dimensions), valid_);
    for (const Box& hole : flow.nesting->holes) holes_.push_back(grown(hole, 1, grid_.dimensions));
  }
  const unsigned walls = faces_of_kind(flow, kAllFaces, FaceKind::wall);
  const unsigned inlets = faces_of_kind(flow, kAllFaces, FaceKind::velocity);
  const int first = grid_.dimensions == 3 ? 0 : 9;
  const FaceContacts contacts(flow, geometry);
  auto link = geometry.links.begin();
  for (const Index index : cells_at_walls(flow, geometry)) {
    entries_[index] = cells_.size();
    has_entry_[index % std::ssize(has_entry_)] = true;
    Cell& cell = cells_.emplace_back(Cell{index, 0, {}});
    for (; link != geometry.links.end() && link->cell == index; ++link) {
      cell.cut |= 1U << link->direction;
      if (link->opening == 0)
        cell.hits.push_back({link->direction, std::max<double>(link->fraction, kLeastFraction),
                             geometry.bodies[link->body].roughness});
    }
    const Index3 position = grid_.cell(index);
    for (int direction = first; walls != 0 && direction < kDirections - first; ++direction) {
      const unsigned faces = grid_.faces_crossed(position, direction);
      if ((cell.cut >> direction & 1U) == 0 && (faces & walls) != 0 && (faces & inlets) == 0)
        cell.hits.push_back({direction, 0.5, flow.faces[std::countr_zero(faces & walls)].roughness});
    }
    const auto is_in_lattice = [&](const Hit& hit) {
      return flow.scheme.lattice != Lattice::d3q19 || norm(link_vector_of(hit.direction)) < 1.5;
    };
    cell.may_slip =
        is_valid(position) && !contacts.touch(position) && std::ranges::any_of(cell.hits, is_in_lattice);
  }
}

std::optional<std::size_t> WallHits::find(Index cell) const {
  if (!has_entry_[cell % std::ssize(has_entry_)]) return std::nullopt;
  const auto found = entries_.find(cell);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

bool WallHits::is_at_interface(Index cell) const {
  if (holes_.empty() && valid_.size() == grid_.size()) return false;
  const Index3 position = grid_.cell(cell);
  const Box round =
      overlap(grown({position, shifted(position, {1, 1, 1})}, 1, grid_.dimensions), grid_.box());
  return overlap(round, valid_).size() < round.size() ||
         std::ranges::any_of(holes_, [&](const Box& hole) { return overlap(hole, round).size() > 0; });
}

bool WallHits::is_at_pressure_face(Index cell) const {
  return (grid_.faces_touched(grid_.cell(cell)) & pressure_faces_) != 0;
}

std::optional<Index> WallHits::neighbour(Index cell, int direction) const {
  if (grid_.dimensions == 2 && direction_vector(direction)[2] != 0) return std::nullopt;
  const auto entry = find(cell);
  if (entry && (cells_[*entry].cut >> direction & 1U) != 0) return std::nullopt;
  const auto end = grid_.follow(grid_.cell(cell), direction);
  if (!end || end->direction != direction || !is_valid(end->cell)) return std::nullopt;
  return grid_.index(end->cell);
}

std::vector<WallPatch> find_wall_patches(const WallHits& hits) {
  const int dimensions = hits.grid().dimensions;
  const std::vector<WallHits::Cell>& cells = hits.cells();
  std::vector<std::optional<WallPatch>> own(cells.size());
#pragma omp parallel for
  for (std::size_t i = 0; i < cells.size(); ++i) own[i] = own_plane(cells[i].hits, dimensions);

  const Stairs stairs(hits);
  std::vector<std::optional<WallPatch>> found = own;
#pragma omp parallel for schedule(dynamic, 256)
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto stair = stairs.at(i);
    if (stair) found[i] = stair->plane;
    if (stair || own[i] || cells[i].hits.empty()) continue;
    std::vector<WallPatch> planes;
    std::vector<WallFoot> feet;
    for (int direction = 0; direction < kDirections; ++direction) {
      const auto next = hits.neighbour(cells[i].cell, direction);
      const auto entry = next ? hits.find(*next) : std::nullopt;
      std::optional<WallPatch> plane = entry ? own[*entry] : std::nullopt;
      if (!plane) continue;
      feet.push_back(foot_of(*plane, direction));
      plane->distance -= dot(link_vector_of(direction), plane->normal);
      planes.push_back(*plane);
    }
    found[i] = off_edge(cells[i].hits, feet);
    if (!found[i]) found[i] = borrowed_plane(cells[i].hits, planes);
    if (!found[i] && dimensions == 3) found[i] = corner(cells[i].hits, planes);
  }

  std::vector<WallPatch> patches;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    std::optional<WallPatch> patch = found[i];
    if (!patch || !cells[i].may_slip) continue;
    patch->cell = cells[i].cell;
    for (const Hit& hit : cells[i].hits) {
      const double area = std::abs(area_of(hit.direction, dimensions, patch->normal));
      const double middle = patch->distance + dot(link_vector_of(hit.direction), patch->normal) / 2;
      patch->area += area;
      patch->roughness += area * hit.roughness;
      if (patch->is_off_edge) continue;
      patch->sliver += norm(patch->across) > 0 ? 0 : area * middle;
      const double bypass = bypass_of(hit.direction, dimensions, *patch);
      patch->bypass += bypass;
      patch->outer_bypass += hit.fraction >= 0.5 ? bypass : 0;
    }
    patch->roughness /= patch->area;
    patches.push_back(*patch);
  }
  return patches;
}

}  // namespace eddyline
