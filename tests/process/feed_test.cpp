#include "process/cluster.hpp"
#include "sdk/feed_client.hpp"

namespace sunbook::test {
namespace {

class Feed : public Cluster {
 protected:
  void await_the_voters_book(FeedClient& feed) {
    const BookId book = running->venue().find_book(test_book).value();
    await("the same book", [&] {
      feed.poll(millis(5));
      const Json voters = running->venue().get("/v1/books/" + std::to_string(book.value));
      return feed.live() && std::ranges::all_of(std::array{Side::buy, Side::sell}, [&](Side side) {
               Json levels = Json::array();
               for (const auto& [price, level] : feed.books()[book][side] | std::views::take(20))
                 levels.push_back({{"price", price.value}, {"lots", level.lots}});
               return levels == voters.at(side == Side::buy ? "bids" : "asks");
             });
    });
  }
};

TEST_F(Feed, ABreakIsMendedAndARestartGivesASnapshot) {
  start(busy_storage, {.gateways = 1});
  trade(1000);
  FeedClient feed(running->layout().gateway_url());
  u32 snapshots = 0;
  std::vector<u64> numbers;
  feed.on_snapshot = [&] { ++snapshots; };
  feed.on_event = [&](u64 number, const FeedEvent&) { numbers.push_back(number); };
  await_the_voters_book(feed);
  EXPECT_GT(feed.books().order_count(), 0);

  for (int i = 0; i < 2; ++i) {
    feed.reconnect();
    trade(1000);
    await_the_voters_book(feed);
  }
  EXPECT_EQ(snapshots, 1);
  ASSERT_GT(numbers.size(), 500);
  EXPECT_TRUE(
      std::ranges::equal(numbers, std::views::iota(numbers.front(), numbers.front() + numbers.size())));

  const NodeId gateway = nodes().back();
  kill_nodes({gateway});
  trade(1000);
  restart(gateway);
  await_the_voters_book(feed);
  EXPECT_EQ(snapshots, 2);
}

}  // namespace
}  // namespace sunbook::test
