// Lanes on real threads. The `threads` preset runs these under ThreadSanitizer.
#include <gtest/gtest.h>

#include <ranges>

#include "rig.hpp"
#include "runtime/clock.hpp"
#include "runtime/thread_team.hpp"

namespace sunbook::bench {
namespace {

// More threads than cores, so that they are also interrupted in the middle of their jobs.
ThreadTeam::Options crowded(u32 lanes) {
  const std::vector<u32> cores = allowed_cpus();
  ThreadTeam::Options options{.lanes = lanes};
  while (options.cpus.size() < 4) options.cpus.push_back(cores[options.cpus.size() % cores.size()]);
  return options;
}

TEST(Threads, EachLaneOfAJobRunsOnce) {
  ThreadTeam team(crowded(max_lanes));
  Random random(1);
  std::array<u64, max_lanes> runs{};
  std::array<u64, max_lanes> expected{};
  for (int job = 0; job < 2000; ++job) {
    const LaneSet lanes{random.next() >> random.below(64)};
    lanes.for_each([&](size_t lane) { ++expected[lane]; });
    team.run(lanes, [&](size_t lane) { ++runs[lane]; });
    if (job % 100 == 0) sleep_for(millis(1));  // the helpers fall asleep
  }
  EXPECT_EQ(runs, expected);
}

TEST(Threads, AFaultInALaneReachesTheCaller) {
  ThreadTeam team(crowded(4));
  for (size_t faulty = 0; faulty < 4; ++faulty) {
    EXPECT_THROW(team.run(LaneSet::first(4),
                          [&](size_t lane) {
                            if (lane == faulty) throw Failure("fault");
                          }),
                 Failure);
  }
  EXPECT_NO_THROW(team.run(LaneSet::first(4), [](size_t) {}));
}

class Collected final : public EventSink {
 public:
  void consume(std::span<const Event> events, bool /*more*/) override {
    for (const auto& [session, record] : events) {
      if (record.kind != RecordKind::seen) append(records[session], record);
    }
  }
  std::map<SessionId, Bytes> records;
};

TEST(Threads, ASequencersAnswersAreThoseOfItsLogOnOneLane) {
  for (const auto& [name, lanes] : {std::pair{"quote", 2U}, {"quote", 49U}, {"taker", 3U}, {"taker", 8U}}) {
    SCOPED_TRACE(testing::Message() << name << " on " << lanes);
    const Workload workload = make_workload(name, {.percent = 1});
    ThreadTeam team(crowded(lanes));
    Rig rig(workload.capacity(), workload.sessions, 1, lanes, team);
    Collected replayed;
    Engine one_lane(rig.venue(), {}, replayed);
    for_each_row(rig.sequencer().state(),
                 [&](const Row& row) { EXPECT_TRUE(restore_row(one_lane.state(), row).has_value()); });
    std::vector<std::map<SessionId, Bytes>> answers(lanes);
    for (size_t lane = 0; lane < lanes; ++lane) rig.clients(lane).by_session = &answers[lane];
    Bytes log;
    rig.keep_log(log);
    rig.play(workload.setup);
    rig.play(workload.timed);

    for (ByteView rest = log; !rest.empty();) one_lane.apply(take_entry(rest).value());
    one_lane.flush();
    for (auto& more : answers | std::views::drop(1)) answers.front().merge(more);
    EXPECT_EQ(answers.front().size(), workload.sessions);
    EXPECT_TRUE(answers.front() == replayed.records);
    EXPECT_GT(rig.sequencer().counters().lanes.examined, 100U);
  }
}

}  // namespace
}  // namespace sunbook::bench
