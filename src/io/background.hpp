#pragma once

#include <omp.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <future>
#include <utility>

namespace eddyline {

/// Does one job at a time on another thread. What a job throws is thrown again by the first call that finds
/// the job ended. The destructor waits for the job.
class Background {
 public:
  /// Waits for the job before it. The job's loops get so many threads.
  void start(std::function<void()> job, int threads = omp_get_max_threads()) {
    wait();
    const auto run = [threads](std::function<void()> own_job) {
      omp_set_num_threads(threads);  // A new thread does not inherit it.
      std::exchange(own_job, {})();  // What the job holds is freed as soon as it is done.
    };
    running_ = std::async(std::launch::async, run, std::move(job));
  }

  void wait() {
    if (running_.valid()) running_.get();
  }

  /// Never waits.
  void check() {
    if (running_.valid() && running_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) wait();
  }

 private:
  std::future<void> running_;
};

/// The same for several jobs at a time, which share out a number of threads.
class BackgroundPool {
 public:
  BackgroundPool(int most_jobs, int threads)
      : most_jobs_(most_jobs), threads_a_job_(std::max(threads / most_jobs, 1)) {}

  [[nodiscard]] int most_jobs() const { return most_jobs_; }

  /// First waits for all but the latest `most_jobs() - 1`.
  void start(std::function<void()> job) {
    wait_for_all_but(most_jobs_ - 1);
    jobs_.emplace_back().start(std::move(job), threads_a_job_);
  }

  void wait() { wait_for_all_but(0); }

  void check() { std::ranges::for_each(jobs_, &Background::check); }

 private:
  void wait_for_all_but(int latest) {
    for (; std::ssize(jobs_) > latest; jobs_.pop_front()) jobs_.front().wait();
  }

  int most_jobs_;
  int threads_a_job_;
  std::deque<Background> jobs_;  ///< The oldest first.
};

}  // namespace eddyline
