#include "chain/verdict.hpp"

#include "commitment/entries_root.hpp"
#include "consensus/consensus.hpp"
#include "crypto/hash_chain.hpp"
#include "protocol/entry.hpp"

namespace sunbook::chain {

namespace {

// Each overload gives the operator at fault and the epoch, if the evidence holds.
class Scales {
 public:
  using Finding = std::optional<std::pair<u8, Epoch>>;

  Scales(const Venue& venue, const State& state) : venue_(venue), state_(state) {}

  template <Offence Kind>
  Finding operator()(const HeaderPair<Kind>& pair) const {
    const BlockHeader& a = pair.first.header;
    const BlockHeader& b = pair.second.header;
    if (!knows(pair.sequencer) ||
        std::tie(a.group, a.epoch, a.tenure) != std::tie(b.group, b.epoch, b.tenure) || !b.progress)
      return {};
    if (Kind == Offence::equivocation && (a.height != b.height || encode(a) == encode(b))) return {};
    if (Kind == Offence::fence_violation && (a.phase != Phase::sealed || b.height <= a.height)) return {};
    if (Kind == Offence::censorship && !passes_the_gate(*venue_.genesis().chain, a, b)) return {};
    if (!is_signed(venue_, pair)) return {};
    return blame(pair.sequencer, a.epoch);
  }

  Finding operator()(const DoubleVote& votes) const {
    const auto& [first, second] = votes;
    if (!knows(first.voter) || !knows(second.voter) ||
        state_.nodes[first.voter.value].owner != state_.nodes[second.voter.value].owner)
      return {};
    const auto cast = read(first);
    if (!cast || !read(second) || !votes_conflict(first.vote, second.vote)) return {};
    return blame(first.voter, cast->epoch);
  }

  Finding operator()(const CrossHomeVote& vote) const {
    const auto cast = read(vote.ballot);
    const EpochRecord* record = cast ? state_.epochs.find(cast->epoch) : nullptr;
    if (record == nullptr || record->crew.home == state_.nodes[vote.ballot.voter.value].identity.home)
      return {};
    return blame(vote.ballot.voter, cast->epoch);
  }

  Finding operator()(const DoubleCommit& votes) const {
    const auto& [voter, first, second] = votes;
    if (!knows(voter) || first.commit.second != second.commit.second ||
        encode(first.commit) == encode(second.commit) ||
        !venue_.signed_by(voter, first.commit, first.signature) ||
        !venue_.signed_by(voter, second.commit, second.signature))
      return {};
    // The false one can name any epoch, so as to be too old or too soon.
    const auto [earlier, later] = std::minmax(first.commit.epoch, second.commit.epoch);
    return blame(voter, later <= state_.epoch ? later : earlier);
  }

  Finding operator()(const WrongExclusion& proof) const {
    const ConsensusBlock& block = proof.block;
    const Disclosure& key = proof.disclosure;
    const BlockRange* range = find_group(block.ranges, key.group);
    if (!knows(proof.ballot.voter) || !block.annex || range == nullptr ||
        key.group.value >= block.annex->sequencers.size() || key.epoch != block.epoch ||
        key.sequencer.value >= seats || key.sequencer != block.annex->sequencers[key.group.value] ||
        key.sequencer == state_.nodes[proof.ballot.voter.value].identity.seat ||
        !leads_to(proof.headers, *range))
      return {};

    // Only confirmed anchors are sure to be of the chain that the members use.
    const Session* session = state_.sessions.find({key.group, key.session});
    const Anchoring* anchoring = state_.anchorings.find({{key.group, key.session}, key.epoch});
    const EpochRecord* record = state_.epochs.find(key.epoch);
    const BlockHeader& header = proof.headers.front();
    const u32 length = chain_length(venue_.genesis());
    if (session == nullptr || anchoring == nullptr || record == nullptr || !anchoring->confirmed() ||
        !was_judged(*session, block, header.phase) || key.index > length)
      return {};

    const auto request = packet_in(proof);
    if (!request || request->header().session != key.session ||
        proved_root({.leaf = proof.leaf, .path = proof.path}) != header.entries_root || !endorses(proof))
      return {};
    const auto good = has_good_tag(
        *request, interval_of(venue_.genesis(), header.phase, record->began, proof.stamp), length, key);
    if (!good ||
        !is_misjudged(*good, proof.stamp, excluded_from(block.annex->exclusions, key.group, key.session)) ||
        hash_back(key.link, key.index) != anchoring->anchors[key.sequencer.value])
      return {};
    return blame(proof.ballot.voter, block.epoch);
  }

  // Only a key that the contract heeds can do harm, and an operator no longer answers for a retired one.
  Finding operator()(const BadPost& proof) const {
    const PostRecord* record = state_.posts.find(proof.post.number);
    const Hash id = id_of(*venue_.genesis().chain, proof.post);
    const auto key = record != nullptr && record->id != id ? evm_recover(id, proof.signature) : std::nullopt;
    const u8* owner = key && state_.bridge.heeds(*key) ? state_.bridge_keys.find(*key) : nullptr;
    return owner != nullptr ? Finding({*owner, record->commit.epoch}) : std::nullopt;
  }

 private:
  [[nodiscard]] Finding blame(NodeId node, Epoch epoch) const {
    return std::pair(state_.nodes[node.value].owner, epoch);
  }

  // The venue may know more nodes than the log has enrolled by now.
  [[nodiscard]] bool knows(NodeId node) const { return node.value < state_.enrolled; }
  [[nodiscard]] std::optional<Cast> read(const Ballot& ballot) const {
    return knows(ballot.voter) ? read_vote(venue_, ballot.voter, ballot.vote) : std::nullopt;
  }

  [[nodiscard]] bool leads_to(std::span<const BlockHeader> headers, const BlockRange& range) const {
    if (headers.empty() || headers.front().height < range.first ||
        encode(headers.back()) != encode(range.last.header))
      return false;
    return std::ranges::all_of(headers | std::views::pairwise, [&](const auto& pair) {
      return std::get<1>(pair).previous == venue_.digest(std::get<0>(pair));
    });
  }

  static std::optional<Request> packet_in(const WrongExclusion& proof) {
    for (ByteView rest = proof.leaf; const auto entry = take_entry(rest);) {
      if (entry->stamp == proof.stamp && entry->kind != EntryKind::control)
        return Request::parse(entry->payload);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool endorses(const WrongExclusion& proof) const {
    ChainHeader header = header_of(venue_, proof.block);
    header.items_root = proof.items_root;
    header.signatures = proof.item_signatures;
    const auto cast = read(proof.ballot);
    return cast && cast->round == proof.block.round &&
           cast->endorsed ==
               venue_.digest(BlockLink{.parent = proof.block.parent, .content = venue_.digest(header)});
  }

  const Venue& venue_;
  const State& state_;
};

}  // namespace

std::expected<Charge, Reason> weigh(const Venue& venue, const State& state, const Evidence& evidence) {
  if (const auto* proof = std::get_if<BadPost>(&evidence);
      proof != nullptr && state.post(proof->post.number) == nullptr)
    return std::unexpected(proof->post.number >= state.bridge.cuts ? Reason::too_soon : Reason::too_old);
  const auto finding = std::visit(Scales(venue, state), evidence);
  if (!finding) return std::unexpected(Reason::bad_evidence);
  const auto [owner, epoch] = *finding;
  if (epoch > state.epoch && state.epochs.find(epoch) == nullptr) return std::unexpected(Reason::too_soon);
  if (epoch < state.epoch && state.epoch - epoch > state.parameters.evidence_epochs)
    return std::unexpected(Reason::too_old);
  const Charge charge{.epoch = epoch, .offence = static_cast<Offence>(evidence.index()), .owner = owner};
  if (state.convictions.find(charge) != nullptr) return std::unexpected(Reason::already_done);
  return charge;
}

// A voter that lacks a session waits for the state that the block follows: its parent's, or the sealed log's.
bool was_judged(const Session& session, const ConsensusBlock& block, Phase phase) {
  if (phase == Phase::window || block.opening)
    return session.opened.epoch < block.epoch && session.displaced.epoch >= block.epoch;
  return session.opened.height < block.height && session.displaced.height >= block.height;
}

}  // namespace sunbook::chain
