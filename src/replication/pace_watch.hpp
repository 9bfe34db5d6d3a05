#pragma once

#include "committee/tribunal.hpp"
#include "replication/block_receiver.hpp"

namespace sunbook {

// Holds a chain's sequencer to the deadline of its items, and to its reasons for a halt.
class PaceWatch {
 public:
  explicit PaceWatch(const PeerContext& context)
      : context_(context), founding_(*context.venue.genesis().chain) {}

  // For each block of a tenure's stream, in order. False if it is no sign of life.
  bool see(NodeId sequencer, const BlockReceiver::Held& held);
  // Whether a header of this tenure trades past the deadline.
  [[nodiscard]] bool is_late(const BlockHeader& header) const {
    return oldest_unsettled(header) != nullptr &&
           passes_the_gate(founding_, oldest_unsettled(header)->header, header);
  }
  [[nodiscard]] bool has_convicted() const { return convicted_; }

 private:
  [[nodiscard]] const SignedHeader* oldest_unsettled(const BlockHeader& header) const;

  const PeerContext& context_;
  const chain::Founding& founding_;
  std::deque<SignedHeader> unsettled_;
  bool halted_ = false;
  bool convicted_ = false;
};

}  // namespace sunbook
