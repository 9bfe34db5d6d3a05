// What a voter asks for, answers and repeats when something was lost.
#include "consensus/sumeragi/sumeragi.hpp"

namespace sunbook::sumeragi {

namespace {

// Enough that one is likely to answer, and few enough that a large block is not sent by everyone.
constexpr size_t asked_at_once = 3;

}  // namespace

void Sumeragi::answer(NodeId to, const Need& need, Time now) {
  if (const Offer* offer = need.block ? broadcast_.find(*need.block) : nullptr) {
    const Bytes bytes = enclose(*offer);
    requests_[to.value].charge(now, served_byte_cost * bytes.size());
    host_.send(to, bytes);
  }
  if (need.block) return;
  if (const auto& decided = known(Step::commit, need.round)) return send(to, announcement_of(*decided));
  if (const auto& view = known(Step::new_view, need.round); view && view->vote.round > need.round)
    send(to, announcement_of(*view));
  if (const auto& prepared = known(Step::prepare, need.round)) send(to, announcement_of(*prepared));
}

// Null while it is being fetched: from some who signed for it, and then from everyone.
const Offer* Sumeragi::find_block(const Certificate& certificate, Time now) {
  const Hash& id = certificate.vote.block;
  if (const Offer* offer = broadcast_.find(id)) return offer;
  for (const auto& [sender, sent] : proposals_) {
    for (const Proposal& one : sent | std::views::values) {
      if (one.signed_head.head.block == id) broadcast_.add(id, one.offer, sender);
    }
  }
  if (const Offer* offer = broadcast_.find(id)) return offer;

  if (fetching_.first != id) {
    fetching_ = {id, 0};
    fetch_at_ = now + setup_.timing.grace();
  }
  if (now < fetch_at_) return nullptr;
  const Need need{.round = round_, .block = id};
  if (const u64 attempt = fetching_.second++; attempt < setup_.tuning.signer_attempts) {
    ++counters_.missing_block_fetch_signers;
    std::vector<NodeId> signers = certificate.signers.list();
    std::erase(signers, setup_.self);
    for (size_t i = 0; i < std::min(asked_at_once, signers.size()); ++i)
      send(signers[(setup_.self.value + attempt * asked_at_once + i) % signers.size()], need);
  } else {
    ++counters_.missing_block_fetch_topology;
    send_to_all(need);
  }
  fetch_at_ = now + std::min(setup_.timing.retry() * fetching_.second, setup_.timing.leisure());
  return nullptr;
}

// Whatever was lost, and whoever has restarted, this brings the voters together again.
Time Sumeragi::repeat_if_stuck(Time now) {
  const std::tuple place{round_, pacemaker_.stage(), signer_.reached(round_)};
  const bool busy =
      pacemaker_.stage() || signer_.reached(round_) > round_ || others_are_ahead_ || !signer_.remembers();
  if (std::exchange(stuck_at_, place) != place || !busy) stuck_since_ = never;
  if (!busy) return never;
  // By then a vote has gone to more collectors, and to everyone.
  const Duration pause = pacemaker_.timeout(Stage::collect_aggregator) * 5 / 2 / pacemaker_.backoff();
  if (stuck_since_ == never) {
    stuck_since_ = now;
    next_repeat_ = signer_.remembers() ? now + pause : now;
  }
  if (now < next_repeat_) return next_repeat_;
  const Duration shortest = signer_.remembers() ? pause / 2 : setup_.timing.retry();
  next_repeat_ =
      now + std::clamp((now - stuck_since_) / 2, shortest, std::max(shortest, setup_.timing.leisure()));
  others_are_ahead_ = false;
  if (!signer_.remembers()) send_to_all(Recall{setup_.nonce});
  send_to_all(Need{.round = round_});
  if (!known(Step::commit, round_)) repeat_own();
  return next_repeat_;
}

void Sumeragi::repeat_own() {
  invariant(unsynced_.empty());
  // The others may be idle in an earlier view or slot, and so ask for nothing.
  const auto& entry =
      view_of(round_) == 0 ? known(Step::commit, anchor_.round) : known(Step::new_view, round_);
  if (entry) send_to_all(announcement_of(*entry));
  if (highest()) send_to_all(announcement_of(*highest()));
  const u64 reached = signer_.reached(round_);
  if (const SignedHead* own = signer_.proposal(round_); own != nullptr && reached <= round_ && view_.proposed)
    send_to_all(Proposal{.signed_head = *own, .offer = *broadcast_.find(*view_.proposed)});
  for (const auto& [round, step] :
       {std::pair{round_, Step::prepare}, {round_, Step::commit}, {reached, Step::new_view}}) {
    const SignedVote* vote = tally_.vote(setup_.self, round, step);
    if (vote != nullptr && is_news(vote->vote)) send_to_all(message_of(*vote));
  }
}

}  // namespace sunbook::sumeragi
