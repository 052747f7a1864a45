#pragma once

#include <filesystem>

#include "results/outer_surface.hpp"

namespace eddyline {

/// Draws the bodies from ahead and from behind, coloured by their pressure, and again by their shear. Throws
/// MachineError.
void write_surface_pictures(const Plan& plan, const OuterSurface& surface,
                            const std::filesystem::path& pressure, const std::filesystem::path& shear);

}  // namespace eddyline
