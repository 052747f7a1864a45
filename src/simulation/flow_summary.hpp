#pragma once

#include "eddyline/summary.hpp"
#include "simulation/checkpoints/checkpoint.hpp"
#include "simulation/readings.hpp"

namespace eddyline {

/// Measures the present flow and its averages. The summary must have its status already.
void describe_flow(const Setup& setup, const Instruments& instruments, Solver& solver,
                   const RunMemory& memory, Summary& summary);

}  // namespace eddyline
