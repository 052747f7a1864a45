#pragma once

#include <filesystem>
#include <functional>

#include "results/outer_surface.hpp"

namespace eddyline {

/// Draws the bodies or the ducts from ahead and from behind, coloured by their pressure, by their shear, and
/// by that shear's statistics if they have any. `claim` gives the path for a file's name. Throws
/// MachineError.
void write_surface_pictures(const Plan& plan, const OuterSurface& surface,
                            const std::function<std::filesystem::path(const char*)>& claim);

}  // namespace eddyline
