#pragma once

#include <functional>
#include <map>

#include "data/copy_store.hpp"
#include "peer/membership.hpp"

namespace sunbook {

// Turns thin frames into frames. It waits a moment for copies that are late. Then it asks the sequencer for
// the bytes, and names the sessions at fault.
class Restorer {
 public:
  using Deliver = std::function<void(NodeId from, const Frame& frame, Time now)>;

  struct Counters {
    u64 copies{};      // from data nodes
    u64 restored{};    // thin frames that were made whole
    u64 unrestored{};  // and those that were asked for in full
  };

  Restorer(const PeerContext& context, u64 seed, Deliver deliver)
      : context_(context), store_(seed), deliver_(std::move(deliver)) {}

  void add(const Copies& copies);
  void add(NodeId from, const ThinFrame& frame, Time now);
  // Call after each batch of messages, and by the time that it returns.
  Time tick(Time now);

  [[nodiscard]] Counters counters() const {
    return {.copies = store_.added(), .restored = restored_, .unrestored = unrestored_};
  }

 private:
  struct Waiting {
    ThinFrame frame;  // which points into `bytes`
    std::unique_ptr<const Bytes> bytes;
    Time until;
  };

  // False while it lacks copies.
  bool try_frame(NodeId from, const ThinFrame& frame, Time now);
  void try_again(NodeId from, std::deque<Waiting>& queue, Time now);

  const PeerContext& context_;
  CopyStore store_;
  Deliver deliver_;
  std::map<NodeId, std::deque<Waiting>> waiting_;
  u64 tried_with_ = 0;  // the count of copies at the last try
  Bytes entries_;
  std::vector<SessionId> lacking_;  // of the last frame tried
  u64 restored_ = 0;
  u64 unrestored_ = 0;
};

}  // namespace sunbook
