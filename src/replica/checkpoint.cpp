#include "replica/checkpoint.hpp"

namespace sunbook {

CheckpointId id_of(const Venue& venue, const Checkpoint& checkpoint) {
  return {.height = checkpoint.tip.height,
          .digest = venue.digest(checkpoint),
          .state_root = checkpoint.state_root};
}

}  // namespace sunbook
