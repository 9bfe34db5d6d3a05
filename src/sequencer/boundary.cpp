// How a sequencer ends one epoch, and begins another.
#include "sequencer/sequencer.hpp"

namespace sunbook {
namespace {

// More than the stamps of one batch can run ahead of the clock.
constexpr Duration seal_slack = micros(10);
static_assert(u64{max_lanes} * most_lane_packets < seal_slack.value);

}  // namespace

Time Sequencer::seal_due() const {
  return tip_.epoch == log_->epoch() && tip_.plan.go ? tip_.seal_time() - seal_slack : never;
}

void Sequencer::seal(Time now) {
  responder_.flush();
  log_->seal(tip_.seal_time(), now);
  responder_.block_closed(log_->last_closed());
  stage_ = Stage::sealed;
}

// For a commit that the tip has just taken.
bool Sequencer::finalize(const Commit& commit) {
  if (tip_.epoch != log_->epoch() || own_tip().term.tenure != log_->tenure() || !log_->finalize(own_tip()))
    return false;
  responder_.finalize(own_tip().block);
  const ConsensusBlock& decided = commit.decision.block;
  if (decided.go || !decided.transactions.empty()) herald_.reconsider();
  timing_ = timing_at(tip_);
  seal_at_ = seal_due();
  if (own_tip().phase == Phase::sealed) {
    responder_.end();
    stage_ = Stage::following;
    halted_ = false;
  }
  return true;
}

bool Sequencer::follow(const FinalWindow& window) {
  const Tip& tip = window.tip;
  if (window.follows < tip_.epoch) return true;
  ahead_ = {.epoch = tip.epoch, .boundary = window.boundary, .crew = tip.crew(venue_)};
  const auto is_own = [&](Epoch epoch, Tenure tenure) {
    return tip.epoch == epoch && tip.of(group_).term.tenure == tenure;
  };
  if (collecting()) return is_own(collector_->epoch(), collector_->tenure()) && collector_->follow(window);
  const bool has_opened = leading() && log_->epoch() > window.follows;
  return !has_opened || (is_own(log_->epoch(), log_->tenure()) && log_->finalize(tip.of(group_)));
}

void Sequencer::collect(const FinalWindow& window) {
  collector_.emplace(venue_, timing_at(window.tip), window, logs_[log_ == logs_.data() ? 1 : 0], responder_,
                     state());
  responder_.flush();
}

// A packet for any epoch but the one that this node is trading.
void Sequencer::take_stray(const Request& request, const Datagram& datagram, Time now) {
  SessionLink* link =
      responder_.find_sender(request, counters_.dropped_unknown_session, counters_.dropped_bad_tag);
  if (link == nullptr || !may_come_from(state(), link->session, datagram.peer)) return;
  const auto is_for = [&](Epoch epoch) { return request.header().epoch == static_cast<u16>(epoch.value); };
  if (collecting() && is_for(collector_->epoch())) {
    if (!collector_->take(request, *link, datagram, now)) return;
    ++counters_.packets;
    counters_.messages += request.count();
    counters_.queued += request.count();
    return;
  }

  const bool moved =
      ahead_ && (stage_ == Stage::sealed || own_tip().phase == Phase::sealed || now >= ahead_->boundary);
  if ((ahead_ && is_for(ahead_->epoch)) || (!moved && is_for(tip_.epoch))) {
    link->caller = datagram.peer;  // a standby does not answer, but calls back if it takes over
    return;
  }
  ++counters_.out_of_turn;
  herald_.redirect(*link, datagram.peer, moved ? ahead_->epoch : tip_.epoch,
                   moved ? ahead_->crew : tip_.crew(venue_), now);
}

Time Sequencer::tick_window(Time now) {
  const Time due = collector_->tick(now);
  if (stage_ == Stage::following && tip_.phase() == Phase::sealed && tip_.epoch == collector_->follows()) {
    responder_.begin(collector_->epoch(), collector_->tenure());
    stage_ = Stage::applying;
    if (inbox_) drain();
  }
  if (stage_ != Stage::applying) return due;
  send_frames();  // before any lane looks
  apply(collector_->unapplied(), collector_->exclusions());
  if (inbox_) collector_->wind_up(now);
  if (collector_->can_open(now)) open(now);
  return due;
}

// The auctions are due at once, and so are the next entries after the opening.
void Sequencer::open(Time now) {
  began_ = collector_->boundary();
  collector_->close(now);
  collector_.reset();
  log_ = &logs_[log_ == logs_.data() ? 1 : 0];
  run(WindowStep::open, now);
  begin_trading();
}

}  // namespace sunbook
