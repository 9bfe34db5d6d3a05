#pragma once

#include <boost/circular_buffer.hpp>

#include "core/slab.hpp"
#include "core/throttle.hpp"
#include "data/referrer.hpp"
#include "peer/membership.hpp"
#include "protocol/entry.hpp"
#include "replica/tip.hpp"

namespace sunbook {

// The sequencer's end of the log. It stamps entries, streams them as frames, closes and signs blocks, and
// keeps the latest for repairs.
class LogWriter {
 public:
  // With `prefault` its memory is touched at once, so that no order waits for a page.
  LogWriter(const Membership& membership, PeerSender& peers, Referrer& referrer, bool prefault);

  // Before all else, for each tenure.
  void begin(const Tip& tip);

  // While this holds, two blocks' worth of entries may be appended, and the block closed.
  [[nodiscard]] bool has_room() const { return has_room_keeping(final_ + 1); }

  // Whether packets should be turned away, because finality has fallen behind.
  [[nodiscard]] bool lags(const Timing& timing, Time now) const {
    return now - waiting_since() > timing.gate || unfinal_blocks() > timing.gate_blocks || !has_room();
  }

  // Returns the entry's stamp.
  Time append(EntryKind kind, ByteView payload, Time now) {
    if (size_ + entry_header_size + payload.size() > max_block_size) close_block(now);
    last_stamp_ = std::max(now, last_stamp_ + Duration{1});
    write_entry(&ring_[start_ + size_], {.stamp = last_stamp_, .kind = kind, .payload = payload});
    size_ += static_cast<u32>(entry_header_size + payload.size());
    return last_stamp_;
  }

  void stamp_after(Time stamp) { last_stamp_ = std::max(last_stamp_, stamp); }
  // Sends whatever has been appended and not yet sent.
  void send_frames();
  void send_heartbeat();
  void close_block(Time now) { close_at(std::max({now, last_stamp_, tip_.time + Duration{1}}), now); }
  // Between blocks: what follows is no longer the window's.
  void end_window() { phase_ = Phase::trading; }
  // Closes the epoch's last block, unless the log's time has passed the seal's.
  void seal(Time seal_time, Time now);
  void repair(NodeId peer, const Repair& asked, Time now);
  // False if the final log has another block than this one's at that height.
  bool finalize(const GroupTip& final_tip);

  [[nodiscard]] bool block_is_empty() const { return size_ == 0; }
  [[nodiscard]] BlockHeight last_closed() const { return tip_.block; }
  [[nodiscard]] GroupId group() const { return tip_.group; }
  [[nodiscard]] Epoch epoch() const { return tip_.epoch; }
  [[nodiscard]] Tenure tenure() const { return tip_.term.tenure; }
  [[nodiscard]] Time last_stamp() const { return last_stamp_; }
  // With the open block.
  [[nodiscard]] size_t window_size() const { return size_t{tip_.window_size} + size_; }
  // When the oldest block that is not final was closed.
  [[nodiscard]] Time waiting_since() const {
    return unfinal_blocks() == 0 ? never : closed(final_ + 1).closed_at;
  }
  [[nodiscard]] u64 unfinal_blocks() const { return tip_.block - final_; }

 private:
  struct Closed {
    SignedHeader head;
    size_t start;
    Time closed_at;
  };

  [[nodiscard]] StreamPosition open_at(u32 offset) const {
    return {.epoch = tip_.epoch, .tenure = tip_.term.tenure, .block = tip_.block + 1, .offset = offset};
  }
  [[nodiscard]] BlockHeight oldest() const { return tip_.block + 1 - closed_.size(); }
  [[nodiscard]] const Closed& closed(BlockHeight height) const { return closed_[height - oldest()]; }
  [[nodiscard]] bool has_room_keeping(BlockHeight height) const;
  void send_slices(NodeId to, StreamPosition at, ByteView bytes);
  void send_thin(StreamPosition at, ByteView entries);
  void broadcast(const PeerMessage& message);
  void close_at(Time time, Time now);

  const Membership& membership_;
  PeerSender& peers_;
  Referrer& referrer_;
  std::vector<NodeId> receivers_;
  bool has_data_nodes_ = false;
  std::array<Throttle, max_nodes> repairs_{};
  GroupTip tip_;
  Phase phase_{};
  BlockHeight final_;
  Time last_stamp_;
  Slab<u8> ring_;
  boost::circular_buffer<Closed> closed_;
  size_t start_ = 0;  // of the open block
  u32 size_ = 0;
  u32 sent_ = 0;
};

}  // namespace sunbook
