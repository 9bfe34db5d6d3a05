#include "replica/tip.hpp"

#include "epoch/lineage.hpp"

namespace sunbook {

namespace {

std::optional<BlockHeight> none_settled(const Venue& venue) {
  return venue.genesis().chain ? std::optional(BlockHeight{}) : std::nullopt;
}

}  // namespace

Tip Tip::first(const Venue& venue) {
  Tip tip{.plan = Plan::first(venue.genesis())};
  for (const GroupId group : venue.groups())
    tip.groups.push_back({.group = group, .term = {.group = group}, .settled = none_settled(venue)});
  return tip;
}

Time Tip::time() const { return std::ranges::max(groups | std::views::transform(&GroupTip::time)); }

Phase Tip::phase() const {
  const Phase first = groups.front().phase;
  return std::ranges::all_of(groups, [&](const GroupTip& one) { return one.phase == first; })
             ? first
             : Phase::trading;
}

std::vector<Failover> Tip::terms() const {
  return {std::from_range, groups | std::views::transform(&GroupTip::term)};
}

std::vector<Seat> Tip::seats(const Venue& venue) const {
  const auto seat_of = [&](const GroupTip& one) {
    const Enrolment* known = one.term.tenure != Tenure{} ? venue.find(one.term.sequencer) : nullptr;
    return known != nullptr ? known->node.seat : Seat{};
  };
  return {std::from_range, groups | std::views::transform(seat_of)};
}

SlotTerms Tip::slot_terms() const {
  const stake::Period& period = electorate().periods.back();
  return {.period = period.number,
          .seed = period.seed,
          .benched = electorate().benched,
          .pacing_bps = plan.pacing.factor(electorate().parameters),
          .root = named.state_root};
}

void Tip::advance(const Venue& venue, const ConsensusBlock& next, const Amended& amended) {
  const bool governs = takes_filings() && !next.go;
  const stake::Place parent = place();
  for (const BlockRange& range : next.ranges) of(group_of(range)).advance(venue, range.last.header);
  height = next.height;
  round = next.round;
  decision = id_of(venue, next);
  if (next.minutes && next.minutes->root) named = next.minutes->root->id;
  if (governs) {
    const auto filings = next.minutes ? std::span(next.minutes->filings) : std::span<const Filing>();
    if (!filings.empty() || time() >= electorate().due)
      stake::follow(plan.electorate, venue, roster(venue), filings, parent, time());
    if (const Protocol protocol = schedule(venue).protocol(); protocol != Protocol::simplex)
      plan.pacing.follow(electorate().parameters, view_number(protocol, round, 0), time());
  }
  if (next.annex)
    exclusions = phase() == Phase::window ? next.annex->exclusions : std::vector<chain::Exclusion>{};
  if (next.opening) {
    venue_nonce = next.opening->venue_nonce;
    for (const Failover& term : next.opening->terms) of(term.group).term = term;
  }
  if (next.go) {
    plan.go = {.move = next.go->move, .anchor = venue.digest(*next.go), .round = round};
    for (GroupTip& group : groups) group.seal_time = seal_time();
    for (const SignedReady& one : next.go->readies) {
      plan.journals.resize(std::max<size_t>(plan.journals.size(), one.node.value + 1U));
      plan.journals[one.node.value] = one.ready.journal;
    }
  }
  for (const Transaction& transaction : next.transactions) {
    const auto outcome = amend(plan, venue, place(), transaction.body.action);
    if (outcome && amended) amended(transaction, *outcome);
  }
  venue_nonce += next.transactions.size();
  for (const Failover& failover : next.failovers) of(failover.group).term = failover;
}

void Tip::advance(const Venue& venue, const Commit& next, const Amended& amended) {
  if (next.passage) *this = window(venue, next.passage->reassignments);
  advance(venue, next.decision.block, amended);
  if (!next.decision.block.transactions.empty()) venue.learn(plan.enrolled);
}

Tip Tip::window(const Venue& venue, std::span<const Attested<Reassignment>> reassignments) const {
  const Plan::Departure& go = plan.go.value();
  Tip start{.round = go.round + rounds_apart,
            .decision = go.anchor,
            .epoch = go.move.epoch,

            .plan = schedule(venue).after(go.move, go.round + rounds_apart)};
  for (const GroupId group : venue.groups()) {
    start.groups.push_back({.group = group,
                            .term = {.group = group},
                            .header = go.anchor,
                            .time = seal_time(),
                            .phase = Phase::window,
                            .settled = none_settled(venue)});
  }
  for (const auto& [record, signatures] : reassignments) {
    const Schedule abandoned = start.schedule(venue);
    const Move move{.epoch = record.next.epoch, .crew = schedule(venue).fallback_crew(record.next.home)};
    start.round += rounds_apart;
    start.plan = abandoned.after(move, start.round);
    start.epoch = move.epoch;
    start.decision = venue.digest(record);
    for (const Reassignment::Head& head : record.heads) {
      GroupTip& carried = start.of(head.group);
      carried.block = head.block;
      carried.header = head.header;
      carried.time = head.time;
      carried.window_size = head.window_size;
    }
  }
  for (GroupTip& group : start.groups) group.epoch = start.epoch;
  return start;
}

HandoffRecord Tip::handoff_record(const Venue& venue, const Hash& state_root) const {
  const Move& move = plan.go.value().move;
  const auto seal_of = [](const GroupTip& one) {
    return Seal{.group = one.group, .block = one.block, .header = one.header};
  };
  return {.epoch = epoch,
          .home = crew(venue).home,
          .at = move.at,
          .height = height,
          .log_hash = decision,
          .state_root = state_root,
          .seals = {std::from_range, groups | std::views::transform(seal_of)},
          .next = charter_of(venue, move.epoch, move.crew)};
}

Reassignment Tip::reassignment(const Venue& venue, Epoch abandoned, HomeId home) const {
  return {.abandoned = abandoned,
          .next = charter_of(venue, abandoned + 1, schedule(venue).fallback_crew(home))};
}

std::vector<NodeId> sequencers_of(const Venue& venue, const Crew& crew, std::optional<GroupId> group) {
  std::vector<NodeId> nodes = crew.members.list();
  std::erase_if(nodes, [&](NodeId node) {
    return !venue.can_sequence(node) || (group && venue.node(node).group != group);
  });
  std::ranges::stable_partition(nodes, [&](NodeId node) { return venue.has_role(node, Role::sequencer); });
  return nodes;
}

}  // namespace sunbook
