#include "audit/light_client.hpp"

#include "consensus/consensus.hpp"
#include "epoch/lineage.hpp"

namespace sunbook::chain {

namespace {

// Nodes differ by a moment, but one that is further behind would hide what the client has seen.
constexpr u64 seconds_behind = 60;
constexpr u64 seconds_ahead = 3600;
constexpr u64 least_trust_seconds = 86'400;  // for a test venue, whose epochs are short

}  // namespace

Result<Lineage> LightClient::assume(std::span<const Passage> passages) const {
  Lineage lineage(venue_);
  for (const Passage& passage : passages) {
    if (passage.destination().home.value >= venue_.genesis().homes.size())
      return refuse("a handoff names no home");
    lineage.add(passage);
  }
  return lineage;
}

Result<Lineage> LightClient::extend(std::span<const Passage> passages) const {
  auto lineage = assume(memory_.lineage);
  const Epoch known = memory_.lineage.empty() ? Epoch{} : memory_.lineage.back().destination().epoch;
  for (const Passage& passage : passages) {
    if (passage.destination().epoch <= known) continue;
    if (const auto proved = lineage->prove(passage); !proved) return refuse(proved.error());
  }
  return lineage;
}

// The commit names every home's keys, so a lineage that leaves a handoff out is caught.
Result<> LightClient::check(const CertifiedCommit& proof) const {
  const auto lineage = extend(proof.lineage);
  if (!lineage) return refuse(lineage.error());
  const auto certifies = [&](const Charter& charter) {
    return lineage->certifies(charter.home, proof.commit, proof.signatures);
  };
  if (proof.commit.keys != lineage->digest())
    return refuse("it is signed under retired keys, or under keys that no handoff leads to");
  if (std::ranges::none_of(lineage->charters(), certifies))
    return refuse("it is not signed by a quorum of the chain's voters");
  if (proof.commit.second < memory_.second - std::min(memory_.second, seconds_behind))
    return refuse("it is older than a state that was seen before");

  return {};
}

Result<> LightClient::check(const LeafKey& key, const CertifiedLeaf& proof) const {
  if (encode(proof.leaf.key) != encode(key)) return refuse("it is about another leaf");
  if (!proves(proof.leaf, proof.certified.commit.balances)) return refuse("the leaf is not the state's");
  return check(proof.certified);
}

Result<> LightClient::check(const ChainHeader& header, const Hash& parent, ByteView certificate,
                            std::span<const Passage> lineage) const {
  const auto followed = extend(lineage);
  if (!followed) return refuse(followed.error());
  const Hash block = venue_.digest(BlockLink{.parent = parent, .content = venue_.digest(header)});
  // Signatures are checked by the venue's keys, which must therefore be the charter's.
  const auto is_known = [&](const Charter::Member& member) {
    return venue_.find(member.node) != nullptr && venue_.node(member.node).signing_key == member.signing_key;
  };
  for (Charter charter : followed->charters()) {
    charter.epoch = header.epoch;
    charter.stakes.clear();  // they may have changed since; four operators are needed all the same
    if (std::ranges::all_of(charter.members, is_known) &&
        check_certificate(venue_, Roster::of(charter), block, certificate))
      return {};
  }
  return refuse("it is not signed by a quorum of the chain's present voters");
}

Result<> LightClient::check(const Hash& item, const ItemProof& proof) const {
  if (merkle_climb(item_node_context, item, proof.path) != proof.header.items_root)
    return refuse("the item is not in the block");
  return check(proof.header, proof.parent, proof.certificate, proof.lineage);
}

Result<> LightClient::follow(const LeafKey& key, const CertifiedLeaf& proof, Time now) {
  const CertifiedCommit& certified = proof.certified;
  if (is_stale(now))
    return refuse(
        "the last state that this client has checked is too old to trust its keys, so it must be anchored");
  if (certified.commit.second > second_of(now) + seconds_ahead)
    return refuse("it is from the future, unless this machine's clock is slow");
  if (auto checked = check(key, proof); !checked) return checked;
  memory_.second = std::max(memory_.second, std::min(certified.commit.second, second_of(now)));
  memory_.lineage = extend(certified.lineage)->passages();
  return {};
}

// Evidence is good for less long than a bond takes to return.
bool LightClient::is_stale(Time now) const {
  const Genesis& genesis = venue_.genesis();
  return second_of(now) >
         memory_.second +
             std::max(least_trust_seconds, genesis.chain->parameters.evidence_epochs * genesis.epoch_seconds);
}

Result<> LightClient::anchor(const Hash& post, const Anchorage& proof, Time now) {
  if (id_of(*venue_.genesis().chain, proof.post) != post) return refuse("the post is not the contract's");
  if (venue_.digest(proof.commit) != proof.post.commit) return refuse("the state commit is not the post's");
  const auto lineage = assume(proof.lineage);
  if (!lineage || lineage->digest() != proof.commit.keys)
    return refuse("the keys are not the state commit's");
  if (proof.commit.second > second_of(now) + seconds_ahead)
    return refuse("it is from the future, unless this machine's clock is slow");
  if (proof.commit.second <= memory_.second) return {};
  memory_.second = std::min(proof.commit.second, second_of(now));
  // The digest vouches only for the last passage of each home, and only for its destination.
  memory_.lineage.clear();
  for (const Charter& charter : lineage->charters()) {
    if (charter.epoch != Epoch{}) memory_.lineage.push_back({.handoff = {.record = {.next = charter}}});
  }
  std::ranges::sort(memory_.lineage, {}, [](const Passage& passage) { return passage.destination().epoch; });
  return {};
}

Result<> LightClient::restore(ByteView saved) {
  auto memory = decode<Memory>(saved);
  if (!memory || memory->version != Memory{}.version || !assume(memory->lineage))
    return refuse("it is damaged, or of another version");
  if (memory->venue != venue_.id()) return refuse("it is of another chain");
  memory_ = std::move(*memory);
  return {};
}

}  // namespace sunbook::chain
