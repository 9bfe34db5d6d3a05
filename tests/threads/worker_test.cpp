#include "runtime/worker.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace sunbook {
namespace {

struct Idle final : Part {};

// Or a long queue of commits would free no room for the log until all of it was replayed.
TEST(Threads, AWorkerDropsEachTaskBeforeTheNext) {
  Worker worker({});
  Idle part;
  auto held = std::make_shared<int>();
  const std::weak_ptr<int> watched = held;
  bool dropped = false;
  worker.post([held = std::move(held)](Time) {});
  worker.post([&](Time) { dropped = watched.expired(); });
  worker.stop();
  EXPECT_FALSE(worker.run(part));
  EXPECT_TRUE(dropped);
}

TEST(Threads, AnotherThreadTakesOverAWorkerBetweenTwoTasks) {
  Worker worker({});
  Idle part;
  std::vector<int> done;
  for (int i = 0; i < 4; ++i) worker.post([&done, i](Time) { done.push_back(i); });
  worker.stop();
  std::jthread([&] { EXPECT_TRUE(worker.run(part, [&] { return done.size() < 2; })); }).join();
  EXPECT_EQ(done, (std::vector{0, 1}));
  EXPECT_FALSE(worker.run(part));
  EXPECT_EQ(done, (std::vector{0, 1, 2, 3}));
}

}  // namespace
}  // namespace sunbook
