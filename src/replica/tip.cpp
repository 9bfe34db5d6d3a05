#include "replica/tip.hpp"

#include "commitment/entries_root.hpp"
#include "epoch/lineage.hpp"

namespace sunbook {

void Tip::advance(const Venue& venue, const BlockHeader& next) {
  block = next.height;
  header = venue.digest(next);
  time = next.time;
  phase = next.phase;
  window_size = next.window_size;
}

void Tip::advance(const Venue& venue, const ConsensusBlock& next, const Amended& amended) {
  for (const BlockRange& range : next.ranges) advance(venue, range.last.header);
  height = next.height;
  round = next.round;
  decision = id_of(venue, next);
  if (next.opening) {
    venue_nonce = next.opening->venue_nonce;
    term = next.opening->term;
  }
  if (next.go) {
    plan.go = {.move = next.go->move, .anchor = venue.digest(*next.go), .round = round};
    for (const SignedReady& one : next.go->readies) {
      plan.journals.resize(std::max<size_t>(plan.journals.size(), one.node.value + 1U));
      plan.journals[one.node.value] = one.ready.journal;
    }
  }
  for (const Transaction& transaction : next.transactions) {
    const auto outcome = amend(plan, venue.genesis(), epoch, time, transaction.body.action);
    if (outcome && amended) amended(transaction, *outcome);
  }
  venue_nonce += next.transactions.size();
  term = next.failover.value_or(term);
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
            .header = go.anchor,
            .time = seal_time(),
            .phase = Phase::window,
            .plan = schedule(venue).after(go.move, go.round + rounds_apart)};
  for (const auto& [record, signatures] : reassignments) {
    const Schedule abandoned = start.schedule(venue);
    const Move move{.epoch = record.next.epoch, .crew = schedule(venue).fallback_crew(record.next.home)};
    start.round += rounds_apart;
    start.plan = abandoned.after(move, start.round);
    start.epoch = move.epoch;
    start.decision = venue.digest(record);
    if (record.head.block == BlockHeight{}) continue;
    start.block = record.head.block;
    start.header = record.head.header;
    start.time = record.head.time;
    start.window_size = record.head.window_size;
  }
  return start;
}

HandoffRecord Tip::handoff_record(const Venue& venue, const Hash& state_root) const {
  const Move& move = plan.go.value().move;
  return {.epoch = epoch,
          .home = crew(venue).home,
          .at = move.at,
          .height = height,
          .log_hash = decision,
          .state_root = state_root,
          .seals = {{.group = first_group, .block = block, .header = header}},
          .next = charter_of(venue, move.epoch, move.crew)};
}

Reassignment Tip::reassignment(const Venue& venue, Epoch abandoned, HomeId home) const {
  return {.abandoned = abandoned,
          .next = charter_of(venue, abandoned + 1, schedule(venue).fallback_crew(home))};
}

BlockHeader Tip::next_header(ByteView entries, Time closed_at, Phase in) const {
  const size_t weight = encoded_size(Block{}) + entries.size();
  return {.group = first_group,
          .epoch = epoch,
          .tenure = term.tenure,
          .height = block + 1,
          .time = closed_at,
          .phase = in,
          .size = static_cast<u32>(entries.size()),
          .window_size = in == Phase::window ? static_cast<u32>(window_size + weight) : 0,
          .previous = header,
          .entries_root = entries_root(entries)};
}

std::vector<NodeId> sequencers_of(const Venue& venue, const Crew& crew) {
  std::vector<NodeId> nodes = crew.members.list();
  std::erase_if(nodes, [&](NodeId node) { return !venue.can_sequence(node); });
  std::ranges::stable_partition(nodes, [&](NodeId node) { return venue.has_role(node, Role::sequencer); });
  return nodes;
}

}  // namespace sunbook
