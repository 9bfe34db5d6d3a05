#include "replication/block_receiver.hpp"

namespace sunbook {
namespace {

// More than an honest sequencer ever has waiting.
constexpr size_t most_held = 64 * max_block_size;

size_t weight(const Block& block) { return sizeof block + block.entries.size(); }

}  // namespace

void BlockReceiver::receive(NodeId from, const PeerMessage& message) {
  if (from != tip_.term.sequencer || tip_.term.tenure == Tenure{} || held_ > most_held) return;
  if (const auto* frame = std::get_if<Frame>(&message)) add(*frame);
  if (const auto* head = std::get_if<SignedHeader>(&message)) close(*head);
}

void BlockReceiver::add(const Frame& frame) {
  const size_t end = frame.at.offset + frame.bytes.size();
  if (frame.at.tenure != tip_.term.tenure || end > max_block_size) return;
  announced_ = std::max(
      announced_, {.tenure = frame.at.tenure, .block = frame.at.block, .offset = static_cast<u32>(end)});
  if (frame.at.block == tip_.block + 1 && frame.at.offset <= open_.size() && end > open_.size()) {
    open_.append_range(frame.bytes.subspan(open_.size() - frame.at.offset));
  }
}

void BlockReceiver::close(const SignedHeader& head) {
  const BlockHeader& header = head.header;
  if (header.tenure != tip_.term.tenure) return;
  announced_ = std::max(announced_, {.tenure = header.tenure, .block = header.height + 1});
  if (header.height != tip_.block + 1 || header.size > open_.size()) return;
  Block block{.head = head, .entries = std::exchange(open_, {})};
  if (!check_block(venue_, tip_, head, block.entries)) {
    ++bad_blocks_;
    return;
  }
  tip_.advance(venue_, header);
  held_ += weight(block);
  blocks_.push_back(std::move(block));
}

void BlockReceiver::ask_for_gaps(Time now) {
  const StreamPosition from = expected();
  if (announced_ <= from || (from == asked_from_ && now < asked_at_ + timing_.retry())) return;
  peers_.send(tip_.term.sequencer, Repair{from});
  asked_from_ = from;
  asked_at_ = now;
  ++repairs_;
}

std::vector<Block> BlockReceiver::take(size_t count) {
  std::vector<Block> taken;
  for (; count > 0; --count, blocks_.pop_front()) {
    held_ -= weight(blocks_.front());
    taken.push_back(std::move(blocks_.front()));
  }
  return taken;
}

std::optional<Block> BlockReceiver::unclosed_block() const {
  const auto [entries, last_stamp] = ordered_prefix(open_, tip_.time);
  if (entries.empty()) return std::nullopt;
  return Block{.head = {.header = tip_.next_header(entries, last_stamp)},
               .entries = {entries.begin(), entries.end()}};
}

void BlockReceiver::rebase(const Tip& final_tip) {
  while (!blocks_.empty() && blocks_.front().head.header.height <= final_tip.block) take(1);
  const Hash& builds_on = blocks_.empty() ? tip_.header : blocks_.front().head.header.previous;
  if (tip_.term.tenure == final_tip.term.tenure && builds_on == final_tip.header) return;
  take(blocks_.size());
  open_.clear();
  tip_ = final_tip;
}

}  // namespace sunbook
