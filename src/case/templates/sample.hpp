#pragma once

#include "case/tunnel/wind_tunnel.hpp"

namespace eddyline {

/// As they stand on the command line. Each becomes the key of that name.
struct SampleOptions {
  std::optional<std::string> voxel_size{};
  std::optional<std::string> threshold{};
  std::optional<std::string> pores{};
  std::optional<std::string> dimensions{};
};

/// A test of a scan's permeability. Throws InputError.
NewCase sample_case(const std::filesystem::path& file, const SampleOptions& options);

}  // namespace eddyline
