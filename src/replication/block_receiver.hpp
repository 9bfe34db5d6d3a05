#pragma once

#include <deque>

#include "core/assembly.hpp"
#include "peer/membership.hpp"
#include "replica/group_tip.hpp"
#include "replication/block_pool.hpp"

namespace sunbook {

// Puts one group's frames together into checked blocks, and asks again for what is missing. A signature
// is left unchecked until a proposal rests on it.
class BlockReceiver {
 public:
  struct Held {
    BlockPtr block;
    Signature signature;

    [[nodiscard]] SignedHeader head() const { return {.header = block->header, .signature = signature}; }
  };

  BlockReceiver(const PeerContext& context, const GroupTip& final_tip, BlockPool& pool)
      : context_(context), pool_(pool), tip_(final_tip) {}

  // From the tenure's sequencer.
  void add(const Frame& frame);
  void add(const SignedHeader& head);
  // Call after each batch of messages, and by the time that it returns.
  Time ask_for_gaps(Time now);

  // The blocks that follow the final log.
  [[nodiscard]] const std::deque<Held>& blocks() const { return blocks_; }
  // Null if there is none.
  [[nodiscard]] const Held* at(BlockHeight height) const;
  // What has come of the block after those.
  [[nodiscard]] ByteView unclosed() const;
  [[nodiscard]] const GroupTip& tip() const { return tip_; }

  // Drops what the final log has overtaken.
  void rebase(const GroupTip& final_tip);
  // The sequencer has sent what no honest one would. Nothing more is taken in this tenure.
  void convict();
  [[nodiscard]] bool convicted() const { return convicted_; }

  [[nodiscard]] u64 repairs() const { return repairs_; }

 private:
  struct Partial {
    Assembly entries{2 * max_block_size};
    std::optional<SignedHeader> head;

    [[nodiscard]] size_t weight() const { return sizeof *this + entries.weight(); }
  };

  Partial* partial_for(Tenure tenure, BlockHeight height);
  void close_blocks();
  void drop_first_block();
  [[nodiscard]] StreamPosition gap_end() const;

  const PeerContext& context_;
  BlockPool& pool_;
  GroupTip tip_;  // after `blocks_`
  std::deque<Held> blocks_;
  std::map<BlockHeight, Partial> partials_;
  size_t weight_ = 0;
  bool convicted_ = false;
  StreamPosition announced_;  // how far the stream is known to reach
  StreamPosition gap_;
  Time ask_at_ = never;
  u64 repairs_ = 0;
};

}  // namespace sunbook
