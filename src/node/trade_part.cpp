#include "node/trade_part.hpp"

#include <spdlog/spdlog.h>

#include "node/log_part.hpp"
#include "node/state_part.hpp"

namespace sunbook {

void TradePart::receive(std::span<const Datagram> datagrams, Time now) {
  constexpr size_t most_inquiries = 8192;
  if (sequencer_) sequencer_->receive(datagrams, now);
  if (data_node_) data_node_->receive(datagrams, now);
  if (shared_.config.identity.role != Role::voter || !shared_.config.genesis.chain ||
      *inquiries_ > most_inquiries)
    return;
  std::vector<std::pair<Bytes, Address>> copies;
  for (const Datagram& one : datagrams) copies.emplace_back(Bytes(std::from_range, one.bytes), one.peer);
  *inquiries_ += copies.size();
  shared_.state([all = std::move(copies), waiting = inquiries_](StatePart& state, Time then) {
    for (const auto& [bytes, from] : all) state.steward()->receive(bytes, from, then);
    *waiting -= all.size();
  });
}

void TradePart::install(std::unique_ptr<Sequencer> sequencer) {
  if (sequencer_ && sequencer_->tip().height >= sequencer->tip().height) return;
  retire();
  sequencer_ = std::move(sequencer);
  shared_.office = Office::ready;
  catch_up();
}

void TradePart::follow(BatchPtr batch, std::vector<chain::Dispatch> dispatches) {
  waiting_.emplace_back(std::move(batch), std::move(dispatches));
  catch_up();
}

void TradePart::follow(FinalWindow window) {
  if (window_ && window_->tip.epoch == window.tip.epoch &&
      shared_.own(window_->tip).term.tenure == shared_.own(window.tip).term.tenure)
    window.blocks = std::move(window_->blocks);
  window_ = std::move(window);
  catch_up();
}

// False if the sequencer's engine may have run entries that never became final.
bool TradePart::follow_all() {
  if (window_ && !sequencer_->follow(*window_)) return false;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const auto& [batch, dispatches] = waiting_.front();
    for (const auto& [index, commit] : batch->commits() | std::views::enumerate) {
      const Height height = commit->decision.block.height;
      if (height > sequencer_->tip().height + 1) return true;  // a snapshot's state is on its way
      if (height > sequencer_->tip().height &&
          !sequencer_->follow(*commit, dispatches.empty() ? nullptr : &dispatches.begin()[index]))
        return false;
    }
  }
  return true;
}

void TradePart::catch_up() {
  if (!sequencer_) return;
  if (!follow_all()) {
    spdlog::warn("its tenure is over; this node becomes a standby");
    retire();
    // By way of the log part, so that the state has first had every commit that this part has.
    shared_.log([&shared = shared_](LogPart& log, Time) {
      log.hand_over();
      shared.state([](StatePart& state, Time) { state.warm_up_sequencer(); });
    });
    return;
  }
  if (!waiting_.empty()) return;

  const Tip& tip = sequencer_->tip();
  if (window_ && window_->follows < tip.epoch) window_.reset();
  if (!sequencer_->leading() && shared_.own(tip).phase == Phase::trading && shared_.names_this_run(tip))
    sequencer_->lead();
  if (window_ && shared_.names_this_run(window_->tip)) {
    const std::pair tenure{window_->tip.epoch, shared_.own(window_->tip).term.tenure};
    if (std::exchange(collected_, tenure) != tenure) sequencer_->collect(*window_);
  }
  show_office();
}

Time TradePart::tick(Time now) {
  if (!sequencer_) return never;
  const Time due = sequencer_->tick(now);
  show_office();
  return due;
}

// It writes only what has changed, since the other threads read these often.
void TradePart::show_office() {
  const auto show = [](auto& shown, auto value) {
    if (shown.load(std::memory_order_relaxed) != value) shown = value;
  };
  show(shared_.office, sequencer_->leading() ? Office::leading : Office::ready);
  show(shared_.collecting, sequencer_->collecting());
  show(shared_.keyed, sequencer_->has_all_keys());
}

// A run ends with any tenure that it has not sealed, so no tenure is ever taken up a second time.
void TradePart::retire() {
  shared_.office = Office::warming;
  shared_.collecting = false;
  if (sequencer_ && (sequencer_->leading() || sequencer_->collecting())) ++shared_.run;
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
