#include <mutex>
#include <optional>
#include <tuple>

#include "geometry/surface/parallel.hpp"
#include "geometry/surface/repair.hpp"
#include "geometry/surface/rows.hpp"
#include "geometry/surface/surface.hpp"
#include "geometry/surface/triangle_trace.hpp"
#include "geometry/surface/winding.hpp"

namespace eddyline::surface {
namespace {

constexpr Index kTrianglesAPiece = 2048;

/// A change in the winding number along a row. At one place, falls come before rises.
struct Crossing {
  double x = 0;
  int change = 0;
  std::uint16_t group = 0;

  auto operator<=>(const Crossing&) const = default;
};

std::vector<Crossing> crossings_of(std::span<const Contact> contacts) {
  std::vector<Crossing> crossings;
  for (const Contact& contact : contacts) {
    if (!contact.counts) continue;
    crossings.push_back(
        {round_to_tick(contact.from), contact.kind == Contact::Kind::entry ? 1 : -1, contact.group});
  }
  std::ranges::sort(crossings);
  return crossings;
}

/// Finds the crossings that a row misses by passing through holes, where the count of the surface's crossings
/// parts from the winding number.
class HoleCrossings {
 public:
  HoleCrossings(const WindingNumber& winding, std::span<const Contact> contacts,
                std::span<const Crossing> counted, const SolidRun& row)
      : winding_(winding), counted_(counted), row_(row) {
    const Span onwards{row.x.begin, 2 * static_cast<Index>(kMaxReach)};
    for (const Contact& contact : contacts) {
      on_surface_.push_back(onwards.between(contact.from - kTouchDistance, contact.to + kTouchDistance));
    }
    std::ranges::sort(on_surface_, {}, &Span::begin);
    totals_.push_back(0);
    for (const Crossing& crossing : counted) totals_.push_back(totals_.back() + crossing.change);
  }

  /// Compares the two at the row's first cell and just after each doubtful span, and bisects where they part.
  std::vector<Crossing> find(std::vector<Span> doubtful) && {
    doubtful.push_back({row_.x.begin, row_.x.begin});
    std::ranges::sort(doubtful, {}, &Span::end);
    Sample last{row_.x.begin - 1, 0};
    for (const Span& span : doubtful) {
      last.x = std::max(last.x, span.begin - 1);
      const Index x = std::min(span.end, row_.x.end - 1);
      if (x <= last.x) continue;
      const Sample next{x, shortfall(x)};
      bisect(last, next);
      last = next;
    }
    return std::move(missed_);
  }

 private:
  struct Sample {
    Index x;
    int shortfall;
  };

  void bisect(const Sample& low, const Sample& high) {
    if (low.shortfall == high.shortfall) return;
    if (high.x == low.x + 1) {
      return missed_.push_back({static_cast<double>(high.x) - 0.5, high.shortfall - low.shortfall});
    }
    const Index x = (low.x + high.x) / 2;
    const Sample middle{x, shortfall(x)};
    bisect(low, middle);
    bisect(middle, high);
  }

  /// The winding number less the count. A cell on the surface has neither, so the next one stands in for it.
  [[nodiscard]] int shortfall(Index x) const {
    for (const Span& span : on_surface_) {
      if (span.begin > x) break;
      x = std::max(x, span.end);
    }
    const Vec3 point = to_point({x, row_.y, row_.z});
    const auto passed = std::ranges::lower_bound(counted_, point[0], {}, &Crossing::x) - counted_.begin();
    return static_cast<int>(std::lround(winding_(point))) - totals_[passed];
  }

  const WindingNumber& winding_;
  std::span<const Crossing> counted_;
  SolidRun row_;
  std::vector<Span> on_surface_;
  std::vector<int> totals_;  ///< The count after each number of crossings.
  std::vector<Crossing> missed_;
};

std::vector<SolidRun> fill_row(std::span<const Contact> contacts, std::span<const Crossing> crossings,
                               const Box& box, Index y, Index z) {
  std::vector<SolidRun> runs;
  const auto add = [&](double from, double to, std::uint16_t group) {
    SolidRun run = run_between(box, y, z, from, to);
    run.group = group;
    if (!run.x.empty()) runs.push_back(run);
  };
  for (const Contact& contact : contacts) {
    if (!contact.is_cap) add(contact.from, contact.to, contact.group);
  }
  int winding = 0;
  for (std::size_t i = 0; i < crossings.size(); ++i) {
    winding += crossings[i].change;
    if (winding <= 0) continue;
    const Crossing& from = crossings[i];
    const Crossing to = i + 1 < crossings.size() ? crossings[i + 1] : Crossing{HUGE_VAL, 0, from.group};
    const double middle = from.group == to.group ? to.x : (from.x + to.x) / 2;
    add(from.x, middle, from.group);
    if (from.group != to.group) add(middle, to.x, to.group);
  }
  return runs;
}

/// Finds which group borders a hole nearest to a point.
class HoleBorders {
 public:
  explicit HoleBorders(const RepairedMesh& mesh) {
    if (mesh.groups.empty()) return;
    for (const auto& [from, to] : mesh.rim)
      corners_.push_back({mesh.vertices[from], mesh.vertex_groups[from]});
    std::ranges::sort(corners_, {}, x_of);
  }

  [[nodiscard]] std::optional<std::uint16_t> group_near(const Vec3& point) const {
    std::optional<std::uint16_t> group;
    double least = HUGE_VAL;
    // Works outwards along x, in each direction until all further corners must be further away.
    const auto search = [&](auto corner, const auto& end) {
      for (; corner != end && std::abs(x_of(*corner) - point[0]) < least; ++corner) {
        const double distance = norm(corner->at - point);
        if (distance < least) std::tie(least, group) = std::pair(distance, corner->group);
      }
    };
    const auto start = std::ranges::lower_bound(corners_, point[0], {}, x_of);
    search(start, corners_.end());
    search(std::make_reverse_iterator(start), corners_.rend());
    return group;
  }

 private:
  struct Corner {
    Vec3 at;
    std::uint16_t group;
  };

  static double x_of(const Corner& corner) { return corner.at[0]; }

  std::vector<Corner> corners_;
};

/// Inside is where the winding number is at least a half. Along a row it changes by one at each triangle, so
/// counting gives it exactly for a closed mesh, and everywhere but across the holes for an open one.
class MeshSurface final : public Surface {
 public:
  explicit MeshSurface(RepairedMesh mesh) : mesh_(std::move(mesh)), hole_borders_(mesh_) {}

  [[nodiscard]] Index pieces() const override {
    return divide_up(std::ssize(mesh_.triangles), kTrianglesAPiece);
  }

  [[nodiscard]] std::vector<Contact> trace(Index piece, const Lines& lines) const override {
    std::vector<Contact> contacts;
    const std::size_t end = std::min((piece + 1) * kTrianglesAPiece, std::ssize(mesh_.triangles));
    for (std::size_t index = piece * kTrianglesAPiece; index < end; ++index) {
      const auto& [a, b, c] = mesh_.triangles[index];
      const std::size_t first = contacts.size();
      trace_triangle({mesh_.vertices[a], mesh_.vertices[b], mesh_.vertices[c]}, lines, contacts);
      for (Contact& contact : std::span(contacts).subspan(first)) {
        contact.facet = static_cast<std::uint32_t>(index);
        if (!mesh_.groups.empty()) contact.group = mesh_.groups[index];
        if (index >= mesh_.first_sheet) {
          contact.is_sheet = index >= mesh_.first_sheet + mesh_.inner_walls;
          contact.kind = Contact::Kind::chord;
          contact.counts = false;
        } else {
          contact.is_cap = index >= mesh_.first_cap;
        }
      }
    }
    return contacts;
  }

  [[nodiscard]] std::vector<SolidRun> solid_runs(const Box& box, const Box& whole) const override {
    const Rows<Contact> contacts = trace_rows(box);
    Rows<Crossing> crossings(box);
    parallel_for(contacts.size(), [&](Index row) { crossings[row] = crossings_of(contacts[row]); });
    if (!mesh_.rim.empty()) bridge_holes(box, whole, contacts, crossings);
    Rows<SolidRun> runs(box);
    parallel_for(runs.size(), [&](Index row) {
      runs[row] = fill_row(contacts[row], crossings[row], box, runs.y(row), runs.z(row));
    });
    return runs.take();
  }

  [[nodiscard]] std::vector<Skin> skin(const Box& box) const override {
    std::vector<Skin> found;
    for (const Contact& contact : trace_rows(box).take()) {
      const SolidRun run = run_between(box, contact.anchor[1], contact.anchor[2], contact.from, contact.to);
      if (!run.x.empty()) found.push_back({run, contact.is_sheet});
    }
    return found;
  }

  [[nodiscard]] bool encloses(const Vec3& point) const override {
    return mesh_.rim.empty() ? winding_number().count(point) > 0 : winding_number()(point) > 0.5;
  }

  [[nodiscard]] std::vector<Vec3> normals(const Contact& contact, const Vec3& /*point*/) const override {
    const auto& [a, b, c] = mesh_.triangles[contact.facet];
    const Vec3 normal = cross(mesh_.vertices[b] - mesh_.vertices[a], mesh_.vertices[c] - mesh_.vertices[a]);
    if (norm(normal) == 0) return {};
    return {normal / norm(normal)};
  }

  [[nodiscard]] std::string defects(const std::function<bool(const Vec3&)>& is_meant_open) const override {
    Defects found = mesh_.defects;
    if (is_meant_open) std::erase_if(found.open_edges, is_meant_open);
    return found.describe();
  }

  [[nodiscard]] const RepairedMesh* mesh() const override { return &mesh_; }

  [[nodiscard]] std::optional<std::uint16_t> group_at_hole(const Vec3& point) const override {
    return hole_borders_.group_near(point);
  }

 private:
  /// Made on first use, as a sound solid needs none.
  [[nodiscard]] const WindingNumber& winding_number() const {
    std::call_once(winding_made_, [&] {
      winding_.emplace(mesh_.vertices, std::span(mesh_.triangles).first(mesh_.first_sheet));
    });
    return *winding_;
  }

  [[nodiscard]] Rows<Contact> trace_rows(const Box& box) const {
    const Lines lines(kAlongX, box);
    Rows<Contact> rows(box);
    std::mutex mutex;
    parallel_for(pieces(), [&](Index piece) {
      const std::vector<Contact> contacts = trace(piece, lines);
      const std::scoped_lock lock(mutex);
      for (const Contact& contact : contacts) {
        rows[rows.row(contact.anchor[1], contact.anchor[2])].push_back(contact);
      }
    });
    return rows;
  }

  void bridge_holes(const Box& box, const Box& whole, const Rows<Contact>& contacts,
                    Rows<Crossing>& crossings) const {
    const WindingNumber& winding = winding_number();
    Rows<Span> doubtful(box);
    for (const Box& cover : cover_holes(winding, mesh_.vertices, mesh_.rim, whole)) {
      const Box part = overlap(cover, box);
      for (Index z = part.begin[2]; z < part.end[2]; ++z) {
        for (Index y = part.begin[1]; y < part.end[1]; ++y) {
          doubtful[doubtful.row(y, z)].push_back({part.begin[0], part.end[0]});
        }
      }
    }
    parallel_for(doubtful.size(), [&](Index row) {
      const SolidRun cells{doubtful.y(row), doubtful.z(row), {box.begin[0], box.end[0]}};
      auto missed =
          HoleCrossings(winding, contacts[row], crossings[row], cells).find(std::move(doubtful[row]));
      for (Crossing& crossing : missed) {
        const Vec3 point(crossing.x, static_cast<double>(cells.y), static_cast<double>(cells.z));
        crossing.group = group_at_hole(point).value_or(0);
      }
      crossings[row].insert(crossings[row].end(), missed.begin(), missed.end());
      std::ranges::sort(crossings[row]);
    });
  }

  RepairedMesh mesh_;
  HoleBorders hole_borders_;
  mutable std::once_flag winding_made_;
  mutable std::optional<WindingNumber> winding_;
};

}  // namespace

std::unique_ptr<Surface> make_surface(const std::shared_ptr<const Mesh>& mesh, bool is_duct,
                                      std::vector<std::uint16_t> groups) {
  Mesh placed = *mesh;
  for (Vec3& vertex : placed.vertices) vertex = from_lattice(vertex);
  return std::make_unique<MeshSurface>(repair(std::move(placed), is_duct, std::move(groups)));
}

}  // namespace eddyline::surface
