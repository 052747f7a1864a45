#pragma once

#include "case/tunnel/layout.hpp"
#include "case/tunnel/wind_tunnel.hpp"
#include "case/value.hpp"

// The meshes or the airfoil that a wind tunnel is made for.

namespace eddyline::tunnel {

struct Models {
  Subject subject;
  std::string tables;     ///< A [[body]] for each.
  std::string leader;     ///< The name of the largest.
  std::string reference;  ///< Further keys of [reference].
  std::vector<std::string> notes;
};

/// Throws InputError.
Models read_models(std::vector<std::filesystem::path> files, const TunnelOptions& options, double velocity);

/// As a TOML string. Throws InputError if a case cannot hold it.
std::string path_text(const std::filesystem::path& file);

/// The unit of meshes with that longest side, in metres, and the line that gives it. A guess gets a note.
std::pair<double, std::string> choose_unit(const std::optional<std::string>& given, double longest,
                                           std::vector<std::string>& notes);

/// An option read as a case file's value is, so that it gets the same checks and messages.
casefile::Value option(std::string_view name, std::string_view text);

/// Twelve digits drop the noise of binary fractions and nothing else.
std::string vector_text(const Vec3& v, int dimensions = 3);

}  // namespace eddyline::tunnel
