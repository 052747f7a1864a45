#pragma once

#include "case/tunnel/layout.hpp"
#include "case/tunnel/wind_tunnel.hpp"
#include "case/value.hpp"

// The meshes or the airfoil that a wind tunnel is made for.

namespace eddyline::tunnel {

/// Meshes carry no unit, and one longer than this is more likely in millimetres than in metres.
inline constexpr double kLongestInMetres = 30;

struct Part {
  std::filesystem::path file;
  std::string name;
  std::shared_ptr<Mesh> mesh;
  bool has_groups = false;
  bool is_wheel = false;
};

/// Reads their files, and gives each a name of its own. Throws InputError.
void load(std::vector<Part>& parts);
Cuboid bounds_of(std::span<const Part> parts, bool with_wheels = true);
double area_of(const Mesh& mesh);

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

/// The unit of meshes with that longest side, in metres, and the line that gives it. A guess gets a note. It
/// is millimetres if they would otherwise be over `longest_in_metres`.
std::pair<double, std::string> choose_unit(const std::optional<std::string>& given, double longest,
                                           std::vector<std::string>& notes,
                                           double longest_in_metres = kLongestInMetres);

/// A [[refine]] for each of its boxes.
std::string refine_tables(const Layout& layout);

/// An option read as a case file's value is, so that it gets the same checks and messages.
casefile::Value option(std::string_view name, std::string_view text);

/// Twelve digits drop the noise of binary fractions and nothing else.
std::string vector_text(const Vec3& v, int dimensions = 3);

}  // namespace eddyline::tunnel
