#include "chain.hpp"

#include "consensus/simplex/messages.hpp"

namespace sunbook::test {

Venue small_venue(const Limits& limits) {
  Genesis genesis{.name = *Name::from("fuzz"),
                  .time = start_time,
                  .admin_key = key_of(admin).public_key,
                  .limits = limits};
  for (u8 node = 0; node <= 4; ++node) {
    genesis.nodes.push_back(keys_of({node}).identity(*Name::from("node" + std::to_string(node)),
                                                     node == 0 ? Role::sequencer : Role::voter));
  }
  return Venue(genesis, sim::cheap_signatures());
}

Membership member(const Venue& venue, NodeId node) {
  return {.venue = venue,
          .self = node,
          .keys = keys_of(node),
          .addresses = std::vector<NodeAddresses>(venue.genesis().nodes.size())};
}

void add_entry(Bytes& entries, const Entry& entry) {
  const size_t start = entries.size();
  entries.resize(start + entry_header_size + entry.payload.size());
  write_entry(&entries[start], entry);
}

BlockPtr block_after(const GroupTip& tip, ByteView entries) {
  return std::make_shared<const Block>(
      cut_block(tip, entries)
          .value_or(Block{.header = tip.next_header({}, tip.time + Duration{1}, Phase::trading)}));
}

void certify(const Venue& venue, Decision& decision, const std::vector<Hash>& descendants) {
  simplex::Vote vote{.epoch = decision.block.epoch,
                     .kind = simplex::VoteKind::finalize,
                     .view = decision.block.round + descendants.size(),
                     .height = decision.block.height + descendants.size(),
                     .block = id_of(venue, decision.block)};
  for (const Hash& content : descendants)
    vote.block = venue.digest(BlockLink{.parent = vote.block, .content = content});
  decision.certificate = encode(simplex::Finality{.view = vote.view,
                                                  .height = vote.height,
                                                  .descendants = descendants,
                                                  .signatures = quorum_for(venue, vote)});
}

Commit commit_after(const Venue& venue, const Tip& tip, Chain blocks, ConsensusBlock content) {
  content.height = tip.height + 1;
  content.round = tip.round + 1;
  content.parent = tip.decision;
  content.ranges.clear();
  if (!blocks.empty()) {
    const BlockHeader& last = blocks.back()->header;
    content.ranges.push_back({.first = tip.of(first_group).block + 1,
                              .last = {.header = last, .signature = venue.sign(keys_of({0}).signing, last)}});
  }
  if (!content.failovers.empty()) {
    const Report report{.group = first_group,
                        .tenure = tip.of(first_group).term.tenure,
                        .attempt = content.round,
                        .height = tip.of(first_group).block,
                        .header = tip.of(first_group).header};
    content.reports.clear();
    for (const auto& [voter, signature] : quorum_for(venue, report))
      content.reports.push_back({.voter = voter, .report = report, .signature = signature});
  }
  Commit commit{.decision = {.block = std::move(content)}, .blocks = std::move(blocks)};
  certify(venue, commit.decision);
  return commit;
}

Bytes certified_snapshot(const Venue& venue, Replica& replica) {
  const Checkpoint checkpoint = replica.checkpoint();
  Bytes snapshot = encode(CertifiedCheckpoint{.checkpoint = checkpoint,
                                              .signatures = quorum_for(venue, id_of(venue, checkpoint))});
  snapshot.append_range(replica.snapshot_body());
  return snapshot;
}

}  // namespace sunbook::test
