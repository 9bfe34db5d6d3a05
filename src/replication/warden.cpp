#include "replication/warden.hpp"

#include "replica/block_rules.hpp"

namespace sunbook {

void Warden::follow(const GroupTip& final_tip) {
  if (std::exchange(final_, final_tip).term.tenure != final_tip.term.tenure) {
    watch_.new_tenure();
    if (pace_) pace_.emplace(context_);
    examined_ = {};
    is_idle_ = false;
  }
  receiver_.rebase(final_);
}

void Warden::examine(const chain::Tribunal::Setting& setting) {
  chain::Tribunal& tribunal = *context_.tribunal;
  std::vector<chain::Exclusion> bad;
  for (examined_ = std::max(examined_, final_.block); receiver_.at(examined_ + 1) != nullptr; ++examined_) {
    const BlockReceiver::Held* held = receiver_.at(examined_ + 1);
    is_idle_ = !pace_->see(final_.term.sequencer, *held);
    if (!tribunal.is_blind_to(setting.sequencer)) tribunal.add_exclusions({&held->block, 1}, setting, bad);
  }
  for (const chain::Exclusion& one : bad)
    context_.sender.send(
        final_.term.sequencer,
        TagFault{.epoch = final_.epoch, .tenure = final_.term.tenure, .session = one.session});
  if (pace_->has_convicted()) receiver_.convict();
}

// A window has no idle blocks. All that its sequencer owes is the opening, once that can be voted for,
// and more blocks of the window are no excuse.
Time Warden::watch(bool armed, Time latest, Time now) {
  const GroupTip& stream = receiver_.tip();
  const StreamPosition end{.tenure = stream.term.tenure, .block = stream.block};
  const auto& held = receiver_.blocks();
  const bool owes_opening = stream.phase == Phase::window && armed && now > first_time_;
  if (std::exchange(seen_block_, end) != end && !held.empty() && !owes_opening)
    watch_.closed(is_idle_ ? Time{} : stream.time, latest, now);

  const BlockHeader* first = held.empty() ? nullptr : &held.front().block->header;
  const bool waiting = first != nullptr && first->time <= latest && check_boundary(final_, *first);
  const Time due = watch_.tick(!owes_opening && (waiting || stream.phase == Phase::window), now);
  return now < seal_deadline() ? std::min(due, seal_deadline()) : due;
}

Time Warden::seal_deadline() const {
  return final_.seal_time != never ? final_.seal_time + seal_timeout_ : never;
}

bool Warden::suspects(Time now) const {
  return final_.phase != Phase::sealed &&
         (final_.term.tenure == Tenure{} || watch_.suspects() || receiver_.convicted() ||
          failovers_.resigned(final_.term) || now >= seal_deadline() ||
          (pace_ && context_.tribunal->rota().jailed.has(final_.term.sequencer)));
}

bool Warden::report_if_due(u64 round, Time latest, Time now) {
  if (suspects(now)) return failovers_.stop(receiver_, final_, round, latest, now);
  failovers_.resume();
  return false;
}

void Warden::compare(const BlockRange& range) {
  const BlockReceiver::Held* own = receiver_.at(range.last.header.height);
  if (own == nullptr || own->block->header.tenure != range.last.header.tenure ||
      encode(own->block->header) == encode(range.last.header)) {
    return;
  }
  consider({.first = own->head(), .second = range.last});
  receiver_.convict();  // even if this voter's copy proves nothing, for want of a good signature
}

void Warden::consider(const Equivocation& evidence) {
  const auto& [first, second] = evidence;
  const auto place = [](const BlockHeader& header) {
    return std::tuple(header.group, header.epoch, header.tenure, header.height);
  };
  const NodeId sequencer = final_.term.sequencer;
  if (first.header.epoch != final_.epoch || first.header.tenure != final_.term.tenure ||
      (receiver_.convicted() && accusations_.contains(sequencer)))
    return;
  if (place(first.header) != place(second.header) || encode(first.header) == encode(second.header) ||
      !context_.venue.signed_by(sequencer, first.header, first.signature) ||
      !context_.venue.signed_by(sequencer, second.header, second.signature)) {
    context_.drops.count(Drop::bad_signature);
    return;
  }
  receiver_.convict();
  accusations_.try_emplace(sequencer, Accusation::Kind::blocks, encode(evidence));
  if (pace_)
    context_.tribunal->charge(sequencer, final_.epoch,
                              chain::DoubleBlock{.sequencer = sequencer, .first = first, .second = second});
  context_.send_to(roster_.voters, evidence);
}

}  // namespace sunbook
