#include "render/canvas.hpp"

#include <fmt/format.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_map>

#include "eddyline/error.hpp"
#include "io/file.hpp"
#include "render/font.hpp"

namespace eddyline {
namespace {

double distance_to_segment(const Point& p, const Point& a, const Point& b) {
  const Point along{b.x - a.x, b.y - a.y};
  const double length_squared = std::max(along.x * along.x + along.y * along.y, 1e-12);
  const double t = std::clamp(((p.x - a.x) * along.x + (p.y - a.y) * along.y) / length_squared, 0.0, 1.0);
  return std::hypot(p.x - a.x - t * along.x, p.y - a.y - t * along.y);
}

/// The first pixel, and the one past the last, within `reach` of the span from a to b.
std::array<int, 2> pixel_range(double a, double b, double reach, double size) {
  return {static_cast<int>(std::clamp(std::min(a, b) - reach, 0.0, size)),
          static_cast<int>(std::clamp(std::max(a, b) + reach + 1, 0.0, size))};
}

/// With one filter and run lengths alone, as an animation's frames would otherwise take longer than its flow.
bool encode(std::span<const Color> pixels, int width, std::string& bytes) {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  if (info == nullptr) {
    png_destroy_write_struct(&png, nullptr);
    return false;
  }
  if (setjmp(png_jmpbuf(png)) != 0) {
    png_destroy_write_struct(&png, &info);
    return false;
  }
  const auto append = [](png_structp writer, png_bytep data, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(reinterpret_cast<const char*>(data), count);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp /*writer*/) {});
  png_set_IHDR(png, info, width, pixels.size() / width, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_UP);
  png_set_compression_strategy(png, Z_RLE);
  png_write_info(png, info);
  for (std::size_t first = 0; first < pixels.size(); first += width) png_write_row(png, pixels[first].data());
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
  return true;
}

}  // namespace

Color mix(const Color& from, const Color& to, double share) {
  const auto weight = static_cast<int>(kMixSteps * share);
  const auto part = [&](int i) {
    return static_cast<std::uint8_t>((kMixSteps * from[i] + weight * (to[i] - from[i]) + kMixSteps / 2) /
                                     kMixSteps);
  };
  return {part(0), part(1), part(2)};
}

Canvas::Canvas(int width, int height, const Color& background)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, background) {}

void Canvas::draw(std::span<const Stroke> strokes, double pen_width, const Color& color) {
  // Each pixel is inked once, by its nearest segment, or joints would come out darker.
  std::unordered_map<Color*, double> cover;
  const double reach = pen_width / 2 + 0.5;
  for (const Stroke& stroke : strokes) {
    for (std::size_t i = 1; i < stroke.size(); ++i) {
      const Point& a = stroke[i - 1];
      const Point& b = stroke[i];
      const auto columns = pixel_range(a.x, b.x, reach, width_);
      const auto rows = pixel_range(a.y, b.y, reach, height_);
      for (int y = rows[0]; y < rows[1]; ++y) {
        for (int x = columns[0]; x < columns[1]; ++x) {
          const double share = std::min(1.0, reach - distance_to_segment({x + 0.5, y + 0.5}, a, b));
          if (share > 0) cover[&(*this)(x, y)] = std::max(cover[&(*this)(x, y)], share);
        }
      }
    }
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): each pixel comes once
  for (const auto& [pixel, share] : cover) *pixel = mix(*pixel, color, share);
}

void Canvas::write(std::string_view text, const Point& at, const TextStyle& style) {
  const double before = style.anchor * text_width(text, style.height);
  // Upright text is set level, in a frame whose x runs up the picture and whose y runs right.
  const Point level = style.vertical ? Point{-at.y, at.x} : at;
  rasterize_text(text, style.height, {level.x - before, level.y + style.height / 2},
                 [&](int along, int down, double share) {
                   const int x = style.vertical ? down : along;
                   const int y = style.vertical ? -1 - along : down;
                   if (x >= 0 && x < width_ && y >= 0 && y < height_)
                     (*this)(x, y) = mix((*this)(x, y), style.color, share);
                 });
}

void Canvas::save_png(const std::filesystem::path& path) const {
  std::string bytes;
  // Twice the pixels is more than any PNG takes, so that libpng's callback has nothing to throw.
  bytes.reserve(2 * sizeof(Color) * pixels_.size() + 1024);
  if (!encode(pixels_, width_, bytes))
    throw MachineError(fmt::format("cannot write {}: there is no memory left.", path.string()));
  write_file(path, bytes);
}

}  // namespace eddyline
