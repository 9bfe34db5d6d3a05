// The rules by which a sequencer's blocks may follow each other.
#pragma once

#include "replica/group_tip.hpp"

namespace sunbook {

// Whether the entries are well formed, fit the block's phase, and are those that the header commits to.
Result<> check_entries(const Block& block);

// For a block whose entries were checked. It leaves out what depends on a Go, which a node may not have yet.
Result<> check_order(const GroupTip& tip, const Block& block);
// Whether a block keeps to the boundary: only a seal is as late as a seal, and there is none without a Go.
Result<> check_boundary(const GroupTip& tip, const BlockHeader& header);
// Both.
Result<> check_link(const GroupTip& tip, const Block& block);

// For blocks whose entries were checked: whether they follow the tip, and are those that `decided` names.
Result<> check_chain(const Venue& venue, const GroupTip& tip, const ConsensusBlock& decided,
                     std::span<const BlockPtr> chain);

// Follows a window's blocks from its start, whichever epochs and tenures made them, with every check.
Result<GroupTip> follow_window(const Venue& venue, GroupTip start, std::span<const BlockPtr> blocks);

// The next block, made of the whole entries that these bytes begin with, as if it had been closed at the last
// one's stamp. Nothing if there is no such entry.
std::optional<Block> cut_block(const GroupTip& tip, ByteView bytes);
// The seal that voters make when the sequencer has not. For a tip with a Go.
Block forced_seal(const GroupTip& tip);
// The opening that they make for a group that would keep the others waiting, and its entries.
Block forced_opening(const GroupTip& tip);
Bytes bare_opening(Time stamp);

}  // namespace sunbook
