#include "replication/voter_memory.hpp"

#include <fmt/format.h>

namespace sunbook {

VoterMemory::VoterMemory(Disk& disk, const Hash& venue, const Journal::Options& options)
    : journal_(disk, venue, options, recovered_) {
  for (const Bytes& bytes : std::exchange(recovered_.notes, {})) {
    std::visit(Overloaded{
                   [&](const ConsensusNote& note) {
                     inheritances_[note.epoch].consensus.notes.push_back(note.bytes);
                   },
                   [&](const HandoffRecord& record) { handoff_ = record; },
                   [&](const Pledge& pledge) { pledges_[pledge.epoch] = pledge; },
               },
               decode<Note>(bytes).value());
  }
  for (const auto& [round, bytes] : std::exchange(recovered_.bulk, {})) {
    for (Block& block : decode<std::vector<Block>>(bytes).value())
      inheritances_[block.header.epoch].blocks.emplace_back(round, std::move(block));
  }
}

VoterMemory::Inheritance VoterMemory::inherit(const Tip& tip, NodeId self) {
  Inheritance left = std::move(inheritances_[tip.epoch]);
  inheritances_.erase(inheritances_.begin(), inheritances_.upper_bound(tip.epoch));
  // That an earlier epoch's rounds were let go says nothing of this one's.
  if (recovered_.forgotten > tip.plan.first_round) left.consensus.forgotten = recovered_.forgotten;
  // A Go in this very epoch vouches for the next one alone.
  const std::vector<u64>& journals = tip.plan.journals;
  left.consensus.whole =
      !tip.plan.go && self.value < journals.size() && journals[self.value] == journal_.id();
  std::erase_if(left.blocks, [&](const auto& kept) { return kept.first <= tip.round; });
  return left;
}

void VoterMemory::note(Epoch epoch, u64 round, ByteView consensus_note) {
  journal_.note(round,
                encode(Note{ConsensusNote{.epoch = epoch, .bytes = {std::from_range, consensus_note}}}));
}

void VoterMemory::promise(const HandoffRecord& record, u64 round) {
  if (handoff_ && handoff_->epoch == record.epoch && handoff_ != record) {
    throw Failure(fmt::format("this voter has signed another end of epoch {} than its replay gives now",
                              record.epoch.value));
  }
  if (handoff_ && handoff_->epoch >= record.epoch) return;
  handoff_ = record;
  journal_.note(round, encode(Note{record}));
  sync();
}

void VoterMemory::promise(const Pledge& pledge, u64 round) {
  constexpr size_t kept = 16;
  pledges_[pledge.epoch] = pledge;
  if (pledges_.size() > kept) pledges_.erase(pledges_.begin());
  journal_.note(round, encode(Note{pledge}));
  sync();
}

VoterMemory::Pledge VoterMemory::pledge(Epoch epoch) const {
  const auto found = pledges_.find(epoch);
  return found == pledges_.end() ? Pledge{.epoch = epoch} : found->second;
}

}  // namespace sunbook
