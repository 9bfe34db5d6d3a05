#include "replication/block_receiver.hpp"
#include "replica/block_rules.hpp"

namespace sunbook {
namespace {

size_t weight_of(const Block& block) { return sizeof block + block.entries.size(); }

}  // namespace

BlockReceiver::Partial* BlockReceiver::partial_for(Tenure tenure, BlockHeight height) {
  if (convicted_ || tenure != tip_.term.tenure || height <= tip_.block) return nullptr;
  // The next block has some room of its own, or later ones could crowd it out for good.
  const size_t room = most_unfinal_bytes - (height == tip_.block + 1 ? 0 : 8 * max_block_size);
  if (weight_ > room || height - (tip_.block - blocks_.size()) > most_unfinal_blocks) {
    context_.drops.count(Drop::too_far_ahead);
    return nullptr;
  }
  const auto [partial, added] = partials_.try_emplace(height);
  if (added) weight_ += partial->second.weight();
  return &partial->second;
}

void BlockReceiver::add(const Frame& frame) {
  const size_t end = frame.at.offset + frame.bytes.size();
  if (end > max_block_size) {
    context_.drops.count(Drop::malformed);
    return;
  }
  if (frame.at.tenure == tip_.term.tenure)
    announced_ = std::max(announced_, {.epoch = tip_.epoch,
                                       .tenure = frame.at.tenure,
                                       .block = frame.at.block,
                                       .offset = static_cast<u32>(end)});
  Partial* partial = frame.bytes.empty() ? nullptr : partial_for(frame.at.tenure, frame.at.block);
  if (partial == nullptr) return;
  weight_ -= partial->weight();
  partial->entries.add(frame.at.offset, frame.bytes);
  weight_ += partial->weight();
  close_blocks();
}

void BlockReceiver::add(const SignedHeader& head) {
  const BlockHeader& header = head.header;
  Partial* partial = partial_for(header.tenure, header.height);
  if (partial == nullptr) return;
  announced_ =
      std::max(announced_, {.epoch = tip_.epoch, .tenure = header.tenure, .block = header.height + 1});
  partial->head = head;
  close_blocks();
}

void BlockReceiver::close_blocks() {
  while (!partials_.empty() && partials_.begin()->first == tip_.block + 1) {
    Partial& partial = partials_.begin()->second;
    if (!partial.head || partial.entries.prefix().size() < partial.head->header.size) return;
    weight_ -= partial.weight();
    const auto [header, signature] = *partial.head;
    Block block{.header = header, .entries = partial.entries.take()};
    partials_.erase(partials_.begin());
    if (!check_entries(block) || !check_order(tip_, block)) {
      convict();
      return;
    }
    tip_.advance(context_.venue, header);
    blocks_.push_back({.block = pool_.add(tip_.header, std::move(block)), .signature = signature});
    weight_ += weight_of(*blocks_.back().block);
  }
}

const BlockReceiver::Held* BlockReceiver::at(BlockHeight height) const {
  return height <= tip_.block && tip_.block - height < blocks_.size()
             ? &blocks_[blocks_.size() - 1 - (tip_.block - height)]
             : nullptr;
}

ByteView BlockReceiver::unclosed() const {
  const auto open = partials_.find(tip_.block + 1);
  return open == partials_.end() ? ByteView{} : open->second.entries.prefix();
}

StreamPosition BlockReceiver::gap_end() const {
  for (const auto& [height, partial] : partials_) {
    if (height > tip_.block + 1) return {.epoch = tip_.epoch, .tenure = tip_.term.tenure, .block = height};
    if (const auto end = partial.entries.gap_end())
      return {
          .epoch = tip_.epoch, .tenure = tip_.term.tenure, .block = height, .offset = static_cast<u32>(*end)};
  }
  return announced_;
}

Time BlockReceiver::ask_for_gaps(Time now) {
  const StreamPosition from{.epoch = tip_.epoch,
                            .tenure = tip_.term.tenure,
                            .block = tip_.block + 1,
                            .offset = static_cast<u32>(unclosed().size())};
  if (announced_ <= from || convicted_) return ask_at_ = never;
  if (std::exchange(gap_, from) != from || ask_at_ == never) {
    // A gap may be a frame that waits for its copies.
    const bool copies =
        context_.venue.has_data_nodes(context_.venue.node(context_.membership.self).home, tip_.group);
    ask_at_ = now + (copies ? context_.timing.copy_wait() : context_.timing.grace());
  }
  if (now < ask_at_) return ask_at_;
  context_.sender.send(tip_.term.sequencer, Repair{.from = from, .until = gap_end()});
  ++repairs_;
  return ask_at_ = now + context_.timing.retry();
}

void BlockReceiver::drop_first_block() {
  weight_ -= weight_of(*blocks_.front().block);
  blocks_.pop_front();
}

void BlockReceiver::rebase(const GroupTip& final_tip) {
  const bool same_tenure = tip_.term.tenure == final_tip.term.tenure;
  while (!blocks_.empty() && blocks_.front().block->header.height <= final_tip.block) drop_first_block();
  const Hash& builds_on = blocks_.empty() ? tip_.header : blocks_.front().block->header.previous;
  if (same_tenure && builds_on == final_tip.header) return;
  while (!blocks_.empty()) drop_first_block();
  while (!partials_.empty() && (!same_tenure || partials_.begin()->first <= final_tip.block))
    weight_ -= partials_.extract(partials_.begin()).mapped().weight();
  convicted_ = convicted_ && same_tenure;
  tip_ = final_tip;
  close_blocks();
}

void BlockReceiver::convict() {
  if (!std::exchange(convicted_, true)) context_.drops.count(Drop::invalid);
}

}  // namespace sunbook
