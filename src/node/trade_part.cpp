#include "node/trade_part.hpp"

#include <spdlog/spdlog.h>

#include "node/log_part.hpp"
#include "node/state_part.hpp"

namespace sunbook {

void TradePart::install(std::unique_ptr<Sequencer> sequencer) {
  if (sequencer_ && sequencer_->tip().height >= sequencer->tip().height) return;
  retire();
  sequencer_ = std::move(sequencer);
  shared_.office = Office::ready;
  catch_up();
}

void TradePart::follow(BatchPtr batch) {
  waiting_.push_back(std::move(batch));
  catch_up();
}

void TradePart::catch_up() {
  if (!sequencer_) return;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    for (const CommitPtr& commit : waiting_.front()->commits()) {
      const Height height = commit->decision.block.height;
      if (height <= sequencer_->tip().height) continue;
      if (height > sequencer_->tip().height + 1) return;  // a snapshot's state is on its way
      if (sequencer_->follow(*commit)) continue;
      // Its engine has run entries that never became final.
      spdlog::warn("tenure {} is over; this node becomes a standby", sequencer_->tip().term.tenure.value);
      retire();
      // By way of the log part, so that the state has first had every commit that this part has.
      shared_.log([&shared = shared_](LogPart& log, Time) {
        log.hand_over();
        shared.state([](StatePart& state, Time) { state.warm_up_sequencer(); });
      });
      return;
    }
  }
  if (sequencer_->leading() || !shared_.names_this_run(sequencer_->tip().term)) return;
  sequencer_->lead();
  shared_.office = Office::leading;
}

// A run leads once, so no tenure is ever taken up a second time.
void TradePart::retire() {
  shared_.office = Office::warming;
  if (sequencer_ && sequencer_->leading()) ++shared_.run;
  retired_ = counters();
  sequencer_.reset();
}

SequencerCounters TradePart::counters() const {
  return sequencer_ ? sum_of_fields(retired_, sequencer_->counters()) : retired_;
}

void TradePart::send(NodeId to, const PeerMessage& message) {
  to == shared_.membership.self ? shared_.stream.push(message) : outlet_.send(to, message);
}

void TradePart::send_quietly(NodeId to, const PeerMessage& message) {
  to == shared_.membership.self ? shared_.stream.push(message) : outlet_.send_quietly(to, message);
}

}  // namespace sunbook
