#pragma once

#include <memory>

#include "solver/sweep.hpp"

// Each engine's sweep on each device, and an estimate of its bytes that leaves out the bodies' links. The
// level's device must be of the same kind. `compact` is as in Memory.

namespace eddyline {

namespace cpu {
std::unique_ptr<Sweep> make_moment_sweep(const LevelContext& level, bool compact);
std::unique_ptr<Sweep> make_population_sweep(const LevelContext& level);
double moment_sweep_bytes(const Flow& flow, bool compact);
double population_sweep_bytes(const Flow& flow);
int population_steps_a_sweep(const Flow& flow);
std::unique_ptr<Sweep> make_sparse_moment_sweep(const LevelContext& level);
std::unique_ptr<Sweep> make_sparse_population_sweep(const LevelContext& level);
}  // namespace cpu

namespace cuda {
std::unique_ptr<Sweep> make_moment_sweep(const LevelContext& level, bool compact);
std::unique_ptr<Sweep> make_population_sweep(const LevelContext& level);
double moment_sweep_bytes(const Flow& flow, bool compact);
double population_sweep_bytes(const Flow& flow);
std::unique_ptr<Sweep> make_sparse_moment_sweep(const LevelContext& level);
std::unique_ptr<Sweep> make_sparse_population_sweep(const LevelContext& level);
}  // namespace cuda

namespace opencl {
std::unique_ptr<Sweep> make_moment_sweep(const LevelContext& level, bool compact);
std::unique_ptr<Sweep> make_population_sweep(const LevelContext& level);
double moment_sweep_bytes(const Flow& flow, bool compact);
double population_sweep_bytes(const Flow& flow);
}  // namespace opencl

/// For either engine on a sparse grid, on any device.
double sparse_sweep_bytes(const Flow& flow);

}  // namespace eddyline
