#include "replication/keeper.hpp"

namespace sunbook {

bool Keeper::in_stream(NodeId from, const PeerMessage& message) const {
  const Failover& term = tip().of(group_of_node(from)).term;
  if (from != term.sequencer || term.tenure == Tenure{}) return false;
  if (const auto* frame = std::get_if<Frame>(&message))
    return frame->at.epoch == epoch_ && frame->at.tenure == term.tenure;
  const auto* head = std::get_if<SignedHeader>(&message);
  return head != nullptr && head->header.epoch == epoch_ && head->header.tenure == term.tenure;
}

void Keeper::receive(NodeId from, const PeerMessage& message, Time /*now*/) {
  if (!in_stream(from, message)) return;
  BlockReceiver& receiver = receivers_[group_of_node(from).value];
  if (const auto* frame = std::get_if<Frame>(&message)) receiver.add(*frame);
  if (const auto* head = std::get_if<SignedHeader>(&message)) receiver.add(*head);
}

Time Keeper::ask_for_gaps(Time now) {
  Time due = never;
  for (BlockReceiver& receiver : receivers_) due = std::min(due, receiver.ask_for_gaps(now));
  return due;
}

u64 Keeper::repairs() const {
  return std::ranges::fold_left(receivers_ | std::views::transform(&BlockReceiver::repairs), u64{},
                                std::plus{});
}

}  // namespace sunbook
