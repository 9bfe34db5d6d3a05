#include "runtime/thread_team.hpp"

#include <immintrin.h>

#include "runtime/clock.hpp"

namespace sunbook {
namespace {

// Longer than the matcher and the log usually take between two jobs.
constexpr Duration wakefulness = micros(100);
// Longer than a running helper takes to see a job.
constexpr Duration grace = micros(5);

bool spin_until(Duration most, auto done) {
  for (Time end; !done(); _mm_pause()) {
    const Time now = clock_now();
    if (end == Time{}) end = now + most;
    if (now >= end) return false;
  }
  return true;
}

void wake(std::atomic<u32>& asleep) {
  if (asleep.exchange(0) != 0) asleep.notify_one();
}

}  // namespace

ThreadTeam::ThreadTeam(const Options& options) : spin_(options.spin) {
  const size_t threads =
      std::min<size_t>(options.lanes, options.cpus.empty() ? allowed_cpus().size() : options.cpus.size());
  for (size_t number = 1; number < threads; ++number) {
    Helper& helper = helpers_.emplace_back();
    for (size_t lane = number; lane < options.lanes; lane += threads) helper.own.add(lane);
    helper.thread = std::thread([this, &helper, options, number] {
      pthread_setname_np(pthread_self(), "lane");
      set_urgency(options.urgency);
      if (!options.cpus.empty()) pin_thread(options.cpus[number]);
      help(helper);
    });
  }
}

ThreadTeam::~ThreadTeam() {
  stopping_ = true;
  for (Helper& helper : helpers_) {
    wake(helper.asleep);
    helper.thread.join();
  }
}

void ThreadTeam::help(Helper& helper) const {
  const auto wanted = [&] { return helper.offered != 0 || stopping_; };
  while (!stopping_) {
    if (!spin_until(wakefulness, wanted) && !spin_) {
      // Set before the last look, so that whoever offers after the look wakes it.
      helper.asleep = 1;
      if (!wanted()) helper.asleep.wait(1);
      helper.asleep = 0;
    }
    if (const u64 lanes = helper.offered.exchange(0)) {
      work(helper, {lanes});
      helper.done.store(true, std::memory_order_release);
    }
  }
}

void ThreadTeam::work(Helper& helper, LaneSet lanes) {
  try {
    lanes.for_each(*helper.job);
  } catch (...) {
    helper.fault = std::current_exception();
  }
}

void ThreadTeam::finish(Helper& helper, bool was_asleep) {
  if (!spin_until(was_asleep ? Duration{} : grace, [&] { return helper.offered == 0; })) {
    if (const u64 lanes = helper.offered.exchange(0)) return work(helper, {lanes});
  }
  // It may have lost its core, perhaps to this thread.
  while (!spin_until(wakefulness, [&] { return helper.done.load(std::memory_order_acquire); }))
    std::this_thread::yield();
}

void ThreadTeam::run(LaneSet lanes, Job job) {
  if (helpers_.empty() || std::popcount(lanes.bits) <= 1) return lanes.for_each(job);
  Helper caller{.own = lanes, .job = &job};
  LaneSet woken;
  for (size_t i = 0; i < helpers_.size(); ++i) {
    Helper& helper = helpers_[i];
    if ((lanes.bits & helper.own.bits) == 0) continue;
    caller.own.bits &= ~helper.own.bits;
    helper.job = &job;
    helper.done.store(false, std::memory_order_relaxed);
    helper.offered = lanes.bits & helper.own.bits;
    if (helper.asleep == 0) continue;
    woken.add(i);
    wake(helper.asleep);
  }
  work(caller, caller.own);
  for (size_t i = 0; i < helpers_.size(); ++i) {
    Helper& helper = helpers_[i];
    if ((lanes.bits & helper.own.bits) == 0) continue;
    finish(helper, woken.has(i));
    if (helper.fault) caller.fault = std::exchange(helper.fault, {});
  }
  if (caller.fault) std::rethrow_exception(caller.fault);
}

}  // namespace sunbook
