// Opens a session on a devnet, places an order and cancels it:  example_trade DEVNET_DIRECTORY
#include <fmt/base.h>

#include "devnet/devnet.hpp"
#include "sdk/connection.hpp"

namespace {

using namespace sunbook;

class Printer final : public Listener {
 public:
  void on_executed(RecordSeq number, const Record& record) override { print("executed", number, record); }
  void on_final(RecordSeq number, const Record& record) override { print("final", number, record); }
  void on_voided(RecordSeq first) override { fmt::println("void from {}", first.value); }

 private:
  static void print(std::string_view stage, RecordSeq number, const Record& record) {
    fmt::println("{} {}: {}", stage, number.value, name_of(record.kind));
  }
};

void trade(NodeClient& venue, const Owner& owner) {
  const BookId book = venue.find_book("TEST/USD").value();
  const SessionTicket ticket = open_session(venue, owner);

  Printer printer;
  Connection connection(venue);
  const Session& session = connection.attach(ticket, printer);
  connection.submit(ticket.id,
                    Message::new_order(book, OrderId{1}, OrderFlags::of(Side::buy), Ticks{100}, Lots{5}));
  connection.submit(ticket.id, Message::cancel(OrderId{1}));
  while (!session.settled() && session.ended().empty()) connection.poll(millis(100));

  expect_ok(venue.transact(owner.intent(CloseSession{ticket.id})), "closing the session");
}

}  // namespace

int main(int argc, char** argv) try {
  // On a real venue the admin creates and funds the account, and its owner keeps the key.
  const DevnetLayout devnet(argc > 1 ? argv[1] : "build/devnet");
  NodeClient venue = devnet.client(seconds(10));
  DevnetWallet wallet(devnet, venue);
  const Owner owner = wallet.accounts(std::array<std::string, 1>{"example"}).front();
  const Credit credit{.account = owner.id, .asset = venue.find_asset("USD").value().id, .amount = {500}};
  expect_ok(venue.transact(wallet.as_admin(credit)), "funding the account");
  trade(venue, owner);
} catch (const std::exception& error) {
  fmt::println(stderr, "{}", error.what());
  return 1;
}
