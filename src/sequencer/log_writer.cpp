#include "sequencer/log_writer.hpp"

namespace sunbook {
namespace {

constexpr size_t ring_size = 32 * max_block_size;
constexpr size_t most_blocks = 8192;
constexpr size_t spare_blocks = 4;
// About ten times what a datagram takes to send, so that no peer can keep this thread from its work.
constexpr Duration repair_cost = micros(20);
constexpr Duration repair_burst = millis(10);

}  // namespace

LogWriter::LogWriter(const Membership& membership, PeerSender& peers, Referrer& referrer, bool prefault)
    : membership_(membership),
      peers_(peers),
      referrer_(referrer),
      ring_(ring_size, prefault ? ring_size : 0),
      closed_(most_blocks) {}

void LogWriter::begin(const Tip& tip) {
  const Crew crew = tip.crew(membership_.venue);
  receivers_ = tip.roster(membership_.venue).voters;
  receivers_.append_range(
      sequencers_of(membership_.venue, crew));  // each keeps the whole final log, this one too
  has_data_nodes_ = membership_.venue.has_data_nodes(crew.home, membership_.group());
  tip_ = tip.of(membership_.group());
  phase_ = tip_.phase;
  final_ = tip_.block;
  last_stamp_ = tip_.time;
  closed_.clear();
  start_ = size_ = sent_ = 0;
}

bool LogWriter::has_room_keeping(BlockHeight height) const {
  if (height > tip_.block) return true;
  const size_t used = (start_ + ring_size - closed(height).start) % ring_size + size_;
  // One more block's worth may be skipped where the ring wraps.
  return used + (spare_blocks + 1) * max_block_size <= ring_size &&
         tip_.block - height + 1 + spare_blocks < most_blocks;
}

void LogWriter::send_slices(NodeId to, StreamPosition at, ByteView bytes) {
  while (!bytes.empty()) {
    const ByteView slice = bytes.first(std::min(bytes.size(), max_slice));
    peers_.send_quietly(to, Frame{.at = at, .bytes = slice});
    at.offset += static_cast<u32>(slice.size());
    bytes = bytes.subspan(slice.size());
  }
}

void LogWriter::send_thin(StreamPosition at, ByteView entries) {
  while (!entries.empty()) {
    const ThinFrame frame = referrer_.thin(at, entries);
    for (const NodeId receiver : receivers_) {
      if (receiver != membership_.self) peers_.send_quietly(receiver, frame);
    }
    at.offset += frame.size;
  }
}

void LogWriter::broadcast(const PeerMessage& message) {
  for (const NodeId receiver : receivers_) peers_.send(receiver, message);
  peers_.flush();
}

void LogWriter::send_frames() {
  if (sent_ == size_) return;
  const ByteView fresh(&ring_[start_ + sent_], size_ - sent_);
  for (const NodeId receiver : receivers_) {
    if (!has_data_nodes_ || receiver == membership_.self) send_slices(receiver, open_at(sent_), fresh);
  }
  if (has_data_nodes_) send_thin(open_at(sent_), fresh);
  peers_.flush();
  sent_ = size_;
}

void LogWriter::send_heartbeat() {
  for (const NodeId receiver : receivers_) peers_.send_quietly(receiver, Frame{.at = open_at(sent_)});
  peers_.flush();
}

void LogWriter::seal(Time seal_time, Time now) {
  phase_ = Phase::sealed;
  if (last_stamp_ < seal_time) close_at(seal_time, now);
}

void LogWriter::close_at(Time time, Time now) {
  invariant(!closed_.full());
  send_frames();
  last_stamp_ = time;
  const Venue& venue = membership_.venue;
  const BlockHeader header = tip_.next_header({&ring_[start_], size_}, time, phase_);
  const SignedHeader head{.header = header, .signature = venue.sign(membership_.keys.signing, header)};
  closed_.push_back({.head = head, .start = start_, .closed_at = now});
  tip_.advance(venue, header);
  broadcast(head);

  start_ += size_;
  if (start_ + max_block_size > ring_size) start_ = 0;
  size_ = sent_ = 0;
  // Final blocks stay while there is room, for a peer that has fallen a little behind.
  while (!closed_.empty() && oldest() <= final_ && !has_room_keeping(oldest())) closed_.pop_front();
}

void LogWriter::repair(NodeId peer, const Repair& asked, Time now) {
  StreamPosition at = asked.from;
  if (at.epoch != tip_.epoch || at.tenure != tip_.term.tenure || at.block < oldest() ||
      at.block > tip_.block + 1)
    return;
  Throttle& throttle = repairs_[peer.value];
  if (!throttle.admit(now, repair_cost * 4, repair_burst)) return;
  for (size_t budget = max_burst_slices * max_slice; budget >= max_slice && at < asked.until;
       at = {.epoch = at.epoch, .tenure = at.tenure, .block = at.block + 1}) {
    const Closed* whole = at.block <= tip_.block ? &closed(at.block) : nullptr;
    const ByteView block = whole != nullptr ? ByteView(&ring_[whole->start], whole->head.header.size)
                                            : ByteView(&ring_[start_], sent_);
    const ByteView rest = block.subspan(std::min<size_t>(at.offset, block.size()));
    const size_t wanted = at.block == asked.until.block ? asked.until.offset - at.offset : rest.size();
    const ByteView bytes = rest.first(std::min({rest.size(), wanted, budget}));
    send_slices(peer, at, bytes);
    throttle.charge(now, repair_cost * (bytes.size() / max_slice + 2));
    if (whole == nullptr || rest.size() > std::min(wanted, budget)) break;
    peers_.send_quietly(peer, whole->head);
    budget -= std::min(budget, rest.size() + max_slice);
  }
  peers_.flush();
  peers_.send(peer, Frame{.at = open_at(sent_)});  // wakes the peer
  peers_.flush();
}

bool LogWriter::finalize(const GroupTip& final_tip) {
  if (final_tip.block <= final_) return true;
  if (final_tip.block > tip_.block ||
      final_tip.header != membership_.venue.digest(closed(final_tip.block).head.header))
    return false;
  final_ = final_tip.block;
  return true;
}

}  // namespace sunbook
