#pragma once

namespace eddyline::mpi {

/// Whether the MPI that this runs with takes buffers in a CUDA card's memory, as it is now set up.
bool is_cuda_aware();

}  // namespace eddyline::mpi
