// What a voter takes from its journal and its peers, and what it repeats for them.
#include "consensus/simplex/simplex.hpp"

namespace sunbook::simplex {
namespace {

constexpr View views_ahead = 32;  // for which votes and proposals are kept
constexpr View views_per_answer = 16;
constexpr Duration request_cost = micros(500);
constexpr Duration request_burst = millis(50);

}  // namespace

void Simplex::restore(const Memory& memory) {
  for (const Bytes& bytes : memory.notes) {
    std::visit(Overloaded{
                   [&](const ConsensusBlock& block) {
                     const Hash id = id_of(setup_.venue, block);
                     tree_.add(id, block);
                     proposals_[block.round] = id;
                   },
                   [&](const SignedVote& vote) {
                     signer_.restore(vote);
                     // A torn write can keep a vote and lose the data that it promises.
                     const ConsensusBlock* block = tree_.find(vote.vote.block);
                     if (vote.vote.kind != VoteKind::notarize || (block != nullptr && host_.holds(*block)))
                       tally_.add(setup_.self, vote, {});
                   },
                   [&](const Certificate& certificate) { adopt(certificate); },
                   [&](const Floor& floor) { signer_.restore(floor); },
               },
               decode<Note>(bytes).value());
  }
}

void Simplex::receive(NodeId from, ByteView bytes, Time now) {
  const auto message = decode<Message>(bytes);
  if (!message || tally_.muted(from, now)) {
    drops_.count(message ? Drop::flood : Drop::malformed);
    return;
  }
  // A barred voter is still answered, so that it can follow.
  if (barred_.has(from) && !std::holds_alternative<Need>(*message) &&
      !std::holds_alternative<Recall>(*message))
    return;
  const auto may_ask = [&] {
    const bool admitted = requests_[from.value].admit(now, request_cost, request_burst);
    if (!admitted) drops_.count(Drop::flood);
    return admitted;
  };
  std::visit(Overloaded{
                 [&](const ConsensusBlock& block) { take(from, block); },
                 [&](const SignedVote& vote) { take(from, vote, now); },
                 [&](const Certificate& certificate) { take(from, certificate, now); },
                 [&](const Need& need) {
                   if (may_ask()) answer(from, need);
                 },
                 [&](const Recall& recall) {
                   if (may_ask()) send(from, signer_.answer(recall, tree_.anchor().round));
                 },
                 [&](const Recalled& recalled) { signer_.hear(from, recalled); },
             },
             *message);
}

bool Simplex::in_window(View view) {
  highest_seen_ = std::max(highest_seen_, view);
  if (view > view_ + views_ahead) drops_.count(Drop::too_far_ahead);
  return view > tree_.anchor().round && view <= view_ + views_ahead && !far_behind();
}

void Simplex::take(NodeId from, const ConsensusBlock& block) {
  const Hash id = id_of(setup_.venue, block);
  if (block.round > tree_.anchor().round) tree_.offer(id, block);
  if (from == leader(block.round) && in_window(block.round) && proposals_.try_emplace(block.round, id).second)
    tree_.add(id, block);
}

void Simplex::take(NodeId from, const SignedVote& vote, Time now) {
  if (!tally_.well_formed(vote.vote)) {
    drops_.count(Drop::malformed);
    return;
  }
  heard_in_[from.value] = std::max(heard_in_[from.value], std::min(vote.vote.view, view_ + views_ahead));
  if (in_window(vote.vote.view)) tally_.add(from, vote, now);
}

void Simplex::take(NodeId from, const Certificate& certificate, Time now) {
  const Vote& vote = certificate.vote;
  if (!tally_.well_formed(vote)) {
    drops_.count(Drop::malformed);
    return;
  }
  if (vote.view <= tree_.anchor().round || far_behind() ||
      tally_.certificate(vote.view, vote.kind) != nullptr || !tally_.check(from, certificate, now)) {
    return;
  }
  for (const VoterSignature& one : certificate.signatures)
    heard_in_[one.voter.value] = std::max(heard_in_[one.voter.value], vote.view);
  if (signer_.remembers()) host_.note(vote.view, encode(Note{certificate}));
  adopt(certificate);
}

void Simplex::answer(NodeId to, const Need& need) {
  const ConsensusBlock* block = need.block ? tree_.find(*need.block) : nullptr;
  for (View sent = 0; block != nullptr && sent < views_per_answer; ++sent, block = tree_.find(block->parent))
    send(to, *block);
  if (last_finalization_ && last_finalization_->vote.view >= need.view) send(to, *last_finalization_);
  // Backwards, as the asker looks for a parent.
  for (View back = 0; back < views_per_answer && back < need.view; ++back)
    send_certificates(to, need.view - back);
  if (view_ - 1 > need.view) send_certificates(to, view_ - 1);
}

void Simplex::send_certificates(NodeId to, View view) {
  for (const VoteKind kind : vote_kinds) {
    if (const Certificate* certificate = tally_.certificate(view, kind)) send(to, *certificate);
  }
}

// Whatever was lost, and whoever has restarted, this brings the voters together again.
Time Simplex::repeat_if_stuck(Time now) {
  const bool busy = progress_.work_since != never || view_ > tree_.anchor().round + 1 ||
                    highest_seen_ >= view_ || signer_.last_voted() >= view_ || !signer_.remembers();
  if (!busy) {
    stuck_since_ = never;
    return never;
  }
  if (stuck_since_ == never) {
    stuck_since_ = now;
    next_repeat_ = signer_.remembers() ? now + setup_.timing.retry() : now;
  }
  if (now < next_repeat_) return next_repeat_;
  next_repeat_ = now + std::clamp((now - stuck_since_) / 2, setup_.timing.retry(), setup_.timing.leisure());
  highest_seen_ = 0;

  invariant(unsynced_.empty());
  if (!signer_.remembers()) broadcast(Recall{setup_.nonce});
  // Even when far behind: after a power cut, no log may hold what the journals do.
  if (tree_.need()) broadcast(*tree_.need());
  if (far_behind()) return next_repeat_;
  broadcast(Need{.view = view_});
  for (const NodeId voter : setup_.roster.voters) {
    if (voter != setup_.self) send_certificates(voter, view_ - 1);
  }
  if (leader(view_) == setup_.self && proposals_.contains(view_))
    broadcast(*tree_.find(proposals_.at(view_)));
  for (const auto& [view, kind] :
       {std::pair{view_ - 1, VoteKind::finalize}, std::pair{view_, VoteKind::notarize},
        std::pair{view_, VoteKind::nullify}}) {
    if (const SignedVote* vote = tally_.vote(setup_.self, view, kind)) broadcast(*vote);
  }
  return next_repeat_;
}

}  // namespace sunbook::simplex
