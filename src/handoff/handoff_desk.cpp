#include "handoff/handoff_desk.hpp"

#include "replica/replica.hpp"

namespace sunbook {

HandoffDesk::HandoffDesk(const PeerContext& context, const Tip& tip, VoterMemory* memory,
                         Accusations& accusations)
    : context_(context),
      roster_(tip.roster(context.venue)),
      next_(tip.plan.go.value().move.crew),
      next_round_(tip.window(context.venue).round),
      memory_(memory),
      accusations_(accusations),
      pause_(context.timing.leisure() / 4) {}

void HandoffDesk::receive(const Handoff& handoff) {
  if (handoff.record.epoch != roster_.epoch) return;
  if (handoff.signatures.size() > roster_.voters.size()) {
    context_.drops.count(Drop::malformed);
    return;
  }
  for (const auto& [voter, signature] : handoff.signatures) {
    const auto known = signed_.find(voter);
    if (known != signed_.end() && known->second.record == handoff.record) continue;
    if (!roster_.has(voter) || !context_.venue.signed_by(voter, handoff.record, signature)) {
      context_.drops.count(Drop::bad_signature);
      return;
    }
    add(voter, {.record = handoff.record, .signature = signature});
  }
  // A liar's other record may have come first, and this certificate may need its name.
  if (!whole_ && roster_.is_quorum(handoff.signatures) && !quorum() &&
      roster_.certifies(context_.venue, handoff.record, handoff.signatures))
    whole_ = handoff;
}

void HandoffDesk::add(NodeId voter, const Signed& one) {
  const auto [known, added] = signed_.try_emplace(voter, one);
  news_ = true;
  if (known->second.record != one.record)
    accusations_.try_emplace(voter, Accusation::Kind::handoffs, encode(std::array{known->second, one}));
}

void HandoffDesk::replayed(const Tip& sealed, const Hash& state_root) {
  own_ = sealed.handoff_record(context_.venue, state_root);
  news_ = true;
  const NodeId self = context_.membership.self;
  if (!roster_.has(self)) return;
  context_.sender.flush();  // the seal need not wait for the disk
  memory_->promise(*own_, next_round_);
  add(self, {.record = *own_, .signature = context_.venue.sign(context_.membership.keys.signing, *own_)});
}

Handoff HandoffDesk::signatures_on(const HandoffRecord& record) const {
  Handoff handoff{.record = record};
  for (const auto& [voter, one] : signed_) {
    if (one.record == record) handoff.signatures.push_back({.voter = voter, .signature = one.signature});
  }
  return handoff;
}

std::optional<Handoff> HandoffDesk::quorum() const {
  for (const auto& [voter, one] : signed_) {
    if (Handoff handoff = signatures_on(one.record); roster_.is_quorum(handoff.signatures)) return handoff;
  }
  return std::nullopt;
}

// The next crew comes first, since the window waits for it.
std::vector<NodeId> HandoffDesk::audience() const {
  std::vector<NodeId> nodes = context_.venue.all_nodes();
  const auto others =
      std::ranges::stable_partition(nodes, [&](NodeId node) { return next_.members.has(node); });
  if (!roster_.has(context_.membership.self)) nodes.erase(others.begin(), others.end());
  return nodes;
}

Time HandoffDesk::tick(Time now) {
  if (std::exchange(news_, false) && !whole_) whole_ = quorum();
  if (whole_ && own_ && !certificate_) {
    check_own_record(*own_, whole_->record);
    certificate_ = whole_;
  }

  const bool signs = own_ && roster_.has(context_.membership.self);
  if (!signs && !whole_) return never;
  // The next crew's own members speak only if the opening is slow to come.
  if (repeat_at_ == Time{} && !signs && next_.members.has(context_.membership.self))
    repeat_at_ = now + pause_;
  if (now >= repeat_at_) {
    context_.send_to(audience(), whole_ ? *whole_ : signatures_on(*own_));
    repeat_at_ = now + pause_;
    pause_ = std::min(pause_ * 2, far_period);
  }
  return repeat_at_;
}

}  // namespace sunbook
