#include "devnet/send.hpp"

#include <fmt/format.h>

#include <map>

#include "devnet/devnet.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

class Account final : public Listener {
 public:
  Account(const std::string& name, EventWriter& writer)
      : name_(name), cell_(csv_text(name)), writer_(writer) {}

  void on_final(RecordSeq /*number*/, const Record& record) override { writer_.write(cell_, record); }
  void on_lost(RecordSeq first, RecordSeq next) override {
    throw Failure(fmt::format("the venue no longer has {} events of account {}", next - first, name_));
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  const Session* session = nullptr;

 private:
  std::string name_;
  std::string cell_;
  EventWriter& writer_;
};

class Sender {
 public:
  Sender(const NodeClient& venue, const SendOptions& options, EventWriter& writer)
      : options_(options), writer_(writer), connection_(venue) {}

  void attach(std::span<const DevnetWallet::Trader> traders) {
    for (const DevnetWallet::Trader& trader : traders) {
      Account& account = accounts_.emplace_back(trader.owner.name, writer_);
      account.session = &connection_.attach(trader.session, account, {.heartbeat = seconds(10)});
      wait_on(account, [&] { return account.session->attached(); });
    }
  }

  void trade(const LoadedScript& script, BookId book) {
    const Time start = clock_now();
    const Account* previous = nullptr;
    for (size_t index = 0; index < script.rows.size(); ++index) {
      const Account& account = accounts_[script.rows[index].account];
      // Final, and not only executed: a failover could void both accounts' packets and take them back in the
      // other order.
      if (previous != nullptr && previous != &account) settle(*previous);
      previous = &account;
      if (options_.rate > 0)
        pause_until(start + Duration{static_cast<u64>(u128{index} * seconds(1).value / options_.rate)});
      Message message = script.rows[index].message;
      message.book = message.kind == MessageKind::new_order ? book : BookId{};
      wait_on(account, [&] { return connection_.submit(account.session->id(), message); });
      if (options_.progress && index % 256 == 0) options_.progress(index);
    }
    if (previous != nullptr) settle(*previous);
  }

  // Collects the fills that other accounts' last orders caused.
  void finish() {
    for (const Account& account : accounts_) {
      wait_on(account, [&] { return connection_.submit_barrier(account.session->id()); });
      connection_.poll();
    }
    for (const Account& account : accounts_) settle(account);
  }

 private:
  void settle(const Account& account) {
    wait_on(account, [&] { return account.session->settled(); });
  }

  void pause_until(Time time) {
    while (clock_now() < time) poll(time - clock_now());
  }

  template <class Done>
  void wait_on(const Account& account, Done done) {
    if (done()) return;
    for (const Time start = clock_now(); !done(); poll(millis(50))) {
      if (const std::string_view why = account.session->ended(); !why.empty()) {
        throw Failure(fmt::format("account {}: {}", account.name(), why));
      }
      if (clock_now() - std::max(start, account.session->last_progress()) > options_.patience) {
        throw Failure(fmt::format(
            "nothing has become final for {} s; is every node running? What was sent may still take effect",
            options_.patience.value / seconds(1).value));
      }
    }
  }

  void poll(Duration most) {
    if (stop_requested()) throw Failure("stopped; what was sent may still take effect");
    connection_.poll(most);
    if (const Time now = clock_now(); now >= next_flush_) {
      writer_.flush();
      next_flush_ = now + millis(50);
    }
  }

  const SendOptions& options_;
  EventWriter& writer_;
  std::deque<Account> accounts_;
  Connection connection_;
  Time next_flush_;
};

}  // namespace

LoadedScript LoadedScript::read(ScriptReader& script) {
  LoadedScript loaded;
  std::map<std::string, u32, std::less<>> numbers;
  while (const auto row = script.next()) {
    if (row->step != Step::message)
      script.fail(ScriptReader::op, "only `sunbook match` takes auction, uncross and roll");
    auto found = numbers.find(row->account);
    if (found == numbers.end()) {
      found = numbers.emplace(row->account, loaded.accounts.size()).first;
      loaded.accounts.emplace_back(row->account);
    }
    loaded.rows.push_back({.account = found->second, .message = row->message});
  }
  return loaded;
}

void send_script(const LoadedScript& script, const DevnetLayout& layout, const SendOptions& options,
                 EventWriter& writer) {
  NodeClient venue = layout.client(options.patience).for_group(options.group);
  const auto book = venue.find_book(test_book);
  if (!book) throw Failure("the devnet is still starting");
  if (script.accounts.size() > venue.venue().limits().accounts) {
    throw InputError(fmt::format("the script has more accounts than the devnet's limit of {}",
                                 venue.venue().limits().accounts));
  }
  DevnetWallet wallet(layout, venue);
  const std::vector<Owner> owners = wallet.accounts(script.accounts);
  LockFile lock(layout.directory() / "send.lock");
  for (const Owner& owner : owners) {
    if (!lock.try_lock(owner.id.value * u32{max_groups} + options.group.value))
      throw Failure(fmt::format("another `sunbook send` is trading for account {}", owner.name));
  }

  Sender sender(venue, options, writer);
  try {
    sender.attach(wallet.traders(owners, test_funding(venue), "send", {.disconnect_ms = 0}));
    sender.trade(script, *book);
    sender.finish();
  } catch (const Failure&) {
    writer.flush();
    throw;
  }
  writer.flush();
}

}  // namespace sunbook
