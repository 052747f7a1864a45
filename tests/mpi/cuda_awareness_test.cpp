#include "mpi/cuda_awareness.hpp"

#include <gtest/gtest.h>

#if __has_include(<mpi-ext.h>)
#include <mpi.h>
// It needs what the first declares.
#include <mpi-ext.h>
#endif

#if defined(MPIX_CUDA_AWARE_SUPPORT) && OMPI_MAJOR_VERSION == 4
namespace {

struct Setup {
  bool is_built_in = false;
  bool is_switched_on = false;
} setup;

}  // namespace

// These stand in for the library's own. The setting must still be found in the real one.
int MPIX_Query_cuda_support() { return setup.is_built_in ? 1 : 0; }

int MPI_T_cvar_read(MPI_T_cvar_handle handle, void* buf) {
  const int status = PMPI_T_cvar_read(handle, buf);
  *static_cast<bool*>(buf) = setup.is_switched_on;
  return status;
}

TEST(CudaAwareness, MustBeBothBuiltInAndSwitchedOn) {
  // This keeps the library up between the questions, as MPI_Init would.
  int provided = 0;
  ASSERT_EQ(MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided), MPI_SUCCESS);
  for (const bool is_built_in : {false, true}) {
    for (const bool is_switched_on : {false, true}) {
      setup = {is_built_in, is_switched_on};
      EXPECT_EQ(eddyline::mpi::is_cuda_aware(), is_built_in && is_switched_on)
          << "built in " << is_built_in << ", switched on " << is_switched_on;
    }
  }
  MPI_T_finalize();
}
#else
TEST(CudaAwareness, MustBeBothBuiltInAndSwitchedOn) { GTEST_SKIP() << "it is not built with Open MPI 4"; }
#endif
