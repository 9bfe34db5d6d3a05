#include "replication/keeper.hpp"

namespace sunbook {

bool Keeper::in_stream(NodeId from, const PeerMessage& message) const {
  const Failover& term = tip().term;
  if (from != term.sequencer || term.tenure == Tenure{}) return false;
  if (const auto* frame = std::get_if<Frame>(&message))
    return frame->at.epoch == epoch_ && frame->at.tenure == term.tenure;
  const auto* head = std::get_if<SignedHeader>(&message);
  return head != nullptr && head->header.epoch == epoch_ && head->header.tenure == term.tenure;
}

void Keeper::receive(NodeId from, const PeerMessage& message, Time /*now*/) {
  if (!in_stream(from, message)) return;
  if (const auto* frame = std::get_if<Frame>(&message)) receiver_.add(*frame);
  if (const auto* head = std::get_if<SignedHeader>(&message)) receiver_.add(*head);
}

}  // namespace sunbook
