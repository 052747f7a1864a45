#include "results/pictures/view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "geometry/primitives.hpp"
#include "geometry/tessellate.hpp"
#include "grid/boxes.hpp"
#include "parallel/host_memory.hpp"
#include "render/isosurface.hpp"
#include "render/renderer.hpp"
#include "results/pictures/stage.hpp"
#include "results/pictures/streamlines.hpp"
#include "sampling/cells.hpp"

namespace eddyline {
namespace {

// In widths of the bodies.
constexpr double kWakeLength = 8;
constexpr double kSampledMargin = 1.25;
constexpr double kFramedMargin = 0.4;

constexpr double kVortexShare = 0.025;      ///< Of the fluid in view.
constexpr double kWeakestVortex = 0.005;    ///< Q, over (U/L)^2. Noise is weaker.
constexpr double kSmoothSphereRadius = 40;  ///< In cells.

// Below these Reynolds numbers a flow past bodies has little to show but its paths.
constexpr double kLeastInternalReynolds = 300;
constexpr double kLeastExternalReynolds = 45;

// In pixels.
constexpr int kWidest = 1500;
constexpr int kHighest = 900;
constexpr int kMostACell = 12;
constexpr int kMargin = 30;
constexpr int kBarRoom = 160;

/// The bodies and their wake, with a margin in their widths; or the whole domain.
/// They are cells of that level.
Box subject(const Setup& setup, double margin, int level) {
  const Box all = refined(setup.plan.flow.grid.box(), level, 3);
  const double fineness = std::ldexp(1.0, level);
  if (!has_wake(setup)) return all;
  const Vec3& drag = setup.plan.reference.drag_direction;
  Bounds box = bounds_of_bodies(setup.plan);
  const Vec3 size = box[1] - box[0];
  const int along = dominant_axis(drag);
  const double width = std::max({std::sqrt(size[(along + 1) % 3] * size[(along + 2) % 3]),
                                 0.2 * longest_side(box), std::ldexp(2.0, -setup.plan.depth())});
  box = grown(box, margin * width);
  for (int axis = 0; axis < 3; ++axis)
    box[drag[axis] > 0 ? 1 : 0][axis] += (kWakeLength - margin) * width * drag[axis];
  return overlap({cell_holding(fineness * box[0]), shifted(cell_holding(fineness * box[1]), {1, 1, 1})}, all);
}

/// The level of Q that encloses a fixed share of the fluid, so that it suits any Reynolds number.
double fitting_level(const FlowSample& sample, const std::vector<float>& q) {
  std::vector<float> some;
  const StridedBox few = thinned(sample.points, 500'000);
  const Box points{{}, few.points()};
  for (Index i = 0; i < points.size(); ++i) {
    const Index point = index_in(sample.points, few.cell(cell_in(points, i)));
    if (!sample.items[point].is_solid) some.push_back(q[point]);
  }
  if (some.empty()) return 0;
  const auto nth = some.end() - 1 - static_cast<Index>(kVortexShare * static_cast<double>(some.size()));
  std::nth_element(some.begin(), nth, some.end());
  return *nth;
}

/// One picture of one sample.
class Scene {
 public:
  Scene(const Setup& setup, const FlowSample& sample)
      : setup_(setup),
        plan_(setup.plan),
        sample_(sample),
        framed_(FlowSample{{subject(setup, kFramedMargin, sample.level)}, sample.level, {}, {}}.bounds()),
        plot_(plot_for(camera_for(plan_).outline(framed_), sample.level)),
        camera_(camera_for(plan_).fitted(framed_, plot_.width, plot_.height, kMargin)),
        renderer_(camera_, plot_.width, plot_.height, scene_bounds(), light_for(plan_, camera_)) {
    const double least = is_internal(setup) ? kLeastInternalReynolds : kLeastExternalReynolds;
    if (plan_.view.vortex_threshold || plan_.bodies.empty() || plan_.reynolds() >= least) find_vortices();
    if (!plan_.view.vortex_threshold && vortices_.quads.empty()) find_streamlines();
  }

  Canvas paint(const std::string& when) {
    const ColorScale scale = speed_scale();
    Canvas canvas(plot_.width + kBarRoom, plot_.bottom() + 72, kPaper);
    draw_bodies();
    if (!plan_.bodies.empty() && !is_internal(setup_)) renderer_.keep_in_sight();
    draw_surroundings();
    draw_flow(scale);
    renderer_.paint(canvas, plot_.left, plot_.top);
    const int bar_height = std::min(plot_.height - 2 * kMargin, 420);
    if (!lines_.empty() || !vortices_.quads.empty()) {
      draw_color_bar(canvas,
                     {plot_.right() + 10, plot_.top + (plot_.height - bar_height) / 2, kBarWidth, bar_height},
                     scale, "Speed (m/s)");
    }

    const std::string threshold = fmt::format("Q = {:.3g} (U/L)²,  ", level_ / q_scale());
    draw_heading(canvas, {kMargin, 0, plot_.width + kBarRoom - 2 * kMargin, kHeadingHeight},
                 !lines_.empty()           ? "Streamlines"
                 : vortices_.quads.empty() ? "No vortices"
                                           : "Vortices",
                 lines_.empty() && level_ > 0 ? threshold + when : when);
    draw_compass(canvas, {kMargin + 35, plot_.bottom() + 22.0}, camera_, plan_.units);
    return canvas;
  }

 private:
  /// A coarse grid gets a small picture, which is quick to make.
  static Frame plot_for(const Point& outline, int level) {
    const double scale = std::min({kWidest / outline.x, kHighest / outline.y, std::ldexp(kMostACell, level)});
    return {0, kHeadingHeight - 16, std::max(620, static_cast<int>(scale * outline.x)),
            std::max(300, static_cast<int>(scale * outline.y))};
  }

  /// The wall that a body stands on, as a number of a face.
  [[nodiscard]] std::optional<int> floor() const {
    const Vec3& lift = plan_.reference.lift_direction;
    const int axis = dominant_axis(lift);
    const int face = face_number(axis, lift[axis] < 0);
    const bool is_in_view =
        overlap(beside(plan_.flow.grid.cells, face, 1), coarsened(sample_.cells.box, sample_.level, 3))
                .size() > 0 &&
        camera_.back[axis] * lift[axis] > 0;
    return has_wake(setup_) && is_in_view && plan_.flow.faces[face].kind == FaceKind::wall
               ? std::optional(face)
               : std::nullopt;
  }

  /// A body that sticks out of the domain a little is shown whole, as a cut would show it hollow.
  [[nodiscard]] Bounds scene_bounds() const {
    const Bounds sampled = sample_.bounds();
    Bounds scene = grown(sampled, sample_.spacing() + 0.08 * longest_side(sampled));
    if (const auto face = floor()) scene[*face % 2][*face / 2] = sampled[*face % 2][*face / 2];
    return scene;
  }

  /// (U/L)^2, in the units of FlowSample::q_criterion().
  [[nodiscard]] double q_scale() const {
    return std::pow(plan_.reference.velocity / plan_.reference.length * plan_.units.length, 2);
  }

  void find_vortices() {
    std::vector<float> q = sample_.q_criterion();
    blur(sample_.points.end, q);  // Or what is too thin for the grid would show as splinters.
    level_ = plan_.view.vortex_threshold ? *plan_.view.vortex_threshold * q_scale()
                                         : std::max(fitting_level(sample_, q), kWeakestVortex * q_scale());
    // Its root is a rate like the velocity's gradient, and so nearer to linear between two points.
    for (float& value : q) value = std::copysign(std::sqrt(std::abs(value)), value);
    vortices_ =
        find_isosurface(sample_.points.end, q, static_cast<float>(std::sqrt(std::min(level_, 1e60))), 1);
  }

  void find_streamlines() {
    const auto fluid = std::ranges::count(sample_.items, false, &FlowSample::Item::is_solid);
    lines_ =
        trace_streamlines(sample_, std::cbrt(static_cast<double>(fluid)) / (is_internal(setup_) ? 7 : 5));
  }

  [[nodiscard]] double speed_at(const Vec3& place) const {
    return norm(sample_.velocity_at(place).value_or(Vec3()));
  }

  [[nodiscard]] ColorScale speed_scale() const {
    std::vector<double> speeds;
    speeds.reserve(vortices_.positions.size());
    for (const Vec3& place : vortices_.positions) speeds.push_back(speed_at(place));
    for (const Streamline& line : lines_) {
      for (const Vec3& place : line) speeds.push_back(speed_at(place));
    }
    return {Shading::magnitude, std::move(speeds)};
  }

  void draw_flow(const ColorScale& scale) {
    std::vector<Color> colors(vortices_.positions.size());
    std::ranges::transform(vortices_.positions, colors.begin(),
                           [&](const Vec3& place) { return scale(speed_at(place)); });
    draw_net(vortices_, [&](std::uint32_t vertex) { return colors[vertex]; }, Finish::glossy);
    const auto vertex_at = [&](const Vec3& place) {
      return Vertex{sample_.position_of(place), {}, scale(speed_at(place))};
    };
    for (const Streamline& line : lines_) {
      for (std::size_t i = 1; i < line.size(); ++i)
        renderer_.draw_tube(vertex_at(line[i - 1]), vertex_at(line[i]), 2.4, Finish::glossy);
    }
  }

  void draw_net(const Isosurface& net, const std::function<Color(std::uint32_t)>& color_of, Finish finish) {
    const auto half_of_quad = [&](Index half) {
      Tile tile;
      for (int i = 0; i < 3; ++i) {
        const std::uint32_t vertex = net.quads[half / 2][(2 * (half % 2) + i) % 4];
        tile[i] = {sample_.position_of(net.positions[vertex]), net.normals[vertex], color_of(vertex)};
      }
      return tile;
    };
    renderer_.draw(2 * std::ssize(net.quads), half_of_quad, finish);
  }

  void draw_bodies() {
    if (is_internal(setup_) || std::ranges::any_of(plan_.bodies, &Body::is_voxels)) draw_solid_cells();
    for (const Body& body : sample_.bodies) {
      // The first group has the whole mesh.
      if (body.group > 0 || (is_internal(setup_) && (!body.motion || body.is_duct))) continue;
      const auto* mesh = std::get_if<std::shared_ptr<const Mesh>>(&body.shape);
      const auto* ball = std::get_if<Sphere>(&body.shape);
      if (mesh != nullptr) {
        draw_mesh(**mesh);
      } else if (ball != nullptr && ball->radius < sample_.spacing() * kSmoothSphereRadius) {
        draw_mesh(sphere_mesh(ball->center, ball->radius, plan_.bodies.size() > 20 ? 3 : 5));
      } else {
        const Bounds sampled = sample_.bounds();
        draw_mesh(tessellate(within(body, sampled), {sampled[0], sampled[1]}));
      }
    }
  }

  /// Gives a cylinder ends where it leaves a box.
  static Body within(Body body, const Bounds& box) {
    if (auto* rod = std::get_if<Cylinder>(&body.shape)) {
      const double low = std::max(rod->center[rod->axis] - rod->length / 2, box[0][rod->axis]);
      const double high = std::min(rod->center[rod->axis] + rod->length / 2, box[1][rod->axis]);
      if (low >= high) return body;
      rod->center[rod->axis] = (low + high) / 2;
      rod->length = high - low;
    }
    return body;
  }

  void draw_mesh(const Mesh& mesh) {
    const auto tile = [&](Index i) { return flat_tile(mesh.corners(mesh.triangles[i]), kBodyColor); };
    renderer_.draw(std::ssize(mesh.triangles), tile, Finish::glossy);
  }

  /// What would hide the flow is cut away: a duct's nearer walls, and the upper part of a porous solid.
  void draw_solid_cells() {
    const bool is_duct = plan_.has_duct();
    Box shown = sample_.points;
    if (!is_duct && is_crowded(setup_)) {
      const int up = dominant_axis(plan_.reference.lift_direction);
      (camera_.back[up] > 0 ? shown.end : shown.begin)[up] = shown.end[up] / 2;
    }
    const Box padded{shifted(shown.begin, {-1, -1, -1}), shifted(shown.end, {1, 1, 1})};
    std::vector<float> inside(padded.size());
    for (Index row = 0; row < row_count(shown); ++row) {
      for (Index3 point = row_start(shown, row); point[0] < shown.end[0]; ++point[0])
        inside[index_in(padded, point)] = sample_[point].is_solid != is_duct ? 1 : 0;
    }
    Isosurface net = find_isosurface(shifted(padded.end, negated(padded.begin)), inside, 0.5F, 4);
    for (Vec3& place : net.positions) place += bounds_of(padded)[0];
    if (is_duct) {
      std::erase_if(net.quads, [&](const auto& quad) {
        return dot(net.normals[quad[0]] + net.normals[quad[2]], camera_.back) > 0;
      });
    }
    draw_net(net, [](std::uint32_t /*vertex*/) { return kBodyColor; }, is_duct ? Finish::pale : Finish::matt);
  }

  /// The floor takes a wake's shadow, and the domain's edges frame any other flow.
  void draw_surroundings() {
    if (const auto face = floor()) {
      const int axis = *face / 2;
      const auto corner = [&, scene = scene_bounds()](int u, int v) {
        return corner_of(scene, (*face % 2) << axis | u << (axis + 1) % 3 | v << (axis + 2) % 3);
      };
      renderer_.draw(std::array{flat_tile({corner(0, 0), corner(1, 0), corner(1, 1)}, kPaper),
                                flat_tile({corner(0, 0), corner(1, 1), corner(0, 1)}, kPaper)},
                     Finish::backdrop);
    }
    if (!has_wake(setup_) && !plan_.has_duct()) renderer_.draw_edges(framed_, 0.6, {150, 156, 166});
  }

  const Setup& setup_;
  const Plan& plan_;
  const FlowSample& sample_;
  Bounds framed_;
  Frame plot_;
  Camera camera_;
  Renderer renderer_;
  double level_ = 0;  ///< Of the sample's Q.
  Isosurface vortices_;
  std::vector<Streamline> lines_;
};

}  // namespace

bool has_view(const Plan& plan) { return std::ranges::min(plan.flow.grid.cells) >= 4; }

View::View(const Setup& setup) : setup_(setup) {
  const Index room = setup.comm.least(host_memory().available_bytes) / kBytesAPoint;
  const Index most = std::min(kMostPoints, room);
  while (level_ < setup.plan.depth() && subject(setup, kSampledMargin, level_ + 1).size() <= most) ++level_;
  cells_ = thinned(subject(setup, kSampledMargin, level_), most);
}

void View::write(const std::filesystem::path& path, const FlowSample& sample, const std::string& when) const {
  Scene(setup_, sample).paint(when).save_png(path);
}

}  // namespace eddyline
