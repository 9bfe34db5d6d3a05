// What the log part tells an operator.
#include <spdlog/spdlog.h>

#include "node/log_part.hpp"

namespace sunbook {

void LogPart::fill(NodeReport& report, Time now) const {
  const Voter* voter = duties_.voter();
  const ConsensusStatus consensus =
      voter != nullptr ? voter->status() : ConsensusStatus{.round = tip().round};
  report.gauges.certified_height = roots_.certified().value;
  report.gauges.view =
      view_number(tip().schedule(venue_).protocol(), consensus.round, tip().plan.first_round);
  report.gauges.voting = consensus.voting ? 1 : 0;
  const bool does_its_part =
      voter != nullptr ? consensus.voting : !shared_.can_sequence() || shared_.office != Office::warming;
  report.gauges.ready = shared_.current && does_its_part ? 1 : 0;
  report.gauges.suspects_sequencer = voter != nullptr && voter->suspects_a_sequencer(now) ? 1 : 0;
  if (const Duration quiet = now - std::max(started_, last_commit_); quiet > seconds(1))
    report.gauges.stalled_ms = whole_millis(quiet);
  report.log = counters_;
  report.log.skipped_views = duties_.counters().skipped_rounds;
  report.log.consensus_messages = duties_.counters().consensus_messages;
  report.log.repairs = duties_.counters().repairs;
  report.log.catch_up_downloads = track_.catch_up().downloads();
  report.log.snapshots_installed = track_.snapshots_installed();
  for (const Restorer& restorer : restorers_)
    report.log.data = sum_of_fields(report.log.data, restorer.counters());
  report.drops = drops_;
  report.latency = latency_;
  fill_handoff(report, now);

  for (const NodeId node : venue_.all_nodes()) {
    if (!link_.knows(node)) continue;
    const bool up = track_.catch_up().is_heard(node, now);
    const auto trouble = link_.handshake(node).trouble();
    report.peers.push_back(
        {.node = node,
         .link = up ? "up" : (trouble ? name_of(*trouble) : "down"),
         .lag = up ? lags_[node.value]
                   : tip().height - std::min(tip().height, track_.catch_up().peer(node).status.height),
         .root_differs = roots_.differs(node)});
    if (duties_.accusations().contains(node))
      report.peers.back().evidence = encode(duties_.accusations().at(node));
  }
}

SumeragiReport LogPart::sumeragi_report(Time now) const {
  SumeragiReport report{.tip = tip(), .telemetry = duties_.telemetry()};
  // After a snapshot the last epoch's voter stays until the next tick.
  if (duties_.voter() != nullptr && duties_.voter()->epoch() == tip().epoch &&
      tip().schedule(venue_).protocol() != Protocol::simplex)
    duties_.voter()->describe(report.situation.emplace(), now);
  return report;
}

std::optional<Height> LogPart::height_of(const Hash& block) const {
  const auto found = std::ranges::find(recent_, block, &std::pair<Hash, Height>::first);
  return found == recent_.end() ? std::nullopt : std::optional(found->second);
}

void LogPart::fill_handoff(NodeReport& report, Time now) const {
  const Schedule schedule = tip().schedule(venue_);
  HandoffReport& handoff = report.handoff;
  handoff = {
      .crew = schedule.crew(), .next = schedule.next_move(tip().time()), .firm = tip().plan.go.has_value()};
  handoff.left = handoff.next.at - now;
  handoff.stage = duties_.certified() ? "certified" : name_of(tip().phase());
  report.gauges.handoff_held = schedule.is_late(handoff.next) && !handoff.firm ? 1 : 0;
  const Window* window = duties_.window();
  if (window == nullptr) return;
  handoff.next.epoch = window->epoch();
  handoff.next.crew = window->crew();
  report.gauges.window_ms = whole_millis(now - window->boundary());
  if (const auto stand = duties_.stand(); stand != VoterMemory::Stand::free)
    handoff.stand = stand == VoterMemory::Stand::armed ? "armed" : "fenced";
}

// Each warning is logged when it begins to hold.
void LogPart::warn_of_trouble(Time now) {
  NodeReport report;
  fill(report, now);
  std::set<std::string> warnings;
  for (const PeerReport& peer : report.peers) {
    const std::string_view name = venue_.name_of(peer.node);
    if (peer.link != "up" && peer.link != "down")
      warnings.insert(fmt::format(
          "a hello in the name of {} was refused: {}{}", name, peer.link,
          peer.link == "bad_tag" ? "; do the two agree on their keys, and on enrolled.number?" : ""));
    if (peer.root_differs)
      warnings.insert(fmt::format("{} has signed a state that differs from this node's", name));
    if (!peer.evidence.empty())
      warnings.insert(
          fmt::format("{} has signed contradictions; the proof is {}", name, to_hex(peer.evidence)));
  }
  if (duties_.telemetry().counters.commit_conflict > 0)
    warnings.insert(
        "a quorum has certified a rival of a final block; a third of the voters, or more, have lied");
  if (duties_.telemetry().counters.membership_mismatch > 0)
    warnings.insert(
        "a voter has advertised other voters, stakes or collectors than this node's; see: sunbook ops "
        "sumeragi status");
  if (report.gauges.stalled_ms > 0 && report.gauges.window_ms == 0)
    warnings.insert("nothing becomes final; is a quorum of voters up, and a sequencer?");
  const Move& next = report.handoff.next;
  const std::string_view home = venue_.genesis().name_of(next.crew.home);
  if (report.gauges.handoff_held != 0)
    warnings.insert(
        fmt::format("a handoff is held, since too few nodes were ready; the next attempt is to {}", home));
  const Protocol protocol = report.handoff.crew.protocol;
  if (!shared_.config.tuning.mode_flip_enabled && next.crew.protocol != protocol)
    warnings.insert(fmt::format(
        "this node will not be ready for the switch to {}, since sumeragi.mode_flip_enabled is false",
        name_of(next.crew.protocol)));
  if (tip().plan.protocol == Protocol::npos && protocol != Protocol::npos)
    warnings.insert(
        "this epoch runs without stake, since too few voters were elected; see: sunbook stake show");
  shared_.stranded = millis(report.gauges.window_ms) > opening_alarm;
  if (shared_.stranded)
    warnings.insert(
        fmt::format("epoch {} has not opened in {}, and the book is halted", next.epoch.value, home));
  for (const GroupTip& group : tip().groups) {
    if (!lag_of(venue_, tip(), group).zero())
      warnings.insert(
          fmt::format("group {} makes no blocks; is one of its sequencing nodes up?", group.group.value));
  }
  const auto is_ahead = [&](const BlockReceiver& receiver) {
    return receiver.tip().time > now + clock_tolerance;
  };
  if (duties_.keeper() != nullptr && std::ranges::any_of(duties_.keeper()->receivers(), is_ahead))
    warnings.insert(
        "the log's time is ahead of this node's clock; set the wrong clock, and restart its node");
  for (const std::string& warning : warnings) {
    if (!warnings_.contains(warning)) spdlog::error("{}", warning);
  }
  warnings_ = std::move(warnings);
}

}  // namespace sunbook
