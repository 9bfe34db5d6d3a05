#include "replication/tip.hpp"

#include "commitment/entries_root.hpp"
#include "consensus/certificate.hpp"
#include "protocol/entry.hpp"

namespace sunbook {
namespace {

Result<> check_content(const Venue& venue, const Tip& tip, const BlockHeader& header, ByteView entries) {
  if (tip.term.tenure == Tenure{}) return refuse("a block comes before any tenure");
  if (entries.size() > max_block_size) return refuse("a block is too large");
  const auto [ordered, last_stamp] = ordered_prefix(entries, tip.time);
  if (ordered.size() != entries.size()) return refuse("a block's entries are malformed or out of order");
  if (header.time <= tip.time || header.time < last_stamp) return refuse("a block's time is too early");
  if (venue.digest(header) != venue.digest(tip.next_header(entries, header.time))) {
    return refuse("a block's header does not match its place or its entries");
  }
  return {};
}

}  // namespace

void Tip::advance(const Venue& venue, const BlockHeader& next) {
  block = next.height;
  header = venue.digest(next);
  time = next.time;
}

void Tip::advance(const Venue& venue, const ConsensusBlock& next) {
  height = next.height;
  decision = venue.digest(next);
  venue_nonce += next.transactions.size();
  term = next.failover.value_or(term);
}

void Tip::advance(const Venue& venue, const Commit& next) {
  if (!next.blocks.empty()) advance(venue, next.blocks.back().head.header);
  advance(venue, next.decision.block);
}

BlockHeader Tip::next_header(ByteView entries, Time closed_at) const {
  return {.group = first_group,
          .tenure = term.tenure,
          .height = block + 1,
          .time = closed_at,
          .size = static_cast<u32>(entries.size()),
          .previous = header,
          .entries_root = entries_root(entries)};
}

std::pair<ByteView, Time> ordered_prefix(ByteView entries, Time after) {
  ByteView rest = entries;
  size_t size = 0;
  for (auto entry = take_entry(rest); entry && entry->stamp > after; entry = take_entry(rest)) {
    after = entry->stamp;
    size = entries.size() - rest.size();
  }
  return {entries.first(size), after};
}

Result<> check_block(const Venue& venue, const Tip& tip, const SignedHeader& head, ByteView entries) {
  if (auto checked = check_content(venue, tip, head.header, entries); !checked) return checked;
  if (!venue.verify(venue.genesis().nodes[tip.term.sequencer.value].signing_key, head.header,
                    head.signature)) {
    return refuse("a block has a bad signature");
  }
  return {};
}

Result<> check_decision(const Venue& venue, const Tip& tip, const Decision& decision) {
  const ConsensusBlock& block = decision.block;
  if (block.epoch != Epoch{} || block.height != tip.height + 1 || block.parent != tip.decision) {
    return refuse("a consensus block does not follow the one before");
  }
  if (auto checked = check_certificate(venue, decision); !checked) return checked;
  if (const auto& failover = block.failover;
      failover && (failover->group != first_group || failover->tenure != tip.term.tenure + 1 ||
                   !venue.genesis().has_role(failover->sequencer, Role::sequencer))) {
    return refuse("a failover names the wrong tenure or node");
  }
  u64 nonce = tip.venue_nonce;
  for (const Transaction& transaction : block.transactions) {
    if (transaction.body.signer != admin ||
        check_envelope(venue, transaction, whole_venue, venue.genesis().admin_key, nonce++) != Reason::ok) {
      return refuse("a consensus block holds a bad transaction");
    }
  }
  return {};
}

Result<> check_commit(const Venue& venue, const Tip& tip, const Commit& commit) {
  if (auto checked = check_decision(venue, tip, commit.decision); !checked) return checked;
  if (commit.decision.block.ranges != ranges_of(venue, commit.blocks)) {
    return refuse("the blocks are not those that were decided");
  }
  Tip running = tip;
  for (const Block& block : commit.blocks) {
    const bool saved_by_failover = commit.decision.block.failover && &block == &commit.blocks.back() &&
                                   block.head.signature == Signature{};
    auto checked = saved_by_failover ? check_content(venue, running, block.head.header, block.entries)
                                     : check_block(venue, running, block.head, block.entries);
    if (!checked) return checked;
    running.advance(venue, block.head.header);
  }
  return {};
}

std::vector<BlockRange> ranges_of(const Venue& venue, std::span<const Block> blocks) {
  if (blocks.empty()) return {};
  const BlockHeader& last = blocks.back().head.header;
  return {{.group = first_group,
           .first = blocks.front().head.header.height,
           .last = last.height,
           .last_header = venue.digest(last)}};
}

}  // namespace sunbook
