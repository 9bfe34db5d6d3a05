// Bytes that cross a network which loses, repeats and reorders them.
#include "peer/transfer.hpp"

#include <gtest/gtest.h>

#include <set>

#include "chain.hpp"
#include "core/random.hpp"
#include "peer/replay_window.hpp"

namespace sunbook::test {
namespace {

Bytes noise(size_t size) {
  Bytes bytes(size);
  expand({encode(size)}, bytes);
  return bytes;
}

TEST(Assembly, HoldsAllUpToTheFirstGap) {
  const Bytes whole = noise(400);
  Random random(1);
  for (int round = 0; round < 100; ++round) {
    Assembly assembly(1U << 20U);
    std::vector<bool> given(whole.size());
    while (assembly.prefix().size() < whole.size()) {
      // Slices overlap, but those at one offset are alike, as a sender's are.
      const size_t offset = size_t{random.below(40)} * 10;
      const size_t size = std::min(10 + offset % 23, whole.size() - offset);
      assembly.add(offset, ByteView(whole).subspan(offset, size));
      for (size_t at = offset; at < offset + size; ++at) given[at] = true;

      const auto gap = std::ranges::find(given, false);
      const auto gap_end = std::find(gap, given.end(), true);
      ASSERT_EQ(assembly.prefix(), Bytes(whole.begin(), whole.begin() + (gap - given.begin())));
      ASSERT_EQ(assembly.gap_end().value_or(whole.size()), static_cast<u64>(gap_end - given.begin()));
    }
    EXPECT_EQ(assembly.weight(), whole.size());
  }
}

TEST(Assembly, BoundsWhatWaitsBehindAGap) {
  const Bytes whole = noise(10'000);
  Assembly assembly(1000);
  for (size_t at = 1; at < whole.size(); ++at) assembly.add(at, ByteView(whole).subspan(at, 1));
  EXPECT_LT(assembly.weight(), 1100U);
  assembly.add(0, ByteView(whole).first(1));
  EXPECT_GT(assembly.prefix().size(), 1U);
  EXPECT_FALSE(assembly.gap_end());
  assembly.add(0, whole);
  EXPECT_EQ(assembly.take(), whole);
}

TEST(ReplayWindow, AdmitsEachRecentNumberOnce) {
  Random random(1);
  ReplayWindow window;
  std::set<u64> seen;
  u64 highest = 0;
  for (int step = 0; step < 100'000; ++step) {
    // Jumps and steps back are often just either side of the window's size.
    const u64 distance =
        random.percent(10) ? random.between(2046, 2050) : random.below(random.percent(50) ? 8 : 2500);
    const u64 number = random.percent(5) ? highest + distance : highest - std::min(highest, distance);
    ASSERT_EQ(window.admit(number), number + 2048 > highest && seen.insert(number).second) << step;
    highest = std::max(highest, number);
  }
  EXPECT_TRUE(window.admit(~u64{0}));
  EXPECT_FALSE(window.admit(~u64{0}));
  EXPECT_FALSE(window.admit(highest + 1));
}

// Node 0 downloads from node 1.
class Transfers : public testing::Test, PeerSender {
 protected:
  Download start(u64 most_bytes = 1U << 22U) {
    return {
        {.source = {1}, .item = CommitsFrom{}, .most_bytes = most_bytes, .patience = seconds(2), .far = far},
        ++request,
        now};
  }

  void step(Download& download) {
    now = now + micros(200);
    download.tick(context, now);
    if (now < next_delivery) return;
    if (far) next_delivery = now + millis(110);
    for (const Bytes& bytes : std::exchange(in_flight, {})) {
      const auto message = decode<PeerMessage>(bytes).value();
      if (const auto* piece = std::get_if<Piece>(&message)) download.receive({1}, *piece, now);
      if (const auto* fetch = std::get_if<Fetch>(&message);
          fetch != nullptr && uploads.receive({0}, *fetch, now)) {
        ++supplies;
        uploads.supply({0}, *fetch, std::make_shared<const Bytes>(blob), now);
      }
    }
  }

  bool finish(Download& download) {
    while (!download.done() && !download.failed()) step(download);
    return download.done();
  }

  Venue venue = venue_with_voters(1);
  Membership membership{.venue = venue};
  Drops drops;
  PeerContext context{.membership = membership, .venue = venue, .sender = *this, .drops = drops};
  Uploads uploads{context};
  Random random{1};
  Time now = start_time;
  Bytes blob = noise(300'000);
  std::vector<Bytes> in_flight;
  bool far = false;
  Time next_delivery;
  u32 loss_percent = 0;
  u64 request = 0;
  u64 supplies = 0;

 private:
  void send(NodeId /*to*/, const PeerMessage& message) override {
    for (int copies = random.percent(5) ? 2 : 1; copies > 0; --copies) {
      if (!random.percent(loss_percent))
        in_flight.insert(in_flight.begin() + random.below(in_flight.size() + 1), encode(message));
    }
  }
  void flush() override {}
};

TEST_F(Transfers, ArriveWholeUnderLoss) {
  for (const u32 loss : {0U, 5U, 30U}) {
    for (const size_t size : {size_t{1}, max_slice, max_slice + 1, size_t{300'000}}) {
      loss_percent = loss;
      blob = noise(size);
      Download download = start();
      ASSERT_TRUE(finish(download)) << size << " bytes, " << loss << "% lost";
      EXPECT_TRUE(download.take() == blob);
      in_flight.clear();
    }
  }
  EXPECT_EQ(supplies, request);
}

TEST_F(Transfers, ArriveWholeFromAnotherHomeUnderLoss) {
  far = true;
  for (const u32 loss : {0U, 1U, 5U, 15U}) {
    for (const size_t size :
         {size_t{1}, max_burst_slices * max_slice, max_burst_slices * max_slice + 1, size_t{10} << 20U}) {
      loss_percent = loss;
      blob = noise(size);
      const Time began = now;
      Download download = start(size);
      ASSERT_TRUE(finish(download)) << size << " bytes, " << loss << "% lost";
      EXPECT_TRUE(download.take() == blob);
      // One burst for each round trip would take seven seconds.
      EXPECT_TRUE(loss > 0 || now - began < seconds(1)) << size;
      in_flight.clear();
    }
  }
  EXPECT_EQ(supplies, request);
}

TEST_F(Transfers, FailForWhatIsMissingOrTooLarge) {
  Download large = start(blob.size() - 1);
  EXPECT_FALSE(finish(large));
  blob.clear();
  Download missing = start();
  EXPECT_FALSE(finish(missing));
  EXPECT_LT(now - start_time, millis(10));
}

TEST_F(Transfers, GiveUpOnASilentOrTricklingSource) {
  loss_percent = 100;
  for (const bool trickle : {false, true}) {
    const Time began = now;
    Download download = start();
    for (u64 offset = 0; !download.failed() && offset < 20'000; ++offset) {
      if (trickle)
        download.receive({1}, {.request = request, .size = 30'000, .offset = offset, .bytes = bytes_of("x")},
                         now);
      step(download);
    }
    EXPECT_GT(now - began, seconds(2));
    EXPECT_LT(now - began, millis(2100));
  }
}

TEST_F(Transfers, IgnoreOtherDownloadsPiecesAndFailOnImpossibleOnes) {
  const ByteView bytes = bytes_of("four");
  Download download = start();
  download.receive({2}, {.request = request, .size = 4, .bytes = bytes}, now);
  download.receive({1}, {.request = request + 1, .size = 4, .bytes = bytes}, now);
  EXPECT_FALSE(download.done() || download.failed());
  for (Piece bad : {Piece{.size = 9}, {.size = 8, .offset = 5}, {.size = 8, .offset = ~u64{0}}}) {
    download = start();
    download.receive({1}, {.request = request, .size = 8, .bytes = bytes}, now);
    bad.request = request;
    bad.bytes = bytes;
    download.receive({1}, bad, now);
    EXPECT_TRUE(download.failed());
  }
}

TEST_F(Transfers, NeverGoOnWithOtherBytesOnceTheSourceHasForgottenThem) {
  Download download = start();
  step(download);
  uploads.drop_idle(now + seconds(6));
  EXPECT_FALSE(finish(download));
  EXPECT_EQ(supplies, 1U);
}

TEST_F(Transfers, AFloodOfFetchesIsCutOff) {
  for (int i = 0; i < 2000; ++i) uploads.receive({0}, {.request = 1}, now);
  EXPECT_EQ(drops.of(Drop::flood), 999U);
  EXPECT_TRUE(uploads.receive({2}, {.request = 1}, now));
}

}  // namespace
}  // namespace sunbook::test
