#pragma once

#include <atomic>
#include <deque>
#include <thread>
#include <vector>

#include "core/team.hpp"
#include "runtime/system.hpp"

namespace sunbook {

// Real threads, each with the same lanes every time. The caller is the first. It takes over the lanes of a
// helper that is slow to start, so a sleeping one costs little.
class ThreadTeam final : public Team {
 public:
  struct Options {
    u32 lanes = 1;
    // One for each thread, and the caller pins itself to the first. With none, there is a thread for each
    // core.
    std::vector<u32> cpus;
    bool spin = false;  // helpers never sleep
    Urgency urgency = Urgency::prompt;
  };

  explicit ThreadTeam(const Options& options);
  ~ThreadTeam() override;

  void run(LaneSet lanes, Job job) override;

 private:
  struct alignas(apart) Helper {
    LaneSet own;
    alignas(apart) std::atomic<u64> offered;  // lanes, for whoever takes them first
    const Job* job = nullptr;
    std::atomic<u32> asleep;
    alignas(apart) std::atomic<bool> done;
    std::exception_ptr fault;
    std::thread thread;
  };

  void help(Helper& helper) const;
  static void work(Helper& helper, LaneSet lanes);
  static void finish(Helper& helper, bool was_asleep);

  bool spin_;
  std::atomic<bool> stopping_;
  std::deque<Helper> helpers_;
};

}  // namespace sunbook
