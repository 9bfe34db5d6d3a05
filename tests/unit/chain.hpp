// Writes a valid log without a sequencer or a voter.
#pragma once

#include "consensus/simplex/messages.hpp"
#include "protocol/entry.hpp"
#include "replica/commit_rules.hpp"
#include "support/venue.hpp"

namespace sunbook::test {

// Node 0 is the sequencer, and the voters follow it.
inline Venue venue_with_voters(u8 voters, const Limits& limits = {}) {
  Genesis genesis = make_venue(limits).genesis();
  for (u8 node = 0; node <= voters; ++node) {
    genesis.nodes.push_back(keys_of({node}).identity(*Name::from("node" + std::to_string(node)),
                                                     node == 0 ? Role::sequencer : Role::voter));
  }
  return Venue(genesis, cheap_signatures());
}

template <class T>
std::vector<VoterSignature> signatures_of(const Venue& venue, const Bytes& nodes, const T& value) {
  std::vector<VoterSignature> signatures;
  signatures.reserve(nodes.size());
  for (const u8 node : nodes)
    signatures.push_back({.voter = {node}, .signature = venue.sign(keys_of({node}).signing, value)});
  return signatures;
}

inline simplex::Vote finalize_vote(const Venue& venue, const ConsensusBlock& block) {
  return {.epoch = block.epoch,
          .kind = simplex::VoteKind::finalize,
          .view = block.round,
          .height = block.height,
          .block = id_of(venue, block)};
}

inline Decision decided_by(const Venue& venue, const Bytes& nodes, const ConsensusBlock& block) {
  const simplex::Finality proof{.view = block.round,
                                .height = block.height,
                                .signatures = signatures_of(venue, nodes, finalize_vote(venue, block))};
  return {.block = block, .certificate = encode(proof)};
}

inline std::string_view verdict(const Result<>& result) { return result ? "valid" : result.error(); }

inline void add_entry(Bytes& entries, const Entry& entry) {
  const size_t start = entries.size();
  entries.resize(start + entry_header_size + entry.payload.size());
  write_entry(&entries[start], entry);
}

// Adds the next block, closed just after its last entry, and moves the tip past it.
inline void add_block(const Venue& venue, GroupTip& tip, Chain& chain, const Bytes& entries) {
  const auto cut = cut_block(tip, entries);
  const BlockHeader header =
      tip.next_header(entries, (cut ? cut->header.time : tip.time) + Duration{1}, Phase::trading);
  chain.push_back(std::make_shared<const Block>(header, entries));
  tip.advance(venue, header);
}

// As the only voter would make it. `content` gives the transactions and the failover.
inline Commit commit_after(const Venue& venue, const Tip& tip, Chain blocks, ConsensusBlock content = {}) {
  content.height = tip.height + 1;
  content.round = tip.round + 1;
  content.parent = tip.decision;
  if (!content.failovers.empty()) {
    const Report report{.tenure = tip.of(first_group).term.tenure, .attempt = content.round};
    content.reports = {
        {.voter = {1}, .report = report, .signature = venue.sign(keys_of({1}).signing, report)}};
  }
  if (!blocks.empty()) {
    const BlockHeader& last = blocks.back()->header;
    const Signature signature =
        !content.failovers.empty() ? Signature{} : venue.sign(keys_of({0}).signing, last);
    content.ranges = {
        {.first = tip.of(first_group).block + 1, .last = {.header = last, .signature = signature}}};
  }
  return {.decision = decided_by(venue, {1}, content), .blocks = std::move(blocks)};
}

}  // namespace sunbook::test
