#include "sim/speech.hpp"

namespace sunbook::sim {

namespace {

constexpr std::array sumeragi_steps{sumeragi::Step::prepare, sumeragi::Step::new_view,
                                    sumeragi::Step::commit};

void read_into(Speech& speech, const simplex::Message& message) {
  if (const auto* block = std::get_if<ConsensusBlock>(&message)) {
    speech.block = *block;
    speech.round = block->round;
  }
  const auto* one = std::get_if<simplex::SignedVote>(&message);
  if (one == nullptr) return;
  const simplex::Vote& vote = one->vote;
  speech.vote = {.epoch = vote.epoch,
                 .say = Say{std::to_underlying(vote.kind)},
                 .round = vote.view,
                 .height = vote.height,
                 .block = vote.block};
  speech.signature = encode(one->signature);
}

void read_into(Speech& speech, const sumeragi::Message& message) {
  speech.is_sumeragi = true;
  if (const auto* proposal = std::get_if<sumeragi::Proposal>(&message)) {
    speech.block = proposal->offer.block;
    speech.round = proposal->signed_head.head.round;
  }
  const auto* change = std::get_if<sumeragi::NewView>(&message);
  const auto* one = change != nullptr ? &change->vote : std::get_if<sumeragi::SignedVote>(&message);
  if (one == nullptr) return;
  const sumeragi::Vote& vote = one->vote;
  const auto say = static_cast<Say>(std::ranges::find(sumeragi_steps, vote.step) - sumeragi_steps.begin());
  speech.vote = {.epoch = vote.epoch,
                 .say = say,
                 .round = vote.round - (say == Say::give_up ? 1 : 0),
                 .block = vote.block,
                 .root = vote.root};
  speech.signature = encode(one->signature);
}

Speech said(const Bytes& bytes) { return overhear(ConsensusMessage{.bytes = bytes}).value(); }

}  // namespace

std::optional<Speech> overhear(const PeerMessage& message) {
  const auto* consensus = std::get_if<ConsensusMessage>(&message);
  if (consensus == nullptr) return std::nullopt;
  Speech speech{.bytes = {std::from_range, consensus->bytes}};
  if (const auto opened = sumeragi::open(consensus->bytes)) {
    read_into(speech, *opened);
  } else if (const auto decoded = decode<simplex::Message>(consensus->bytes)) {
    read_into(speech, *decoded);
  } else {
    return std::nullopt;
  }
  return speech;
}

Speech cast(const Venue& venue, const NodeKeys& keys, const Voice& voice, bool is_sumeragi) {
  const Voice kept = voice.say == Say::give_up ? Voice{} : voice;
  if (!is_sumeragi) {
    const simplex::Vote vote{.epoch = voice.epoch,
                             .kind = simplex::VoteKind{std::to_underlying(voice.say)},
                             .view = voice.round,
                             .height = kept.height,
                             .block = kept.block};
    return said(encode(
        simplex::Message{simplex::SignedVote{.vote = vote, .signature = venue.sign(keys.signing, vote)}}));
  }
  const sumeragi::Vote vote{.epoch = voice.epoch,
                            .step = sumeragi_steps.at(std::to_underlying(voice.say)),
                            .round = voice.round + (voice.say == Say::give_up ? 1 : 0),
                            .block = kept.block,
                            .root = kept.root};
  return said(sumeragi::enclose(sumeragi::SignedVote{
      .vote = vote, .signature = keys.aggregates->sign(keys.voting, venue.digest(vote))}));
}

Speech swap_block(const Venue& venue, const NodeKeys& keys, const Speech& proposal,
                  const ConsensusBlock& block) {
  if (!proposal.is_sumeragi) return said(encode(simplex::Message{block}));
  auto changed = std::get<sumeragi::Proposal>(sumeragi::open(proposal.bytes).value());
  changed.offer.block = block;
  changed.signed_head.head.block = id_of(venue, block);
  changed.signed_head.signature = venue.sign(keys.signing, changed.signed_head.head);
  return said(sumeragi::enclose(changed));
}

}  // namespace sunbook::sim
