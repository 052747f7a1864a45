#include "results/pictures/preview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/sealed_file.hpp"
#include "io/separators.hpp"
#include "render/font.hpp"
#include "render/renderer.hpp"
#include "results/pictures/cell_faces.hpp"
#include "results/pictures/stage.hpp"
#include "setup/boundary_notes.hpp"
#include "setup/wording.hpp"

namespace eddyline {
namespace {

constexpr Index kMostFaces = 3'000'000;
constexpr std::size_t kMostNames = 12;  ///< Of openings.

// In pixels.
constexpr int kPlotWidth = 1040;
constexpr int kMostPlotHeight = 640;

constexpr int kLegendRow = 28;
constexpr int kPreviewMargin = 30;
constexpr int kFootHeight = 72;
constexpr double kInset = 5;
constexpr double kFlowArrowLength = 46;

constexpr Color kEdgeColor{170, 175, 184};
constexpr Color kProbeColor{20, 20, 20};

/// From the palette of Okabe and Ito, but for the walls.
Color color_of(Role role) {
  constexpr std::array<Color, 6> kColors{
      {{0, 114, 178}, {213, 94, 0}, {84, 90, 100}, {204, 121, 167}, {0, 158, 115}, {230, 159, 0}}};
  return kColors[static_cast<int>(role)];
}

Color color_of_level(int level) {
  constexpr std::array<Color, 4> kColors{{{86, 180, 233}, {120, 94, 240}, {220, 38, 127}, {140, 110, 40}}};
  return kColors[(level - 1) % kColors.size()];
}

/// A face of a box, as a box with no thickness.
Bounds side_of(Bounds box, int face) {
  box[1 - face % 2][face / 2] = box[face % 2][face / 2];
  return box;
}

Tile half_of(const Bounds& side, int axis, Index half, const Color& color) {
  const int between = 1 << (axis + 1 + half) % 3;
  return flat_tile({side[0], corner_of(side, between), side[1]}, color);
}

/// One view of the case, at some height in the picture.
class Panel {
 public:
  Panel(const Plan& plan, const Bounds& framed, int top, int least_height)
      : plan_(plan),
        is_flat_(plan.units.dimensions == 2),
        domain_(bounds_of(plan.flow.grid.box())),
        heading_{kPreviewMargin, top, kPlotWidth - 2 * kPreviewMargin, kHeadingHeight},
        plot_{0, heading_.bottom() - 16, kPlotWidth, std::max(height_for(plan, framed), least_height)},
        camera_(camera_for(plan).fitted(framed, plot_.width, plot_.height, kPreviewMargin)),
        renderer_(camera_, plot_.width, plot_.height, grown(framed, 2), light_for(plan, camera_)) {}

  [[nodiscard]] int bottom() const { return plot_.bottom() + kFootHeight; }

  /// Faces beyond the flow are tinted, and all are outlined a little within their edges.
  void draw_face(const BoundaryNote& note) {
    const int axis = note.face / 2;
    const Color color = color_of(note.role);
    const Bounds side = side_of(domain_, note.face);
    if (!is_flat_ && camera_.back[axis] * (note.face % 2 == 0 ? 1 : -1) > 0) {
      const Bounds behind = side_of(grown(domain_, 0.5 / camera_.scale), note.face);
      const bool is_floor = axis == dominant_axis(plan_.reference.lift_direction);
      renderer_.draw(
          2, [&](Index half) { return half_of(behind, axis, half, mix(kPaper, color, 0.14)); },
          is_floor ? Finish::backdrop : Finish::ink);
    }
    Bounds outline = side;
    for (int other = 0; other < plan_.units.dimensions; ++other) {
      const double inset = other == axis ? 0 : std::min(kInset / camera_.scale, side[1][other] / 4);
      outline[0][other] += inset;
      outline[1][other] -= inset;
    }
    renderer_.draw_edges(outline, is_flat_ ? 2.5 : 1, color);
    if (const auto sponge = static_cast<double>(plan_.flow.faces[note.face].sponge); sponge > 0) {
      for (Vec3& corner : outline) corner[axis] += note.face % 2 == 0 ? sponge : -sponge;
      renderer_.draw_edges(outline, 0.6, color);
    }
    if (note.role == Role::velocity || note.role == Role::sliding_wall) draw_arrows(note);
  }

  void draw_domain() { renderer_.draw_edges(domain_, 0.5, kEdgeColor); }

  void draw_levels(std::span<const Nest> nests) {
    for (const Nest& nest : nests.subspan(1)) {
      const double cell = std::ldexp(1.0, -nest.level);
      Bounds box{cell * to_point(nest.box.begin), cell * to_point(nest.box.end)};
      if (is_flat_) box[0][2] = box[1][2] = 1;
      renderer_.draw_edges(box, 0.7, color_of_level(nest.level));
    }
  }

  /// The cells are chequered where they are large enough to count. A duct's nearer walls are left out if it
  /// may hold a body.
  void draw_cells(const CellFaces& all) {
    const bool is_cut_open =
        !is_flat_ && plan_.has_duct() && !std::ranges::all_of(plan_.bodies, &Body::is_duct);
    const auto color_at = [&](const CellFace& one) {
      const bool is_dark = (one.cell[0] + one.cell[1] + one.cell[2]) % 2 != 0 && all.stride == 1;
      const Color color =
          one.opening > 0 ? color_of(role_of(plan_.flow.openings[one.opening - 1])) : kBodyColor;
      return is_dark && camera_.scale * all.map.ratio > 3 ? mix(color, kInk, 0.12) : color;
    };
    const auto side_at = [&](const CellFace& one) {
      Box cells{one.cell, {one.cell[0] + all.stride, one.cell[1] + all.stride, one.cell[2] + all.stride}};
      cells.end[one.face / 2] = one.cell[one.face / 2] + 1;
      return side_of({all.map.old_point(to_point(cells.begin)), all.map.old_point(to_point(cells.end))},
                     one.face);
    };
    const auto tile = [&](Index half) {
      const CellFace& one = all.faces[half / 2];
      const bool is_near = camera_.back[one.face / 2] * (one.face % 2 == 0 ? -1 : 1) > 0;
      if (is_cut_open && is_near && one.opening == 0) return Tile{};
      return half_of(side_at(one), one.face / 2, half % 2, color_at(one));
    };
    renderer_.draw(2 * std::ssize(all.faces), tile, is_flat_ ? Finish::ink : Finish::matt);
    for (const CellFace& one : all.faces) {
      if (!is_flat_ || one.is_cap) continue;
      Bounds edge = side_at(one);
      edge[0][2] = edge[1][2] = 1;
      const Color color = one.opening > 0 ? color_at(one) : kInk;
      draw_line(edge[0], edge[1], one.opening > 0 ? 2.5 : 0.7, color);
    }
  }

  void draw_probes() {
    for (const Probe& probe : plan_.probes) {
      const Vec3 lift(0, 0, is_flat_ ? 1 : 0);
      draw_line(probe.points.front() + lift, probe.points.back() + lift, probe.is_line ? 1 : 4, kProbeColor);
    }
  }

  void paint(Canvas& canvas, const std::string& title, const std::string& caption) const {
    renderer_.paint(canvas, plot_.left, plot_.top);
    draw_heading(canvas, heading_, title, caption);
    draw_compass(canvas, {kPreviewMargin + 35, plot_.bottom() + 34.0}, camera_, plan_.units);
  }

  void name_openings(Canvas& canvas) const {
    for (std::size_t i = 0; i < std::min(plan_.flow.openings.size(), kMostNames); ++i) {
      const Opening& opening = plan_.flow.openings[i];
      const Vec3 pixel = camera_.project(opening.center);
      const double above = std::max(pixel[1] - opening.radius * camera_.scale - 18, 16.0);
      const double half =
          std::min(text_width(plan_.opening_names[i], kLabelHeight) / 2 + kInset, kPlotWidth / 2.0);
      canvas.write(plan_.opening_names[i], {std::clamp(pixel[0], half, kPlotWidth - half), plot_.top + above},
                   {.height = kLabelHeight, .color = color_of(role_of(opening)), .anchor = 0.5});
    }
  }

 private:
  static int height_for(const Plan& plan, const Bounds& framed) {
    const Point outline = camera_for(plan).outline(framed);
    return static_cast<int>(
        std::min(1.0 * kMostPlotHeight,
                 (kPlotWidth - 2 * kPreviewMargin) * outline.y / outline.x + 2 * kPreviewMargin + 1));
  }

  static Role role_of(const Opening& opening) {
    return opening.kind == OpeningKind::pressure ? Role::pressure : Role::velocity;
  }

  void draw_line(const Vec3& from, const Vec3& to, double radius, const Color& color) {
    renderer_.draw_tube({from, {}, color}, {to, {}, color}, radius, Finish::ink);
  }

  void draw_arrows(const BoundaryNote& note) {
    const std::vector<Arrow> arrows = arrows_on(plan_, note.face, is_flat_ ? 7 : 3);
    double fastest = 0;
    for (const Arrow& arrow : arrows) fastest = std::max(fastest, norm(arrow.velocity));
    const Color color = color_of(note.role);
    for (auto [tail, velocity] : arrows) {
      if (!(norm(velocity) > 0.05 * fastest)) continue;
      if (note.role == Role::sliding_wall)
        tail[note.face / 2] += (note.face % 2 == 0 ? 1 : -1) * (is_flat_ ? 12 : 2) / camera_.scale;
      const Vec3 tip = tail + kFlowArrowLength / camera_.scale / fastest * velocity;
      const Vec3 barb = 4 / camera_.scale * unit(cross(velocity, camera_.back));
      const Vec3 neck = tip - 9 / camera_.scale * unit(velocity);
      for (const Vec3& from : {tail, neck + barb, neck - barb}) draw_line(from, tip, 0.9, color);
    }
  }

  const Plan& plan_;
  bool is_flat_;
  Bounds domain_;
  Frame heading_;
  Frame plot_;
  Camera camera_;
  Renderer renderer_;
};

struct LegendEntry {
  Color color;
  std::string name;
  std::string text;
};

/// For a unit such as m^3/s.
std::string with_superscript(std::string text) {
  const std::size_t caret = text.find('^');
  return caret == std::string::npos ? text : text.replace(caret, 2, text[caret + 1] == '2' ? "²" : "³");
}

std::vector<LegendEntry> legend_of(const Setup& setup, const std::vector<BoundaryNote>& notes) {
  const Plan& plan = setup.plan;
  std::vector<LegendEntry> entries;
  const std::size_t shown =
      notes.size() - plan.flow.openings.size() + std::min(plan.flow.openings.size(), kMostNames);
  for (const BoundaryNote& note : std::span(notes).first(shown))
    entries.push_back({color_of(note.role), note.name, with_superscript(note.text)});
  if (shown < notes.size()) entries.push_back({kPaper, fmt::format("and {} more", notes.size() - shown), ""});
  if (!plan.probes.empty()) entries.push_back({kProbeColor, "probes", std::to_string(plan.probes.size())});
  const std::vector<LevelSize> levels = setup.levels();
  for (int level = 1; level < std::ssize(levels); ++level) {
    entries.push_back(
        {color_of_level(level), fmt::format("level {}", level),
         fmt::format("{} cells of {:g} m", with_separators(levels[level].cells), levels[level].cell_size)});
  }
  return entries;
}

double widest(const std::vector<LegendEntry>& entries, std::string LegendEntry::* words) {
  double width = 0;
  for (const LegendEntry& entry : entries) width = std::max(width, text_width(entry.*words, kLabelHeight));
  return width;
}

int legend_width(const std::vector<LegendEntry>& entries) {
  return 54 + static_cast<int>(widest(entries, &LegendEntry::name) + widest(entries, &LegendEntry::text)) +
         kPreviewMargin;
}

void draw_legend(Canvas& canvas, const std::vector<LegendEntry>& entries) {
  const double name_width = widest(entries, &LegendEntry::name);
  for (double y = kHeadingHeight + 20; const auto& [color, name, text] : entries) {
    canvas.draw(Stroke{{kPlotWidth + 6, y}, {kPlotWidth + 20, y}}, 10, color);
    canvas.write(name, {kPlotWidth + 38, y}, {.height = kLabelHeight, .color = kInk});
    canvas.write(text, {kPlotWidth + 54 + name_width, y}, {.height = kLabelHeight, .color = kFaintInk});
    y += kLegendRow;
  }
}

std::string describe_extent(const Bounds& box, int dimensions, double unit_length) {
  const Vec3 size = unit_length * (box[1] - box[0]);
  return fmt::format("{:.4g} x {:.4g}", size[0], size[1]) +
         (dimensions == 3 ? fmt::format(" x {:.4g}", size[2]) : "");
}

}  // namespace

void write_preview(const Setup& setup, const std::filesystem::path& path) {
  std::vector<CellFaces> faces;
  faces.reserve(setup.grids.size());
  for (const PlacedGrid& placed : setup.grids) faces.push_back(cell_faces(setup.plan, placed, kMostFaces));
  if (!setup.comm.leads()) return;
  const Plan& plan = setup.plan;
  const Grid& grid = plan.flow.grid;
  const std::vector<BoundaryNote> notes = describe_boundaries(plan);
  const std::vector<LegendEntry> legend = legend_of(setup, notes);

  const Bounds domain = bounds_of(grid.box());
  Panel whole(plan, domain, 0, kLegendRow * static_cast<int>(legend.size()));
  if (plan.missing_faces != 0) whole.draw_domain();
  for (const BoundaryNote& note : notes) {
    if (note.face >= 0) whole.draw_face(note);
  }
  for (const CellFaces& of_grid : faces) whole.draw_cells(of_grid);
  whole.draw_levels(setup.nests);
  whole.draw_probes();

  const Bounds bodies = bounds_of_bodies(plan);
  const double fineness = plan.fineness_at({bodies[0], bodies[1]});
  std::optional<Panel> close;
  if (longest_side(bodies) < 0.7 * longest_side(domain)) {
    close.emplace(plan, grown(bodies, 1 / fineness), whole.bottom(), 0);
    for (const CellFaces& of_grid : faces) close->draw_cells(of_grid);
  }

  Canvas canvas(kPlotWidth + legend_width(legend), close ? close->bottom() : whole.bottom(), kPaper);
  whole.paint(canvas, "Domain",
              fmt::format("{} m,  {}", describe_extent(domain, grid.dimensions, plan.units.length),
                          describe_grid(grid.cells, grid.dimensions)));
  whole.name_openings(canvas);
  draw_legend(canvas, legend);
  if (close) {
    close->paint(canvas, plan.bodies.size() > 1 ? "The bodies on the grid" : "The body on the grid",
                 fmt::format("{} cells of {:g} m", describe_extent(bodies, grid.dimensions, fineness),
                             plan.units.length / fineness));
  }
  if (close && !plan.staircase) {
    canvas.write("The solver puts the walls at the true surface, between the cells.",
                 {kPlotWidth - kPreviewMargin, close->bottom() - 36.0},
                 {.height = kLabelHeight, .color = kFaintInk, .anchor = 1});
  }
  std::error_code unused;  // Writing the file says what is wrong.
  std::filesystem::create_directories(path.parent_path(), unused);
  canvas.save_png(path);
  seal_file(path, SealedFormat::png);
}

}  // namespace eddyline
