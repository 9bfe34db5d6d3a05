#include "replication/proposals.hpp"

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

const BlockReceiver::Held* Proposals::next_block(const Slot& slot) const {
  const BlockReceiver::Held* held = sources_.receiver.at(slot.parent.block + 1);
  const bool usable = held != nullptr && !sources_.receiver.convicted() &&
                      held->block->header.time <= slot.latest && check_link(slot.parent, *held->block);
  return usable ? held : nullptr;
}

bool Proposals::has_work(const Slot& slot) const {
  const Failover& term = slot.parent.term;
  return next_block(slot) != nullptr || transactions_.contains(slot.parent.venue_nonce + 1) ||
         (sources_.failovers.has_quorum(term.tenure, slot.round) &&
          sources_.failovers.successor(term, slot.now));
}

// All that is held and due, so that a slow round makes blocks wait together rather than queue.
std::optional<BlockRange> Proposals::next_range(const Slot& slot) {
  const BlockReceiver::Held* last = next_block(slot);
  if (last == nullptr) return std::nullopt;
  for (size_t size = sizeof(u32) + encoded_size(last->block);;) {
    const BlockReceiver::Held* next = sources_.receiver.at(last->block->header.height + 1);
    if (next == nullptr || next->block->header.time > slot.latest) break;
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
  ConsensusBlock block{.height = parent.height + 1, .round = slot.round, .parent = parent.decision};
  if (auto plan = sources_.failovers.plan(parent, slot.round, slot.now)) {
    if (!plan->blocks.empty())
      block.ranges = {{.first = parent.block + 1, .last = {.header = plan->blocks.back()->header}}};
    block.reports = std::move(plan->reports);
    block.failover = plan->failover;
  } else if (const auto range = next_range(slot)) {
    block.ranges = {*range};
  }
  for (auto next = transactions_.find(parent.venue_nonce + 1);
       next != transactions_.end() && block.transactions.size() < max_commit_transactions;
       next = transactions_.find(next->first + 1)) {
    block.transactions.push_back(next->second);
  }
  if (block.empty() && !even_empty) return std::nullopt;
  built_ = venue_.digest(block);
  return block;
}

Verdict Proposals::verify(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks) {
  if (!check_shape(venue_, slot.parent, block)) return Verdict::invalid;
  if (const Verdict gathered = gather(slot, block, leader, blocks); gathered != Verdict::valid)
    return gathered;
  if (!check_chain(venue_, slot.parent, block, blocks)) return Verdict::invalid;
  if (!blocks.empty() && blocks.back()->header.time > slot.latest) return Verdict::waiting;
  // Signatures last, since all of the above is done again at each tick until the verdict is in.
  const bool signed_well = venue_.digest(block) == built_ || (check_sources(venue_, slot.parent, block) &&
                                                              transactions_hold(slot.parent, block));
  return signed_well ? Verdict::valid : Verdict::invalid;
}

Verdict Proposals::gather(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks) {
  if (!block.reports.empty()) {
    if (!sources_.failovers.stopped_for(slot.parent.term.tenure, slot.round)) return Verdict::waiting;
    auto saved = sources_.failovers.follow(slot.parent, block.reports, leader, slot.now);
    if (!saved) return Verdict::waiting;
    blocks = std::move(saved->blocks);
    return saved->complete == block.failover.has_value() ? Verdict::valid : Verdict::invalid;
  }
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
