// The rules by which a sequencer's blocks may follow each other.
#pragma once

#include "replica/tip.hpp"

namespace sunbook {

// Whether the entries are well formed, fit the block's phase, and are those that the header commits to.
Result<> check_entries(const Block& block);

// For a block whose entries were checked. It leaves out what depends on a Go, which a node may not have yet.
Result<> check_order(const Tip& tip, const Block& block);
// Whether a block keeps to the boundary: only a seal is as late as a seal, and there is none without a Go.
Result<> check_boundary(const Tip& tip, const BlockHeader& header);
// Both.
Result<> check_link(const Tip& tip, const Block& block);

// For blocks whose entries were checked: whether they follow the tip, and are those that `decided` names.
Result<> check_chain(const Venue& venue, const Tip& tip, const ConsensusBlock& decided,
                     std::span<const BlockPtr> chain);

// Follows a window's blocks from its start, whichever epochs and tenures made them, with every check.
Result<Tip> follow_window(const Venue& venue, Tip start, std::span<const BlockPtr> blocks);

// The next block, made of the whole entries that these bytes begin with, as if it had been closed at the last
// one's stamp. Nothing if there is no such entry.
std::optional<Block> cut_block(const Tip& tip, ByteView bytes);
// The seal that voters make when the sequencer has not. For a tip with a Go.
Block forced_seal(const Tip& tip);

}  // namespace sunbook
