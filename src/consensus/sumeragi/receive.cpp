// What a voter takes from its journal and its peers.
#include "consensus/sumeragi/sumeragi.hpp"

namespace sunbook::sumeragi {

namespace {

constexpr u64 views_ahead = 8;  // for which votes and proposals are kept
constexpr size_t proposals_of_each = 2;

constexpr Duration request_cost = micros(500);
constexpr Duration request_burst = millis(50);

}  // namespace

// The log is synced at leisure, so the journal may hold many slots after the anchor.
void Sumeragi::restore(const Memory& memory) {
  const u64 first = next_slot(setup_.anchor.round);
  for (const Bytes& bytes : memory.notes) {
    std::visit(Overloaded{
                   [&](const Offer& offer) {
                     if (offer.block.round >= first)
                       broadcast_.restore(id_of(setup_.venue, offer.block), offer);
                   },
                   [&](const SignedVote& vote) {
                     signer_.restore(vote.vote);
                     // A torn write can keep a vote and lose the data that it promises.
                     const Offer* offer = broadcast_.find(vote.vote.block);
                     const bool is_held = offer != nullptr && host_.holds(offer->block);
                     if (is_held) secured_.insert(vote.vote.block);
                     if (is_held || vote.vote.step == Step::new_view) tally_.add(setup_.self, vote, {});
                   },
                   [&](const Certificate& certificate) {
                     auto& kept = certificates_[slot_of(certificate.vote.round)].of(certificate.vote.step);
                     if (!kept || kept->vote.round < certificate.vote.round) kept = certificate;
                   },
                   [&](const auto& own) { signer_.restore(own); },
               },
               decode<Note>(bytes).value());
  }
}

void Sumeragi::receive(NodeId from, ByteView bytes, Time now) {
  const auto message = open(bytes);
  if (!message || tally_.muted(from, now)) return drops_.count(message ? Drop::flood : Drop::malformed);
  if (const auto* advert = std::get_if<Advert>(&*message)) return adverts_.hear(from, *advert);
  // A barred voter is still answered, so that it can follow.
  const bool only_asks = std::holds_alternative<Need>(*message) || std::holds_alternative<Recall>(*message) ||
                         std::holds_alternative<Want>(*message);
  if (!only_asks && (barred_.has(from) || (setup_.tuning.mismatch_fail_closed && adverts_.differs(from))))
    return;
  const auto may_ask = [&] {
    const bool admitted = requests_[from.value].admit(now, request_cost, request_burst);
    if (!admitted) drops_.count(Drop::flood);
    return admitted;
  };
  std::visit(Overloaded{
                 [&](const Proposal& proposal) { take(from, proposal, now); },
                 [&](const SignedVote& vote) { take(from, vote, now); },
                 [&](const NewView& change) {
                   if (!change.highest || take(from, *change.highest, now)) take(from, change.vote, now);
                 },
                 [&](const Announcement& announcement) { take(from, announcement, now); },
                 [&](const Need& need) {
                   if (may_ask()) answer(from, need, now);
                 },
                 [&](const Offer& offer) { take(from, offer); },
                 [&](const Recall& recall) {
                   if (!may_ask()) return;
                   Recalled recalled = signer_.answer(recall, anchor_.round);
                   const auto& decided = known(Step::commit, recalled.reached);
                   recalled.highest = decided ? decided : known(Step::prepare, recalled.reached);
                   send(from, recalled);
                 },
                 [&](const Recalled& recalled) {
                   if (!recalled.highest || take(from, *recalled.highest, now)) signer_.hear(from, recalled);
                 },
                 [](const Advert&) {},
                 [&](const auto& of_a_payload) { broadcast_.receive(from, of_a_payload, now); },
             },
             *message);
}

// Whether what is for that round is worth keeping.
bool Sumeragi::is_near(u64 round) {
  others_are_ahead_ = others_are_ahead_ || round > round_;
  const bool is_ahead =
      round > round_ + views_ahead && (round < next_slot(round_) || round > next_slot(round_) + views_ahead);
  if (is_ahead) drops_.count(Drop::too_far_ahead);
  return !is_ahead && slot_of(round) >= slot_of(round_) && round + views_ahead >= round_;
}

bool Sumeragi::is_news(const Vote& vote) const {
  if (slot_of(vote.round) < slot_of(round_) || known(Step::commit, vote.round)) return false;
  const auto& kept = known(vote.step, vote.round);
  return (!kept || kept->vote.round < vote.round) && (vote.step != Step::new_view || vote.round > round_);
}

void Sumeragi::take(NodeId from, const Proposal& proposal, Time now) {
  const auto& [head, signature] = proposal.signed_head;
  if (head.epoch != setup_.roster.epoch || head.instance != setup_.roster.instance)
    return drops_.count(Drop::malformed);
  if (!is_near(head.round)) return;
  auto& sent = proposals_[from];
  const auto earlier = sent.find(head.round);
  if (earlier != sent.end() && earlier->second.signed_head.head.block == head.block) return;
  if (sent.size() == proposals_of_each && head.round < sent.begin()->first) return;
  const ConsensusBlock& block = proposal.offer.block;
  if (slot_of(block.round) != slot_of(head.round) || head.block != id_of(setup_.venue, block) ||
      !setup_.venue.signed_by(from, head, signature))
    return tally_.mute(from, now);
  if (earlier != sent.end()) {
    tally_.accuse(from, TwoProposals{.first = earlier->second.signed_head, .second = proposal.signed_head});
    return tally_.mute(from, now);
  }
  if (head.justify && !take(from, *head.justify, now)) {
    if (misdeed_in(setup_.venue, from, proposal.signed_head)) tally_.accuse(from, proposal.signed_head);
    return;
  }
  // One that is no news has not been checked.
  if (const auto& kept = known(Step::prepare, head.round);
      is_backed(head) && (!kept || kept->vote != head.justify->vote) &&
      !(tally_.well_formed(head.justify->vote) && certifies(setup_.venue, setup_.roster, *head.justify)))
    return tally_.mute(from, now);
  sent.emplace(head.round, proposal);
  if (sent.size() > proposals_of_each) sent.erase(sent.begin());
}

void Sumeragi::take(NodeId from, const SignedVote& vote, Time now) {
  if (!tally_.well_formed(vote.vote)) return drops_.count(Drop::malformed);
  if (vote.vote.step == Step::new_view && slot_of(vote.vote.round) == slot_of(round_))
    tally_.note_wish(from, vote.vote.round);
  if (!is_near(vote.vote.round)) return;
  ++counters_.votes_ingested;
  tally_.add(from, vote, now);
}

void Sumeragi::take(NodeId from, const Announcement& announcement, Time now) {
  if (!take(from, announcement.certificate, now) && misdeed_in(setup_.venue, from, announcement))
    tally_.accuse(from, announcement);
}

// False only if it was checked, and is forged.
bool Sumeragi::take(NodeId from, const Certificate& certificate, Time now) {
  const Vote& vote = certificate.vote;
  if (!tally_.well_formed(vote)) {
    drops_.count(Drop::malformed);
    return true;
  }
  others_are_ahead_ = others_are_ahead_ || slot_of(vote.round) > slot_of(round_);
  const auto& decided = known(Step::commit, vote.round);
  const bool is_rival = vote.step == Step::commit && decided && decided->vote.block != vote.block;
  // Further behind, the host catches up faster.
  if (!is_rival && (!is_news(vote) || slot_of(vote.round) > slot_of(round_) + 1)) {
    if (vote.step == Step::new_view) ++counters_.view_change_proof_stale;
    return true;
  }
  if (!certifies(setup_.venue, setup_.roster, certificate)) {
    if (vote.step == Step::new_view) ++counters_.view_change_proof_rejected;
    tally_.mute(from, now);
    return false;
  }
  is_rival ? report_conflict(*decided, certificate) : adopt(certificate, now);
  return true;
}

// More voters have lied than any quorum can bear. What is final here stays so.
void Sumeragi::report_conflict(const Certificate& decided, const Certificate& rival) {
  ++counters_.commit_conflict;
  if (!conflict_) {
    conflict_ = {.first = decided, .second = rival};
    for (const Certificate& one : {decided, rival}) send_to_all(announcement_of(one));
  }
  if (!conflict(decided.vote, rival.vote)) return;
  for (const NodeId voter : rival.signers.list()) {
    if (decided.signers.has(voter)) tally_.accuse(voter, TwoCertificates{.first = decided, .second = rival});
  }
}

void Sumeragi::take(NodeId from, const Offer& offer) {
  if (broadcast_.find(fetching_.first) == nullptr && id_of(setup_.venue, offer.block) == fetching_.first)
    broadcast_.add(fetching_.first, offer, from);
}

}  // namespace sunbook::sumeragi
