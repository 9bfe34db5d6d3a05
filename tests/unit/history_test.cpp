#include "replica/history.hpp"

#include <gtest/gtest.h>

#include "core/random.hpp"

namespace sunbook::test {
namespace {

constexpr u32 slots = 4;
constexpr Limits history_limits{
    .orders = 1, .accounts = 1, .sessions = slots, .assets = 1, .books = 1, .history_records = 4096};

// A history beside a model that keeps every record.
class HistoryTest : public ::testing::Test {
 protected:
  struct Stream {
    SessionId session;
    std::vector<Record> records;
    u64 seen = 0;
  };

  HistoryTest() {
    for (u32 slot = 0; slot < slots; ++slot) streams[slot].session = {slots + slot};
  }

  void issue(Stream& stream, size_t count) {
    for (; count > 0; --count) {
      stream.records.push_back({.id = {stream.session.value}, .qty = {static_cast<u32>(random.next())}});
      events.push_back({stream.session, stream.records.back()});
    }
  }

  void acknowledge(Stream& stream, u64 number) {
    stream.seen = std::clamp<u64>(number, stream.seen, stream.records.size());
    events.push_back({stream.session, Record::with_number(RecordKind::seen, number)});
  }

  void deliver() {
    for (std::span<const Event> rest = events; !rest.empty();)
      rest = rest.subspan(history.add(rest, rest.front().session.value % 2));
    events.clear();
    history.trim();
  }

  // Returns how many records that the session has not seen are gone.
  u64 check(const History& checked, const Stream& stream) {
    const auto [session, first, next] = checked.span(stream.session);
    EXPECT_EQ(next.value, stream.records.size() + 1);
    EXPECT_GT(first.value, stream.seen);
    for (const RecordSeq from : {first, first + random.below(next - first + 1)}) {
      std::vector<Record> kept(next - from);
      if (kept.empty()) continue;
      checked.copy(session, from, kept.size(), reinterpret_cast<u8*>(kept.data()));
      EXPECT_TRUE(std::ranges::equal(kept, std::span(stream.records).last(kept.size())));
    }
    return first.value - 1 - stream.seen;
  }

  Random random{1};
  History history{history_limits, 2};
  std::array<Stream, slots> streams;
  std::vector<Event> events;
};

TEST_F(HistoryTest, KeepsExactlyWhatIsNotAcknowledged) {
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    for (u32 step = random.between(1, 4); step > 0; --step) {
      Stream& stream = streams[random.below(slots)];
      if (random.percent(2)) stream = {.session = {stream.session.value + slots}};
      issue(stream, random.between(1, 70));
      if (random.percent(10)) events.push_back({.record = {.kind = RecordKind::uncross}});
      // Some acknowledgements are stale, and some run ahead of what was issued.
      if (random.percent(40)) acknowledge(stream, random.below(stream.records.size() + 20));
      if (stream.records.size() - stream.seen > 600) acknowledge(stream, ~u64{0});
    }
    deliver();
    for (const Stream& stream : streams) EXPECT_EQ(check(history, stream), 0U);
  }
  EXPECT_EQ(history.evicted(), 0U);
}

TEST_F(HistoryTest, ANewSessionInASlotEndsTheOldOnesRecords) {
  const SessionId old = streams[0].session;
  issue(streams[0], 100);
  streams[0] = {.session = {old.value + slots}};
  issue(streams[0], 1);
  deliver();
  EXPECT_EQ(history.span(old).first, history.span(old).next);
  EXPECT_EQ(check(history, streams[0]), 0U);
}

TEST_F(HistoryTest, WhenFullItSparesThoseWhoKeepUp) {
  for (int round = 0; round < 500 && !HasFailure(); ++round) {
    for (Stream& stream : streams) issue(stream, random.between(100, 200));
    for (Stream& prompt : std::span(streams).first(2)) acknowledge(prompt, prompt.records.size() - 100);
    deliver();
    EXPECT_EQ(check(history, streams[0]) + check(history, streams[1]), 0U);
    EXPECT_EQ(check(history, streams[2]) + check(history, streams[3]), history.evicted());
  }
  EXPECT_GT(history.evicted(), 100'000U);
}

TEST_F(HistoryTest, RestoresOnlyWhatIsWholeAndMatchesTheState) {
  EngineState state(history_limits, {});
  for (Stream& stream : std::span(streams).last(3)) {
    issue(stream, 130);
    acknowledge(stream, u64{65} * (stream.session.value % 3));
    state.session(stream.session) = SessionRow{.id = stream.session, .next_record = {131}};
  }
  deliver();
  Bytes saved;
  history.save(saved);
  const auto restores = [&](ByteView bytes) {
    Reader reader(bytes);
    History restored(history_limits);
    if (!restored.restore(reader, state)) return false;
    for (const Stream& stream : streams) EXPECT_EQ(check(restored, stream), 0U);
    return reader.finished();
  };
  EXPECT_TRUE(restores(saved));
  for (size_t cut = 1; cut <= saved.size(); cut += 7)
    EXPECT_FALSE(restores(ByteView(saved).first(saved.size() - cut)));
  ++state.sessions[3].next_record;
  EXPECT_FALSE(restores(saved));
}

}  // namespace
}  // namespace sunbook::test
