#pragma once

#include "case/tunnel/wind_tunnel.hpp"

namespace eddyline {

struct DuctOptions {
  std::string fluid = "water";
  /// At most one of these: the mean speed at the inlets; or their flow rate, which may be a file of one
  /// period.
  std::optional<std::string> velocity{};
  std::optional<std::string> flow_rate{};
  std::optional<std::string> flow_unit{};  ///< Of that file's values.
  std::optional<std::string> inlet{};      ///< The name of an opening that was found.
};

/// The flow through a mesh, from its openings. Of `common` it takes the unit and the size of the run. Throws
/// InputError.
NewCase duct_case(const std::filesystem::path& file, const DuctOptions& options, const TunnelOptions& common);

}  // namespace eddyline
