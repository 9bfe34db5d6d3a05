// The sequencer's blocks, and the consensus blocks that make them final.
#pragma once

#include "protocol/item.hpp"
#include "protocol/minutes.hpp"
#include "protocol/transaction.hpp"

namespace sunbook {

inline constexpr size_t max_block_size = size_t{1} << 20U;
inline constexpr size_t max_range_size = size_t{6} << 20U;  // of one group's encoded blocks in one commit
inline constexpr size_t max_commit_transactions = 128;
inline constexpr size_t max_window_size = highest_limits.window_bytes;  // of one group's in one window

constexpr size_t most_commit_bytes(size_t groups) {
  return groups * (max_window_size + max_range_size) + (size_t{3} << 20U);
}

// An epoch's blocks: first those of its window, which only collect packets, and last its seal.
SUNBOOK_ENUM(Phase, trading, sealed, window)

// What a chain's block says of its entries, so that two headers can prove that the sequencer held items back.
struct Progress {
  BlockHeight settled;  // by the last Settle of the epoch so far
  u8 settles{};         // that one is in this block
  Time traded;          // the stamp of its last packet, or 0

  bool operator==(const Progress&) const = default;
};

struct BlockHeader {
  static constexpr std::string_view context = "sunbook v1 block header";
  GroupId group;
  Epoch epoch;
  Tenure tenure;
  BlockHeight height;
  Time time;  // no entry is stamped later, and every entry of the next block is
  Phase phase{};
  u32 size{};
  u32 window_size{};  // of the window up to and including this block; 0 after it
  Hash previous{};
  Hash entries_root{};
  std::optional<Progress> progress;  // in chain mode
};

struct SignedHeader {
  BlockHeader header;
  Signature signature{};
};

struct Block {
  BlockHeader header;
  Bytes entries;
};

using BlockPtr = std::shared_ptr<const Block>;
using Chain = std::vector<BlockPtr>;  // by ascending group, and then height

// Each header holds the hash of the one before, so the last one's signature covers them all.
struct BlockRange {
  BlockHeight first;
  SignedHeader last;  // the signature is zero where reports vouch for the blocks instead
};

// What a voter holds of a tenure that it has given up on.
struct Report {
  static constexpr std::string_view context = "sunbook v1 report";
  GroupId group;
  Epoch epoch;
  Tenure tenure;
  u64 attempt{};  // the round of consensus for which alone it counts
  // Its last block. Whole entries that no header has closed count as one, whose time is their last stamp.
  BlockHeight height;
  Hash header{};
};

struct SignedReport {
  NodeId voter;
  Report report;
  Signature signature{};
};

// Ends a tenure and names who runs the next. `run` is a random number that a sequencer draws when it starts,
// so that no later process can take the tenure for its own and sign a second history.
struct Failover {
  GroupId group;
  Tenure tenure;
  NodeId sequencer;
  u64 run{};
};

inline GroupId group_of(const BlockPtr& block) { return block->header.group; }
inline GroupId group_of(const BlockRange& range) { return range.last.header.group; }
inline GroupId group_of(const SignedReport& one) { return one.report.group; }
inline GroupId group_of(const Failover& failover) { return failover.group; }
inline constexpr auto by_group = [](const auto& item) { return group_of(item); };

// Whether a list goes by ascending group, and has only groups of the venue.
template <class Item>
bool is_grouped(const Venue& venue, const std::vector<Item>& items) {
  return std::ranges::is_sorted(items, {}, by_group) &&
         (items.empty() || group_of(items.back()).value < venue.genesis().group_count);
}

template <class Item>
bool has_one_at_most(const Venue& venue, const std::vector<Item>& items) {
  return is_grouped(venue, items) && std::ranges::adjacent_find(items, {}, by_group) == items.end();
}

// One group's part of such a list.
template <class Item>
std::span<const Item> of_group(const std::vector<Item>& items, GroupId group) {
  const auto first = std::ranges::find(items, group, by_group);
  return {first, std::find_if(first, items.end(), [&](const Item& item) { return group_of(item) != group; })};
}

// Its first item, or null.
template <class Item>
const Item* find_group(const std::vector<Item>& items, GroupId group) {
  const auto found = std::ranges::find(items, group, by_group);
  return found == items.end() ? nullptr : &*found;
}

// Puts each group's later blocks after its earlier ones.
void extend(Chain& chain, const Chain& later);

// Joins a window to the sealed log before it.
struct Opening {
  Hash log_hash{};
  u64 venue_nonce{};
  std::vector<Failover> terms;  // each group's, at the window's end
};

// A window counts its heights from 1. The block that ends it takes up the log's count again. Lists go by
// ascending group.
struct ConsensusBlock {
  static constexpr std::string_view context = "sunbook v1 consensus block";
  Epoch epoch;
  Height height;
  u64 round{};  // set by the consensus engine; it rises along the chain
  Hash parent{};
  std::vector<BlockRange> ranges;         // at most one for each group
  std::vector<Transaction> transactions;  // venue-wide; applied after the ranges
  std::vector<SignedReport> reports;      // for each group none, or a quorum by ascending voter
  std::optional<Opening> opening;         // in the one whose ranges end the window, which they all do at once
  std::optional<Go> go;
  std::vector<Failover> failovers;    // at most one for each group; they take effect last
  std::optional<chain::Annex> annex;  // in chain mode
  std::optional<Minutes> minutes;

  [[nodiscard]] bool empty() const {
    return ranges.empty() && transactions.empty() && !go && failovers.empty() &&
           (!annex || annex->items.empty()) && (!minutes || minutes->filings.empty());
  }
};

// A consensus block's id is the digest of this, so that one hash proves a step from a block to its child.
struct BlockLink {
  static constexpr std::string_view context = "sunbook v1 block link";
  Hash parent{};
  Hash content{};
};

// In chain mode a block's content is the digest of this, so that an item can be proved without the others.
struct ChainHeader {
  static constexpr std::string_view context = "sunbook v1 chain header";
  Epoch epoch;
  Height height;
  Hash rest{};  // of all the block but its annex
  Hash exclusions{};
  Hash items_root{};
  Hash signatures{};  // of the items
};
inline constexpr std::string_view item_node_context = "sunbook v1 item node";

// Both are for a block with an annex.
std::vector<Hash> item_ids(const Venue& venue, const ConsensusBlock& block);
ChainHeader header_of(const Venue& venue, const ConsensusBlock& block);

Hash content_of(const Venue& venue, const ConsensusBlock& block);
Hash id_of(const Venue& venue, const ConsensusBlock& block);

struct Decision {
  ConsensusBlock block;
  Bytes certificate;  // in the consensus engine's own format
};

// One record of the stored log: a decision and the blocks that it makes final. An epoch's first has a
// passage, and all of the window's blocks too, so a window enters the log whole or not at all.
struct Commit {
  Decision decision;
  Chain blocks;
  std::optional<Passage> passage;

  // The id of the commit before it.
  [[nodiscard]] const Hash& follows() const {
    return passage && decision.block.opening ? decision.block.opening->log_hash : decision.block.parent;
  }
};

using CommitPtr = std::shared_ptr<const Commit>;

// Two headers that a sequencer signed for one height of one tenure.
struct Equivocation {
  SignedHeader first;
  SignedHeader second;
};

}  // namespace sunbook
