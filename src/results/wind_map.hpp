#pragma once

#include <filesystem>

#include "eddyline/summary.hpp"
#include "render/slice_picture.hpp"
#include "setup/setup.hpp"

namespace eddyline {

/// The mean wind and its gusts at walking height over a site, in the site's own frame. All ranks must make it
/// and call figures(). Only the first has the map itself.
class WindMap {
 public:
  WindMap(const Setup& setup, const Sampler& mean);

  /// Nothing if no place of the map is open to the wind.
  [[nodiscard]] std::optional<SiteWind> figures() const;
  /// As CSV, with a row for each place.
  [[nodiscard]] std::string table() const;
  void draw(const std::filesystem::path& mean, const std::filesystem::path& gust) const;

  /// At one place, in m/s.
  struct Speeds {
    double mean = 0;
    double gust = 0;
    double peak = 0;
    Vec3 velocity;
  };

 private:
  [[nodiscard]] Vec3 place(std::size_t number) const;
  [[nodiscard]] bool is_open(std::size_t number) const { return section_.wall_distance[number] >= 0; }

  const Site& site_;
  Communicator& comm_;
  double approach_speed_;
  SliceSection section_;
  std::vector<Speeds> speeds_;
};

}  // namespace eddyline
