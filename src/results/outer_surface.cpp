#include "results/outer_surface.hpp"

#include "io/csv.hpp"

namespace eddyline {

void OuterSurface::add(const SurfaceData& surface) {
  const auto column_of = [&](const std::string& name) {
    const auto array = std::ranges::find(surface.arrays, name, &DataArray::name);
    return row_width(std::span(surface.arrays.begin(), array));
  };
  const int width = row_width(surface.arrays);
  const bool has_mean = column_of("mean_cp") < width;
  is_mean_ = has_mean && (is_mean_ || pieces_.empty());
  const int cp = column_of(has_mean ? "mean_cp" : "cp");
  const int shear = column_of(has_mean ? "mean_wall_shear" : "wall_shear");
  const int pressure = column_of(has_mean ? "mean_pressure" : "pressure");
  const int tawss = column_of("tawss");
  has_statistics_ = has_statistics_ && tawss < width;
  const int normal = column_of("normal");
  const double dynamic_pressure =
      plan_.units.density * plan_.reference.velocity * plan_.reference.velocity / 2;
  for (std::size_t i = 0; i < surface.rows.size() / width; ++i) {
    const double* row = &surface.rows[i * width];
    Piece piece{{},
                {row[normal], row[normal + 1], row[normal + 2]},
                row[cp],
                Vec3(row[shear], row[shear + 1], row[shear + 2]) / dynamic_pressure};
    piece.pressure = row[pressure];
    piece.shear = dynamic_pressure * norm(piece.cf);
    if (tawss < width) std::tie(piece.tawss, piece.osi) = std::pair(row[tawss], row[tawss + 1]);
    for (int k = 0; k < 3; ++k)
      piece.corners[k] = plan_.units.lattice_position(
          surface.points[surface.connectivity[i * surface.corners + std::min(k, surface.corners - 1)]]);
    pieces_.push_back(piece);
  }
}

std::string OuterSurface::drag_along_length() const {
  constexpr int kStations = 200;
  const Units& units = plan_.units;
  const Vec3& drag = plan_.reference.drag_direction;
  double front = HUGE_VAL;
  double back = -HUGE_VAL;
  for (const Piece& piece : pieces_) {
    for (const Vec3& corner : piece.corners) {
      front = std::min(front, dot(corner, drag));
      back = std::max(back, dot(corner, drag));
    }
  }
  std::vector<std::array<double, 2>> gains(kStations + 1);  // From pressure and shear, up to each station.
  for (const Piece& piece : pieces_) {
    const auto& [a, b, c] = piece.corners;
    const bool is_flat = units.dimensions == 2;
    const double share =
        (is_flat ? norm(b - a) : norm(cross(b - a, c - a)) / 2) * units.area() / plan_.reference.total_area;
    const double along =
        back > front ? (dot(is_flat ? (a + b) / 2 : (a + b + c) / 3, drag) - front) / (back - front) : 0;
    auto& [of_pressure, of_shear] = gains[std::clamp(1 + static_cast<int>(kStations * along), 1, kStations)];
    of_pressure -= share * piece.cp * dot(piece.normal, drag);
    of_shear += share * dot(piece.cf, drag);
  }
  std::string text = csv_header(std::array<std::string, 4>{"position", "cd", "cd_pressure", "cd_shear"});
  double of_pressure = 0;
  double of_shear = 0;
  for (int station = 0; station <= kStations; ++station) {
    of_pressure += gains[station][0];
    of_shear += gains[station][1];
    const double position =
        dot(units.origin, drag) + units.length * std::lerp(front, back, 1.0 * station / kStations);
    text += csv_row(std::array{position, of_pressure + of_shear, of_pressure, of_shear});
  }
  return text;
}

}  // namespace eddyline
