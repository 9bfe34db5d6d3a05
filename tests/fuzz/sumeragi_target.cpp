#include "consensus/sumeragi/payload.hpp"
#include "stake/electorate.hpp"
#include "support/sumeragi_rig.hpp"
#include "targets.hpp"

namespace sunbook::test {

namespace {

using Lone = SumeragiRig;

// Mode: the sender's place in its low bits, then whether to sign it anew, and whether time passes.
bool fuzz_sumeragi(ByteView input) {
  Lone voter;
  bool heard = false;
  for (const Part& part : split_parts(input)) {
    const NodeId from = Lone::order()[part.mode % 4];
    auto message = decode<sumeragi::Message>(part.bytes);
    if (!message || from == voter.self) continue;
    heard = true;
    if (auto* vote = std::get_if<sumeragi::SignedVote>(&*message); vote != nullptr && part.has(4))
      *vote = Lone::vote_of(from, vote->vote);
    if (auto* proposal = std::get_if<sumeragi::Proposal>(&*message); proposal != nullptr && part.has(4))
      *proposal = Lone::proposal(proposal->offer);
    voter.hear(from, *message);
    if (part.has(8)) voter.pass(millis(150));
  }
  for (const Decision& decision : voter.decided)
    invariant(check_certificate(Lone::venue(), Lone::roster(), decision).has_value());
  return heard;
}

std::vector<Bytes> sumeragi_seeds() {
  static const Bytes payload(2000, 7);
  const sumeragi::Offer offer{.block = {.round = Lone::first_round, .ranges = {{}}},
                              .manifest = sumeragi::manifest_of(payload, 1280)};
  const Hash id = id_of(Lone::venue(), offer.block);
  const auto by = [](u8 mode, const sumeragi::Message& message) {
    return Part{.mode = mode, .bytes = encode(message)};
  };
  const auto vote = [&](sumeragi::Step step) {
    return sumeragi::Vote{.step = step, .round = Lone::first_round, .block = id};
  };
  const auto sum = [&](sumeragi::Step step) {
    return by(2, Lone::announcement(Lone::order()[2], Lone::certificate(vote(step))));
  };
  const auto slice = [&](u32 index) {
    return by(0, sumeragi::Slice{id, index, sumeragi::slice_of(payload, index)});
  };
  const auto wish = [&](u8 place) {
    return by(place, sumeragi::NewView{Lone::vote_of(Lone::order()[place], {.step = sumeragi::Step::new_view,
                                                                            .round = Lone::first_round + 1}),
                                       Lone::certificate(vote(sumeragi::Step::prepare))});
  };
  return {join_parts({slice(0), by(4, Lone::proposal(offer)), slice(1),
                      by(6, sumeragi::SignedVote{vote(sumeragi::Step::prepare)}),
                      by(7, sumeragi::SignedVote{vote(sumeragi::Step::prepare)}),
                      by(2, sumeragi::Want{id, {0, 1}}), sum(sumeragi::Step::commit)}),
          join_parts({sum(sumeragi::Step::prepare), by(10, offer), by(0, sumeragi::Deliver{id, {{15}}}),
                      wish(2), wish(3), by(8, sumeragi::Need{Lone::first_round})}),
          join_parts({by(0, sumeragi::Recall{}), by(0, sumeragi::Recalled{}), by(0, sumeragi::Advert{}),
                      by(0, sumeragi::Ready{id})})};
}

bool fuzz_filing(ByteView input) {
  const Venue& venue = Lone::venue();
  const auto filing = decode<Filing>(input);
  if (!filing) return false;
  std::ignore = stake::is_authentic(venue, *filing);
  stake::ElectoratePtr electorate = stake::found(venue.genesis());
  const stake::Place place{.time = sim::start_time};
  for (const NodeId voter : {NodeId{1}, no_voter})
    stake::enact(electorate, venue.genesis().nodes, {StakeGrant{{1}, 100, voter}}, {});
  stake::follow(electorate, venue, Lone::roster(), {}, place, place.time);
  stake::follow(electorate, venue, Lone::roster(), {&*filing, 1}, place, place.time + seconds(1'000'000));
  u64 sum = electorate->burnt + electorate->stakers.front().free;
  for (const stake::Backing& one : electorate->backings) sum += one.amount;
  invariant(sum == 200);
  return true;
}

std::vector<Bytes> filing_seeds() {
  const sumeragi::Certificate sum = Lone::certificate({});
  const auto against = [](const sumeragi::Proof& proof) {
    return encode(Filing{Indictment{{.voter = {1}}, encode(proof)}});
  };
  return {encode(Filing{SignedStakeOrder{{{1}, 1, StakeMove::bond, {1}, 5}}}),
          encode(Filing{SignedStakeOrder{{{1}, 1, StakeMove::unbond, {1}, 5}}}),
          encode(Filing{SignedSeedShare{}}),
          against(sumeragi::TwoVotes{Lone::vote_of({1}, {}), Lone::vote_of({1}, {.block = {1}})}),
          against(sumeragi::TwoCertificates{sum, Lone::certificate({.block = {1}})}),
          against(Lone::announcement({1}, sum)),
          against(sumeragi::TwoProposals{})};
}

}  // namespace

const FuzzTarget sumeragi_target{"sumeragi", fuzz_sumeragi, sumeragi_seeds};
const FuzzTarget filing_target{"filing", fuzz_filing, filing_seeds};

}  // namespace sunbook::test
