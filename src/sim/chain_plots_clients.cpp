// What a client can count on, whoever lies to it.
#include <fmt/format.h>
#include "sim/chain_plots.hpp"
#include "sim/wire.hpp"

namespace sunbook::sim::plots {

namespace {

class WolfCrier final : public Traitor {
 public:
  using Traitor::Traitor;
  void cry(NodeId to, SessionId session) { send(to, TagFault{.tenure = {1}, .session = session}); }
};

void send_changed(Director& d, Packet packet, const TagKey& key) {
  const size_t size = packet.bytes.size() - sizeof(Tag);
  encode_at(&packet.bytes[size], siphash(key, ByteView(packet.bytes).first(size)));
  d.world.network.send(std::move(packet));
}

}  // namespace

// Its operator's voter backs it up. The oracle checks each record that the client takes for final.
void sequencer_misleads(Director& d) {
  Host& sequencer = d.sequencer(old_home);
  Host& voter = d.world.host_of({}, Role::voter);
  Trader& victim = d.world.traders[1];
  const PublicKey key = exchange_public_key(victim.setup.secret);
  const SessionKeys own =
      derive_session_keys(shared_secret(sequencer.keys.exchange, key).value(), key, {}, sequencer.id());
  const SessionKeys voters =
      chain::derive_voter_keys(shared_secret(voter.keys.exchange, key).value(), key, voter.id());
  const u32 lie = d.world.random.below(4);
  sequencer.honest = voter.honest = false;
  sequencer.on_send = [&d, &victim, own, lie](const Packet& packet) {
    if (packet.to != victim.socket.address) return true;
    Packet changed = packet;
    auto header = load<ResponseHeader>(packet.bytes.data());
    if (header.kind == ResponseKind::records) changed.bytes[sizeof header + 12] ^= 1U;
    if (lie == 1 && header.kind == ResponseKind::final_mark) header.record = header.record + 50;
    if (lie == 2 && header.kind == ResponseKind::final_mark)
      header.kind = d.one_of({ResponseKind::closed, ResponseKind::history_gone});
    if (lie == 3) header.tenure = {1000};
    encode_at(changed.bytes.data(), header);
    send_changed(d, std::move(changed), own.response);
    return false;
  };
  voter.on_send = [&d, &victim, voters](const Packet& packet) {
    auto word = packet.to == victim.socket.address
                    ? chain::open_tagged<chain::Attestation>(packet.bytes, voters.response)
                    : std::nullopt;
    if (!word) return true;
    Bytes told;
    for (RecordSeq number = word->first; number < word->next && victim.unfinal.contains(number); ++number)
      append(told, victim.unfinal.at(number));
    word->digest = siphash(chain::digest_key(voters), told);
    for (Record& record : word->records) record.qty.value ^= 1U;
    word->closed = 1;
    word->packet = word->packet + 5;
    Packet changed = packet;
    changed.bytes = encode(*word);
    append(changed.bytes, Tag{});
    send_changed(d, std::move(changed), voters.response);
    return false;
  };
  for (u32 id = 100; id < 110; ++id, d.wait(millis(20))) victim.submit(order(id, Side::buy, 50, 1));
  if (lie == 3) d.kill(sequencer);
  victim.submit(order(110, Side::buy, 50, 1));
  d.traffic.stop();
  d.traffic.settle();
  Director::expect(victim.voided > 0, "the false records are taken back");
}

// A node that does not sequence announces a handoff again and again, to an honest node or to none.
void standby_misleads(Director& d) {
  Host& liar = d.standby(old_home);
  Trader& victim = d.world.traders[1];
  liar.honest = false;
  const PublicKey key = exchange_public_key(victim.setup.secret);
  const SessionKeys keys =
      derive_session_keys(shared_secret(liar.keys.exchange, key).value(), key, {}, liar.id());
  const Host& named = d.world.host_of({3}, Role::sequencer);
  Endpoint endpoint = endpoint_of(named.id(), named.config.identity, named.config.own.orders);
  if (d.world.random.percent(30))
    endpoint = {.node = {200}, .role = Role::sequencer, .seat = {d.one_of<u8>({0, 9})}};
  d.traffic.change_pace(millis(100));
  u64 forced = 0;
  for (u32 id = 100; id < 150; ++id, d.wait(millis(100))) {
    Packet notice{.sender = liar.machine, .from = liar.config.own.orders, .to = victim.socket.address};
    constexpr u8 count = 16;
    notice.bytes =
        encode(ResponseHeader{.session = victim.setup.id, .kind = ResponseKind::notice, .count = count});
    append(notice.bytes, Notice{.epoch = {7}, .firm = 1, .endpoints = {endpoint}});
    notice.bytes.resize(sizeof(ResponseHeader) + count * sizeof(Record) + sizeof(Tag));
    send_changed(d, std::move(notice), keys.response);
    victim.submit(order(id, Side::buy, 50, 1, TimeInForce::ioc));
    if (id == 135) forced = victim.session.forced_packets();
  }
  Director::expect((forced > 0) == (endpoint.seat.value < chain::seats),
                   fmt::format("only a sound notice leads the client astray, and not that of seat {}",
                               endpoint.seat.value));
  Director::expect(victim.session.epoch() == Epoch{} && victim.session.forced_packets() == forced,
                   "but only once");
}

void member_cries_wolf(Director& d) {
  Bank& bank = d.traffic.bank();
  Host& liar = any_member(d);
  Host& sequencer = d.sequencer(old_home);
  liar.honest = false;
  auto traitor = std::make_unique<WolfCrier>(d.world, liar);
  for (const Trader& trader : d.world.traders) {
    traitor->cry(sequencer.id(), trader.setup.id);
    traitor->cry(sequencer.id(), trader.setup.id);
  }
  d.enlist(std::move(traitor));
  d.wait(millis(10));
  Director::expect(sequencer.node->trade().counters().suspensions == 0, "one voter suspends nobody");

  // Its word is in before any honest voter's.
  const Secret secret = hash({bytes_of("maligned")});
  const SessionId next{d.world.shape.traders + 1};
  const Hash opening = bank.post(bank.customer(1), bank.opening(first_group, secret));
  for (int i = 0; i < 40; ++i, d.wait(micros(100)))
    send_as(d, liar, chain::JudgeAnchors{.bad = {{{first_group, next}, {}}}});
  bank.await_all();
  Director::expect(state_of(d).receipts.find(opening)->outcome == Outcome{.created = next.value},
                   "one voter keeps no session out");
  bank.add_trader(next, secret, first_group).submit(order(100, Side::buy, 50, 1));
}

void leader_ignores_items(Director& d) {
  const Host& leader = any_member(d);
  d.world.network.blocks = [&leader](const Packet& packet) {
    const auto message = packet.to == leader.config.listen.peer ? peer_message(leader, packet) : std::nullopt;
    return message && std::holds_alternative<chain::Item>(*message);
  };
  d.traffic.change_pace(millis(5));
  for (int i = 0; i < 6; ++i) {
    const Time posted = d.world.scheduler.now();
    expect_outcome(d, d.traffic.bank().customer(0), chain::SetExit{{1}});
    Director::expect(
        d.world.scheduler.now() < posted + d.world.shape.timing.leisure() * 3 + idle_block_interval * 2,
        "the next leader includes the item");
  }
}

// None of the packets is the session's next. The oracle sees that none applies.
void forced_path_is_flooded(Director& d) {
  Bank& bank = d.traffic.bank();
  d.traffic.stop();
  d.traffic.settle();
  const Trader& flooder = d.world.traders[1];
  const SigningKey key = chain::session_signing_key(d.world.venue, flooder.setup.secret);
  const AccountId account = bank.customer(1).account;
  const Amount had = state_of(d).free(account);
  const Time start = d.world.scheduler.now();
  const Message message = Message::cancel_all();
  const chain::Force force{
      make_request({.session = flooder.setup.id, .number = {1'000'000}}, {&message, 1}, {})};
  for (u64 nonce = 1; nonce <= 400; ++nonce, d.wait(micros(200))) {
    chain::Item item =
        chain::sign_item(d.world.venue, key,
                         {.signer = {.kind = chain::SignerKind::forced, .id = flooder.setup.id.value},
                          .nonce = nonce,
                          .max_fee = 1,
                          .action = encode_action(force)});
    if (nonce % 7 == 0) item.signature[0] ^= 1U;
    bank.send(item);
    if (nonce % 50 == 0) d.world.traders[2].submit(order(100 + static_cast<u32>(nonce), Side::buy, 50, 1));
  }
  d.traffic.settle();
  const u64 paid = static_cast<u64>((had - state_of(d).free(account)).value);
  const u64 allowed = state_of(d).parameters.forced_rate *
                          (d.world.scheduler.now() - start + millis(1200)).value / seconds(1).value +
                      1;
  Director::expect(paid > 0 && paid <= allowed,
                   "each forced packet pays, and no more get in than the rate allows");
}

// The sequencer is honest, and takes the hints unless those are lost too.
void client_is_cut_off(Director& d) {
  Host& sequencer = d.sequencer(old_home);
  Trader& victim = d.world.traders[1];
  const bool hints_are_lost = d.world.random.percent(50);
  d.traffic.stop();
  d.traffic.settle();
  d.world.network.blocks = [&victim, &sequencer, hints_are_lost](const Packet& packet) {
    const auto message = hints_are_lost && packet.to == sequencer.config.listen.peer
                             ? peer_message(sequencer, packet)
                             : std::nullopt;
    return (packet.sender == victim.machine && sequencer.takes_orders_at(packet.to)) ||
           (message && std::holds_alternative<chain::Item>(*message));
  };
  for (u32 id = 100; id < 100 + d.world.random.between(1, 120); ++id)
    victim.submit(order(id, id % 2 == 0 ? Side::buy : Side::sell, id % 2 == 0 ? 50 : 150, 1));
  d.traffic.settle();
  Director::expect(victim.session.forced_packets() > 0 &&
                       (sequencer.node->trade().counters().hints == 0) == hints_are_lost,
                   "the packets get in by force");
  Director::expect(d.oracle().failovers() == 0, "an honest sequencer stays");
  d.world.network.blocks = nullptr;
}

void funds_move_between_groups(Director& d) {
  Bank& bank = d.traffic.bank();
  d.traffic.stop();
  d.traffic.settle();
  const Bank::Holder holder = bank.customer(1);
  const auto held_in = [&](u16 group) {
    const Balance& balance = d.oracle().chain()->replica().of({group}).state().balance(holder.account, base);
    return balance.available + balance.reserved;
  };
  expect_outcome(d, holder, chain::Allocate{.asset = base, .amount = {70}});
  const auto before = std::pair(held_in(0), held_in(1));
  const Hash move = bank.post(holder, chain::MoveFunds{.to = {1}, .asset = base, .amount = {70}});
  d.wait(d.up_to(millis(3)));
  d.mischief.begin(d.one_of({Fault::sequencer_death, Fault::sequencer_pause, Fault::blackout, Fault::loss}));
  bank.await_all();
  Director::expect(state_of(d).receipts.find(move)->outcome.reason == Reason::ok &&
                       held_in(0) == before.first - Amount{70} && held_in(1) == before.second + Amount{70},
                   "the funds move once");
  expect_outcome(d, holder, chain::MoveFunds{.to = {1}, .asset = base, .amount = {900'000}},
                 Reason::insufficient_funds);
  expect_outcome(d, holder, chain::MoveFunds{.to = {2}, .asset = base, .amount = {1}}, Reason::bad_value);
  Director::expect(held_in(1) == before.second + Amount{70} &&
                       state_of(d).funds.find({holder.account, base})->transit.zero(),
                   "a refused move changes nothing");
}

void balances_are_proved(Director& d) {
  d.wait(millis(300));
  d.traffic.stop();
  d.traffic.settle();
  const Time settled = d.world.scheduler.now() + millis(300);
  ChainReplica& replica = *any_member(d).node->state().replica().chain();
  d.world.run_until("no state is certified", [&] {
    const chain::CommitRecord* record = state_of(d).latest_certified();
    return record != nullptr && record->commit.second > second_of(settled) &&
           replica.latest()->second == record->commit.second;
  });
  const auto [commit, signatures, dissents] = *state_of(d).latest_certified();
  Director::expect(d.oracle().tip().roster(d.world.venue).certifies(d.world.venue, commit, signatures),
                   "four voters have signed it");
  const AccountId account = d.traffic.bank().customer(1).account;
  chain::LeafProof proof =
      replica.prove({.kind = chain::LeafKind::balance, .id = account.value, .asset = base}).value();
  const auto leaf = decode<chain::BalanceLeaf>(proof.leaf.value()).value();
  Director::expect(proves(proof, commit.balances) && leaf.free == state_of(d).free(account, base) &&
                       leaf.allocated == allocation(d, account, base),
                   "a balance is proved");
  proof.leaf->front() ^= 1U;
  Director::expect(!proves(proof, commit.balances), "a changed one is not");
  proof.leaf.reset();
  Director::expect(!proves(proof, commit.balances), "nor its absence");
  const chain::LeafProof absent = replica.prove({.kind = chain::LeafKind::account, .id = 60}).value();
  Director::expect(!absent.leaf && proves(absent, commit.balances),
                   "an account that does not exist is proved not to");
}

// Each hop and each thread adds up to 200 ns of noise, and one wake-up in 64 ten times that.
template <u64 Nanoseconds>
void crosses_are_held_back(Director& d) {
  clear_book(d);
  for (size_t i = 0; i < 3; ++i)
    expect_outcome(d, d.traffic.bank().customer(i), chain::Allocate{.asset = base, .amount = {500}});
  const Host& sequencer = d.sequencer(old_home);
  d.world.wake_up = d.world.network.weather.jitter = {200};
  bool passing = false;
  d.world.network.blocks = [&](const Packet& packet) {
    if (passing || !is_for_the_log(packet, sequencer) ||
        Request::parse(packet.bytes)->message(0).flags.tif() != TimeInForce::ioc)
      return false;
    d.world.scheduler.after({Nanoseconds}, [&, packet] {
      passing = true;
      d.world.network.send(packet);
      passing = false;
    });
    return true;
  };
  for (u32 round = 0; round < 450; ++round) {
    const Side side = round % 2 == 0 ? Side::buy : Side::sell;
    const size_t maker = round / 2 % 3;
    for (const Message& message : {order(1000 + round, side, 100, 1), Message::cancel({999})}) {
      d.world.traders[maker].submit(message);
      d.wait(micros(60));
    }
    d.world.traders[(maker + 1) % 3].submit(order(998, opposite(side), 100, 1, TimeInForce::ioc));
    d.wait(micros(60));
  }
  d.traffic.settle();
  d.world.network.blocks = nullptr;
  d.wait(millis(10));
  size_t flags = 0;
  for (const Host* data_node : d.hosts(old_home, Role::data)) {
    for (const chain::Fairness& figures :
         d.world.host_of(seat_of(*data_node), Role::voter).node->state().steward()->fairness()) {
      Director::expect(figures.timed_crosses >= 100,
                       fmt::format("the crosses are timed, and not {}", figures.timed_crosses));
      flags += figures.flags & 1U;
    }
  }
  d.flagged = flags >= 2 ? 1 : 0;
  if (Nanoseconds == 0 || Nanoseconds >= 2000)
    Director::expect((d.flagged != 0) == (Nanoseconds != 0),
                     "a front-runner is flagged, and an honest sequencer is not");
}
template void crosses_are_held_back<0>(Director& d);
template void crosses_are_held_back<300>(Director& d);
template void crosses_are_held_back<2000>(Director& d);

}  // namespace sunbook::sim::plots
