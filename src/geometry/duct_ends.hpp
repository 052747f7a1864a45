#pragma once

#include "geometry/mesh_groups.hpp"

namespace eddyline {

/// Where the flow may enter or leave a duct, in its mesh's units.
struct DuctEnd {
  enum class Found : std::uint8_t { by_name, open, flat_cap };

  Found found;
  std::string name;  ///< Of its part of the mesh, if it was found by that.
  Vec3 center;
  Vec3 normal;  ///< Into the duct.
  double area = 0;
  double radius = 0;  ///< Of the disc that holds it.
  double perimeter = 0;

  [[nodiscard]] double hydraulic_diameter() const { return 4 * area / perimeter; }
};

struct DuctSurvey {
  std::vector<DuctEnd> ends;
  double volume = 0;
};

/// The parts that are named as inlets, outlets or caps, and the open ends. Unless two are known and one has
/// a name, also the flat caps of tubes.
DuctSurvey survey_duct(GroupedMesh file);

/// Whether a part's name says so.
bool is_named_inlet(std::string_view name);

}  // namespace eddyline
