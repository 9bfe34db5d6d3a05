// Committee tags, busts, anchors and disclosure.
#include "sim/chain_plots.hpp"
#include "sim/wire.hpp"

namespace sunbook::sim::plots {

namespace {

using chain::bond_asset;

bool enters_order(const Packet& packet, u32 id) {
  const Request request = Request::parse(packet.bytes).value();
  return std::ranges::any_of(std::views::iota(size_t{}, request.count()), [&](size_t i) {
    return request.message(i).kind == MessageKind::new_order && request.message(i).id.value == id;
  });
}

// The packet with that order gets a good tag for any sequencer, and a bad one for the committee.
void spoil(Director& d, Trader& trader, u32 id) {
  trader.doomed = true;
  trader.tamper = [&d, &trader, id](Packet& packet) {
    for (const Host& host : d.world.hosts) {
      if (can_sequence(host.config.identity.role) && is_for_the_log(packet, host) && enters_order(packet, id))
        packet.bytes = retag(trader, host, packet.bytes, 1);
    }
  };
}

void await_bust(Director& d, const Trader& trader) {
  d.world.run_until("a session with a bad tag is not closed",
                    [&] { return !trader.session.ended().empty(); });
  d.traffic.settle();
  d.world.run_until("a busted session keeps its slot", [&] {
    return state_of(d).sessions.find({trader.group, trader.setup.id})->standing == chain::Standing::ended;
  });
  Director::expect(was_told(trader, RecordKind::closed, 0, Cause::busted),
                   "the client is told that it was busted");
}

size_t count_of(const Trader& trader, RecordKind kind, u32 id) {
  return static_cast<size_t>(std::ranges::count_if(
      trader.final | std::views::values,
      [&](const Record& record) { return record.kind == kind && record.id.value == id; }));
}

// The maker rests an order, and `strike` has the culprit's session take it with a bad tag.
void expect_reversal(Director& d, const std::function<void(Trader& culprit)>& strike) {
  clear_book(d);
  Trader& maker = d.world.traders[1];
  Trader& culprit = d.world.traders[2];
  const AccountId paid = d.traffic.bank().customer(1).account;
  const AccountId guilty = d.traffic.bank().customer(2).account;
  for (const size_t customer : {1U, 2U})
    expect_outcome(d, d.traffic.bank().customer(customer), chain::Allocate{.asset = base, .amount = {50}});
  maker.submit(order(100, Side::sell, 100, 10));
  culprit.submit(order(101, Side::buy, 50, 1));
  d.traffic.settle();
  const auto before =
      std::array{allocation(d, paid, base), allocation(d, guilty, base), allocation(d, paid, bond_asset),
                 state_of(d).free(chain::insurance_fund), state_of(d).free(guilty)};
  const Amount owed =
      Amount{
          d.oracle().chain()->replica().of(first_group).state().escrow->pledges[maker.setup.id.value].fees} /
          million +
      Amount{2};

  strike(culprit);
  await_bust(d, culprit);
  Director::expect(count_of(maker, RecordKind::fill, 100) == 1 &&
                       count_of(maker, RecordKind::bust, 100) == 1 &&
                       count_of(culprit, RecordKind::bust, 102) == 1,
                   "both sides are told of the bust");
  Director::expect(was_told(culprit, RecordKind::out, 101, Cause::busted),
                   "the session's good orders are cancelled too");
  Director::expect(allocation(d, paid, base) == before[0] && allocation(d, guilty, base) == before[1],
                   "the goods are back");
  const Amount gained = allocation(d, paid, bond_asset) + owed - before[2];
  Director::expect(gained >= Amount{100} && gained <= Amount{100} + owed,
                   "the counterparty has a tenth of the notional, less its own message fees");
  Director::expect(state_of(d).free(chain::insurance_fund) == before[3] + Amount{900} &&
                       state_of(d).free(guilty) <= before[4],
                   "the rest of the bond is the insurance fund's");
}

}  // namespace

void client_tags_badly(Director& d) {
  // A sequencer that ignores the voters' reports changes nothing.
  if (d.world.random.percent(50)) {
    d.world.network.blocks = [&d](const Packet& packet) {
      const auto message = peer_message(d.sequencer(old_home), packet);
      return message && std::holds_alternative<TagFault>(*message);
    };
  }
  d.wait(d.up_to(millis(200)));
  expect_reversal(d, [&](Trader& culprit) {
    spoil(d, culprit, 102);
    culprit.submit(order(102, Side::buy, 100, 10));
    d.wait(d.up_to(micros(300)));
    culprit.submit(order(103, Side::buy, 60, 1));
  });
}

// It has the session's key for its own tag, and no more.
void sequencer_forges(Director& d) {
  expect_reversal(d, [&](Trader& victim) {
    Host& sequencer = d.sequencer(old_home);
    victim.doomed = true;
    const Message message = order(102, Side::buy, 100, 10);
    const u32 interval = chain::interval_at(sequencer.clock() - d.world.shape.start,
                                            chain::chain_length(d.world.venue.genesis()));
    const PacketSeq next = sequencer.node->trade().sequencer()->state().session(victim.setup.id).next_packet;
    const Bytes bare =
        make_request({.session = victim.setup.id, .interval = static_cast<u8>(interval), .number = next},
                     {&message, 1}, {});
    d.world.network.send({.sender = victim.machine,
                          .from = victim.socket.address,
                          .to = sequencer.config.listen.orders,
                          .bytes = retag(victim, sequencer, bare, d.world.random.next())});
    // Its own client must not use that number meanwhile.
    victim.sleep();
    d.wait(d.silence() * 2);
    victim.wake();
  });
}

void accomplice_is_paid(Director& d) {
  clear_book(d);
  Trader& accomplice = d.world.traders[1];
  Trader& culprit = d.world.traders[2];
  const Bank::Holder holder = d.traffic.bank().customer(1);
  expect_outcome(d, holder, chain::Allocate{.asset = base, .amount = {10}});
  expect_outcome(d, d.traffic.bank().customer(2), chain::Allocate{.asset = bond_asset, .amount = {300'000}});
  expect_outcome(d, d.traffic.bank().customer(0), chain::Allocate{.asset = base, .amount = {10}});
  const Amount had = allocation(d, holder.account, bond_asset);
  accomplice.submit(order(100, Side::sell, 250'000, 1));
  d.traffic.settle();

  spoil(d, culprit, 102);
  culprit.submit(order(102, Side::buy, 250'000, 1));
  const Hash escape =
      d.traffic.bank().post(holder, chain::Deallocate{.asset = bond_asset, .amount = {200'000}});
  for (u32 id = 200; id < 220; ++id) {
    d.wait(micros(20) + d.up_to(micros(100)));
    accomplice.submit(order(id, Side::buy, 200'000, 1));
  }
  await_bust(d, culprit);
  Director::expect(count_of(accomplice, RecordKind::bust, 100) == 1, "the fill is busted");
  Director::expect(
      std::ranges::all_of(
          std::views::iota(200U, 220U),
          [&](u32 id) { return was_told(accomplice, RecordKind::reject, id, Reason::insufficient_funds); }),
      "its proceeds never buy anything");
  Director::expect(state_of(d).receipts.find(escape)->outcome.reason == Reason::insufficient_funds,
                   "nor leave the group");
  Director::expect(
      allocation(d, holder.account, bond_asset) <= had + Amount{state_of(d).parameters.session_bond},
      "the accomplice gains no more than the bond that was lost");
}

void window_has_a_bad_tag(Director& d) {
  clear_book(d);
  Trader& maker = d.world.traders[1];
  Trader& culprit = d.world.traders[2];
  expect_outcome(d, d.traffic.bank().customer(1), chain::Allocate{.asset = base, .amount = {50}});
  maker.submit(order(100, Side::sell, 100, 10));
  d.traffic.settle();
  // The window lasts until the old voters hear each other's signatures.
  d.await_go();
  d.world.network.blocks = [&d](const Packet& packet) {
    const auto sender = std::ranges::find(d.world.hosts, packet.sender, &Host::machine);
    const auto message = sender != d.world.hosts.end() ? peer_message(*sender, packet) : std::nullopt;
    return message && std::holds_alternative<Handoff>(*message) &&
           d.world.scheduler.now() < d.boundary + millis(100);
  };
  d.wait_until(d.boundary + millis(20));
  spoil(d, culprit, 102);
  culprit.submit(order(102, Side::buy, 100, 6));
  d.world.traders[0].submit(order(103, Side::buy, 100, 3));
  d.await_opening(second_epoch, old_home);
  await_bust(d, culprit);
  Director::expect(!d.oracle().openings().front().decision.block.annex->exclusions.empty(),
                   "the opening lists the window's exclusion");
  Director::expect(
      count_of(culprit, RecordKind::fill, 102) == 0 && count_of(maker, RecordKind::bust, 100) == 0,
      "the excluded order takes no part");
  Director::expect(was_told(d.world.traders[0], RecordKind::fill, 103, Cause::auction),
                   "the others' orders cross");
}

void auction_has_a_bad_tag(Director& d) {
  clear_book(d);
  Bank& bank = d.traffic.bank();
  Trader& maker = d.world.traders[1];
  Trader& culprit = d.world.traders[2];
  expect_outcome(d, bank.customer(1), chain::Allocate{.asset = base, .amount = {50}});
  maker.submit(order(100, Side::sell, 100, 10));
  d.traffic.settle();
  expect_outcome(d, bank.operator_in({1}), bank.approved(chain::Halt{.halt = {{1}}}));
  expect_outcome(d, bank.operator_in({1}),
                 bank.approved(chain::Resume{.resume = {.book = {1}, .collect_ms = 300}}, third_epoch));
  const Listing& listing = d.oracle().chain()->replica().of(first_group).state().listing({1});
  d.world.run_until("the book is not resumed", [&] { return !listing.halted; });
  const Time end = listing.uncross_at;
  d.world.traders[0].submit(order(103, Side::buy, 100, 3));
  // So late that its verdict cannot be final when the auction is due.
  d.wait_until(end - micros(100) - d.up_to(micros(200)));
  spoil(d, culprit, 102);
  culprit.submit(order(102, Side::buy, 100, 6));
  d.world.run_until("the auction does not end",
                    [&] { return was_told(d.world.traders[0], RecordKind::fill, 103, Cause::auction); });
  await_bust(d, culprit);
  Director::expect(count_of(culprit, RecordKind::fill, 102) == 0, "the excluded order takes no part");
}

// The oracle sees to it that nothing forged is applied, and that nobody is busted.
void outsider_has_the_committee_key(Director& d) {
  Trader& victim = d.world.traders[1];
  const Host& sequencer = d.sequencer(old_home);
  victim.tamper = [&](Packet& packet) {
    if (!is_for_the_log(packet, sequencer)) return;
    const Request request = Request::parse(packet.bytes).value();
    const TagKey key =
        d.oracle()
            .chain()
            ->tag_key({victim.group, victim.setup.id}, {{}, seat_of(sequencer)}, request.header().interval)
            .value();
    Packet forged = packet;
    u8* tags = &forged.bytes[request.tagged().size()];
    if (d.world.random.percent(50)) encode_at(&forged.bytes[sizeof(RequestHeader)], Message::cancel_all());
    encode_at(tags + sizeof(Tag), forged.bytes != packet.bytes ? siphash(key, {forged.bytes.data(), tags})
                                                               : d.world.random.next());
    d.world.network.send(std::move(forged));
  };
  for (u32 id = 100; id < 110; ++id, d.wait(millis(20))) victim.submit(order(id, Side::buy, 50, 1));
  Director::expect(sequencer.node->trade().counters().dropped_bad_tag >= 10,
                   "the sequencer drops the forgeries");
}

void packets_go_stale(Director& d) {
  Trader& trader = d.world.traders[1];
  const Host& sequencer = d.sequencer(old_home);
  d.traffic.stop();
  d.traffic.settle();
  std::vector<Packet> held;
  d.world.network.blocks = [&](const Packet& packet) {
    if (packet.sender == trader.machine && is_for_the_log(packet, sequencer)) held.push_back(packet);
    return packet.sender == trader.machine;
  };
  trader.submit(order(100, Side::buy, 50, 1));
  d.wait(millis(1));
  trader.sleep();
  d.wait(seconds(2) + d.up_to(seconds(1)));
  d.world.network.blocks = nullptr;
  for (const Packet& packet : held) d.world.network.send(packet);
  d.wait(millis(1));
  Director::expect(sequencer.node->trade().counters().stale > 0, "a packet that was held back is refused");
  trader.wake();
}

void anchors_are_false(Director& d) {
  Bank& bank = d.traffic.bank();
  d.traffic.stop();
  d.traffic.settle();
  const Bank::Holder holder = bank.customer(1);
  const Amount had = state_of(d).free(holder.account);
  chain::Open open = bank.opening(first_group, hash({bytes_of("false")}));
  open.anchors.front().of[d.world.random.below(chain::seats)][0] ^= 1U;
  expect_outcome(d, holder, open, Reason::bad_anchors);
  Director::expect(state_of(d).free(holder.account) == had - Amount{state_of(d).parameters.session_fee},
                   "the bond is back");
  expect_outcome(d, holder, open, Reason::bad_key);

  // One voter may be gone, since that leaves three to check each chain.
  d.mischief.leave_a_voter_dead();
  const Secret secret = hash({bytes_of("true")});
  const Outcome outcome = bank.transact(holder, bank.opening(first_group, secret));
  Director::expect(outcome.reason == Reason::ok, "a session with true anchors opens");
  bank.add_trader({outcome.created}, secret, first_group).submit(order(100, Side::buy, 50, 1));
}

void disclosure_waits(Director& d) {
  d.traffic.change_pace(millis(300));
  d.wait_until(d.world.shape.start + seconds(7) + d.up_to(seconds(2)));
  std::vector<Host*> voters = d.hosts(old_home, Role::voter);
  for (Host* voter : voters | std::views::take(2)) d.kill(*voter, seconds(5));
  d.wait(seconds(4));
  // The clients' own are checked as they leave.
  const Time final_time = voters.back()->node->log().tip().time();
  const Seat other{static_cast<u8>((seat_of(*voters.back()).value + 1) % chain::seats)};
  const chain::SessionKey session{first_group, d.world.traders[1].setup.id};
  const chain::Disclosure shown = voters.back()->node->state().steward()->disclose(session, other).value();
  Director::expect(shown.index > 0 && d.world.shape.start + seconds(shown.index + 1) <= final_time,
                   "a member discloses by finality, and not by its clock");
  Director::expect(
      hash_back(shown.link, shown.index) == state_of(d).anchorings.find({session, {}})->anchors[other.value],
      "what it discloses leads to the anchor");
  Host& blind = d.world.host_of({}, Role::voter);
  if (blind.node)
    Director::expect(
        blind.node->state().steward()->disclose(session, {}).value_or(chain::Disclosure{}).index > 0,
        "the voter without the key has the client's own disclosure");
}

}  // namespace sunbook::sim::plots
