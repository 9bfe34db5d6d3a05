// Writes a valid log without a sequencer or a voter.
#pragma once

#include "consensus/certificate.hpp"
#include "protocol/entry.hpp"
#include "replication/tip.hpp"
#include "support/venue.hpp"

namespace sunbook::test {

inline NodeKeys node_keys(NodeId node) { return NodeKeys::from(Secret{1, node.value}, cheap_signatures()); }

// Node 0 is the sequencer, and the voters follow it.
inline Venue venue_with_voters(u8 voters, const Limits& limits = {}) {
  Genesis genesis = make_venue(limits).genesis();
  for (u8 node = 0; node <= voters; ++node) {
    genesis.nodes.push_back(node_keys({node}).identity(*Name::from("node" + std::to_string(node)),
                                                       node == 0 ? Role::sequencer : Role::voter));
  }
  return Venue(genesis, cheap_signatures());
}

inline void add_entry(Bytes& entries, const Entry& entry) {
  const size_t start = entries.size();
  entries.resize(start + entry_header_size + entry.payload.size());
  write_entry(&entries[start], entry);
}

// The next block, closed at its last entry's stamp, or just after the tip if it has none.
inline Block block_after(const Venue& venue, const Tip& tip, const Bytes& entries) {
  const BlockHeader header =
      tip.next_header(entries, std::max(ordered_prefix(entries, tip.time).second, tip.time + Duration{1}));
  return {.head = {.header = header, .signature = venue.sign(node_keys({0}).signing, header)},
          .entries = entries};
}

// As the only voter would.
inline void certify(const Venue& venue, Decision& decision) {
  decision.certificate = {sign_finalize(venue, {1}, node_keys({1}).signing, decision.block)};
}

// `content` gives the transactions and the failover.
inline Commit commit_after(const Venue& venue, const Tip& tip, std::vector<Block> blocks,
                           ConsensusBlock content = {}) {
  content.height = tip.height + 1;
  content.parent = tip.decision;
  content.ranges = ranges_of(venue, blocks);
  Commit commit{.decision = {.block = std::move(content)}, .blocks = std::move(blocks)};
  certify(venue, commit.decision);
  return commit;
}

}  // namespace sunbook::test
