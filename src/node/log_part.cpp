#include "node/log_part.hpp"

#include <spdlog/spdlog.h>

#include "node/archive_part.hpp"
#include "node/state_part.hpp"
#include "replication/follower.hpp"

namespace sunbook {
namespace {

// Past this the log waits for replay and the disk. If a quorum's does, the gate holds the clients back.
constexpr u64 most_backlog = u64{64} << 20U;
// In commits. A node that has been current stays so through a short lag.
constexpr u64 slack_at_first = 16;
constexpr u64 slack_later = 1024;

}  // namespace

LogPart::LogPart(Shared& shared, const Tip& tip, Disk& disk, DatagramSink& peers, const Secret& entropy)
    : shared_(shared),
      genesis_(shared.config.genesis),
      link_(shared.membership, keyed_hash(entropy, {bytes_of("links")}), shared.config.timing, peers, drops_),
      context_{.membership = shared.membership,
               .venue = shared.membership.venue,
               .timing = shared.config.timing,
               .sender = *this,
               .drops = drops_},
      lags_(genesis_.nodes.size()) {
  const StorageConfig& storage = shared.config.storage;
  const CatchUp::Options catch_up{.snapshot_gap = storage.keeps_whole_log() ? ~u64{0} : storage.snapshot_gap,
                                  .seed = draw(entropy, "requests")};
  Ledger& ledger = *this;
  if (shared.config.identity().role != Role::voter) {
    keeper_ = std::make_unique<Follower>(context_, tip, ledger, catch_up);
    return;
  }
  Journal::Recovered recovered;
  const Journal::Options options{.file_size = storage.journal_bytes,
                                 .page_size = storage.page_bytes,
                                 .salt_seed = draw(entropy, "journal")};
  journal_.emplace(disk, context_.venue.id(), options, recovered);
  if (!recovered.damage.empty())
    spdlog::error("{}; the journal is set aside, and this voter waits until it cannot contradict it",
                  recovered.damage);
  auto voter = std::make_unique<Voter>(
      context_, ledger,
      Voter::Start{
          .tip = tip, .journal = *journal_, .recovered = std::move(recovered), .catch_up = catch_up});
  voter_ = voter.get();
  keeper_ = std::move(voter);
}

void LogPart::receive(std::span<const Datagram> datagrams, Time now) { link_.receive(datagrams, *this, now); }

void LogPart::on_message(NodeId from, const PeerMessage& message, Time now) {
  if (!gatekeeper_.admit(from, message, now)) return;
  const u64 bad_signatures = drops_.of(Drop::bad_signature);
  keeper_->receive(from, message, now);
  if (drops_.of(Drop::bad_signature) != bad_signatures && !std::holds_alternative<ConsensusMessage>(message))
    gatekeeper_.mute(from, now);

  if (const auto* fetch = std::get_if<Fetch>(&message)) serve(from, *fetch, now);
  if (const auto* status = std::get_if<Status>(&message)) {
    lags_[from.value] = tip().height - std::min(tip().height, status->height);
    if (status->root) note(roots_.add_vote(from, *status->root));
  }
  pass_to_sequencer(from, message);
}

void LogPart::on_key(NodeId peer, const TagKey& key) {
  if (shared_.can_sequence())
    shared_.trade([peer, key](TradePart& trade, Time) { trade.set_key(peer, key); });
  announce_at_ = {};
}

void LogPart::send(NodeId to, const PeerMessage& message) {
  to == shared_.membership.self ? pass_to_sequencer(to, message) : link_.outlet().send(to, message);
}

void LogPart::pass_to_sequencer(NodeId from, const PeerMessage& message) {
  if (shared_.office != Office::leading) return;
  if (const auto* repair = std::get_if<Repair>(&message)) {
    shared_.trade([from, asked = *repair](TradePart& trade, Time now) {
      if (trade.sequencer() != nullptr) trade.sequencer()->repair(from, asked, now);
    });
  } else if (const auto* transaction = std::get_if<Transaction>(&message)) {
    shared_.trade([copy = *transaction](TradePart& trade, Time now) {
      if (trade.sequencer() != nullptr) trade.sequencer()->submit(copy, now);
    });
  }
}

void LogPart::forward(const Transaction& transaction) {
  if (transaction.body.group != whole_venue) {
    send(tip().term.sequencer, transaction);
    return;
  }
  context_.send_to(genesis_.nodes_with(Role::voter), transaction);
  if (voter_ != nullptr) keeper_->receive(shared_.membership.self, transaction, {});
}

void LogPart::serve(NodeId to, const Fetch& fetch, Time now) {
  if (!uploads_.receive(to, fetch, now)) return;
  if (const auto* blocks = std::get_if<BlocksUpTo>(&fetch.item)) {
    uploads_.supply(to, fetch, std::make_shared<const Bytes>(encode_blocks(keeper_->pool(), *blocks)), now);
    return;
  }
  courier_.hand_over();
  shared_.archive([&shared = shared_, to, fetch](ArchivePart& archive, Time) {
    shared.log([to, fetch, blob = std::make_shared<const Bytes>(archive.read(fetch.item))](
                   LogPart& log, Time then) { log.uploads_.supply(to, fetch, blob, then); });
  });
}

Time LogPart::tick(Time now) {
  started_ = std::min(started_, now);
  shared_.stream.drain(
      [&](const PeerMessage& message) { keeper_->receive(shared_.membership.self, message, now); });
  Time due = std::min(link_.tick(now), keeper_->tick(now));
  shared_.current =
      keeper_->catch_up().is_current(tip().height, shared_.current ? slack_later : slack_at_first, now);
  due = std::min(due, announce(now));
  flush();
  return std::min(due, courier_.tick(now));
}

bool LogPart::has_room() const { return !installing_ && shared_.backlog < most_backlog; }

void LogPart::commit(CommitPtr commit, Time now) {
  ++counters_.commits;
  last_commit_ = now;
  counters_.log_bytes += encoded_size(*commit);
  if (const auto& failover = commit->decision.block.failover; failover && failover->tenure > Tenure{1})
    ++counters_.failovers;
  if (!commit->blocks.empty() && shared_.current) latency_.add(now - commit->blocks.front()->header.time);
  courier_.add(std::move(commit));
}

void LogPart::install(Bytes snapshot) {
  installing_ = true;
  courier_.hand_over();
  shared_.state(
      [bytes = std::move(snapshot)](StatePart& state, Time) mutable { state.install(std::move(bytes)); });
}

void LogPart::installed(const std::optional<Tip>& tip, Time now) {
  installing_ = false;
  keeper_->installed(tip, now);
}

void LogPart::add_checkpoint(const Checkpoint& checkpoint) {
  note(roots_.add_own(checkpoint));
  if (voter_ == nullptr) return;
  const CheckpointId id = id_of(context_.venue, checkpoint);
  announced_.root = {.height = id.height,
                     .checkpoint = id.digest,
                     .signature = context_.venue.sign(shared_.membership.keys.signing, id)};
  if (shared_.current) announce_at_ = {};
  note(roots_.add_vote(shared_.membership.self, *announced_.root));
}

void LogPart::note(const std::optional<CertifiedCheckpoint>& certificate) {
  if (certificate) shared_.state([copy = *certificate](StatePart& state, Time) { state.certified(copy); });
}

std::optional<Claim> LogPart::claim(Time now) const {
  // Read before the run, which changes before the office is ready again.
  if (shared_.office != Office::ready || !shared_.current || shared_.names_this_run(tip().term))
    return std::nullopt;
  // A new venue waits a while for the node that the genesis makes its sequencer.
  const bool defers = tip().term.tenure == Tenure{} && shared_.config.identity().role == Role::standby;
  if (defers && now < started_ + context_.timing.leisure() * 50) return std::nullopt;
  return Claim{.tenure = tip().term.tenure + 1, .run = shared_.run};
}

Time LogPart::announce(Time now) {
  if (const auto next = claim(now); next != announced_.claim || now >= announce_at_) {
    announced_ = {.height = tip().height,
                  .first = shared_.first_stored,
                  .snapshot = shared_.last_snapshot,
                  .claim = next,
                  .root = announced_.root};
    context_.send_to(genesis_.all_nodes(), announced_);
    announce_at_ = now + context_.timing.leisure();
    uploads_.drop_idle(now);
    warn_of_trouble(now);
  }
  if (!shared_.can_sequence() || shared_.office == Office::leading) return announce_at_;
  // A successor that is still replaying is not silent.
  if (shared_.names_this_run(tip().term) && now >= beat_at_) {
    context_.send_to(genesis_.nodes_with(Role::voter), Frame{.at = {.tenure = tip().term.tenure}});
    beat_at_ = now + context_.timing.heartbeat();
  }
  const bool settled = announced_.claim.has_value();
  return settled ? announce_at_ : std::min(announce_at_, now + context_.timing.retry());
}

}  // namespace sunbook
