#include "replica/tip.hpp"

#include "commitment/entries_root.hpp"
#include "protocol/entry.hpp"

namespace sunbook {
namespace {

// The longest run of whole entries whose stamps rise from after `after`, and the last of those stamps.
std::pair<ByteView, Time> ordered_prefix(ByteView entries, Time after) {
  ByteView rest = entries;
  size_t size = 0;
  for (auto entry = take_entry(rest); entry && entry->stamp > after; entry = take_entry(rest)) {
    after = entry->stamp;
    size = entries.size() - rest.size();
  }
  return {entries.first(size), after};
}

}  // namespace

void Tip::advance(const Venue& venue, const BlockHeader& next) {
  block = next.height;
  header = venue.digest(next);
  time = next.time;
}

void Tip::advance(const Venue& venue, const ConsensusBlock& next) {
  for (const BlockRange& range : next.ranges) advance(venue, range.last.header);
  height = next.height;
  round = next.round;
  decision = id_of(venue, next);
  venue_nonce += next.transactions.size();
  term = next.failover.value_or(term);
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

std::optional<Block> Tip::cut_block(ByteView bytes) const {
  const auto [entries, last_stamp] = ordered_prefix(bytes, time);
  if (entries.empty()) return std::nullopt;
  return Block{.header = next_header(entries, last_stamp), .entries = {entries.begin(), entries.end()}};
}

Result<> check_entries(const Block& block) {
  const auto& [header, entries] = block;
  if (entries.size() > max_block_size) return refuse("a block is too large");
  const auto [ordered, last_stamp] = ordered_prefix(entries, {});
  if (ordered.size() != entries.size()) return refuse("a block's entries are malformed or out of order");
  if (header.time < last_stamp) return refuse("a block's time is too early");
  if (header.size != entries.size() || header.entries_root != entries_root(entries))
    return refuse("a block's header does not match its entries");
  return {};
}

Result<> check_link(const Tip& tip, const Block& block) {
  const BlockHeader& header = block.header;
  if (tip.term.tenure == Tenure{}) return refuse("a block comes before any tenure");
  if (header.group != first_group || header.epoch != Epoch{} || header.tenure != tip.term.tenure ||
      header.height != tip.block + 1 || header.previous != tip.header) {
    return refuse("a block's header does not match its place");
  }
  ByteView entries = block.entries;
  const auto first = take_entry(entries);
  if ((first ? first->stamp : header.time) <= tip.time) return refuse("a block's time is too early");
  return {};
}

Result<> check_chain(const Venue& venue, const Tip& tip, const ConsensusBlock& decided, const Chain& chain) {
  Tip running = tip;
  for (const BlockPtr& block : chain) {
    if (auto checked = check_link(running, *block); !checked) return checked;
    running.advance(venue, block->header);
  }
  if (running.header !=
      (decided.ranges.empty() ? tip.header : venue.digest(decided.ranges.front().last.header)))
    return refuse("the blocks are not those that were decided");
  if (encoded_size(chain) > max_range_size) return refuse("the blocks are too large for one commit");
  return {};
}

Result<> check_shape(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  if (block.epoch != Epoch{} || block.height != tip.height + 1 || block.round <= tip.round ||
      block.parent != tip.decision) {
    return refuse("a consensus block does not follow the one before");
  }
  for (const BlockRange& range : block.ranges) {
    if (block.ranges.size() > 1 || range.first != tip.block + 1 || range.last.header.height < range.first)
      return refuse("a range does not follow the one before");
  }
  if (block.transactions.size() > max_commit_transactions) return refuse("there are too many transactions");
  if (const auto& failover = block.failover;
      failover && (failover->group != first_group || failover->tenure != tip.term.tenure + 1 ||
                   !venue.genesis().can_sequence(failover->sequencer))) {
    return refuse("a failover names the wrong tenure or node");
  }
  if (block.reports.empty() && !block.failover) return {};
  const auto fits = [&](const SignedReport& one) {
    return one.report.group == first_group && one.report.tenure == tip.term.tenure &&
           one.report.attempt == block.round;
  };
  if (!Roster::of(venue.genesis()).is_quorum(block.reports) || !std::ranges::all_of(block.reports, fits))
    return refuse("a failover lacks a quorum of reports for its attempt");
  return {};
}

Result<> check_sources(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  for (const auto& [voter, report, signature] : block.reports) {
    if (!venue.signed_by(voter, report, signature)) return refuse("a report has a bad signature");
  }
  for (const BlockRange& range : block.ranges) {
    const auto& [header, signature] = range.last;
    if (block.reports.empty() ? !venue.signed_by(tip.term.sequencer, header, signature)
                              : signature != Signature{})
      return refuse("a block has a bad signature");
  }
  return {};
}

bool is_venue_transaction(const Venue& venue, const Transaction& transaction, u64 last_nonce) {
  return transaction.body.signer == admin &&
         check_envelope(venue, transaction, whole_venue, venue.genesis().admin_key, last_nonce) == Reason::ok;
}

Result<> check_commit(const Venue& venue, const Tip& tip, const Commit& commit) {
  const ConsensusBlock& block = commit.decision.block;
  if (auto checked = check_shape(venue, tip, block); !checked) return checked;
  if (auto checked = check_certificate(venue, Roster::of(venue.genesis()), commit.decision); !checked)
    return checked;
  for (const BlockPtr& one : commit.blocks) {
    if (auto checked = check_entries(*one); !checked) return checked;
  }
  return check_chain(venue, tip, block, commit.blocks);
}

Result<> audit_commit(const Venue& venue, const Tip& tip, const Commit& commit) {
  if (auto checked = check_commit(venue, tip, commit); !checked) return checked;
  u64 nonce = tip.venue_nonce;
  for (const Transaction& transaction : commit.decision.block.transactions) {
    if (!is_venue_transaction(venue, transaction, nonce++))
      return refuse("a consensus block holds a bad transaction");
  }
  return check_sources(venue, tip, commit.decision.block);
}

}  // namespace sunbook
