#include "process/queue_load.hpp"

#include <ranges>

#include "process/program.hpp"
#include "runtime/clock.hpp"

namespace sunbook::test {
namespace {

std::vector<u32> ids_of(const std::vector<Record>& records, std::initializer_list<RecordKind> kinds) {
  std::vector<u32> ids;
  for (const Record& record : records) {
    if (std::ranges::contains(kinds, record.kind)) ids.push_back(record.id.value);
  }
  return ids;
}

void expect_same(const std::vector<u32>& found, const std::vector<u32>& wanted, std::string_view what) {
  const auto [one, other] = std::ranges::mismatch(found, wanted);
  EXPECT_TRUE(one == found.end() && other == wanted.end())
      << what << ": order " << (one == found.end() ? 0 : *one) << " is in the place of "
      << (other == wanted.end() ? 0 : *other);
}

std::vector<u32> ids_up_to(u32 last) { return {std::from_range, std::views::iota(1U, last + 1)}; }

}  // namespace

void QueueLoad::Trader::on_final(RecordSeq /*number*/, const Record& record) {
  records.push_back(record);
  if (record.kind == RecordKind::ack) ++rested;
}

QueueLoad::QueueLoad(Devnet& devnet) : connection_(devnet.venue()) {
  NodeClient& venue = devnet.venue();
  DevnetWallet wallet(devnet.layout(), venue);
  const auto owners = wallet.accounts(std::array<std::string, 2>{"alice", "bob"});
  const auto traders = wallet.traders(owners, test_funding(venue), "test", {.disconnect_ms = 0});
  book_ = venue.find_book(test_book).value();
  buyer_.session = &connection_.attach(traders[0].session, buyer_);
  seller_.session = &connection_.attach(traders[1].session, seller_);
  settle();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    for (u64 step = 1; !stop.stop_requested(); ++step) {
      order(buyer_, Side::buy, 1);
      if (step % 2 == 0) order(seller_, Side::sell, 1);
      for (const Time end = clock_now() + millis(4); clock_now() < end;) connection_.poll(end - clock_now());
    }
  });
}

void QueueLoad::order(Trader& trader, Side side, u32 lots) {
  const OrderFlags flags = OrderFlags::of(side, side == Side::buy ? TimeInForce::gtc : TimeInForce::ioc);
  if (connection_.submit(trader.session->id(),
                         Message::new_order(book_, {trader.sent + 1}, flags, {100}, {lots})))
    ++trader.sent;
}

void QueueLoad::settle() {
  eventually(
      [&] {
        for (int i = 0; i < 100; ++i) connection_.poll();
        return buyer_.session->settled() && seller_.session->settled();
      },
      "the sessions to settle");
}

void QueueLoad::finish() {
  using enum RecordKind;
  thread_ = {};
  settle();
  // In a window an order rests until the auction, and a halted window refuses it.
  const auto await_the_last_sale = [&] {
    eventually(
        [&] {
          for (int i = 0; i < 100; ++i) connection_.poll();
          return std::ranges::contains(ids_of(seller_.records, {out, reject}), seller_.sent);
        },
        "the last sale");
  };
  const u32 single_sales = seller_.sent;
  do {
    order(seller_, Side::sell, buyer_.sent + 1);
    await_the_last_sale();
  } while (std::ranges::contains(ids_of(seller_.records, {reject}), seller_.sent));
  connection_.submit_barrier(buyer_.session->id());
  settle();

  expect_same(ids_of(buyer_.records, {ack, reject}), ids_up_to(buyer_.sent), "the answers to the buyer");
  expect_same(ids_of(buyer_.records, {fill}), ids_of(buyer_.records, {ack}), "the buyer's fills");
  std::vector<u32> sales = ids_of(seller_.records, {fill, out, reject});
  std::erase_if(sales, [&](u32 id) { return id > single_sales; });
  std::ranges::sort(sales);
  expect_same(sales, ids_up_to(single_sales), "the fates of the seller's orders");

  u64 sold = 0;
  for (const Record& record : seller_.records) sold += record.kind == fill ? record.qty.value : 0;
  EXPECT_EQ(sold, rested());
  for (const Trader* trader : {&buyer_, &seller_}) {
    EXPECT_FALSE(trader->lost);
    for (const Record& record : trader->records)
      ASSERT_TRUE(record.kind != reject || record.reason() == Reason::book_halted)
          << name_of(record.reason());
  }
}

}  // namespace sunbook::test
