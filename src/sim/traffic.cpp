#include "sim/traffic.hpp"

#include <fmt/format.h>

namespace sunbook::sim {
namespace {

constexpr BookId book{1};

}  // namespace

Transaction Traffic::order(AccountId signer, const Action& action, GroupId group) {
  poster_.set(world_.scheduler.now());
  return pending_.emplace_back(world_.next_transaction(signer, action, group));
}

Transaction Traffic::add_account() {
  const AccountId id{++accounts_};
  return order(admin, CreateAccount{.name = *Name::from(fmt::format("account {}", id.value)),
                                    .owner = key_of(id, *world_.shape.scheme).public_key});
}

void Traffic::repost() {
  std::erase_if(pending_,
                [&](const Transaction& one) { return inspector_.oracle().outcome(one).has_value(); });
  if (pending_.empty()) return;
  Host* const sequencer = world_.sequencer();
  const bool nearby = sequencer != nullptr && world_.shape.homes > 1 && world_.random.percent(50);
  Host& host = nearby ? *sequencer : world_.hosts[world_.random.below(world_.hosts.size())];
  if (host.running()) World::post(host, pending_, [](const HttpResponse&) {});
  poster_.set(world_.scheduler.now() + world_.shape.timing.leisure() / 2);
}

void Traffic::await_transactions() {
  world_.run_until("a transaction does not become final", [&] {
    return std::ranges::all_of(
        pending_, [&](const Transaction& one) { return inspector_.oracle().outcome(one).has_value(); });
  });
}

Outcome Traffic::transact(const Action& action) {
  const Transaction transaction = order(admin, action);
  await_transactions();
  return inspector_.oracle().outcome(transaction).value();
}

void Traffic::open_for_business() {
  if (world_.shape.chain) {
    bank_.open_for_business();
    return settle();
  }
  for (u32 i = 0; i < world_.shape.traders; ++i) add_account();
  await_transactions();
  for (const GroupId group : world_.venue.groups()) open_group(group);
  settle();
}

void Traffic::open_group(GroupId group) {
  order(admin, CreateAsset{*Symbol::from("BASE")}, group);
  order(admin, CreateAsset{*Symbol::from("QUOTE")}, group);
  std::vector<std::pair<Transaction, Secret>> openings;
  for (u32 id = 1; id <= world_.shape.traders; ++id) {
    const Secret secret = hash({encode(world_.random.next())});
    openings.emplace_back(
        order({id}, OpenSession{.key = exchange_public_key(secret), .disconnect_ms = id == 1 ? 1000U : 0},
              group),
        secret);
  }
  await_transactions();
  order(admin,
        CreateBook{{.base = {1}, .quote = {2}, .taker_fee_ppm = 5000, .fee_account = {1}, .band = band}},
        group);
  for (u32 id = 1; id <= world_.shape.traders; ++id) {
    order(admin, Credit{.account = {id}, .asset = {1}, .amount = {500}}, group);
    order(admin, Credit{.account = {id}, .asset = {2}, .amount = {50'000}}, group);
  }
  await_transactions();
  for (const auto& [opening, secret] : openings) {
    const SessionId id{inspector_.oracle().outcome(opening).value().created};
    const HomeId home{static_cast<u8>(world_.traders.size() % world_.shape.homes)};
    inspector_.watch(
        world_.traders.emplace_back(world_, world_.session_setup(id, secret, group), home, group));
  }
}

void Traffic::start(Duration pace) {
  trading_ = true;
  ++run_;
  burst(pace);
}

void Traffic::burst(Duration pace) {
  if (!trading_) return;
  Random& random = world_.random;
  Trader& trader = world_.traders[random.below(world_.traders.size())];
  if (crowd != nullptr) stampede();
  for (u32 left = crowd != nullptr ? 0 : random.between(1, random.percent(4) ? 150 : 4); left > 0; --left)
    trader.submit(next_message());
  if (world_.shape.chain && random.percent(10)) bank_.stir();
  if (!world_.shape.chain && random.below(100) == 0)
    order(admin, Credit{.account = {random.between(1, world_.shape.traders)}, .asset = {2}, .amount = {1000}},
          world_.any_group());
  // Many at once make a proposal that needs fragments.
  for (u32 left = !world_.shape.chain && random.below(150) == 0 ? random.between(1, 10) : 0; left > 0; --left)
    add_account();
  // Often close behind the last, so that blocks hold several packets and wait together.
  const u64 gap = random.below(random.percent(50) ? micros(400).value : pace.value * 4);
  world_.scheduler.after({gap}, [this, pace, run = run_] {
    if (run == run_) burst(pace);
  });
}

// Their packets arrive together, and so share a round.
void Traffic::stampede() {
  Random& random = world_.random;
  ids_.resize(world_.traders.size());
  for (size_t i = 0; i < ids_.size(); ++i) {
    // The first takes the fees, so its packets end a round.
    for (u32 left = i % world_.shape.traders == 0 && !random.percent(10) ? 0 : random.below(25); left > 0;
         --left)
      world_.traders[i].submit(crowd(random, ids_[i]));
  }
}

Message Traffic::next_message() {
  Random& random = world_.random;
  const OrderId id{random.below(24)};
  const Ticks price{random.between(95, 105)};
  const Lots lots{random.between(1, 9)};
  switch (random.below(8)) {
    case 0: return Message::cancel(id);
    case 1: return Message::replace(id, price, lots);
    case 2: return Message::reduce(id, lots);
    case 3: return random.percent(5) ? Message::cancel_all() : Message::cancel(id);
    default:
      return Message::new_order(
          book, id,
          OrderFlags::of(random.percent(50) ? Side::buy : Side::sell,
                         random.percent(50) ? TimeInForce::gtc : static_cast<TimeInForce>(random.below(5))),
          price, lots);
  }
}

void Traffic::settle(std::optional<GroupId> only) {
  if (!only) await_transactions();
  if (!only && world_.shape.chain) bank_.await_all();
  world_.run_until("a client's messages do not become final", [&] {
    return std::ranges::all_of(world_.traders, [&](const Trader& trader) {
      if (trader.doomed && !trader.session.ended().empty()) return inspector_.oracle().is_even_with(trader);
      if (!trader.session.ended().empty())
        throw Violation(fmt::format("a session ended: {}", trader.session.ended()));
      return (only && trader.group != only) ||
             (trader.session.settled() && inspector_.oracle().is_even_with(trader));
    });
  });
  if (std::ranges::any_of(world_.traders, [](const Trader& trader) { return trader.lost > 0; }))
    throw Violation("a client lost records that it had not acknowledged");
}

}  // namespace sunbook::sim
