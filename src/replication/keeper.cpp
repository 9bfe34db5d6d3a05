#include "replication/keeper.hpp"

namespace sunbook {

bool Keeper::in_stream(NodeId from, const PeerMessage& message) const {
  if (from != tip_.term.sequencer || tip_.term.tenure == Tenure{}) return false;
  if (const auto* frame = std::get_if<Frame>(&message)) return frame->at.tenure == tip_.term.tenure;
  const auto* head = std::get_if<SignedHeader>(&message);
  return head != nullptr && head->header.tenure == tip_.term.tenure;
}

void Keeper::receive(NodeId from, const PeerMessage& message, Time now) {
  if (in_stream(from, message)) {
    if (const auto* frame = std::get_if<Frame>(&message)) receiver_.add(*frame);
    if (const auto* head = std::get_if<SignedHeader>(&message)) receiver_.add(*head);
  }
  if (const auto* status = std::get_if<Status>(&message)) catch_up_.hear(from, *status, now);
  if (const auto* piece = std::get_if<Piece>(&message)) catch_up_.receive(from, *piece, now);
}

Time Keeper::tick(Time now) {
  if (!ledger_.has_room()) return now + block_interval;
  if (auto download = catch_up_.take()) {
    if (const auto* commits = std::get_if<CommitsFrom>(&download->first)) {
      catch_up_.judge(take_commits(commits->height, download->second, now), now);
    } else {
      ledger_.install(std::move(download->second));
    }
  }
  return std::min(catch_up_.tick(tip_.height, now), receiver_.ask_for_gaps(now));
}

bool Keeper::take_commits(Height first, ByteView bytes, Time now) {
  for (Reader reader(bytes); !reader.finished(); ++first) {
    auto next = reader.read<Commit>();
    const bool news = first > tip_.height;
    if (!reader.ok() || next.decision.block.height != first || (news && !check_commit(venue_, tip_, next))) {
      context_.drops.count(Drop::invalid);
      return false;
    }
    if (news) commit(std::move(next), now);
  }
  return true;
}

void Keeper::installed(const std::optional<Tip>& tip, Time now) {
  catch_up_.judge(tip.has_value(), now);
  if (!tip) {
    context_.drops.count(Drop::invalid);
    return;
  }
  ++snapshots_;
  tip_ = *tip;
  receiver_.rebase(tip_);
}

void Keeper::commit(Commit next, Time now) {
  invariant(next.decision.block.height == tip_.height + 1);
  tip_.advance(venue_, next.decision.block);
  receiver_.rebase(tip_);
  ledger_.commit(std::make_shared<const Commit>(std::move(next)), now);
}

}  // namespace sunbook
