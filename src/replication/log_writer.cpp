#include "replication/log_writer.hpp"

namespace sunbook {
namespace {

constexpr size_t ring_size = 32 * max_block_size;
constexpr size_t most_unfinal_blocks = 8192;
constexpr size_t spare_blocks = 4;

}  // namespace

LogWriter::LogWriter(const Membership& membership, const Tip& tip, PeerSender& peers)
    : membership_(membership),
      peers_(peers),
      receivers_(membership.venue.genesis().nodes_with(Role::voter)),
      tip_(tip),
      last_stamp_(tip.time),
      ring_(ring_size, ring_size),
      closed_(most_unfinal_blocks) {
  receivers_.push_back(membership.self);  // this node keeps a final log too
}

bool LogWriter::has_room() const {
  if (closed_.empty()) return true;
  const size_t used = (start_ + ring_size - closed_.front().start) % ring_size + size_;
  // One more block's worth may be skipped where the ring wraps.
  return used + (spare_blocks + 1) * max_block_size <= ring_size && closed_.reserve() > spare_blocks;
}

void LogWriter::send_slices(NodeId to, StreamPosition at, ByteView bytes) {
  while (!bytes.empty()) {
    const ByteView slice = bytes.first(std::min(bytes.size(), max_slice));
    peers_.send(to, Frame{.at = at, .bytes = slice});
    at.offset += static_cast<u32>(slice.size());
    bytes = bytes.subspan(slice.size());
  }
}

void LogWriter::broadcast(const PeerMessage& message) {
  for (const NodeId receiver : receivers_) peers_.send(receiver, message);
  peers_.flush();
}

void LogWriter::send_frames() {
  if (sent_ == size_) return;
  for (const NodeId receiver : receivers_)
    send_slices(receiver, open_at(sent_), {&ring_[start_ + sent_], size_ - sent_});
  peers_.flush();
  sent_ = size_;
}

void LogWriter::send_heartbeat() { broadcast(Frame{.at = open_at(sent_)}); }

void LogWriter::close_block(Time now) {
  invariant(!closed_.full());
  send_frames();
  last_stamp_ = std::max({now, last_stamp_, tip_.time + Duration{1}});
  const Venue& venue = membership_.venue;
  const BlockHeader header = tip_.next_header({&ring_[start_], size_}, last_stamp_);
  const SignedHeader head{.header = header, .signature = venue.sign(membership_.keys.signing, header)};
  closed_.push_back({.head = head, .start = start_, .closed_at = now});
  tip_.advance(venue, header);
  broadcast(head);

  start_ += size_;
  if (start_ + max_block_size > ring_size) start_ = 0;
  size_ = sent_ = 0;
}

void LogWriter::repair(NodeId peer, const StreamPosition& from) {
  const BlockHeight oldest = tip_.block + 1 - closed_.size();
  if (from.tenure != tip_.term.tenure || from.block < oldest || from.block > tip_.block + 1) return;
  StreamPosition at = from;
  for (size_t budget = max_burst; budget >= max_slice; at = {.tenure = at.tenure, .block = at.block + 1}) {
    const Closed* closed = at.block <= tip_.block ? &closed_[at.block - oldest] : nullptr;
    const ByteView block = closed != nullptr ? ByteView(&ring_[closed->start], closed->head.header.size)
                                             : ByteView(&ring_[start_], sent_);
    const ByteView rest = block.subspan(std::min<size_t>(at.offset, block.size()));
    send_slices(peer, at, rest.first(std::min(rest.size(), budget)));
    if (closed == nullptr || rest.size() > budget) break;
    peers_.send(peer, closed->head);
    budget -= std::min(budget, rest.size() + max_slice);
  }
  // Shows the peer whether there is still more to ask for.
  peers_.send(peer, Frame{.at = open_at(sent_)});
  peers_.flush();
}

void LogWriter::finalize(BlockHeight height) {
  while (!closed_.empty() && closed_.front().head.header.height <= height) closed_.pop_front();
}

}  // namespace sunbook
