#pragma once

#include "backends/backend.hpp"

namespace eddyline {

/// Whether the flow asks for a sparse grid, or leaves that choice to a back end that could run it so.
bool may_be_sparse(const Backend& backend, const Flow& flow);

/// For estimates, before the bodies are placed: the flow as it will probably be stored if that share of it is
/// fluid.
Flow as_likely_stored(const Backend& backend, Flow flow, double fluid_share);

/// Once the bodies are placed: makes that choice, and enters the share of fluid in the grid's flow. All ranks
/// must call it.
void choose_sparse(const Backend& backend, PlacedGrid& grid);

}  // namespace eddyline
