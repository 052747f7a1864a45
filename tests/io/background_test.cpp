#include "io/background.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <latch>
#include <vector>

#include "eddyline/error.hpp"

namespace eddyline {
namespace {

TEST(Background, RunsBesideItsCallerAndOneJobAtATime) {
  std::promise<void> go;
  const std::future<void> gone = go.get_future();
  std::vector<int> done;
  Background background;
  background.start([&] {
    gone.wait();
    done.push_back(1);
  });
  background.check();
  go.set_value();
  background.start([&] { done.push_back(2); });
  background.wait();
  EXPECT_THAT(done, testing::ElementsAre(1, 2));
}

TEST(Background, PassesOnWhatAJobThrows) {
  Background background;
  background.start([] { throw MachineError("the disk is full"); });
  EXPECT_THROW(background.start([] {}), MachineError);
  background.start([] { throw MachineError("the disk is full"); });
  EXPECT_THROW(background.wait(), MachineError);
}

TEST(BackgroundPool, RunsSoManyJobsSideBySideAndNoMore) {
  std::latch all_running(3);
  std::atomic<int> ended = 0;
  BackgroundPool pool(3, 7);
  for (int job = 0; job < 3; ++job) {
    pool.start([&] {
      EXPECT_EQ(omp_get_max_threads(), 2);
      all_running.arrive_and_wait();
      ++ended;
    });
  }
  for (int job = 3; job < 20; ++job) {
    pool.start([&] { ++ended; });
    EXPECT_GE(ended, job - 2);
  }
  pool.wait();
  EXPECT_EQ(ended, 20);
}

TEST(BackgroundPool, PassesOnWhatAnyJobThrowsAndFinishesTheRest) {
  std::atomic<int> ended = 0;
  {
    BackgroundPool pool(3, 1);
    pool.start([&] { ++ended; });
    pool.start([] { throw MachineError("the disk is full"); });
    pool.start([&] { ++ended; });
    EXPECT_THROW(pool.wait(), MachineError);
  }
  EXPECT_EQ(ended, 2);
}

}  // namespace
}  // namespace eddyline
