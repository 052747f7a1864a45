#pragma once

#include <omp.h>

#include <filesystem>
#include <vector>

#include "parallel/budget.hpp"

// How many threads OpenMP's loops get by default.

namespace eddyline {

/// The quotas of the process's control groups, in cores' worth of time, as `docker run --cpus` or Kubernetes'
/// limits set them. `root` is the folder that holds proc/ and sys/.
std::vector<ResourceLimit> cpu_quotas(const std::filesystem::path& root = "/");

/// Lowers the calling thread's number to that many cores, rounded up, unless OMP_NUM_THREADS is set.
void limit_threads(double cores);

/// OpenMP starts a thread for each core that it sees, and under a quota most of them wait for their turn at
/// every barrier. This lowers the number to the quota, unless someone has chosen it. OpenMP keeps a number
/// for each calling thread, so every way into the library calls this.
void respect_cpu_quota();

/// Shares each quota out among the ranks that it binds. All must call it.
void share_cpu_quota(Communicator& comm);

/// While it lasts, the calling thread's loops have so many threads.
class ThreadCount {
 public:
  explicit ThreadCount(int threads) { omp_set_num_threads(threads); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

}  // namespace eddyline
