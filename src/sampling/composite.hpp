#pragma once

#include <memory>

#include "sampling/sampler.hpp"

namespace eddyline {

/// Some fields in a window of one level's cells, put together from all levels. A cell under finer ones has
/// the mean of their fluid, and is solid if most of them are. All ranks must make the same calls.
class Composite {
 public:
  /// `window` is among all the domain's cells of that level. If the flow is refined, "solid" is added to the
  /// names unless they have it.
  Composite(const Sampler& sampler, std::vector<std::string_view> names, int level, const Box& window);

  /// As GridSampler::resample(), with the holes filled where finer levels than its own lie in the window.
  [[nodiscard]] Resampling on(std::size_t grid, const StridedBox& cells) const;

  /// Calls take(some of the points, their rows) on the first rank, for cells in the window. Where only
  /// coarser cells lie, they are interpolated.
  void gather(const StridedBox& cells,
              const std::function<void(const Box&, std::span<const double>)>& take) const;

  /// Of a row.
  [[nodiscard]] int width() const { return width_; }

 private:
  /// The rows of this rank's cells that lie under one finer grid.
  struct Means {
    std::size_t grid;
    Box cells;
    std::vector<double> rows;
  };

  void average_down(std::size_t finer);
  [[nodiscard]] std::vector<double> collect(std::size_t grid, const StridedBox& cells) const;
  void interpolate(std::size_t grid, const StridedBox& cells, const Box& part, const Box& points,
                   std::span<double> rows) const;

  const std::vector<GridSampler>& grids_;
  std::vector<std::string_view> names_;
  int level_;
  Box window_;
  int dimensions_;
  int width_ = 0;
  int solid_ = 0;  ///< Its place in a row.
  std::shared_ptr<std::vector<Means>> means_ = std::make_shared<std::vector<Means>>();
};

}  // namespace eddyline
