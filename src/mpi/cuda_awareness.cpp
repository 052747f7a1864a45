#include "mpi/cuda_awareness.hpp"

#include <mpi.h>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <cstdint>

namespace eddyline::mpi {

// The macro's value tells only of the MPI that this was built with, and a cluster may run it with another.
#ifdef MPIX_CUDA_AWARE_SUPPORT
namespace {

/// One that this MPI lacks is not off, and one that cannot be read is.
bool is_switched_off(const char* setting) {
  int provided = 0;
  if (MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS) return true;
  int index = 0;
  const bool exists = MPI_T_cvar_get_index(setting, &index) == MPI_SUCCESS;
  std::uint64_t value = 0;  // With room for a switch of any type.
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  int count = 0;
  if (exists && MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS) {
    MPI_T_cvar_read(handle, &value);
    MPI_T_cvar_handle_free(&handle);
  }
  MPI_T_finalize();
  return exists && value == 0;
}

}  // namespace

/// Open MPI 4 answers the query from how it was built, even when its support is switched off.
bool is_cuda_aware() { return MPIX_Query_cuda_support() != 0 && !is_switched_off("opal_cuda_support"); }
#else
bool is_cuda_aware() { return false; }
#endif

}  // namespace eddyline::mpi
