// Keeps a bid and an ask in one book until it is interrupted, and then prints what it has traded.
#include <fmt/format.h>

#include <csignal>
#include <random>

#include "node/venue_files.hpp"
#include "runtime/clock.hpp"
#include "sdk/connection.hpp"

namespace {

using namespace sunbook;

constexpr Lots quote_size{5};
constexpr Duration requote_interval = millis(50);

volatile std::sig_atomic_t interrupted = 0;

// It counts only what is final, so a failover never makes it take anything back.
class Position final : public Listener {
 public:
  // Bids have even ids, and asks odd ones.
  static OrderId order_id(u32 quote, Side side) { return {2 * quote + std::to_underlying(side)}; }

  void on_final(RecordSeq /*number*/, const Record& record) override {
    if (record.kind == RecordKind::reject && refusals_.insert(record.reason()).second)
      fmt::println(stderr, "an order was refused: {}", reason_text(record.reason()));
    if (record.kind != RecordKind::fill && record.kind != RecordKind::bust) return;
    const bool gains_lots = (record.id.value % 2 == 0) == (record.kind == RecordKind::fill);
    const std::int64_t change = std::int64_t{record.qty.value} * (gains_lots ? 1 : -1);
    lots += change;
    cash -= change * record.price.value;
    ++fills;
  }

  std::int64_t lots = 0;
  std::int64_t cash = 0;  // in lots times ticks, before fees
  u64 fills = 0;

 private:
  std::set<Reason> refusals_;
};

void make_market(NodeClient& venue, const Owner& owner, BookId book, std::int64_t price) {
  const SessionTicket ticket = open_session(venue, owner, {.messages_per_second = venue.usual_rate()});
  Position position;
  Connection connection(venue);
  const Session& session = connection.attach(ticket, position);
  const auto settle = [&] {
    while (!session.settled() && session.ended().empty()) connection.poll(requote_interval);
    if (!session.ended().empty()) throw Failure(fmt::format("the session has ended: {}", session.ended()));
  };

  // Chance stands in for a feed of prices.
  std::minstd_rand random(std::random_device{}());
  std::uniform_int_distribution<std::int64_t> noise(-3, 3);
  for (u32 quote = 1; interrupted == 0; ++quote) {
    // It leans against its position, and so tends to get rid of it.
    const std::int64_t middle = std::max<std::int64_t>(price + noise(random) - position.lots / 20, 2);
    connection.submit(ticket.id, Message::cancel_all());
    for (const Side side : {Side::buy, Side::sell}) {
      const Ticks ticks{static_cast<u32>(side == Side::buy ? middle - 1 : middle + 1)};
      connection.submit(ticket.id, Message::new_order(book, Position::order_id(quote, side),
                                                      OrderFlags::of(side), ticks, quote_size));
    }
    const Time next = clock_now() + requote_interval;
    while (clock_now() < next) connection.poll(millis(10));
    settle();
  }

  connection.submit(ticket.id, Message::cancel_all());
  settle();
  expect_ok(venue.transact(owner.intent(CloseSession{ticket.id})), "closing the session");
  fmt::println("fills {} lots {} cash {}", position.fills, position.lots, position.cash);
}

template <class T>
T known(std::optional<T> found, std::string_view kind, std::string_view name) {
  if (!found) throw InputError(fmt::format("there is no {} {}", kind, name));
  return std::move(*found);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  if (words.size() < 6)
    throw InputError("usage: market_maker ACCOUNT KEY_FILE BOOK PRICE_IN_TICKS NODE_URL...");
  std::vector<Url> nodes;
  for (const std::string& url : words | std::views::drop(5))
    nodes.push_back(known(Url::parse(url), "address", url));
  NodeClient venue(nodes);
  const Owner owner{.name = words[1],
                    .id = known(venue.find_account(words[1]), "account", words[1]).id,
                    .key = ed25519().key_from(read_secret(words[2]))};
  for (const int signal : {SIGINT, SIGTERM}) std::ignore = std::signal(signal, [](int) { interrupted = 1; });
  make_market(venue, owner, known(venue.find_book(words[3]), "book", words[3]), std::stoi(words[4]));
} catch (const std::exception& error) {
  fmt::println(stderr, "{}", error.what());
  return 1;
}
