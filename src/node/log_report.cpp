// What the log part tells an operator.
#include <spdlog/spdlog.h>

#include "node/log_part.hpp"

namespace sunbook {

void LogPart::fill(NodeReport& report, Time now) const {
  const ConsensusStatus consensus =
      voter_ != nullptr ? voter_->status() : ConsensusStatus{.round = tip().round};
  report.gauges.certified_height = roots_.certified().value;
  report.gauges.view = consensus.round;
  report.gauges.voting = consensus.voting ? 1 : 0;
  const bool does_its_part =
      voter_ != nullptr ? consensus.voting : !shared_.can_sequence() || shared_.office != Office::warming;
  report.gauges.ready = shared_.current && does_its_part ? 1 : 0;
  report.gauges.suspects_sequencer = voter_ != nullptr && voter_->suspects_sequencer() ? 1 : 0;
  if (const Duration quiet = now - std::max(started_, last_commit_); quiet > seconds(1))
    report.gauges.stalled_ms = quiet.value / millis(1).value;
  report.log = counters_;
  report.log.skipped_views = consensus.skipped_rounds;
  report.log.repairs = keeper_->receiver().repairs();
  report.log.catch_up_downloads = keeper_->catch_up().downloads();
  report.log.snapshots_installed = keeper_->snapshots_installed();
  report.drops = drops_;
  report.latency = latency_;
  for (const NodeId node : genesis_.all_nodes()) {
    if (node == shared_.membership.self) continue;
    const CatchUp::Peer& peer = keeper_->catch_up().peers()[node.value];
    const bool up = now < peer.heard + context_.timing.leisure() * 5;
    const auto trouble = link_.handshake(node).trouble();
    report.peers.push_back(
        {.node = node,
         .link = up ? "up" : (trouble ? name_of(*trouble) : "down"),
         .lag = up ? lags_[node.value] : tip().height - std::min(tip().height, peer.status.height),
         .root_differs = roots_.differs(node)});
    if (voter_ != nullptr && voter_->accusations().contains(node))
      report.peers.back().evidence = encode(voter_->accusations().at(node));
  }
}

// Each warning is logged when it begins to hold.
void LogPart::warn_of_trouble(Time now) {
  NodeReport report;
  fill(report, now);
  std::set<std::string> warnings;
  for (const PeerReport& peer : report.peers) {
    const std::string_view name = genesis_.name_of(peer.node);
    if (peer.link != "up" && peer.link != "down")
      warnings.insert(fmt::format("a hello in the name of {} was refused: {}", name, peer.link));
    if (peer.root_differs)
      warnings.insert(fmt::format("{} has signed a state that differs from this node's", name));
    if (!peer.evidence.empty())
      warnings.insert(
          fmt::format("{} has signed contradictions; the proof is {}", name, to_hex(peer.evidence)));
  }
  if (report.gauges.stalled_ms > 0)
    warnings.insert("nothing becomes final; is a quorum of voters up, and a sequencer?");
  if (keeper_->receiver().tip().time > now + clock_tolerance)
    warnings.insert(
        "the log's time is ahead of this node's clock; set the wrong clock, and restart its node");
  for (const std::string& warning : warnings) {
    if (!warnings_.contains(warning)) spdlog::error("{}", warning);
  }
  warnings_ = std::move(warnings);
}

}  // namespace sunbook
