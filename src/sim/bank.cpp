#include "sim/bank.hpp"

namespace sunbook::sim {

namespace {

constexpr AssetId base_asset{2};

}  // namespace

chain::Parameters small_parameters() {
  return {.operator_bond = 100'000,
          .sequencer_bond = 50'000,
          .session_bond = 1000,
          .bond_per_rate = 0,
          .item_fee = 1,
          .forced_fee = 1,
          .session_fee = 5,
          .message_fee = 30'000,
          .improve_fee = 700'000,
          .timelock_epochs = 1,
          .evidence_epochs = 3,
          .unbond_epochs = 4,
          .sample = 1,
          .post_seconds = 1,
          .checkpoint_seconds = 3,
          .post_pace = 24,
          .compensation_ppm = 100'000};
}

Hash Bank::post(const Holder& signer, const chain::Action& action) {
  poster_.set(world_.scheduler.now());
  pending_.push_back(chain::sign_item(world_.venue, signer.key,
                                      {.signer = chain::Signer::of(signer.account),
                                       .nonce = ++nonces_[signer.account],
                                       .max_fee = 5,
                                       .action = encode_action(action)}));
  return world_.venue.digest(pending_.back().body);
}

void Bank::send(const chain::Item& item) {
  Host* const sequencer = world_.sequencer();
  Host& host = sequencer != nullptr && world_.random.percent(70)
                   ? *sequencer
                   : world_.hosts[world_.random.below(world_.hosts.size())];
  if (host.running()) host.node->shared().log([item](LogPart& log, Time now) { log.forward(item, now); });
}

bool Bank::is_done(const chain::Item& item) const {
  const chain::ItemReceipt* receipt = state().receipts.find(world_.venue.digest(item.body));
  return receipt != nullptr && receipt->under_way == 0;
}

void Bank::repost() {
  std::erase_if(pending_, [&](const chain::Item& item) { return is_done(item); });
  for (const chain::Item& item : pending_) {
    if (state().accounts.find({item.body.signer.id})->usage.nonce < item.body.nonce) send(item);
  }
  if (!pending_.empty()) poster_.set(world_.scheduler.now() + world_.shape.timing.leisure() / 2);
}

void Bank::await_all() {
  world_.run_until("an item does not become final", [&] {
    std::erase_if(pending_, [&](const chain::Item& item) { return is_done(item); });
    return pending_.empty();
  });
}

Outcome Bank::transact(const Holder& signer, const chain::Action& action) {
  const Hash id = post(signer, action);
  await_all();
  return state().receipts.find(id)->outcome;
}

void Bank::attest(std::span<const decltype(chain::BridgeEvent::what)> events) {
  chain::Attest action;
  for (u64 number = state().bridge.events; const auto& what : events)
    action.events.push_back({.number = ++number, .what = what});
  const auto say = [&] {
    for (const Seat seat : chain::all_seats())
      send(chain::sign_item_evm(world_.venue, bridge_key(seat.value),
                                {.signer = chain::Signer::bridge_of(seat.value),
                                 .nonce = world_.scheduler.now().value,
                                 .action = encode_action(action)}));
  };
  Time again;
  world_.run_until("an event is not applied", [&] {
    if (world_.scheduler.now() >= again) {
      again = world_.scheduler.now() + world_.shape.timing.leisure() * 2;
      say();
    }
    return state().bridge.events == action.events.back().number;
  });
}

void Bank::deposit(std::span<const std::pair<SigningKey, AssetId>> to, Amount amount) {
  std::vector<decltype(chain::BridgeEvent::what)> events;
  for (const auto& [key, asset] : to)
    events.emplace_back(chain::Deposit{
        .sender = {0x5e}, .owner = key.public_key, .token = token_of(asset), .amount = amount});
  attest(events);
  for (const Holder& holder :
       to | std::views::keys | std::views::transform([&](const SigningKey& key) { return holder_of(key); })) {
    if (!nonces_.contains(holder.account))
      post(holder, chain::SetExit{{0xe1, static_cast<u8>(holder.account.value)}});
  }
  await_all();
}

chain::Govern Bank::approved(const chain::Motion& motion, Epoch activation,
                             std::initializer_list<u8> signers) const {
  chain::Govern govern{
      .proposal = {.nonce = state().proposals + 1, .activation = activation, .motion = motion}};
  for (const u8 seat : signers)
    govern.approvals.push_back(
        {.seat = {seat},
         .signature = world_.venue.sign(operator_key(seat, *world_.shape.scheme), govern.proposal)});
  return govern;
}

chain::Open Bank::opening(GroupId group, const Secret& secret, u32 disconnect_ms) const {
  chain::Open open{.group = group,
                   .terms = {.key = exchange_public_key(secret), .disconnect_ms = disconnect_ms},
                   .signing_key = chain::session_signing_key(world_.venue, secret).public_key,
                   .bond = state().parameters.session_bond};
  chain::Tagger tagger(world_.venue.genesis(), secret);
  for (const chain::EpochKeys& keys :
       chain::offered_keys(world_.venue, inspector_.oracle().chain()->replica(), {}))
    open.anchors.push_back(tagger.learn(keys));
  return open;
}

Trader& Bank::add_trader(SessionId id, const Secret& secret, GroupId group) {
  const HomeId home{static_cast<u8>(world_.traders.size() % world_.shape.homes)};
  Trader& trader = world_.traders.emplace_back(world_, world_.session_setup(id, secret, group), home, group);
  inspector_.watch(trader);
  return trader;
}

void Bank::open_for_business() {
  std::vector<std::pair<SigningKey, AssetId>> payees;
  for (const Seat seat : chain::all_seats()) payees.emplace_back(operator_in(seat).key, chain::bond_asset);
  for (size_t i = 0; i < world_.shape.traders; ++i) {
    for (const AssetId asset : {chain::bond_asset, base_asset}) payees.emplace_back(customer_key(i), asset);
  }
  deposit(payees, {1'000'000});
  world_.run_until("the committee keys are not dealt", [&] {
    return chain::offered_keys(world_.venue, inspector_.oracle().chain()->replica(), {}).size() ==
           chain::most_anchored_epochs;
  });
  for (const Seat seat : chain::all_seats()) {
    post(operator_in(seat), chain::PostBond{.amount = {state().parameters.operator_bond}});
    post(operator_in(seat),
         chain::PostBond{.for_sequencing = 1, .amount = {state().parameters.sequencer_bond}});
  }
  std::vector<std::tuple<Hash, Secret, GroupId>> openings;
  for (const GroupId group : world_.venue.groups()) {
    for (size_t i = 0; i < world_.shape.traders; ++i) {
      post(customer(i), chain::Allocate{.group = group, .asset = base_asset, .amount = {500}});
      post(customer(i), chain::Allocate{.group = group, .asset = chain::bond_asset, .amount = {50'000}});
      const Secret secret = hash({encode(world_.random.next())});
      openings.emplace_back(post(customer(i), opening(group, secret, i == 0 ? 1000 : 0)), secret, group);
    }
  }
  await_all();
  for (const auto& [id, secret, group] : openings) {
    const Outcome outcome = state().receipts.find(id)->outcome;
    if (outcome.reason != Reason::ok)
      throw Violation("a session is refused as " + reason_text(outcome.reason));
    add_trader({outcome.created}, secret, group);
  }
}

// Seldom enough for the rate of items.
void Bank::stir() {
  if (world_.scheduler.now() < stir_at_) return;
  stir_at_ = world_.scheduler.now() + millis(40);
  Random& random = world_.random;
  const Holder signer = customer(random.below(world_.shape.traders));
  const AssetId asset{static_cast<u16>(random.between(1, 2))};
  const Amount amount{random.between(1, 400)};
  switch (random.below(4)) {
    case 0:
      post(signer, chain::Allocate{.group = world_.any_group(), .asset = asset, .amount = amount});
      break;
    case 1:
      post(signer, chain::Deallocate{.group = world_.any_group(), .asset = asset, .amount = amount});
      break;
    case 2:
      post(signer,
           chain::MoveFunds{
               .from = world_.any_group(), .to = world_.any_group(), .asset = asset, .amount = amount});
      break;
    default: post(signer, chain::Withdraw{.asset = asset, .amount = amount, .recipient = {1}});
  }
}

}  // namespace sunbook::sim
