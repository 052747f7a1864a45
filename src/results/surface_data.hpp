#pragma once

#include "io/vtk.hpp"
#include "setup/setup.hpp"

namespace eddyline {

/// The wetted part of a body's surface with the pressure and shear on it: of the present flow, and of the
/// mean if there is a second sampler. All ranks must call it, and the first gets it.
SurfaceData surface_data(const Setup& setup, std::span<const Sampler> samplers, std::size_t body, Index step);

}  // namespace eddyline
