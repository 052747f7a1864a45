#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "render/point.hpp"

namespace eddyline {

/// Red, green and blue in sRGB.
using Color = std::array<std::uint8_t, 3>;

/// mix() rounds its share down to a multiple of one over this.
inline constexpr int kMixSteps = 1024;

Color mix(const Color& from, const Color& to, double share);

struct TextStyle {
  double height = 12;  ///< Of capitals, in pixels.
  Color color{};
  double anchor = 0;      ///< The point of the text that is placed: 0 its start, 0.5 its middle, 1 its end.
  bool vertical = false;  ///< Reading upwards.
};

/// A picture in memory. x runs right and y down, and pixel (i, j) is centred on (i, j) + 1/2.
class Canvas {
 public:
  Canvas(int width, int height, const Color& background);

  Color& operator()(int x, int y) { return pixels_[static_cast<std::size_t>(y) * width_ + x]; }

  /// Draws anti-aliased lines with a round pen. What falls outside the picture is dropped.
  void draw(std::span<const Stroke> strokes, double pen_width, const Color& color);
  void draw(const Stroke& stroke, double pen_width, const Color& color) {
    draw(std::span(&stroke, 1), pen_width, color);
  }

  /// `at` is level with the middle of the capitals.
  void write(std::string_view text, const Point& at, const TextStyle& style);

  /// Throws MachineError.
  void save_png(const std::filesystem::path& path) const;

 private:
  int width_;
  int height_;
  std::vector<Color> pixels_;
};

}  // namespace eddyline
