#include "node/log_part.hpp"

#include <spdlog/spdlog.h>

#include "replication/follower.hpp"
#include "replication/voter.hpp"

namespace sunbook {
namespace {

// Past this the log waits for replay, and the gate then holds the clients back.
constexpr u64 most_unapplied_bytes = u64{256} << 20U;

}  // namespace

LogPart::LogPart(Shared& shared, LogStore& store, DatagramSink& peers, StatePart& state, TradePart& trade)
    : shared_(shared),
      store_(store),
      state_(state),
      trade_(trade),
      link_(shared.membership, peers),
      voter_(shared.config.identity().role == Role::voter) {
  const Tip& tip = state.replica().tip();
  if (voter_) {
    keeper_ = std::make_unique<Voter>(shared.membership, tip, shared.config.timing, link_);
  } else {
    keeper_ = std::make_unique<Follower>(shared.membership, tip, shared.config.timing, link_, shared.run);
  }
}

void LogPart::receive(std::span<const Datagram> datagrams, Time /*now*/) {
  drain_local_stream();
  counters_.dropped_peer_datagrams +=
      link_.receive(datagrams, [this](NodeId from, const PeerMessage& message) { handle(from, message); });
}

void LogPart::drain_local_stream() {
  shared_.stream.drain(
      [this](const PeerMessage& message) { keeper_->receive(shared_.membership.self, message); });
}

void LogPart::handle(NodeId from, const PeerMessage& message) {
  keeper_->receive(from, message);
  if (voter_) {
    if (const auto* fetch = std::get_if<Fetch>(&message)) serve(from, *fetch);
  } else if (const auto* repair = std::get_if<Repair>(&message)) {
    trade_.with_sequencer(
        [from, asked = *repair](Sequencer& sequencer, Time) { sequencer.repair(from, asked); });
  } else if (const auto* transaction = std::get_if<Transaction>(&message)) {
    trade_.with_sequencer(
        [copy = *transaction](Sequencer& sequencer, Time now) { sequencer.submit(copy, now); });
  }
}

void LogPart::serve(NodeId to, const Fetch& fetch) {
  if (fetch.height >= store_.end()) return;
  if (served_.first != fetch.height) {
    served_ = {fetch.height, fetch.height < store_.first() ? Bytes{} : store_.read(fetch.height)};
  }
  send_pieces(link_, to, fetch, served_.second);
}

Time LogPart::tick(Time now) {
  drain_local_stream();
  while (shared_.unapplied_bytes < most_unapplied_bytes) {
    std::optional<Commit> commit = keeper_->next_commit(now);
    if (!commit) break;
    store(std::move(*commit));
    last_commit_ = now;
  }
  shared_.log_trusted = keeper_->log_trusted();
  const Time next =
      shared_.unapplied_bytes < most_unapplied_bytes ? keeper_->tick(now) : now + block_interval;
  link_.flush();
  watch_clocks(now);
  return next;
}

// Frames are of no use until their header comes, and headers are a block interval apart.
Time LogPart::gather_until(Time now) const {
  constexpr Duration step = micros(100);
  constexpr Duration margin = micros(200);  // more than a sleep overshoots, or the wake-ups would drift late
  return voter_ ? std::max(now + step, last_commit_ + (block_interval - margin)) : now;
}

void LogPart::watch_clocks(Time now) {
  const std::deque<Block>& held = keeper_->receiver().blocks();
  const Duration lead = (held.empty() ? tip().time : held.back().head.header.time) - now;
  if (std::exchange(clock_behind_, lead > clock_tolerance) || !clock_behind_) return;
  spdlog::error(
      "the log's time is {} s ahead of this node's clock; set the wrong clock, and restart its node",
      lead.value / seconds(1).value);
}

void LogPart::store(Commit commit) {
  // A follower's commit is on the voters' disks already, so its final marks need not wait for this one.
  if (!voter_ && !commit.blocks.empty()) {
    trade_.with_sequencer([height = commit.blocks.back().head.header.height](Sequencer& sequencer, Time) {
      sequencer.finalize(height);
    });
  }
  const Bytes record = encode(commit);
  store_.append(record);
  keeper_->stored(commit);
  link_.flush();
  state_.post(std::move(commit), record.size());
  store_.prune(shared_.first_needed, shared_.config.storage.keep_log_bytes);
  ++counters_.commits;
  counters_.log_bytes += record.size();
}

void LogPart::forward(const Transaction& transaction) {
  const Role role = transaction.body.group == whole_venue ? Role::voter : Role::sequencer;
  for (const NodeId node : shared_.config.genesis.nodes_with(role)) link_.send(node, transaction);
}

LogCounters LogPart::counters() const {
  LogCounters counters = counters_;
  counters.repairs = keeper_->receiver().repairs();
  counters.bad_blocks = keeper_->receiver().bad_blocks();
  return counters;
}

}  // namespace sunbook
