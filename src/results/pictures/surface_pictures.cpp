#include "results/pictures/surface_pictures.hpp"

#include "render/renderer.hpp"
#include "results/file_names.hpp"
#include "results/pictures/stage.hpp"

namespace eddyline {
namespace {

// In pixels.
constexpr int kWidestSide = 720;
constexpr int kNarrowestSide = 300;
constexpr int kSideMargin = 24;
constexpr int kRoomForBar = 160;
constexpr double kMostPixelsACell = 12;

/// The stream comes from the left in both.
std::array<Camera, 2> cameras_for(const Plan& plan) {
  const Camera ahead = camera_for(plan);
  const Vec3& drag = plan.reference.drag_direction;
  return {ahead, Camera::looking_from(ahead.back - 2.6 * dot(ahead.back, drag) * drag,
                                      plan.reference.lift_direction, drag)};
}

void draw_surface(const Plan& plan, const OuterSurface& surface, const std::vector<double>& values,
                  const ColorScale& scale, const std::array<std::string, 2>& names,
                  const std::filesystem::path& path) {
  const Bounds box = bounds_of_bodies(plan);
  const double cells = longest_side(box) * plan.fineness_at({box[0], box[1]});
  const int width =
      static_cast<int>(std::clamp<double>(kMostPixelsACell * cells, kNarrowestSide, kWidestSide));
  const Point outline = camera_for(plan).outline(box);
  const int height =
      std::clamp(static_cast<int>(width * outline.y / outline.x), kNarrowestSide - 60, kWidestSide);
  const int top = kHeadingHeight - 16;
  Canvas canvas(2 * width + kRoomForBar, top + height + 72, kPaper);
  const auto tile = [&](Index i) {
    const OuterSurface::Piece& piece = surface.pieces()[i];
    Tile made;
    for (int k = 0; k < 3; ++k)
      made[k] = {piece.corners[k], (plan.has_duct() ? -1 : 1) * piece.normal, scale(values[i])};
    return made;
  };
  for (int left = 0; const Camera& side : cameras_for(plan)) {
    const Camera camera = side.fitted(box, width, height, kSideMargin);
    Renderer renderer(camera, width, height, grown(box, 0.02 * longest_side(box)), light_for(plan, camera));
    renderer.draw(std::ssize(values), tile, Finish::pale);
    renderer.paint(canvas, left, top);
    draw_compass(canvas, {left + kSideMargin + 35.0, top + height + 22.0}, camera, plan.units);
    left += width;
  }
  draw_color_bar(canvas, {2 * width + 10, top + kSideMargin, kBarWidth, height - 2 * kSideMargin}, scale,
                 names[1]);
  draw_heading(canvas, {kSideMargin, 0, 2 * width + kRoomForBar - 2 * kSideMargin, kHeadingHeight}, names[0],
               surface.is_mean() ? "the mean" : "at the end");
  canvas.save_png(path);
}

}  // namespace

void write_surface_pictures(const Plan& plan, const OuterSurface& surface,
                            const std::function<std::filesystem::path(const char*)>& claim) {
  using Piece = OuterSurface::Piece;
  const auto draw = [&](const auto& value_of, Shading shading, const std::array<std::string, 2>& names,
                        const char* file) {
    std::vector<double> values(surface.pieces().size());
    std::ranges::transform(surface.pieces(), values.begin(), value_of);
    draw_surface(plan, surface, values, {shading, values}, names, claim(file));
  };
  const std::string stress = plan.units.has_density ? "Pa" : "m²/s²";
  if (plan.has_duct()) {
    draw(&Piece::pressure, Shading::about_median, {"Surface pressure", stress}, kSurfacePressureName);
    draw(&Piece::shear, Shading::magnitude, {"Wall shear", stress}, kSurfaceShearName);
  } else {
    draw(&Piece::cp, Shading::about_zero, {"Surface pressure", "Cp"}, kSurfacePressureName);
    draw([](const Piece& piece) { return norm(piece.cf); }, Shading::magnitude, {"Wall shear", "Cf"},
         kSurfaceShearName);
  }
  if (!surface.has_statistics()) return;
  draw(&Piece::tawss, Shading::magnitude, {"Time-averaged wall shear", stress}, kSurfaceTawssName);
  draw(&Piece::osi, Shading::magnitude, {"Oscillatory shear index", "OSI"}, kSurfaceOsiName);
}

}  // namespace eddyline
