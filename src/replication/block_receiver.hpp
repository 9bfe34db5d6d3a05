#pragma once

#include <deque>

#include "replication/peer_link.hpp"
#include "replication/timing.hpp"
#include "replication/tip.hpp"

namespace sunbook {

// Puts the sequencer's frames together into checked blocks, and asks again for what is missing.
class BlockReceiver {
 public:
  BlockReceiver(const Venue& venue, const Tip& final_tip, const Timing& timing, PeerSender& peers)
      : venue_(venue), timing_(timing), peers_(peers), tip_(final_tip) {}

  // Takes frames and headers from the tenure's sequencer, and ignores all else.
  void receive(NodeId from, const PeerMessage& message);
  // Call after each batch of messages.
  void ask_for_gaps(Time now);

  // The checked blocks that are not final yet.
  [[nodiscard]] const std::deque<Block>& blocks() const { return blocks_; }
  std::vector<Block> take(size_t count);
  // The whole entries that follow those blocks, as a block without a signature.
  [[nodiscard]] std::optional<Block> unclosed_block() const;

  // Drops what the final log has overtaken.
  void rebase(const Tip& final_tip);

  [[nodiscard]] u64 bad_blocks() const { return bad_blocks_; }
  [[nodiscard]] u64 repairs() const { return repairs_; }

 private:
  [[nodiscard]] StreamPosition expected() const {
    return {.tenure = tip_.term.tenure, .block = tip_.block + 1, .offset = static_cast<u32>(open_.size())};
  }
  void add(const Frame& frame);
  void close(const SignedHeader& head);

  const Venue& venue_;
  Timing timing_;
  PeerSender& peers_;
  Tip tip_;  // after `blocks_`
  std::deque<Block> blocks_;
  size_t held_ = 0;
  Bytes open_;
  StreamPosition announced_;  // how far the stream is known to reach
  StreamPosition asked_from_;
  Time asked_at_;
  u64 bad_blocks_ = 0;
  u64 repairs_ = 0;
};

}  // namespace sunbook
