// A program of its own, because it replaces the global allocator.
#include <gtest/gtest.h>

#include <cstdlib>

#include "rig.hpp"
#include "runtime/clock.hpp"
#include "script/sandbox.hpp"

namespace {

size_t allocations = 0;

}  // namespace

[[gnu::noinline]] void* operator new(size_t size) {
  ++allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace sunbook::bench {
namespace {

class Sequencers : public testing::TestWithParam<u32> {};
INSTANTIATE_TEST_SUITE_P(Lanes, Sequencers, testing::Values(1, 3));

TEST_P(Sequencers, AllocateNothingAfterTheyStart) {
  Workload workload = make_workload("quote", {.percent = 2});
  workload.timed.add({1}, Message::cancel_all(), 1);
  Rig rig(workload.most_resting, workload.sessions, 1, GetParam());
  rig.stream_to_voter(true);
  const Wire first = rig.prepare(workload.setup);
  const Wire second = rig.prepare(workload.timed);
  ASSERT_GT(allocations, 0U);

  const size_t before = allocations;
  Time now = clock_now();
  const auto play = [&](const Wire& wire) {
    for (size_t at = 0; at < wire.datagrams.size(); at += receive_batch) {
      now = now + micros(100);
      rig.sequencer().receive(
          std::span(wire.datagrams).subspan(at, std::min(receive_batch, wire.datagrams.size() - at)), now);
      rig.tick(now);
    }
  };
  play(first);
  rig.submit(HaltBook{Sandbox::book});
  rig.submit(ResumeBook{.book = Sandbox::book, .collect_ms = 100});
  play(second);
  rig.tick(now + seconds(86'400));
  const size_t made = allocations - before;

  EXPECT_EQ(made, 0U);
  EXPECT_EQ(rig.sequencer().counters().packets, first.datagrams.size() + second.datagrams.size());
  EXPECT_FALSE(rig.sequencer().state().book(Sandbox::book).collecting());
}

}  // namespace
}  // namespace sunbook::bench
