#include "replication/proposals.hpp"
#include "replica/commit_rules.hpp"

namespace sunbook {
namespace {

constexpr u64 most_nonces_ahead = 1024;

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

bool Proposals::is_due(const Slot& slot, const BlockHeader& header) const {
  const bool opens = slot.parent.phase == Phase::window && header.phase != Phase::window;
  return header.time <= slot.latest && check_boundary(slot.parent, header) && (!opens || armed());
}

const BlockReceiver::Held* Proposals::next_block(const Slot& slot) const {
  const BlockReceiver::Held* held = sources_.receiver.at(slot.parent.block + 1);
  const bool usable = held != nullptr && !sources_.receiver.convicted() &&
                      is_due(slot, held->block->header) && check_order(slot.parent, *held->block);
  return usable ? held : nullptr;
}

// A Go is no work, since blocks come often enough to take it along.
bool Proposals::has_work(const Slot& slot) const {
  const Tip& parent = slot.parent;
  if (parent.phase == Phase::sealed) return false;
  return next_block(slot) != nullptr ||
         (parent.phase == Phase::trading && transactions_.contains(parent.venue_nonce + 1)) ||
         (sources_.failovers.has_quorum(parent.term.tenure, slot.round) &&
          (sources_.failovers.successor(parent.term, slot.now) || FailoverDesk::must_seal(parent, slot.now)));
}

// All that is held and due, so that a slow round makes blocks wait together rather than queue.
std::optional<BlockRange> Proposals::next_range(const Slot& slot) {
  const BlockReceiver::Held* last = next_block(slot);
  if (last == nullptr) return std::nullopt;
  for (size_t size = sizeof(u32) + encoded_size(last->block);;) {
    const BlockReceiver::Held* next = sources_.receiver.at(last->block->header.height + 1);
    if (next == nullptr || !is_due(slot, next->block->header)) break;
    size += encoded_size(next->block);
    if (size > max_range_size) break;
    last = next;
  }
  if (venue_.signed_by(slot.parent.term.sequencer, last->block->header, last->signature))
    return BlockRange{.first = slot.parent.block + 1, .last = last->head()};
  sources_.receiver.convict();
  return std::nullopt;
}

std::optional<ConsensusBlock> Proposals::build(const Slot& slot, bool even_empty) {
  const Tip& parent = slot.parent;
  ConsensusBlock block{
      .epoch = parent.epoch, .height = parent.height + 1, .round = slot.round, .parent = parent.decision};
  if (parent.phase == Phase::sealed) return even_empty ? std::optional(block) : std::nullopt;

  if (auto plan = sources_.failovers.plan(parent, slot.round, slot.now)) {
    if (!plan->blocks.empty())
      block.ranges = {{.first = parent.block + 1, .last = {.header = plan->blocks.back()->header}}};
    block.reports = std::move(plan->reports);
    block.failover = plan->failover;
  } else if (const auto range = next_range(slot)) {
    block.ranges = {*range};
  }

  const BlockHeader* last = block.ranges.empty() ? nullptr : &block.ranges.front().last.header;
  if (parent.phase == Phase::trading) {
    for (auto next = transactions_.find(parent.venue_nonce + 1);
         next != transactions_.end() && block.transactions.size() < max_commit_transactions;
         next = transactions_.find(next->first + 1)) {
      block.transactions.push_back(next->second);
    }
    if (!parent.plan.go)
      block.go = readies_.go(parent.schedule(venue_), last != nullptr ? last->time : parent.time);
  } else if (last != nullptr && last->phase != Phase::window) {
    if (!threshold_) return std::nullopt;
    block.height = threshold_->height + 1;
    block.opening = {
        .log_hash = threshold_->log_hash, .venue_nonce = threshold_->venue_nonce, .term = parent.term};
  }
  if (block.empty() && !even_empty) return std::nullopt;
  built_ = venue_.digest(block);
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
  if (const Verdict gathered = gather(slot, block, leader, blocks); gathered != Verdict::valid)
    return gathered;
  if (!check_chain(venue_, slot.parent, block, blocks)) return Verdict::invalid;
  if (!blocks.empty() && blocks.back()->header.time > slot.latest) return Verdict::waiting;
  // Signatures last, since all of the above is done again at each tick until the verdict is in.
  const bool signed_well = venue_.digest(block) == built_ || (check_sources(venue_, slot.parent, block) &&
                                                              transactions_hold(slot.parent, block));
  return signed_well ? Verdict::valid : Verdict::invalid;
}

Verdict Proposals::gather_saved(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks) {
  if (!sources_.failovers.stopped_for(slot.parent.term.tenure, slot.round)) return Verdict::waiting;
  auto saved = sources_.failovers.follow(slot.parent, block.reports, leader, slot.now);
  if (!saved) return Verdict::waiting;
  blocks = std::move(saved->blocks);

  const bool seals = !block.ranges.empty() && block.ranges.front().last.header.phase == Phase::sealed;
  if (saved->complete != (seals || block.failover) || (seals && !slot.parent.plan.go))
    return Verdict::invalid;
  if (!seals || (!blocks.empty() && blocks.back()->header.phase == Phase::sealed)) return Verdict::valid;
  if (!FailoverDesk::must_seal(slot.parent, slot.now)) return Verdict::waiting;
  add_seal(venue_, slot.parent, blocks);
  return Verdict::valid;
}

Verdict Proposals::gather(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks) {
  if (!block.reports.empty()) return gather_saved(slot, block, leader, blocks);
  if (block.ranges.empty()) return Verdict::valid;
  const BlocksUpTo wanted = blocks_of(venue_, block.ranges.front());
  if (wanted.last - wanted.first >= most_unfinal_blocks) return Verdict::invalid;
  auto chain = sources_.fetcher.get(wanted, leader, context_.timing.grace(), slot.now);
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
