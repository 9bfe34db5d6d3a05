#include "replication/proposals.hpp"
#include "replica/commit_rules.hpp"

namespace sunbook {
namespace {

constexpr u64 most_nonces_ahead = 1024;

ConsensusBlock empty_block(const Proposals::Slot& slot) {
  const Tip& parent = slot.parent;
  return {.epoch = parent.epoch, .height = parent.height + 1, .round = slot.round, .parent = parent.decision};
}

}  // namespace

void Proposals::add(const Transaction& transaction, u64 final_nonce) {
  transactions_.erase(transactions_.begin(), transactions_.upper_bound(final_nonce));
  const u64 nonce = transaction.body.nonce;
  if (nonce <= final_nonce || transactions_.contains(nonce)) return;
  if (nonce - final_nonce > most_nonces_ahead) {
    context_.drops.count(Drop::too_far_ahead);
  } else if (is_venue_transaction(venue_, transaction, nonce - 1)) {
    transactions_[nonce] = transaction;
  } else {
    context_.drops.count(Drop::bad_signature);
  }
}

void Proposals::add(const SignedReady& ready) {
  if (!readies_.add(ready)) context_.drops.count(Drop::bad_signature);
}

bool Proposals::is_due(const Place& place, const BlockHeader& header) const {
  const bool opens = place.parent.phase == Phase::window && header.phase != Phase::window;
  return header.time <= place.slot.latest && check_boundary(place.parent, header) &&
         (!opens || place.may_open) && (!header.progress || header.progress->settled <= place.parent.block);
}

const BlockReceiver::Held* Proposals::next_block(const Place& place) const {
  const BlockReceiver& receiver = place.warden.receiver();
  const BlockReceiver::Held* held = receiver.at(place.parent.block + 1);
  const bool usable = held != nullptr && !receiver.convicted() && is_due(place, held->block->header) &&
                      check_order(place.parent, *held->block);
  return usable ? held : nullptr;
}

bool Proposals::offers_opening(const Slot& slot, const GroupTip& parent) const {
  const Place place = place_of(slot, parent, true);
  return next_block(place) != nullptr && place.warden.receiver().tip().phase != Phase::window;
}

// Whether each group has either opened or been given up on.
bool Proposals::may_open(const Slot& slot) const {
  return slot.parent.phase() == Phase::window && armed() &&
         std::ranges::all_of(slot.parent.groups, [&](const GroupTip& group) {
           return offers_opening(slot, group) ||
                  wardens_[group.group.value].failovers().has_quorum(group.term.tenure, slot.round);
         });
}

// Whether another group is waiting for this one's window to end.
bool Proposals::must_open(const Place& place) const {
  return place.parent.phase == Phase::window && armed() &&
         std::ranges::any_of(place.slot.parent.groups, [&](const GroupTip& other) {
           return other.group != place.parent.group && offers_opening(place.slot, other);
         });
}

bool Proposals::has_cause_to_fail_over(const Place& place) const {
  return place.parent.phase != Phase::sealed &&
         (place.warden.failovers().successor(place.parent.term, place.slot.now) ||
          FailoverDesk::must_seal(place.parent, place.slot.now) || (place.may_open && must_open(place)));
}

// A Go is no work, since blocks come often enough to take it along.
bool Proposals::has_work(const Slot& slot) const {
  const Tip& parent = slot.parent;
  if (parent.phase() == Phase::trading && transactions_.contains(parent.venue_nonce + 1)) return true;
  if (registrar_.has_work(parent) || (annexer_ && annexer_->has_work(parent, slot.pending))) return true;
  const bool opens = may_open(slot);
  return std::ranges::any_of(parent.groups, [&](const GroupTip& group) {
    const Place place = place_of(slot, group, opens);
    return next_block(place) != nullptr ||
           (place.warden.failovers().has_quorum(group.term.tenure, slot.round) &&
            has_cause_to_fail_over(place));
  });
}

// All that is held and due, so that a slow round makes blocks wait together rather than queue.
std::optional<BlockRange> Proposals::next_range(const Place& place) {
  BlockReceiver& receiver = place.warden.receiver();
  const BlockReceiver::Held* last = next_block(place);
  if (last == nullptr) return std::nullopt;
  for (size_t size = sizeof(u32) + encoded_size(last->block);;) {
    const BlockReceiver::Held* next = receiver.at(last->block->header.height + 1);
    if (next == nullptr || !is_due(place, next->block->header)) break;
    size += encoded_size(next->block);
    if (size > max_range_size) break;
    last = next;
  }
  if (venue_.signed_by(place.parent.term.sequencer, last->block->header, last->signature))
    return BlockRange{.first = place.parent.block + 1, .last = last->head()};
  receiver.convict();
  return std::nullopt;
}

// False if the group has nothing to add.
bool Proposals::add_part(const Place& place, ConsensusBlock& block) {
  const auto& [slot, parent, warden, opens] = place;
  if (parent.phase == Phase::sealed) return false;
  if (annexer_ && parent.term.tenure != Tenure{} && annexer_->is_blind_to(slot.parent, parent.group))
    return false;
  const auto plan = warden.failovers().plan(parent, slot.round, opens && must_open(place), slot.now);
  if (plan &&
      (opens || parent.phase != Phase::window || phase_after(parent, plan->blocks) == Phase::window)) {
    if (!plan->blocks.empty())
      block.ranges.push_back({.first = parent.block + 1, .last = {.header = plan->blocks.back()->header}});
    block.reports.append_range(plan->reports);
    saved_[parent.group] = plan->blocks;
    if (plan->failover) block.failovers.push_back(*plan->failover);
    return true;
  }
  const auto range = next_range(place);
  if (range) block.ranges.push_back(*range);
  return range.has_value();
}

// Reports count for one round alone. If the other groups' blocks went ahead at once, no round would last long
// enough for a failover, so the leader gives nothing while it waits for them.
std::optional<ConsensusBlock> Proposals::with_parts(const Slot& slot, bool opens, bool may_wait) {
  const Tip& parent = slot.parent;
  ConsensusBlock block = empty_block(slot);
  for (const GroupTip& group : parent.groups) {
    const Place place = place_of(slot, group, opens);
    if (!add_part(place, block) && may_wait &&
        place.warden.failovers().is_gathering(group.term.tenure, slot.round, slot.now) &&
        has_cause_to_fail_over(place))
      return std::nullopt;
  }
  return block;
}

// One group's failover can make a round fail for all. After a failed round the other groups therefore go
// first, if they have anything. Nothing if no group is suspected.
std::optional<ConsensusBlock> Proposals::without_failovers(const Slot& slot) {
  ConsensusBlock block = empty_block(slot);
  bool suspects = false;
  for (const GroupTip& group : slot.parent.groups) {
    const Place place = place_of(slot, group, false);
    if (place.warden.suspects(slot.now)) {
      suspects = true;
    } else if (const auto range = annexer_ && annexer_->is_blind_to(slot.parent, group.group)
                                      ? std::nullopt
                                      : next_range(place)) {
      block.ranges.push_back(*range);
    }
  }
  return suspects && !block.empty() ? std::optional(std::move(block)) : std::nullopt;
}

std::optional<ConsensusBlock> Proposals::build(const Slot& slot, bool even_empty) {
  const Tip& parent = slot.parent;
  const bool after_a_failure = slot.round > round_after(parent.schedule(venue_).protocol(), parent.round);
  auto block = after_a_failure && wardens_.size() > 1 ? without_failovers(slot) : std::nullopt;
  if (!block) block = with_parts(slot, may_open(slot), !even_empty);
  if (!block) return std::nullopt;
  if (parent.phase() == Phase::trading) {
    for (auto next = transactions_.find(parent.venue_nonce + 1);
         next != transactions_.end() && block->transactions.size() < max_commit_transactions;
         next = transactions_.find(next->first + 1)) {
      block->transactions.push_back(next->second);
    }
    if (!parent.plan.go) block->go = readies_.go(parent.schedule(venue_), time_after(parent, *block));
  } else if (parent.phase() == Phase::window) {
    const auto opened = std::ranges::count_if(
        block->ranges, [](const BlockRange& range) { return range.last.header.phase != Phase::window; });
    if (std::cmp_equal(opened, parent.groups.size())) {
      block->height = threshold_.value().height + 1;
      block->opening = {
          .log_hash = threshold_->log_hash, .venue_nonce = threshold_->venue_nonce, .terms = parent.terms()};
    } else if (opened > 0) {
      block = with_parts(slot, false, !even_empty);
    }
  }
  if (block && annexer_ && !annexer_->fill(parent, slot.pending, *block, saved_, slot.now)) {
    // The replay that it waits for may itself wait for a child of the parent.
    block = empty_block(slot);
    annexer_->fill(parent, slot.pending, *block, saved_, slot.now);
  }
  saved_.clear();
  if (block) registrar_.fill(parent, *block);
  if (!block || (block->empty() && !even_empty)) return std::nullopt;
  built_ = content_of(venue_, *block);
  return block;
}

Verdict Proposals::check_opening(const ConsensusBlock& block) const {
  if (!block.opening) return Verdict::valid;
  if (!threshold_) return Verdict::waiting;
  const bool joins = block.height == threshold_->height + 1 &&
                     block.opening->log_hash == threshold_->log_hash &&
                     block.opening->venue_nonce == threshold_->venue_nonce;
  return joins ? Verdict::valid : Verdict::invalid;
}

Verdict Proposals::verify(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks) {
  if (!check_shape(venue_, slot.parent, block)) return Verdict::invalid;
  if (const Verdict joins = check_opening(block); joins != Verdict::valid) return joins;
  // Every group is asked, so that their downloads go on side by side.
  bool waiting = false;
  for (const GroupTip& group : slot.parent.groups) {
    Chain part;
    const Verdict gathered = gather(place_of(slot, group, armed()), block, leader, part);
    if (gathered == Verdict::invalid || gathered == Verdict::hopeless) return gathered;
    if (gathered == Verdict::valid && !check_chain(venue_, group, block, part)) return Verdict::invalid;
    waiting =
        waiting || gathered == Verdict::waiting || (!part.empty() && part.back()->header.time > slot.latest);
    blocks.append_range(part);
  }
  if (waiting) return Verdict::waiting;
  if (const Verdict annexed =
          annexer_ ? annexer_->check(slot.parent, slot.pending, block, blocks, slot.now) : Verdict::valid;
      annexed != Verdict::valid)
    return annexed;
  // Signatures last, since all of the above is done again at each tick until the verdict is in.
  const bool signed_well = content_of(venue_, block) == built_ ||
                           (check_sources(venue_, slot.parent, block) && registrar_.are_authentic(block) &&
                            (annexer_ || transactions_hold(slot.parent, block)));
  return signed_well ? Verdict::valid : Verdict::invalid;
}

Verdict Proposals::gather_saved(const Place& place, const ConsensusBlock& block, NodeId leader,
                                Chain& blocks) {
  const GroupTip& parent = place.parent;
  const Time now = place.slot.now;
  FailoverDesk& desk = place.warden.failovers();
  if (desk.has_withdrawn(parent.term.tenure, block.round)) return Verdict::hopeless;
  if (!desk.stopped_for(parent.term.tenure, block.round)) return Verdict::waiting;
  if (const Failover* named = find_group(block.failovers, parent.group);
      named != nullptr && desk.is_out_of_turn(*named, parent.term, now))
    return Verdict::waiting;
  auto saved = desk.follow(parent, of_group(block.reports, parent.group), leader, now);
  if (!saved) return Verdict::waiting;
  blocks = std::move(saved->blocks);

  const BlockRange* range = find_group(block.ranges, parent.group);
  const bool seals = range != nullptr && range->last.header.phase == Phase::sealed;
  // A group that is alone keeps no other waiting, so only its own sequencer opens it.
  const bool opens = block.opening && wardens_.size() > 1 && saved->complete;
  const bool ends_tenure = seals || find_group(block.failovers, parent.group) != nullptr;
  if (saved->complete != (ends_tenure || opens) || (seals && parent.seal_time == never))
    return Verdict::invalid;
  const Phase reached = phase_after(parent, blocks);
  if (seals && reached != Phase::sealed) {
    if (!FailoverDesk::must_seal(parent, now)) return Verdict::waiting;
    end_phase(venue_, parent, blocks);
  } else if (opens && reached == Phase::window) {
    end_phase(venue_, parent, blocks);
  }
  return Verdict::valid;
}

Verdict Proposals::gather(const Place& place, const ConsensusBlock& block, NodeId leader, Chain& blocks) {
  const GroupId group = place.parent.group;
  if (find_group(block.reports, group) != nullptr) return gather_saved(place, block, leader, blocks);
  const BlockRange* range = find_group(block.ranges, group);
  if (range == nullptr) return Verdict::valid;
  if (place.warden.is_late(range->last.header)) return Verdict::hopeless;
  const BlocksUpTo wanted = blocks_of(venue_, *range);
  if (wanted.last - wanted.first >= most_unfinal_blocks) return Verdict::invalid;
  auto chain = fetcher_.get(wanted, leader, context_.timing.grace(), place.slot.now);
  if (chain) blocks = std::move(*chain);
  return chain ? Verdict::valid : Verdict::waiting;
}

bool Proposals::transactions_hold(const Tip& parent, const ConsensusBlock& block) const {
  u64 nonce = parent.venue_nonce;
  return std::ranges::all_of(block.transactions, [&](const Transaction& transaction) {
    const auto known = transactions_.find(++nonce);
    return (known != transactions_.end() && encode(known->second) == encode(transaction)) ||
           is_venue_transaction(venue_, transaction, nonce - 1);
  });
}

}  // namespace sunbook
