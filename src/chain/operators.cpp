// Operators, their bonds and their nodes, and the schedule that follows from those.
#include <fmt/format.h>
#include "chain/rules.hpp"

namespace sunbook::chain {

namespace {

constexpr size_t most_nodes_each = 48;  // so that no operator can use up the numbers
constexpr u8 most_delays = 3;

// What the plan would say to it, after the amendments that are waiting.
Outcome try_amendment(const Step& step, const sunbook::Action& action) {
  Plan plan = step.at.plan;
  plan.go.reset();
  const auto apply = [&](const sunbook::Action& one) {
    return amend(plan, step.venue, {.epoch = step.at.epoch, .time = step.at.time}, one).value();
  };
  for (const Transaction& waiting : step.state.amendments) apply(waiting.body.action);
  return apply(action);
}

void add_amendment(State& state, const sunbook::Action& action) {
  state.amendments.push_back({.body = {.group = whole_venue, .nonce = ++state.amended, .action = action}});
}

HomeId wanted_home(const Step& step, Epoch epoch) {
  const auto found = std::ranges::find(step.state.overrides, epoch, &OverrideHome::epoch);
  return found != step.state.overrides.end() ? found->home : step.schedule().home_of(epoch);
}

// The first epoch for which it has a node in every place, or `no_epoch`.
Epoch first_staffed(const Step& step, u8 owner) {
  std::map<std::tuple<HomeId, Role, GroupId>, Epoch> places;
  for (const NodeCertificate& node : step.state.nodes) {
    if (node.owner == owner && can_join_a_crew(node.identity.role))
      places.try_emplace({node.identity.home, node.identity.role, node.identity.group}, node.from);
  }
  const Genesis& genesis = step.venue.genesis();
  return places.size() == genesis.homes.size() * (genesis.group_count + 1U)
             ? std::ranges::max(places | std::views::values)
             : no_epoch;
}

void seat_newcomers(Step& step) {
  State& state = step.state;
  for (u8 index = 0; std::cmp_less(index, state.operators.size()); ++index) {
    Operator& one = state.operators[index];
    if (one.from != no_epoch || one.until != no_epoch ||
        state.free(one.bond) < Amount{state.parameters.operator_bond})
      continue;
    const Epoch from =
        std::max({one.earliest, first_staffed(step, index), step.next_epoch() + (key_lead - 1)});
    if (from == no_epoch) continue;
    state.operators[state.holder(one.seat, from)].until = from;
    one.from = from;
  }
}

void return_bonds(Step& step) {
  for (const Operator& one : step.state.operators) {
    if (one.until > step.at.epoch || step.at.epoch - one.until < step.state.parameters.unbond_epochs)
      continue;
    for (const AccountId bond : {one.bond, one.sequencer_bond})
      step.transfer(bond, one.wallet, bond_asset, step.state.free(bond));
  }
}

void decide_upgrade(Step& step) {
  State& state = step.state;
  if (!state.upgrading || step.at.time + seconds(step.venue.genesis().epoch_seconds) <
                              step.schedule().start_of(state.upgrading->activation))
    return;
  auto& [upgrade, activation, delays, ready] = *state.upgrading;
  const std::vector<NodeId> crew = state.certified_crew(wanted_home(step, activation), activation).list();
  if (std::cmp_greater_equal(std::ranges::count_if(crew, [&](NodeId node) { return ready.has(node); }),
                             seat_quorum)) {
    state.versions.push_back({.from = activation, .upgrade = upgrade});
  } else if (delays++ < most_delays) {
    activation = activation + 3;
    return;
  }
  state.upgrading.reset();
}

// One change at a time, so each is worked out from a plan that has the last.
void align_schedule(Step& step) {
  State& state = step.state;
  std::erase_if(state.overrides, [&](const OverrideHome& one) { return one.epoch <= step.at.epoch; });
  if (!state.amendments.empty()) return;
  const Schedule schedule = step.schedule();
  for (const Epoch epoch : keyed_epochs(schedule, step.at.epoch, step.at.time) | std::views::drop(1)) {
    const HomeId home = wanted_home(step, epoch);
    Crew wanted{.home = home,
                .members = state.certified_crew(home, epoch),
                .protocol = step.venue.genesis().protocol};
    for (const auto& [from, protocol] : state.protocols) {
      if (from <= epoch) wanted.protocol = protocol;
    }
    const Crew configured = schedule.crew_for(epoch, schedule.home_of(epoch));
    for (const auto& [from, upgrade] : state.versions) {
      if (from <= epoch) wanted.version = upgrade.version;
    }
    const auto leap_in = [&](const auto& changes) {
      return std::ranges::any_of(changes,
                                 [&](const auto& one) { return one.epoch == epoch && one.leap_second != 0; });
    };
    const bool leaps = leap_in(state.overrides);
    if (wanted == configured && leaps == leap_in(step.at.plan.configs)) continue;
    ConfigureEpoch config{.epoch = epoch,
                          .home = home,
                          .leap_second = static_cast<u8>(leaps),
                          .version = wanted.version,
                          .members = wanted.members,
                          .protocol = wanted.protocol};
    // Or too little stake would hold up the crews as well.
    if (try_amendment(step, config).reason == Reason::too_few_candidates) config.protocol.reset();
    if (!config.protocol && wanted.members == configured.members && wanted.version == configured.version &&
        home == configured.home && leaps == leap_in(step.at.plan.configs))
      continue;
    if (try_amendment(step, config).reason == Reason::ok) return add_amendment(state, config);
  }
}

}  // namespace

bool add_operator(Step& step, Seat seat, const OperatorEntry& entry, Epoch earliest) {
  State& state = step.state;
  if (step.directory.accounts().size() + 3 > step.venue.limits().accounts ||
      state.operators.size() == max_nodes)
    return false;
  const size_t number = state.operators.size();
  const AccountId* known = state.owners.find(entry.identity);
  const AccountId wallet = known != nullptr ? *known : *step.add_account(entry.identity, entry.name.view());
  const AccountId bond = *step.add_account({}, fmt::format("#bond-{}", number));
  const AccountId sequencer_bond = *step.add_account({}, fmt::format("#sequencer-bond-{}", number));
  state.operators.push_back({.entry = entry,
                             .seat = seat,
                             .earliest = earliest,
                             .wallet = wallet,
                             .bond = bond,
                             .sequencer_bond = sequencer_bond});
  step.news.signers.insert(Signer::of(wallet));
  note_bridge_keys(state, static_cast<u8>(number));
  return true;
}

void note_bridge_keys(State& state, u8 owner) {
  const OperatorEntry& entry = state.operators[owner].entry;
  for (const EvmAddress& key : {entry.bridge_key, entry.guardian_key}) state.bridge_keys.edit(key) = owner;
}

bool can_spare(const State& state, Seat seat, Epoch epoch) {
  const auto is_free = [&](Seat other) {
    return other != seat && state.operators[state.holder(other, epoch)].jailed == 0;
  };
  return std::ranges::count_if(all_seats(), is_free) >= 2;
}

// With two barred there could be no quorum, so the second loses only its roles and its fees.
void jail(Step& step, u8 owner) {
  Operator& one = step.state.operators[owner];
  const auto is_barred = [&](const Operator& other) {
    return other.barred != 0 && other.until > step.at.epoch;
  };
  if (std::ranges::none_of(step.state.operators, is_barred) && one.from <= step.at.epoch &&
      one.until > step.at.epoch)
    one.barred = 1;
  one.jailed = 1;
}

Reason pass_decree(Step& step, const Decree& decree, bool enacts) {
  const Reason reason = try_amendment(step, decree).reason;
  if (reason == Reason::ok && enacts) add_amendment(step.state, decree);
  return reason;
}

Outcome act(Step& step, const PostBond& post) {
  const auto own = step.state.operator_of(step.account);
  if (!own || step.state.operators[*own].until <= step.at.epoch) return {Reason::not_allowed};
  if (post.amount.zero() || post.for_sequencing > 1) return {Reason::bad_value};
  const Operator& one = step.state.operators[*own];
  return {step.transfer(step.account, post.for_sequencing != 0 ? one.sequencer_bond : one.bond, bond_asset,
                        post.amount)
              ? Reason::ok
              : Reason::insufficient_funds};
}

Outcome act(Step& step, const CertifyNode& certify) {
  State& state = step.state;
  const auto own = state.operator_of(step.account);
  const NodeIdentity& node = certify.enrolment.node;
  if (!own || state.operators[*own].seat != node.seat || state.operators[*own].jailed != 0 ||
      state.operators[*own].until <= step.at.epoch)
    return {Reason::not_allowed};
  if (can_join_a_crew(node.role) && certify.from < step.next_epoch() + (key_lead - 1))
    return {Reason::too_soon};
  if (std::cmp_greater_equal(std::ranges::count(state.nodes, *own, &NodeCertificate::owner), most_nodes_each))
    return {Reason::nodes_full};
  const Outcome outcome = try_amendment(step, EnrolNode{certify.enrolment});
  if (outcome.reason != Reason::ok) return outcome;
  invariant(outcome.created == state.nodes.size());
  add_amendment(state, EnrolNode{certify.enrolment});
  state.nodes.push_back({.identity = node, .owner = *own, .from = certify.from});

  return outcome;
}

Outcome act(Step& step, const SignalReady& signal) {
  if (!step.state.upgrading || step.state.upgrading->upgrade.version != signal.version)
    return {Reason::bad_value};
  step.state.upgrading->ready.add(step.node());
  return {};
}

void name_speakers(Step& step) {
  State& state = step.state;
  std::vector<NodeSet> sets;
  for (const Epoch epoch :
       keyed_epochs(step.schedule(), step.at.epoch, std::max(step.at.time, step.venue.genesis().time)))
    sets.push_back(serving_voters(state, step.venue.genesis(), step.schedule(), epoch));
  // The last crew has commits to sign and fairness to report.
  if (const EpochRecord* last = state.epochs.find(state.last_epoch)) sets.push_back(last->crew.members);
  const NodeSet before = std::exchange(state.speakers, {});
  for (NodeId node; const NodeCertificate& one : state.nodes) {
    if (one.identity.role == Role::voter && state.operators[one.owner].barred == 0 &&
        std::ranges::any_of(sets, [&](const NodeSet& set) { return set.has(node); }))
      state.speakers.add(node);
    if (state.speakers.has(node) != before.has(node)) step.news.signers.insert(Signer::of(node));
    ++node.value;
  }
}

void tend_operators(Step& step) {
  seat_newcomers(step);
  return_bonds(step);
  decide_upgrade(step);
  align_schedule(step);
  name_speakers(step);
}

}  // namespace sunbook::chain
