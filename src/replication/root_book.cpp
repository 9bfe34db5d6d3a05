#include "replication/root_book.hpp"

#include <fmt/format.h>

#include <ranges>

namespace sunbook {
namespace {

constexpr size_t heights_kept = 128;  // seconds by which one node's replay may lag behind another's

}  // namespace

std::optional<CertifiedCheckpoint> RootBook::add_own(const Checkpoint& checkpoint) {
  own_[checkpoint.tip.height] = checkpoint;
  if (own_.size() > heights_kept) own_.erase(own_.begin());
  return settle(checkpoint.tip.height);
}

std::optional<CertifiedCheckpoint> RootBook::add_vote(NodeId voter, const RootVote& vote) {
  auto& votes = votes_[voter];
  if (!votes.try_emplace(vote.id.height, vote).second) return std::nullopt;
  if (votes.size() > heights_kept) votes.erase(votes.begin());
  return settle(vote.id.height);
}

std::optional<CertifiedCheckpoint> RootBook::settle(Height height) {
  const auto own = own_.find(height);
  if (own == own_.end() || height <= certified_) return std::nullopt;
  const Roster roster = own->second.tip.roster(venue_);
  std::map<CheckpointId, std::vector<VoterSignature>> camps;
  for (const auto& [voter, votes] : votes_) {
    if (const auto vote = votes.find(height); vote != votes.end() && roster.has(voter))
      camps[vote->second.id].push_back({.voter = voter, .signature = vote->second.signature});
  }
  for (auto& [id, signatures] : camps) {
    if (!roster.is_quorum(signatures)) continue;
    std::erase_if(signatures, [&](const VoterSignature& one) {
      // NOLINTNEXTLINE(modernize-type-traits): there is no trait here
      if (venue_.signed_by(one.voter, id, one.signature)) return false;
      drops_.count(Drop::bad_signature);
      votes_[one.voter][height].id.digest = {};
      return true;
    });
    if (!roster.is_quorum(signatures)) continue;
    if (id != id_of(venue_, own->second)) {
      throw Failure(fmt::format(
          "this node's state at height {}, with root {}, differs from the one that a quorum of voters signed",
          height.value, to_hex(own->second.state_root)));
    }
    certified_ = height;
    return CertifiedCheckpoint{.checkpoint = own->second, .signatures = std::move(signatures)};
  }
  return std::nullopt;
}

bool RootBook::differs(NodeId voter) const {
  const auto votes = votes_.find(voter);
  if (votes == votes_.end()) return false;
  for (const auto& [height, vote] : votes->second | std::views::reverse) {
    if (const auto own = own_.find(height); own != own_.end()) return vote.id != id_of(venue_, own->second);
  }
  return false;
}

}  // namespace sunbook
