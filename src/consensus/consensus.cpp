#include "consensus/consensus.hpp"

#include "consensus/simplex/simplex.hpp"
#include "consensus/sumeragi/evidence.hpp"
#include "consensus/sumeragi/sumeragi.hpp"

namespace sunbook {

namespace {

// Adds a child's content to a certificate of either engine.
template <class Finality>
std::optional<Bytes> through(const Hash& content, ByteView certificate) {
  auto proof = decode<Finality>(certificate);
  if (!proof || proof->engine != Finality{}.engine) return std::nullopt;
  proof->descendants.insert(proof->descendants.begin(), content);
  return encode(*proof);
}

Hash descend(const Venue& venue, Hash block, std::span<const Hash> descendants) {
  for (const Hash& content : descendants)
    block = venue.digest(BlockLink{.parent = block, .content = content});
  return block;
}

std::optional<Misdeed> misdeed_in(const Venue& venue, NodeId voter, const simplex::Conflict& proof) {
  const auto& [first, second] = proof;
  if (!simplex::conflict(first.vote, second.vote) || !venue.signed_by(voter, first.vote, first.signature) ||
      !venue.signed_by(voter, second.vote, second.signature))
    return std::nullopt;
  return Misdeed{.voter = voter,
                 .kind = first.vote.kind == simplex::VoteKind::notarize ? MisdeedKind::double_prepare
                                                                        : MisdeedKind::double_commit,
                 .epoch = first.vote.epoch,
                 .round = first.vote.view};
}

}  // namespace

std::unique_ptr<Consensus> make_consensus(const ConsensusSetup& setup, const Memory& memory,
                                          ConsensusHost& host, Drops& drops) {
  if (setup.roster.protocol == Protocol::simplex)
    return std::make_unique<simplex::Simplex>(setup, memory, host, drops);
  return std::make_unique<sumeragi::Sumeragi>(setup, memory, host, drops);
}

u64 round_after(Protocol protocol, u64 round) {
  return protocol == Protocol::simplex ? round + 1 : sumeragi::next_slot(round);
}

u64 view_number(Protocol protocol, u64 round, u64 first_round) {
  return protocol == Protocol::simplex ? round - first_round : sumeragi::view_of(round);
}

Timing timing_under(Timing timing, Protocol protocol, const SumeragiParameters& parameters) {
  if (protocol == Protocol::simplex) return timing;
  timing.finality = std::max(timing.finality, millis(parameters.block_time_ms));
  timing.gate = std::max(timing.gate, timing.finality * 4);
  timing.gate_blocks = Timing{}.gate_blocks;
  return timing;
}

Result<> check_certificate(const Venue& venue, const Roster& roster, const Decision& decision) {
  return check_certificate(venue, roster, id_of(venue, decision.block), decision.certificate);
}

// The roster's engine is not asked for: an epoch's honest voters sign for only one.
Result<> check_certificate(const Venue& venue, const Roster& roster, const Hash& block_id,
                           ByteView certificate) {
  if (const auto proof = decode<sumeragi::Finality>(certificate);
      proof && proof->engine == sumeragi::engine_mark) {
    const sumeragi::Vote vote{.epoch = roster.epoch,
                              .instance = roster.instance,
                              .step = sumeragi::Step::commit,
                              .round = proof->round,
                              .block = descend(venue, block_id, proof->descendants),
                              .root = proof->root};
    if (!sumeragi::certifies(venue, roster,
                             {.vote = vote, .signers = proof->signers, .signature = proof->signature}))
      return refuse("a certificate is not a quorum's");
    return {};
  }
  const auto proof = decode<simplex::Finality>(certificate);
  if (!proof || proof->engine != simplex::Finality{}.engine) return refuse("a certificate is malformed");
  const simplex::Vote vote{.epoch = roster.epoch,
                           .instance = roster.instance,
                           .kind = simplex::VoteKind::finalize,
                           .view = proof->view,
                           .height = proof->height,
                           .block = descend(venue, block_id, proof->descendants)};
  if (!roster.certifies(venue, vote, proof->signatures)) return refuse("a certificate is not a quorum's");
  return {};
}

Bytes certificate_for_parent(const Venue& venue, const Decision& child) {
  const Hash content = content_of(venue, child.block);
  return through<simplex::Finality>(content, child.certificate)
      .or_else([&] { return through<sumeragi::Finality>(content, child.certificate); })
      .value();
}

// A finalize or a commit vote endorses nothing, since it follows the others' votes. The two engines' votes
// differ in length, and so do their proofs.
std::optional<Cast> read_vote(const Venue& venue, NodeId voter, ByteView vote) {
  if (const auto one = decode<sumeragi::SignedVote>(vote)) {
    if (!sumeragi::is_signed(venue, voter, *one)) return std::nullopt;
    return Cast{.epoch = one->vote.epoch,
                .round = one->vote.round,
                .endorsed = one->vote.step == sumeragi::Step::prepare ? std::optional(one->vote.block)
                                                                      : std::nullopt};
  }
  const auto one = decode<simplex::SignedVote>(vote);
  if (!one || !venue.signed_by(voter, one->vote, one->signature)) return std::nullopt;
  return Cast{.epoch = one->vote.epoch,
              .round = one->vote.view,
              .endorsed = one->vote.kind == simplex::VoteKind::notarize ? std::optional(one->vote.block)
                                                                        : std::nullopt};
}

bool votes_conflict(ByteView first, ByteView second) {
  if (first.size() != second.size()) return false;
  if (const auto one = decode<sumeragi::SignedVote>(first))
    return sumeragi::conflict(one->vote, decode<sumeragi::SignedVote>(second)->vote);
  return simplex::conflict(decode<simplex::SignedVote>(first)->vote,
                           decode<simplex::SignedVote>(second)->vote);
}

std::optional<std::pair<Bytes, Bytes>> votes_of(ByteView proof) {
  if (const auto votes = decode<simplex::Conflict>(proof))
    return std::pair(encode(votes->first), encode(votes->second));
  const sumeragi::Proof decoded = decode<sumeragi::Proof>(proof).value();
  const auto* votes = std::get_if<sumeragi::TwoVotes>(&decoded);
  return votes != nullptr ? std::optional(std::pair(encode(votes->first), encode(votes->second)))
                          : std::nullopt;
}

std::optional<Misdeed> read_misdeed(const Venue& venue, NodeId voter, ByteView proof) {
  if (!venue.has_role(voter, Role::voter)) return std::nullopt;
  if (const auto votes = decode<simplex::Conflict>(proof)) return misdeed_in(venue, voter, *votes);
  return decode<sumeragi::Proof>(proof).and_then(
      [&](const sumeragi::Proof& one) { return sumeragi::misdeed_in(venue, voter, one); });
}

std::optional<Bytes> vote_in(ByteView message) {
  if (const auto opened = sumeragi::open(message)) {
    const auto* change = std::get_if<sumeragi::NewView>(&*opened);
    const auto* vote = change != nullptr ? &change->vote : std::get_if<sumeragi::SignedVote>(&*opened);
    return vote != nullptr ? std::optional(encode(*vote)) : std::nullopt;
  }
  const auto decoded = decode<simplex::Message>(message);
  const auto* vote = decoded ? std::get_if<simplex::SignedVote>(&*decoded) : nullptr;
  return vote != nullptr ? std::optional(encode(*vote)) : std::nullopt;
}

}  // namespace sunbook
