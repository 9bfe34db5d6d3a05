#pragma once

#include "protocol/block.hpp"

namespace sunbook {

constexpr size_t quorum_of(size_t voters) { return 2 * voters / 3 + 1; }

VoterSignature sign_finalize(const Venue& venue, NodeId voter, const SigningKey& key,
                             const ConsensusBlock& block);

// Whether a quorum of distinct voters signed the block.
Result<> check_certificate(const Venue& venue, const Decision& decision);

}  // namespace sunbook
