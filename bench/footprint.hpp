#pragma once

#include "devnet/devnet.hpp"

namespace sunbook::bench {

struct Footprint {
  u64 memory_mb;
  u64 disk_mb;
};

// Of all nodes together.
Footprint footprint_of(const Devnet& devnet);

}  // namespace sunbook::bench
