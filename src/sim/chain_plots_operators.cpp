// The rota, the keys, the fees and governance.
#include "sim/chain_plots.hpp"

namespace sunbook::sim::plots {

namespace {

using chain::bond_asset;

void await_epoch(Director& d, Epoch epoch) {
  d.world.run_until("an epoch does not open", [&] { return d.oracle().tip().epoch >= epoch; });
}

// The first whose start is a timelock away, with some room for the item to become final.
Epoch after_timelock(Director& d) {
  return d.oracle().tip().schedule(d.world.venue).next_move(d.world.scheduler.now()).epoch + 1;
}

}  // namespace

void role_changes_operator(Director& d) {
  d.rush_at(d.boundary);
  d.await_opening(second_epoch, new_home);
  Director::expect(sequencing_seat(d) == Seat{1}, "the second operator sequences the second epoch");
  d.world.run_until("the first epoch's keys are not revealed, or its sequencer not reported on", [&] {
    return std::ranges::all_of(chain::all_seats(), [&](Seat seat) {
      return state_of(d).keys.find({{}, seat})->revealed &&
             (seat == Seat{} || state_of(d).fairness.find({{{}, {}}, seat}) != nullptr);
    });
  });
}

// The sessions were anchored for three epochs, so they live on only if their clients extend them.
void epochs_pass_under_faults(Director& d) {
  using enum Fault;
  d.traffic.change_pace(millis(100));
  Trader& sleeper = d.world.traders[2];
  sleeper.doomed = true;
  sleeper.submit(order(100, Side::buy, 10, 1));
  d.traffic.settle();
  sleeper.sleep();
  while (d.oracle().tip().epoch < Epoch{4}) {
    const Time next = d.oracle().tip().schedule(d.world.venue).next_move(d.world.scheduler.now()).at;
    d.wait_until(next - d.up_to(d.silence() * 2));
    d.mischief.begin(d.one_of({kill, power_cut, sequencer_death, sequencer_pause, partition, lone_sequencer,
                               lost_votes, pause, loss}));
    await_epoch(d, d.oracle().tip().epoch + 1);
  }
  sleeper.wake();
  d.world.run_until("a session without anchors does not expire",
                    [&] { return !sleeper.session.ended().empty(); });
  d.world.run_until("an expired session's bond is not returned", [&] {
    return state_of(d).sessions.find({first_group, sleeper.setup.id})->standing == chain::Standing::ended;
  });
}

void role_goes_round(Director& d) {
  d.traffic.change_pace(millis(15));
  for (u8 turn = 1; turn <= 6; ++turn) {
    const Tenure tenure = d.oracle().tip().of(first_group).term.tenure;
    d.wait(d.world.shape.timing.leisure() * 3);
    d.kill(d.world.host_of(sequencing_seat(d), Role::sequencer), d.silence() * 2);
    d.world.run_until("no successor takes over",
                      [&] { return d.oracle().tip().of(first_group).term.tenure > tenure; });
    Director::expect(sequencing_seat(d).value == turn % chain::seats, "the next operator in turn takes over");
  }
}

// Ahead of its turn it deals a key that nobody can open, or a true one that only two can.
void dealer_cheats(Director& d) {
  Host& liar = any_member(d);
  liar.honest = false;
  const Epoch epoch{chain::key_lead + 1};
  const bool is_sound = d.world.random.percent(50);
  chain::HoldKeys hold;
  for (const Seat seat : chain::all_seats()) {
    const Secret secret = chain::canonical(hash({encode(seat)}));
    chain::Holding& holding =
        hold.holdings.emplace_back(chain::KeyId{epoch, seat}, exchange_public_key(secret));
    for (size_t sound = is_sound ? 2 : 0; const Host* voter : d.hosts(old_home, Role::voter)) {
      if (voter == &liar || seat_of(*voter) == seat) continue;
      Secret box =
          derive("sunbook v1 key wrap",
                 {d.world.venue.id(), encode(holding.id), encode(liar.id()), encode(voter->id()), holding.key,
                  shared_secret(liar.keys.exchange, exchange_public_key(voter->keys.exchange)).value()});
      if (sound > 0) std::ranges::transform(box, secret, box.begin(), std::bit_xor<u8>{});
      sound -= sound > 0 ? 1 : 0;
      holding.wraps.push_back({.to = voter->id(), .box = box});
    }
  }
  // Its own steward deals nothing.
  d.world.network.blocks = [&](const Packet& packet) { return packet.sender == liar.machine; };
  d.traffic.change_pace(millis(200));
  d.world.run_until("the next epoch is not near",
                    [&] { return d.oracle().tip().time() + millis(800) > d.boundary; });
  d.world.run_until("an epoch's keys are not in every member's hands", [&] {
    if (d.world.random.percent(5) && state_of(d).keys.find({epoch, {}}) == nullptr) send_as(d, liar, hold);
    return state_of(d).keys_of(epoch) && std::ranges::all_of(d.world.voters(), [&](Host* voter) {
             return voter == &liar || voter->node->log().tribunal()->holds_keys(epoch);
           });
  });
  d.world.network.blocks = nullptr;
}

void fees_are_shared(Director& d) {
  const chain::State& state = state_of(d);
  const auto wallet = [&](u8 seat) { return state.free(state.operators[seat].wallet); };
  const Amount start = wallet(0);
  d.kill(d.world.host_of({4}, Role::voter));
  // Each costs its fee, though it is refused.
  for (u8 count = 0; count < 20; ++count)
    d.traffic.bank().post(d.traffic.bank().customer(count % 3), chain::Open{});
  d.wait(millis(500));
  d.traffic.change_pace(millis(300));
  await_epoch(d, second_epoch);
  const Amount pool = state.free(chain::last_fee_pool);
  Director::expect(pool > Amount{100} && wallet(0) == start, "the first epoch's fees wait for an epoch");
  await_epoch(d, third_epoch);
  const auto gain = [&](u8 seat) { return wallet(seat) - start; };
  const Amount paid = gain(0) + gain(1) + gain(2) + gain(3) + gain(4);
  Director::expect(paid + state.free(chain::insurance_fund) == pool &&
                       state.free(chain::insurance_fund) >= pool / 10 &&
                       state.free(chain::insurance_fund) < pool / 10 + Amount{8},
                   "the fund has a tenth, and the operators the rest");
  Director::expect(gain(0) == gain(1) + pool / 4 && gain(1) == gain(2), "the sequencer has a quarter more");
  Director::expect(gain(4) < gain(3), "a voter that signed fewer commits has less");
}

void operator_key_is_stolen(Director& d) {
  Bank& bank = d.traffic.bank();
  const Bank::Holder thief = bank.operator_in({0});
  const Bank::Holder other = bank.operator_in({1});
  const chain::SetParameter loosen{.index = 2, .value = 1};
  d.traffic.change_pace(millis(300));
  expect_outcome(d, thief, bank.approved(chain::Jail{{1}}, {}, {0}), Reason::too_few_signatures);
  expect_outcome(d, thief, bank.approved(chain::Jail{{1}}, {}, {0, 0, 0, 0}), Reason::too_few_signatures);
  chain::Govern forged = bank.approved(chain::Jail{{1}}, {}, {0, 0, 0, 0});
  for (u8 seat = 0; chain::Approval& approval : forged.approvals) approval.seat = {seat++};
  expect_outcome(d, thief, forged, Reason::bad_signature);
  expect_outcome(d, other, bank.approved(loosen, second_epoch), Reason::too_soon);

  const chain::Govern jailing = bank.approved(chain::Jail{{0}});
  expect_outcome(d, other, jailing);
  expect_outcome(d, thief, jailing, Reason::already_done);
  d.world.run_until("a jailed operator goes on sequencing", [&] { return sequencing_seat(d) != Seat{}; });
  const Epoch activation = after_timelock(d) + 1;
  const SigningKey fresh = operator_key(100, *d.world.shape.scheme);
  for (const chain::Motion& motion :
       {chain::Motion{chain::RotateIdentity{{0}, fresh.public_key}}, {chain::Unjail{{0}}}, {loosen}})
    expect_outcome(d, other, bank.approved(motion, activation));
  const Time due = d.oracle().tip().schedule(d.world.venue).start_of(activation);
  d.wait_until(due - millis(10));
  Director::expect(state_of(d).operators[0].jailed != 0 && state_of(d).parameters.session_bond != 1,
                   "what loosens waits for its timelock");
  d.world.run_until("the timelock does not end", [&] { return state_of(d).timelocked.empty(); });
  Director::expect(state_of(d).operators[0].jailed == 0 && state_of(d).parameters.session_bond == 1 &&
                       bank.holder_of(fresh).account == thief.account,
                   "it then takes effect");
}

void two_are_jailed(Director& d) {
  Bank& bank = d.traffic.bank();
  const auto first = static_cast<u8>(d.world.random.below(chain::seats));
  const auto second = static_cast<u8>((first + d.world.random.between(1, 4)) % chain::seats);
  for (const u8 seat : {first, second})
    expect_outcome(d, bank.customer(0), bank.approved(chain::Jail{{seat}}));
  Director::expect(state_of(d).operators[first].barred != 0 && state_of(d).operators[second].barred == 0,
                   "the second keeps its vote");
  d.await_opening(second_epoch, old_home);
  Director::expect(sequencing_seat(d) != Seat{first} && sequencing_seat(d) != Seat{second},
                   "neither sequences");

  // The first one's vote would make a quorum.
  d.kill(d.world.host_of({second}, Role::voter), d.silence() * 20);
  d.wait(d.silence() * 4);
  const Height height = d.oracle().tip().height;
  d.wait(d.silence() * 12);
  Director::expect(d.oracle().tip().height <= height + 2, "the first one's does not count");
}

void operator_is_replaced(Director& d) {
  Bank& bank = d.traffic.bank();
  const Seat seat{static_cast<u8>(d.world.random.below(chain::seats))};
  const SigningKey key = operator_key(100, *d.world.shape.scheme);
  d.traffic.change_pace(millis(400));
  expect_outcome(d, bank.customer(0),
                 bank.approved(chain::ReplaceOperator{seat, operator_entry(100, *d.world.shape.scheme)},
                               after_timelock(d)));
  bank.deposit(std::array{std::pair{key, bond_asset}}, {1'000'000});
  const Bank::Holder newcomer = bank.holder_of(key);
  expect_outcome(d, newcomer, chain::PostBond{.amount = {state_of(d).parameters.operator_bond}});
  std::vector<NodeId> nodes;
  for (const Role role : {Role::voter, Role::sequencer}) {
    Host& host = d.world.add_newcomer(role, old_home, seat);
    const Enrolment enrolment{.node = host.config.identity, .addresses = host.config.own};
    expect_outcome(d, newcomer, chain::CertifyNode{enrolment, second_epoch}, Reason::too_soon);
    expect_outcome(d, newcomer, chain::CertifyNode{enrolment, Epoch{chain::key_lead}});
    d.inspector.watch(host);
    host.start();
    nodes.push_back(host.id());
  }
  await_epoch(d, Epoch{chain::key_lead});
  const Crew crew = d.oracle().tip().crew(d.world.venue);
  Director::expect(crew.members.has(nodes[0]) && crew.members.has(nodes[1]) &&
                       !crew.members.has(d.world.host_of(seat, Role::voter).id()),
                   "the newcomer has the seat");
  // So that nothing is final without its vote.
  d.kill(d.world.host_of({static_cast<u8>((seat.value + 1) % chain::seats)}, Role::voter));
  d.world.traders[1].submit(order(100, Side::buy, 50, 1));
  d.traffic.stop();
  d.traffic.settle();
  Director::expect(!state_of(d).free(state_of(d).operators[seat.value].bond).zero(),
                   "the old one's bond stays while evidence could come");
}

// No node has that version, so the voters are made to say so.
void upgrade_waits_for_readiness(Director& d) {
  Bank& bank = d.traffic.bank();
  const Epoch activation = after_timelock(d);
  const u32 version = newest_engine_version + 1;
  const auto ready = d.one_of<size_t>({3, 4});
  d.traffic.change_pace(millis(400));
  expect_outcome(d, bank.customer(0), bank.approved(chain::Upgrade{.version = version}, activation));
  for (const Host* voter : d.hosts(old_home, Role::voter) | std::views::take(ready)) {
    d.world.run_until("a signal is not heard", [&] {
      if (d.world.random.percent(5)) send_as(d, *voter, chain::SignalReady{version});
      return state_of(d).upgrading->ready.has(voter->id());
    });
  }
  d.world.run_until("the upgrade is not decided", [&] {
    return !state_of(d).upgrading || state_of(d).upgrading->activation != activation;
  });
  if (ready == 3)
    return Director::expect(state_of(d).upgrading && state_of(d).upgrading->activation == activation + 3,
                            "three operators put it off by three epochs");
  d.world.run_until("the schedule does not get the version", [&] {
    return d.oracle().tip().schedule(d.world.venue).crew_for(activation + 1, old_home).version == version;
  });
}

}  // namespace sunbook::sim::plots
