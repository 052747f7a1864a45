#pragma once

#include "case/tunnel/wind_tunnel.hpp"

namespace eddyline {

/// Each is written as in a case file.
struct SiteOptions {
  std::string velocity = "5 m/s";
  std::optional<std::string> wind_height{};
  std::optional<std::string> direction{};
  std::optional<std::string> roughness_length{};
};

/// The wind round buildings. Of `common` it takes the unit, the ground's height and the size of the run.
/// Throws InputError.
NewCase wind_study_case(std::vector<std::filesystem::path> files, const SiteOptions& options,
                        const TunnelOptions& common);

}  // namespace eddyline
