// SipHash-2-4, which tags every datagram.
#pragma once

#include "core/bytes.hpp"

namespace sunbook {

using TagKey = std::array<u8, 16>;
using Tag = u64;

Tag siphash(const TagKey& key, ByteView message);

struct TagJob {
  const TagKey* key;
  ByteView message;
};

// Sets tags[i] for each jobs[i], many at once in the widest vectors that this processor has.
// Lengths may differ, but a batch is fastest when they are alike.
void siphash_many(std::span<const TagJob> jobs, std::span<Tag> tags);

}  // namespace sunbook
